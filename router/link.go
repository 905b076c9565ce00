package router

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// LinkAll links the documents of a request side by side, and answers in their order.
func (p *Pipeline) LinkAll(ctx context.Context, documents []Document, options Options) ([]Linked, error) {
	if len(documents) > MaxDocuments {
		return nil, fault.Input("the request has %d documents and the limit is %d; send them in several requests", len(documents), MaxDocuments)
	}
	if err := CheckThreshold(options.Threshold); err != nil {
		return nil, err
	}
	for i, document := range documents {
		if _, err := document.GivenInBytes(options.Offsets); err != nil {
			return nil, fmt.Errorf("documents[%d]: %w", i, err)
		}
	}
	linked := make([]Linked, len(documents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency())
	for i, document := range documents {
		group.Go(func() (err error) {
			linked[i], err = p.Link(ctx, document, options)
			return err
		})
	}
	return linked, group.Wait()
}

// Link links one document. Given spans come back in their order, and found ones in the text's.
func (p *Pipeline) Link(ctx context.Context, d Document, options Options) (Linked, error) {
	threshold := *cmp.Or(options.Threshold, &p.threshold)
	links := make([]Link, len(d.Mentions))
	var lock sync.Mutex
	examination, err := p.Examine(ctx, d, options, func(i int, m *candidates.Mention) {
		link := p.decide(m, threshold)
		m.Candidates = nil // A long document never holds them all.
		if m.Given {
			links[i] = link
		} else if link.Entity != nil {
			lock.Lock()
			defer lock.Unlock()
			links = append(links, link)
		}
	})
	if err != nil {
		return Linked{}, err
	}
	if d.Mentions == nil {
		links = ResolveOverlaps(links)
	}
	ruler := NewRuler(d.Text, options.Offsets)
	for i, link := range links {
		links[i].Start, links[i].End = ruler.Offset(link.Start), ruler.Offset(link.End)
	}
	return Linked{ID: d.ID, Mentions: links, Degraded: examination.Degraded}, nil
}

// decide scores a mention's best entity: the chance that the span is a name,
// times the chance that the entity is the one named.
func (p *Pipeline) decide(m *candidates.Mention, threshold float64) Link {
	link := Link{Start: int(m.GetStart()), End: int(m.GetEnd()), Text: m.Text}
	if len(m.Candidates) == 0 {
		return link
	}
	best := m.Candidates[0]
	score := best.Score
	if !m.Given && rounded(score) >= threshold {
		score *= p.accept(m)
	}
	if link.Score = rounded(score); link.Score >= threshold {
		link.Entity, link.Label, link.Sources = new(best.Entity), best.GetLabel(), best.Sources.Names()
	}
	return link
}

// rounded drops the digits of a score that mean nothing.
func rounded(score float32) float64 { return math.Round(float64(score)*1e4) / 1e4 }

// ResolveOverlaps keeps, of links that overlap, the one with the higher score,
// and returns what is left in the text's order. It follows rejection, so a span
// that is not linked never suppresses one that is.
func ResolveOverlaps(links []Link) []Link {
	length := 0
	for _, link := range links {
		length = max(length, link.End)
	}
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	taken := make([]bool, length)
	kept := links[:0]
	for _, link := range links {
		if span := taken[link.Start:link.End]; !slices.Contains(span, true) {
			for i := range span {
				span[i] = true
			}
			kept = append(kept, link)
		}
	}
	slices.SortFunc(kept, func(a, b Link) int { return cmp.Compare(a.Start, b.Start) })
	return kept
}
