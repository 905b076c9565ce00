package router

import (
	"context"
	"strings"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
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

	Description string   `json:"description,omitempty"`
	Types       []string `json:"types,omitempty"`
	URL         string   `json:"url,omitempty"`
}

// CheckK refuses a number of candidates that cannot be listed.
func CheckK(k int) error {
	if k < 1 || k > MaxCandidates {
		return fault.Input("k is %d; ask for 1 to %d candidates", k, MaxCandidates)
	}
	return nil
}

// NameOptions describe names that have no context.
type NameOptions struct {
	// Lang and Type are optional, as for a document and a given mention.
	Lang, Type string
	// K is how many candidates are wanted for each.
	K int
}

// Candidates lists the entities that each of some names may mean.
func (p *Pipeline) Candidates(ctx context.Context, bare []string, options NameOptions) ([]Listing, error) {
	examination, err := p.ExamineNames(ctx, bare, options)
	if err != nil {
		return nil, err
	}
	listings := make([]Listing, len(bare))
	listed := finalists{}
	for i, m := range examination.Mentions {
		listings[i] = Listing{bare[i], list(m, options.K, 1), examination.Degraded}
		listed.addCandidates(listings[i].Candidates)
	}
	return listings, listed.describe(ctx, p.finder.Searcher)
}

// list words a ranked mention's first k candidates, with their scores scaled.
func list(m *candidates.Mention, k int, scale float32) []Candidate {
	listed := make([]Candidate, min(k, len(m.Candidates)))
	for i, c := range m.Candidates[:len(listed)] {
		listed[i] = Candidate{Entity: c.Entity, Label: c.GetLabel(), Score: rounded(scale * c.Score), Sources: c.Sources.Names()}
	}
	return listed
}

// ExamineNames is Examine for bare names.
func (p *Pipeline) ExamineNames(ctx context.Context, bare []string, options NameOptions) (Examination, error) {
	if err := CheckK(options.K); err != nil || len(bare) == 0 {
		return Examination{}, err
	}
	// With no text to pass over, a name is worth the whole transformer.
	vectors, err := p.embed(ctx, bare)
	if err != nil {
		return Examination{}, err
	}
	batch := candidates.Batch{Lang: names.Language(options.Lang), Thorough: true, Wanted: options.K}
	for i, name := range bare {
		m := candidates.NewMention(&rpc.Span{Vector: vectors[i]}, strings.TrimSpace(name))
		m.Given, m.Type = true, options.Type
		batch.Mentions = append(batch.Mentions, m)
	}
	degraded, err := p.resolve(ctx, batch, p.scorer.Bare)
	return Examination{batch.Mentions, degraded}, err
}

// KnowsAWord reports whether any word of a mention is in the lexicon, as a name, a link or a part of one.
func (p *Pipeline) KnowsAWord(m *candidates.Mention) bool {
	for _, word := range append(strings.Fields(m.Folded), m.Folded) {
		for _, table := range []lexicon.Table{lexicon.Names, lexicon.Words, lexicon.Anchors, lexicon.AnchorWords} {
			if len(p.finder.Lookup(table, word)) > 0 {
				return true
			}
		}
	}
	return false
}
