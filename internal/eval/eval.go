package eval

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// Options say what to measure.
type Options struct {
	// Files are linked documents, and tables of names whose extension is .tsv.
	Files []string
	K     int
	// ByFile gives a row to each file, instead of each language.
	ByFile bool
}

type evaluation struct {
	Options
	pipeline *router.Pipeline
	lock     sync.Mutex
	tallies  map[string]*tally
	// all sweeps the documents of every group.
	all Sweep
	// predictions has a place for each document of the files so far.
	predictions [][]prediction
}

// Run measures a pipeline, with its own threshold.
func Run(ctx context.Context, pipeline *router.Pipeline, options Options) (*Report, error) {
	if err := router.CheckK(options.K); err != nil {
		return nil, err
	}
	e := &evaluation{Options: options, pipeline: pipeline, tallies: map[string]*tally{}}
	if err := textfile.Walk(ctx, options.Files, func(name string, r io.Reader) error {
		if textfile.Ext(name) == ".tsv" {
			return e.names(ctx, name, r)
		}
		return e.documents(ctx, name, r)
	}); err != nil {
		return nil, err
	}
	var rows []Row
	var measured []*tally
	for _, group := range slices.Sorted(maps.Keys(e.tallies)) {
		if t := e.tallies[group]; t.mentions > 0 {
			rows, measured = append(rows, mean(group, t)), append(measured, t)
			rows[len(rows)-1].Errors = t.linking.errors
		}
	}
	if len(rows) == 0 {
		return nil, fault.Input(`nothing is labelled: documents need "mentions":[{"start":0,"end":6,"entity":"Q64"}]`)
	}
	overall := mean("mean", measured...)
	if overall.Linking != nil {
		// Chance alone gives a small group a gap, which a mean of gaps would keep.
		overall.Linking.CalibrationError = e.all.calibrationError()
	}
	return &Report{pipeline.Revision(), options.K, append(rows, overall), e.all.curve(), e.predictions}, nil
}

func (e *evaluation) record(file, lang string, add func(*tally)) {
	group := cmp.Or(lang, "und")
	if e.ByFile {
		group = file
	}
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.tallies[group] == nil {
		e.tallies[group] = &tally{}
	}
	add(e.tallies[group])
}

func (e *evaluation) recordMention(file, lang string, m *candidates.Mention, entity string) {
	if entity != "" {
		covered := e.pipeline.KnowsAWord(m)
		e.record(file, lang, func(t *tally) { t.addMention(m, entity, e.K, covered) })
	}
}

func (e *evaluation) names(ctx context.Context, file string, r io.Reader) error {
	const chunk = 128
	set, err := corpus.ParseNames(file, r)
	if err != nil {
		return err
	}
	return parallel.Chunks(ctx, "Evaluating "+path.Base(file), len(set.Names), chunk, func(ctx context.Context, from, to int) error {
		examination, err := e.pipeline.ExamineNames(ctx, set.Names[from:to], router.NameOptions{Lang: set.Lang, K: e.K})
		for i, m := range examination.Mentions {
			e.recordMention(file, set.Lang, m, set.Entities[from+i])
		}
		return err
	})
}

func (e *evaluation) documents(ctx context.Context, file string, r io.Reader) error {
	set, err := corpus.Parse(file, r)
	if err != nil {
		return err
	}
	options, first := router.Options{Offsets: router.UTF8, Threshold: new(0.0)}, len(e.predictions)
	e.predictions = append(e.predictions, make([][]prediction, len(set.Documents))...)
	return parallel.Chunks(ctx, "Evaluating "+path.Base(file), len(set.Documents), 1, func(ctx context.Context, i, _ int) error {
		d := set.Documents[i]
		if _, err := e.pipeline.Examine(ctx, d.Document, options, func(j int, m *candidates.Mention) {
			e.recordMention(file, d.Lang, m, d.Entities[j])
		}); err != nil {
			return err
		}
		linked, err := e.pipeline.Link(ctx, d.Unmarked(), options)
		e.predictions[first+i] = predictionsOf(d.Text, linked.Mentions, e.pipeline.Threshold())
		linked.Mentions = slices.DeleteFunc(linked.Mentions, d.Excuses)
		e.record(file, d.Lang, func(t *tally) {
			t.linking.add(d, linked.Mentions, e.pipeline.Threshold(), fmt.Sprintf("%s, document %s", path.Base(file), cmp.Or(d.ID, strconv.Itoa(i+1))), first+i)
			e.all.Add(d, linked.Mentions)
		})
		return err
	})
}
