// Package batch links a corpus into a store, as one of several processes that
// share nothing else and may be killed at any time.
//
// Every process cuts the corpus into the same chunks, and takes every nth. A
// chunk's answers are one file, which appears whole or not at all. So the files
// that exist are the record of what is done, and no document can be written twice.
package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

// patience outlasts the start of workers from zero, and of a router's replacement.
const patience = 15 * time.Minute

// Record is a document and its place in the corpus.
type Record struct {
	router.Document
	// File is relative to the corpus, which may then move between runs.
	File string
	Line int
}

// Job is one process's share of the work.
type Job struct {
	// Corpus yields the same records each time that it is called.
	Corpus      func(yield func(Record) error) error
	Output      *store.Store
	Part, Parts int
	// ChunkDocuments is the most documents in a chunk, and Requests how many requests are under way at once.
	ChunkDocuments, Requests int
	Options                  router.Options
	// Open is called only if there is something left to link.
	Open func() (api.Linker, error)
}

// Summary is what one run did.
type Summary struct {
	Part  int `json:"part"`
	Parts int `json:"parts"`
	// Documents are the part's own, and Linked those of them that this run linked.
	Documents int `json:"documents"`
	Linked    int `json:"linked"`
	// Revisions counts the documents that this run linked with each.
	Revisions map[string]int `json:"revisions"`
}

// answer is a line of the output.
type answer struct {
	router.Linked
	// A document with no id is known by its place.
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Revision string `json:"revision"`
}

// Run links the chunks of its part that are not yet in the output.
func (j Job) Run(ctx context.Context) (Summary, error) {
	summary := Summary{Part: j.Part, Parts: j.Parts, Revisions: map[string]int{}}
	if j.Parts < 1 || j.Part < 0 || j.Part >= j.Parts {
		return summary, fault.Input("there is no part %d of %d; parts count from 0", j.Part, j.Parts)
	}
	if j.ChunkDocuments < 1 || j.Requests < 1 {
		return summary, fault.Input("--chunk and --requests must be at least 1")
	}
	if err := j.Options.Check(); err != nil {
		return summary, err
	}
	chunks, own, err := j.survey(ctx)
	if err != nil {
		return summary, err
	}
	written, err := own.claim(ctx, j.Output)
	if err != nil {
		return summary, err
	}
	pending := map[int]chunk{}
	for number := j.Part; number < len(chunks); number += j.Parts {
		if summary.Documents += chunks[number].documents; !written[chunkKey(number)] {
			pending[number] = chunks[number]
			summary.Linked += chunks[number].documents
		}
	}
	if len(pending) > 0 {
		if err := j.link(ctx, own, pending, &summary); err != nil {
			return summary, err
		}
	}
	return summary, writeJSON(ctx, j.Output, doneKey(j.Part), map[string]int{"documents": summary.Documents})
}

func (j Job) link(ctx context.Context, own identity, pending map[int]chunk, summary *Summary) error {
	linker, err := j.Open()
	if err != nil {
		return err
	}
	bar := progress.Start(ctx, "Linking documents", int64(summary.Linked))
	defer bar.Done()
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	return parallel.Stream(ctx, j.Requests,
		func(yield func(request) error) error { return j.requests(pending, yield) },
		func(ctx context.Context, r request) (_ request, err error) {
			r.answer, err = j.ask(ctx, linker, r.records)
			return r, err
		},
		func(r request) error {
			for i, linked := range r.answer.Documents {
				line := answer{Linked: linked, Revision: r.answer.Revision}
				if linked.ID == "" {
					line.File, line.Line = r.records[i].File, r.records[i].Line
				}
				if err := encoder.Encode(line); err != nil {
					return err
				}
			}
			summary.Revisions[r.answer.Revision] += len(r.records)
			if bar.Add(len(r.records)); !r.last {
				return nil
			}
			// Another job may have started on the same output at the same moment.
			if err := own.check(ctx, j.Output); err != nil {
				return err
			}
			return j.Output.Write(ctx, chunkKey(r.chunk), func(w io.Writer) error {
				_, err := lines.WriteTo(w)
				return err
			})
		})
}

// ask waits out overload and lost replicas.
func (j Job) ask(ctx context.Context, linker api.Linker, records []Record) (api.Answer, error) {
	documents := make([]router.Document, len(records))
	for i, record := range records {
		documents[i] = record.Document
	}
	answer, err := api.LinkPatiently(ctx, linker, patience, documents, j.Options)
	if err == nil && len(answer.Documents) != len(documents) {
		err = errors.New("the router did not answer for each document")
	}
	if err != nil {
		return answer, fmt.Errorf("linking %d documents from %s:%d on: %w", len(records), records[0].File, records[0].Line, err)
	}
	return answer, nil
}
