package indexer

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/links"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/names/morph"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// useSet counts the distinct links of documents and dumps, or the rows of search logs.
type useSet struct {
	table     lexicon.Table
	locations []string
	counts    map[use]int
	// targets lists the uses under each entity id and page title that they may lead to.
	targets map[target][]use
}

type use struct {
	lang, folded string
	// to is the first of its targets.
	to target
}

type target struct{ entity, titleKey string }

// writeUsage stores how people name the entities, as opposed to how the KB does:
// a run of the lexicon from links and search logs, and the affix rules.
func writeUsage(ctx context.Context, options Options, entities *sources, folder index.Folder, plan *Plan) error {
	affixes, err := morph.Read(ctx, options.Morphology)
	if err != nil {
		return err
	}
	var run lexicon.Run
	learner := morph.Learner{}
	queries := &useSet{table: lexicon.Queries, locations: options.QueryLogs}
	if err := queries.read(func(visit func(links.Link) error) error { return links.ReadQueryLog(ctx, options.QueryLogs, visit) }); err != nil {
		return err
	}
	for _, set := range []*useSet{entities.anchors, queries} {
		if err := set.join(ctx, entities.spool, &run, learner); err != nil {
			return err
		}
	}
	if plan.UsageRun, err = folder.Write(ctx, usageRunFile, run.Write); err != nil {
		return err
	}
	affixes.Merge(learner.Rules())
	file, err := folder.Write(ctx, index.AffixesFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(affixes) })
	plan.Files = append(plan.Files, file)
	return err
}

func (s *useSet) read(each func(visit func(links.Link) error) error) error {
	if len(s.locations) == 0 {
		return nil
	}
	s.counts, s.targets = map[use]int{}, map[target][]use{}
	return each(func(link links.Link) error {
		targets := []target{{entity: link.Entity}}
		if link.Entity == "" {
			targets = nil
			for _, page := range link.Pages {
				targets = append(targets, target{titleKey: lexicon.TitleKey(page.Lang, page.Title)})
			}
		}
		next := use{names.Language(link.Lang), names.Fold(link.Anchor), targets[0]}
		if s.counts[next] == 0 {
			for _, to := range targets {
				s.targets[to] = append(s.targets[to], next)
			}
		}
		s.counts[next] += link.Count
		return nil
	})
}

func (s *useSet) join(ctx context.Context, entities *spool, run *lexicon.Run, learner morph.Learner) error {
	distinct := len(s.counts)
	if distinct == 0 {
		return nil
	}
	defer func() { s.counts, s.targets = nil, nil }() // They may be the most that a build holds.
	err := entities.each(ctx, func(entity kb.Entity) error {
		uses := s.targets[target{entity: entity.ID}]
		for lang, title := range entity.Sitelinks {
			uses = append(uses, s.targets[target{titleKey: lexicon.TitleKey(lang, title)}]...)
		}
		if len(uses) > 0 {
			s.file(entity, uses, run, learner)
		}
		return nil
	})
	from := strings.Join(s.locations, ", ")
	switch {
	case err != nil:
		return err
	case len(s.counts) == distinct:
		return fault.Input("nothing in %s leads to an entity of the knowledge base; check that the ids are the same, and for a dump that the entities have sitelinks", from)
	case len(s.counts) > 0:
		progress.Printf(ctx, "%s: %d of %d distinct names lead outside the knowledge base, and are left out", from, len(s.counts), distinct)
	}
	return nil
}

// file takes an entity's uses out of the set.
func (s *useSet) file(entity kb.Entity, uses []use, run *lexicon.Run, learner morph.Learner) {
	var known []string
	for _, name := range entity.Names() {
		known = append(known, names.Fold(name.Text))
	}
	label := lexicon.NewPhrase(names.Fold(entity.Label()))
	for _, u := range uses {
		count, waiting := s.counts[u]
		if !waiting { // Another of its pages led here too.
			continue
		}
		delete(s.counts, u)
		posting := lexicon.Posting{Entity: entity.ID, Weight: float32(count), Languages: lexicon.Language(u.lang)}
		run.Add(s.table, u.folded, posting)
		if s.table == lexicon.Anchors {
			for word := range strings.FieldsSeq(u.folded) {
				run.Add(lexicon.AnchorWords, word, posting)
			}
			run.AddAlignment(lexicon.NewPhrase(u.folded), label)
			learner.Add(u.lang, u.folded, known)
		}
	}
}
