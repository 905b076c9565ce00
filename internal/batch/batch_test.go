package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/linkfleet/linkfleet/internal/batch"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

// echo answers each document with its id, unless fail has an error for that request.
type echo struct {
	requests atomic.Int32
	fail     func(request int) error
}

func (e *echo) Link(_ context.Context, documents []router.Document, _ router.Options) (api.Answer, error) {
	if request := int(e.requests.Add(1)); e.fail != nil && e.fail(request) != nil {
		return api.Answer{}, e.fail(request)
	}
	answer := api.Answer{Revision: "r1"}
	for _, d := range documents {
		answer.Documents = append(answer.Documents, router.Linked{ID: d.ID})
	}
	return answer, nil
}

func numbered(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint("d", i))
	}
	return ids
}

func corpus(ids []string) func(func(batch.Record) error) error {
	return func(yield func(batch.Record) error) error {
		for i, id := range ids {
			if err := yield(batch.Record{Document: router.Document{ID: id, Text: "Paris"}, File: "a.jsonl", Line: i + 1}); err != nil {
				return err
			}
		}
		return nil
	}
}

func newJob(t *testing.T, location string, ids []string, linker api.Linker) batch.Job {
	t.Helper()
	output, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = output.Close() })
	return batch.Job{Corpus: corpus(ids), Output: output, Parts: 1, ChunkDocuments: 20, Requests: 3, Open: func() (api.Linker, error) { return linker, nil }}
}

// written lists the ids in an output, in order.
func written(t *testing.T, output *store.Store) (ids []string) {
	t.Helper()
	keys, err := output.List(t.Context(), "chunk-")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		r, err := output.Read(t.Context(), key)
		if err != nil {
			t.Fatal(err)
		}
		for decoder := json.NewDecoder(r); ; {
			var line struct{ ID, Revision string }
			if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
				break
			} else if err != nil || line.Revision != "r1" {
				t.Fatalf("%s: %+v, %v", key, line, err)
			}
			ids = append(ids, line.ID)
		}
		_ = r.Close()
	}
	return ids
}

func TestEachDocumentIsWrittenOnceWhateverDies(t *testing.T) {
	bucket, outputs, errKilled := storetest.Bucket(t), 0, errors.New("killed")
	rapid.Check(t, func(r *rapid.T) {
		ids := numbered(rapid.IntRange(1, 90).Draw(r, "documents"))
		outputs++
		job := newJob(t, bucket(fmt.Sprint(outputs)), ids, nil)
		job.Parts, job.ChunkDocuments = rapid.IntRange(1, 3).Draw(r, "parts"), rapid.IntRange(8, 40).Draw(r, "chunk")
		run := func(part, lives int) (batch.Summary, error) {
			job.Part, job.Open = part, func() (api.Linker, error) {
				return &echo{fail: func(request int) error { return map[bool]error{true: errKilled}[request > lives] }}, nil
			}
			return job.Run(t.Context())
		}
		for range rapid.IntRange(0, 3).Draw(r, "kills") {
			if _, err := run(rapid.IntRange(0, job.Parts-1).Draw(r, "part"), rapid.IntRange(0, 4).Draw(r, "lives")); err != nil && !errors.Is(err, errKilled) {
				r.Fatal(err)
			}
		}
		left := len(ids) - len(written(t, job.Output))
		for part := range job.Parts {
			summary, err := run(part, len(ids))
			if left -= summary.Revisions["r1"]; err != nil || summary.Linked != summary.Revisions["r1"] {
				r.Fatalf("%+v, %v", summary, err)
			}
		}
		if got := written(t, job.Output); !slices.Equal(got, ids) || left != 0 {
			r.Fatalf("wrote %v, and linked %d more than were missing", got, -left)
		}
	})
}

func TestAnOutputIsResumedOnlyAsItWasStarted(t *testing.T) {
	ids := numbered(50)
	started := newJob(t, t.TempDir(), ids, &echo{})
	started.Parts = 2
	if _, err := started.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	before := written(t, started.Output)
	edited := slices.Replace(slices.Clone(ids), 3, 4, "other")
	for want, change := range map[string]func(*batch.Job){
		"--parts 2, not 3":  func(j *batch.Job) { j.Parts = 3 },
		"--chunk 20, not 5": func(j *batch.Job) { j.ChunkDocuments = 5 },
		"another input":     func(j *batch.Job) { j.Corpus = corpus(edited) },
		"other options":     func(j *batch.Job) { j.Options.Threshold = new(0.5) },
		"no part 2 of 2":    func(j *batch.Job) { j.Part = 2 },
		"no documents":      func(j *batch.Job) { j.Corpus = corpus(nil) },
		"changed while": func(j *batch.Job) {
			j.Corpus = func(yield func(batch.Record) error) error {
				defer func() { ids = slices.Delete(ids, 25, 26) }()
				return corpus(ids)(yield)
			}
		},
	} {
		job := started
		job.Part, job.Corpus, ids = 1, corpus(numbered(50)), numbered(50)
		change(&job)
		if _, err := job.Run(t.Context()); !fault.IsInput(err) || !strings.Contains(err.Error(), want) || !slices.Equal(written(t, job.Output), before) {
			t.Errorf("got %v, want %q and no more output", err, want)
		}
	}
}

func TestABadDocumentStopsEveryPartBeforeItWrites(t *testing.T) {
	job := newJob(t, t.TempDir(), nil, &echo{})
	job.Parts, job.Corpus = 2, func(yield func(batch.Record) error) error {
		bad := router.Document{Text: "Paris", Mentions: []router.GivenMention{{Start: 0, End: 9}}}
		return errors.Join(corpus(numbered(30))(yield), yield(batch.Record{Document: bad, File: "b.jsonl", Line: 7}))
	}
	_, err := job.Run(t.Context())
	if keys, _ := job.Output.List(t.Context(), ""); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "b.jsonl:7: ") || len(keys) > 0 {
		t.Errorf("got %v, and the files %v", err, keys)
	}
}

func TestOverloadAndOutagesAreWaitedOutButNotForEver(t *testing.T) {
	for failures, want := range map[int]codes.Code{30: codes.OK, 1 << 30: codes.Unavailable} {
		synctest.Test(t, func(t *testing.T) {
			job := newJob(t, t.TempDir(), numbered(50), &echo{fail: func(request int) error {
				switch {
				case request < 10:
					return status.Error(codes.ResourceExhausted, "full")
				case request < failures:
					return status.Error(codes.Unavailable, "no router")
				}
				return nil
			}})
			if _, err := job.Run(t.Context()); status.Code(err) != want || fault.IsInput(err) || err == nil && len(written(t, job.Output)) != 50 {
				t.Errorf("after %d failures: %v", failures, err)
			}
		})
	}
}
