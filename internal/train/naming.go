package train

import (
	"context"
	"slices"
	"unicode"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/router"
)

// fitNaming trains the ranker of names that have no context.
func (r *run) fitNaming(ctx context.Context) error {
	whole, err := r.openWholeKB(ctx)
	if err != nil {
		return err
	}
	defer whole.close()
	_, linked := r.splitLinked()
	inWhole, err := examineNames(ctx, whole.Pipeline, linked, r.names)
	if err != nil {
		return err
	}
	inSmallKBs, err := r.examineSmallKBs(ctx, linked, inWhole, func(ctx context.Context, p *router.Pipeline, set corpus.Set) ([]choice, error) {
		return examineNames(ctx, p, []corpus.Set{set}, nil)
	})
	if err != nil {
		return err
	}
	inGlossary, err := r.examineGlossary(ctx)
	if err != nil {
		return err
	}
	r.model.NameRanker, err = r.fitRanker(ctx, "name ranker", slices.Concat(inWhole, inSmallKBs, inGlossary), rankerEpochs)
	return err
}

// examineGlossary keeps one name of each of the KB's common nouns, and looks them
// up by their other names. In a taxonomy, unlike a list of people and places,
// meaning counts for more than sound.
func (r *run) examineGlossary(ctx context.Context) ([]choice, error) {
	const mostTerms, perTable = 30_000, 2500
	var terms []kb.Entity
	var synonyms, translations [][2]string
	if err := kb.Read(ctx, r.KB, func(e kb.Entity, _ kb.Place) error {
		label := e.Label()
		if len(terms) == mostTerms || lexicon.CaseOf(label) != lexicon.Lower {
			return nil
		}
		terms = append(terms, kb.Entity{ID: e.ID, Labels: map[string]string{kb.NoLanguage: label}, Descriptions: e.Descriptions})
		others := slices.DeleteFunc(e.Names(), func(name kb.Name) bool { return name.Text == label })
		if len(others) > 0 {
			translations = append(translations, [2]string{others[r.random.IntN(len(others))].Text, e.ID})
		}
		if others = slices.DeleteFunc(others, func(name kb.Name) bool { return e.Labels[name.Lang] != label }); len(others) > 0 {
			synonyms = append(synonyms, [2]string{others[r.random.IntN(len(others))].Text, e.ID})
		}
		return nil
	}); err != nil || len(translations) == 0 {
		return nil, err
	}
	table := corpus.NameSet{Lang: kb.NoLanguage}
	for _, pairs := range [][][2]string{synonyms, translations} {
		for _, i := range r.random.Perm(len(pairs))[:min(len(pairs), perTable)] {
			name := []rune(pairs[i][0])
			if i%2 == 0 { // As lists are often typed.
				name[0] = unicode.ToUpper(name[0])
			}
			table.Names, table.Entities = append(table.Names, string(name)), append(table.Entities, pairs[i][1])
		}
	}
	return r.examineIn(ctx, terms, func(p *router.Pipeline) ([]choice, error) { return examineNames(ctx, p, nil, []corpus.NameSet{table}) })
}

// examineNames takes the names of the tables, and some of the documents' without their context.
func examineNames(ctx context.Context, pipeline *router.Pipeline, linked []corpus.Set, tables []corpus.NameSet) ([]choice, error) {
	const namesPerSet, chunk, hide = 500, 32, 0.1
	tables = slices.Clone(tables)
	for _, set := range linked {
		var table corpus.NameSet
		for _, d := range set.Documents {
			for i, m := range d.Mentions {
				if name := d.Text[m.Start:m.End]; d.Entities[i] != "" && len(table.Names) < namesPerSet && !slices.Contains(table.Names, name) {
					table = corpus.NameSet{Lang: d.Lang, Names: append(table.Names, name), Entities: append(table.Entities, d.Entities[i])}
				}
			}
		}
		tables = append(tables, table)
	}
	var all []choice
	for _, table := range tables {
		choices := make([]choice, len(table.Names))
		if err := parallel.Chunks(ctx, "Examining names in "+table.Lang, len(choices), chunk, func(ctx context.Context, from, to int) error {
			examination, err := pipeline.ExamineNames(ctx, table.Names[from:to], router.NameOptions{Lang: table.Lang, K: 1})
			for i, m := range examination.Mentions {
				choices[from+i] = choice{Mention: m, entity: table.Entities[from+i], kb: pipeline.KB(), hide: hide, thorough: true}
			}
			return err
		}); err != nil {
			return nil, err
		}
		all = append(all, choices...)
	}
	return all, nil
}
