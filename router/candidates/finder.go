package candidates

import (
	"context"
	"slices"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/names/morph"
	"github.com/linkfleet/linkfleet/router/outside"
	"github.com/linkfleet/linkfleet/worker"
)

// Batch is a group of mentions in one language, which share their calls to the shards.
type Batch struct {
	// Lang is a lower-case language code without a region, or "".
	Lang     string
	Mentions []*Mention
	// Thorough keeps the searches that are otherwise skipped, as they would hardly change a link.
	Thorough bool
	// Wanted is how many candidates the caller lists, or 0 if only the best counts.
	Wanted int
}

// source proposes candidates. Sources run in turn, so each sees what the earlier ones found.
type source interface {
	propose(ctx context.Context, batch Batch) error
}

// Knowledge is what the sources consult.
type Knowledge struct {
	*lexicon.Lexicon
	Affixes     morph.Rules
	NameEncoder *names.Encoder
	Searcher    worker.Searcher
	// DenseModel is set if the model was trained to link by kNN alone, which must then never be skipped.
	DenseModel bool
	Services   []*outside.Service
}

// Finder runs the sources that are switched on.
type Finder struct {
	Knowledge
	enabled Sources
	sources []source
}

// NewFinder orders the enabled sources from the cheap and certain to the costly.
func NewFinder(k Knowledge, enabled Sources) *Finder {
	k.Services = slices.DeleteFunc(slices.Clone(k.Services), func(s *outside.Service) bool { return !enabled.Has(sourceOf(s)) })
	f := &Finder{Knowledge: k, enabled: enabled}
	add := func(id Sources, s source) {
		if enabled.Has(id) {
			f.sources = append(f.sources, s)
		}
	}
	add(Name, lookup(k.byName))
	add(QueryLog, lookup(k.byQuery))
	add(Anchor, lookup(k.byAnchor))
	add(Word, lookup(k.byWord))
	add(Morphology, lookup(k.byMorphology))
	add(Pivot, lookup(k.byPivot))
	add(Translation, lookup(k.byTranslation))
	add(Abbreviation, lookup(k.byAbbreviation))
	add(Part, parts{k.Lexicon})
	both := searches{{k.Searcher, Transliteration, false}, {k.Searcher, Dense, k.DenseModel}}
	add(Transliteration|Dense, slices.DeleteFunc(both, func(n nearest) bool { return !enabled.Has(n.id) }))
	add(Document, longerNames{k.Lexicon})
	return f
}

// searches reports whether a mention of the batch is worth the sources that guess.
func (b Batch) searches(m *Mention) bool { return m.Folded != "" && (b.Thorough || m.needsSearch()) }

// Find gives the mentions their candidates, compared and ready to rank.
func (f *Finder) Find(ctx context.Context, batch Batch) error {
	for _, m := range batch.Mentions {
		m.nameVector = make([]float32, names.Dim)
		f.NameEncoder.Encode(m.Romanized, m.nameVector)
	}
	for _, source := range f.sources {
		if err := source.propose(ctx, batch); err != nil {
			return err
		}
	}
	for _, m := range batch.Mentions {
		m.restrict()
	}
	return f.compare(ctx, batch.Mentions)
}

// compare asks the shards about new candidates, and drops those that the index lacks.
func (f *Finder) compare(ctx context.Context, mentions []*Mention) error {
	request := &rpc.CompareRequest{}
	var asked []*Mention
	for _, m := range mentions {
		probe := &rpc.Probe{Vector: m.GetVector(), Alone: m.Alone, NameVector: m.nameVector, About: len(m.GetContext()) > 0}
		for _, c := range m.Candidates {
			if !c.compared {
				probe.Entities = append(probe.Entities, c.Entity)
			}
		}
		if len(probe.Entities) > 0 {
			request.Probes, asked = append(request.Probes, probe), append(asked, m)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	response, err := f.Searcher.Compare(ctx, request)
	if err != nil {
		return err
	}
	for i, m := range asked {
		matches := response.GetResults()[i].GetMatches()
		for _, c := range m.Candidates {
			if len(matches) > 0 && matches[0].GetEntity() == c.Entity {
				c.Match, c.compared, matches = matches[0], true, matches[1:]
				c.Spelling = compareSpelling(m.Romanized, c.GetNames())
			}
		}
		m.Candidates = slices.DeleteFunc(m.Candidates, func(c *Candidate) bool { return !c.compared })
	}
	measureFit(mentions)
	return nil
}

// Spots finds the stretches of a text that the enabled sources know as names.
func (f *Finder) Spots(text string) []lexicon.Spot {
	var tables []lexicon.Table
	for id, table := range map[Sources]lexicon.Table{Name: lexicon.Names, Anchor: lexicon.Anchors, QueryLog: lexicon.Queries} {
		if f.enabled.Has(id) {
			tables = append(tables, table)
		}
	}
	return f.Spot(text, tables...)
}
