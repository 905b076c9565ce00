package router

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// Link links one document. Given spans come back in their order, and found ones in the text's.
func (p *Pipeline) Link(ctx context.Context, d Document, options Options) (Linked, error) {
	link := p.linkSpans
	if options.DetectOnly {
		link = p.detectSpans
	}
	linked, err := link(ctx, d, options)
	if err != nil {
		return Linked{}, err
	}
	if linked.ID = d.ID; d.Mentions == nil {
		linked.Mentions = ResolveOverlaps(linked.Mentions)
	}
	ruler := NewRuler(d.Text, options.Offsets)
	returned := finalists{}
	for i := range linked.Mentions {
		link := &linked.Mentions[i]
		link.Start, link.End = ruler.Offset(link.Start), ruler.Offset(link.End)
		returned.addLink(link, p.shards)
	}
	return linked, returned.describe(ctx, p.finder.Searcher)
}

// likelyName is the least mention score of a span that is returned without an entity.
const likelyName = 0.5

func (p *Pipeline) linkSpans(ctx context.Context, d Document, options Options) (Linked, error) {
	options.Threshold = cmp.Or(options.Threshold, &p.threshold)
	given, found := make([]Link, len(d.Mentions)), []Link{}
	var lock sync.Mutex
	examination, err := p.Examine(ctx, d, options, func(i int, m *candidates.Mention) {
		link := p.decide(m, options)
		m.Candidates = nil // A long document never holds them all.
		if m.Given {
			given[i] = link
		} else if link.Entity != nil || options.NIL && link.MentionScore >= likelyName {
			lock.Lock()
			defer lock.Unlock()
			found = append(found, link)
		}
	})
	return Linked{Mentions: append(found, given...), Degraded: examination.Degraded}, err
}

func (p *Pipeline) detectSpans(ctx context.Context, d Document, options Options) (Linked, error) {
	if d.Mentions != nil {
		return Linked{}, fault.Input("the mentions are given, so there are none to detect; leave them out, or link them")
	}
	if _, err := d.GivenInBytes(options.Offsets); err != nil {
		return Linked{}, err
	}
	mentions, err := p.detect(ctx, d.Text, nil)
	links := []Link{}
	for _, m := range mentions {
		link := Link{Start: int(m.GetStart()), End: int(m.GetEnd()), Text: m.Text, MentionScore: rounded(m.GetProbability())}
		if link.MentionScore >= *cmp.Or(options.Threshold, new(likelyName)) {
			links = append(links, link)
		}
	}
	return Linked{Mentions: links}, err
}

// decide scores a mention's best entity: the chance that the span is a name,
// times the chance that the entity is the one named.
func (p *Pipeline) decide(m *candidates.Mention, options Options) Link {
	link, isName, scale := Link{Start: int(m.GetStart()), End: int(m.GetEnd()), Text: m.Text}, m.Certainty(), float32(1)
	if len(m.Candidates) > 0 {
		best := m.Candidates[0]
		// Most spans fail already, and are spared the acceptor.
		if !m.Given && p.scorer.IsName != nil && (options.NIL || rounded(best.Score) >= *options.Threshold) {
			isName = p.scorer.IsName(m)
			scale = isName
		}
		if link.Score = rounded(scale * best.Score); link.Score >= *options.Threshold {
			link.Entity, link.Label, link.Sources = new(best.Entity), best.GetLabel(), best.Sources.Names()
			link.Popularity = float64(best.GetPopularity())
		}
		if k := cmp.Or(options.Candidates, len(m.Only)); k > 0 {
			link.Candidates = list(m, k, scale)
		}
	}
	if !m.Given {
		link.MentionScore = rounded(isName)
	}
	return link
}

// rounded drops the digits of a score that mean nothing.
func rounded(score float32) float64 { return math.Round(float64(score)*1e4) / 1e4 }

// ResolveOverlaps keeps, of links that overlap, the one with the higher score,
// and returns what is left in the text's order. A span that is not linked
// never suppresses one that is.
func ResolveOverlaps(links []Link) []Link {
	length := 0
	for _, link := range links {
		length = max(length, link.End)
	}
	weight := func(link Link) float64 {
		if link.Entity == nil {
			return link.MentionScore - 2
		}
		return link.Score
	}
	slices.SortFunc(links, func(a, b Link) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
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
