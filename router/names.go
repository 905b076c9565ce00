package router

import (
	"context"
	"fmt"
	"strings"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// Listing is a name and the entities that it may mean, best first.
type Listing struct {
	Name       string      `json:"name"`
	Candidates []Candidate `json:"candidates"`
	// Degraded lists the outside services that failed, and so proposed nothing.
	Degraded []string `json:"degraded,omitempty"`
}

// Candidate is an entity in a Listing.
type Candidate struct {
	Entity  string   `json:"entity"`
	Label   string   `json:"label"`
	Score   float64  `json:"score"`
	Sources []string `json:"sources"`
}

// CheckK refuses a number of candidates that cannot be listed.
func CheckK(k int) error {
	if k < 1 || k > MaxCandidates {
		return fault.Input("k is %d; ask for 1 to %d candidates", k, MaxCandidates)
	}
	return nil
}

// Candidates lists up to k entities for each of some names that have no context.
func (p *Pipeline) Candidates(ctx context.Context, lang string, names []string, k int) ([]Listing, error) {
	examination, err := p.ExamineNames(ctx, lang, names, k)
	if err != nil {
		return nil, err
	}
	listings := make([]Listing, len(names))
	for i, m := range examination.Mentions {
		listings[i] = Listing{Name: names[i], Candidates: []Candidate{}, Degraded: examination.Degraded}
		for _, c := range m.Candidates[:min(k, len(m.Candidates))] {
			listings[i].Candidates = append(listings[i].Candidates, Candidate{c.Entity, c.GetLabel(), rounded(c.Score), c.Sources.Names()})
		}
	}
	return listings, nil
}

// ExamineNames is Examine for bare names, of which the caller wants k candidates each.
func (p *Pipeline) ExamineNames(ctx context.Context, lang string, names []string, k int) (Examination, error) {
	if err := CheckK(k); err != nil || len(names) == 0 {
		return Examination{}, err
	}
	// With no text to pass over, a name is worth the whole transformer.
	response, err := p.encoder.Embed(ctx, &rpc.EmbedRequest{ModelDigest: p.modelDigest, Texts: names})
	if err != nil {
		return Examination{}, fmt.Errorf("encoder: %w", err)
	}
	dim := len(response.GetVectors()) / len(names)
	batch, noContext := candidates.Batch{Lang: baseLanguage(lang), Thorough: true, Wanted: k}, make([]float32, dim)
	for i, name := range names {
		m := candidates.NewMention(&rpc.Span{Vector: linalg.Row(response.GetVectors(), dim, i), Context: noContext}, strings.TrimSpace(name))
		m.Given = true
		batch.Mentions = append(batch.Mentions, m)
	}
	if err := p.finder.Find(ctx, batch); err != nil {
		return Examination{}, err
	}
	for _, m := range batch.Mentions {
		p.rankName(m)
	}
	return Examination{Mentions: batch.Mentions}, nil
}
