package candidates

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/names/pivot"
	"github.com/linkfleet/linkfleet/router/outside"
)

const (
	// Outside services hear of a span only if it is probably a name, and no candidate is probably right.
	probably = 0.5
	// firstHitTrust is how often a service's first hit is taken to be right when
	// the local sources have nothing. It is a guess: no data here could fit it.
	firstHitTrust = 0.5
	perHit        = 2
)

// Consult asks the outside services about the ranked mentions that the local
// sources are unsure of. It reports whether there were any, as the batch then
// needs ranking again, and lists the services that failed.
func (f *Finder) Consult(ctx context.Context, batch Batch) (asked bool, degraded []string, err error) {
	if len(f.Services) == 0 {
		return false, nil, nil
	}
	unsure := slices.DeleteFunc(slices.Clone(batch.Mentions), func(m *Mention) bool {
		return m.Folded == "" || m.Only != nil || m.Certainty() < probably || len(m.Candidates) > 0 && m.Candidates[0].Score >= probably
	})
	answers := make([][]answer, len(f.Services))
	var asking sync.WaitGroup
	for s, service := range f.Services {
		answers[s] = make([]answer, len(unsure))
		limited, cancel := context.WithTimeout(ctx, service.Timeout)
		defer cancel()
		for i, m := range unsure {
			if !service.IsMap() || m.isPlace() {
				asking.Go(func() { answers[s][i] = f.ask(limited, service, m, batch.Lang) })
			}
		}
	}
	asking.Wait()
	for s, service := range f.Services {
		for i, m := range unsure {
			if f.proposeHits(m, answers[s][i]); answers[s][i].failed {
				degraded = append(degraded, service.Kind)
			}
		}
	}
	return len(unsure) > 0, slices.Compact(degraded), cmp.Or(ctx.Err(), f.compare(ctx, batch.Mentions))
}

func sourceOf(service *outside.Service) Sources {
	if service.IsMap() {
		return Maps
	}
	return Search
}

func (m *Mention) isPlace() bool {
	return IsPlace(m.Type) || m.Type == "" && m.GetPlace() >= probably
}

type answer struct {
	hits    []outside.Hit
	sources Sources
	failed  bool
}

// ask tries the name as written, then without its affixes, then in a related
// language, until the service finds something.
func (f *Finder) ask(ctx context.Context, service *outside.Service, m *Mention, lang string) answer {
	type attempt struct {
		outside.Query
		also Sources
	}
	attempts := []attempt{{Query: outside.Query{Lang: lang, Text: m.Text, Sitelinks: !f.IsEmpty(lexicon.Titles)}}}
	retry := func(id Sources, lang, text string) {
		if f.enabled.Has(id) {
			attempts = append(attempts, attempt{outside.Query{Lang: lang, Text: text, Sitelinks: attempts[0].Sitelinks}, id})
		}
	}
	if stems := f.Affixes.Variants(lang, m.Folded); len(stems) > 0 {
		retry(Morphology, lang, stems[0])
	}
	if spellings := pivot.Respell(lang, m.Folded); len(spellings) > 0 {
		retry(Pivot, spellings[0].Lang, spellings[0].Text)
	}
	for _, next := range attempts {
		if hits, err := service.Find(ctx, next.Query); len(hits) > 0 || err != nil {
			return answer{hits, sourceOf(service) | next.also, err != nil}
		}
	}
	return answer{}
}

func (f *Finder) proposeHits(m *Mention, a answer) {
	for rank, hit := range a.hits {
		for _, entity := range f.entitiesOf(hit) {
			c := m.propose(entity, a.sources)
			c.Trust += (1 - c.Trust) * firstHitTrust / float32((rank+1)*(rank+1))
		}
	}
}

// entitiesOf maps a hit to ids: by sitelink, else by Wikidata id, else by name.
// Those that the index lacks are dropped when the shards are asked.
func (f *Finder) entitiesOf(hit outside.Hit) (entities []string) {
	for _, page := range hit.Pages {
		if postings := f.Lookup(lexicon.Titles, lexicon.TitleKey(page.Lang, page.Title)); len(postings) > 0 {
			return []string{postings[0].Entity}
		}
	}
	if hit.Wikidata != "" {
		return []string{hit.Wikidata}
	}
	postings := f.Lookup(lexicon.Names, names.Fold(hit.Name))
	for _, p := range postings[:min(len(postings), perHit)] {
		entities = append(entities, p.Entity)
	}
	return entities
}
