package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/router/api"
)

const (
	// chunkBytes of input end a chunk early. That bounds the memory of its answers, and what a kill costs.
	chunkBytes = 4 << 20
	// A request ends at either of these, so that routers share the work evenly.
	requestDocuments, requestBytes = 16, 32 << 10
)

// chunk describes a run of documents.
type chunk struct {
	documents, bytes int
	digest           uint64
}

// with returns the chunk after one more document.
func (c chunk) with(record Record) chunk {
	text := record.Text
	record.Text = ""
	rest, _ := json.Marshal(record) // It holds only strings and whole numbers.
	return chunk{c.documents + 1, c.bytes + len(text) + len(rest), xxhash.Sum64(fmt.Appendln(rest, c.digest, xxhash.Sum64String(text)))}
}

func (j Job) full(c chunk) bool { return c.documents >= j.ChunkDocuments || c.bytes >= chunkBytes }

// survey reads the whole corpus. A bad document thus stops every part before any
// writes, and mending it leaves no output that belongs to another corpus.
func (j Job) survey(ctx context.Context) (chunks []chunk, own identity, err error) {
	bar := progress.Start(ctx, "Checking documents", 0)
	defer bar.Done()
	own = identity{Parts: j.Parts, ChunkDocuments: j.ChunkDocuments, Options: j.Options}
	err = j.Corpus(func(record Record) error {
		if _, err := record.GivenInBytes(j.Options.Offsets); err != nil {
			return fmt.Errorf("%s:%d: %w", record.File, record.Line, err)
		}
		if len(chunks) == 0 || j.full(chunks[len(chunks)-1]) {
			chunks = append(chunks, chunk{})
		}
		chunks[len(chunks)-1] = chunks[len(chunks)-1].with(record)
		own.Documents++
		bar.Add(1)
		return nil
	})
	if err == nil && len(chunks) == 0 {
		err = fault.Input("the input has no documents; name a file or a folder of JSON Lines")
	}
	own.Chunks, own.Corpus = len(chunks), fmt.Sprintf("%016x", xxhash.Sum64(fmt.Append(nil, chunks)))
	return chunks, own, err
}

// request is some documents of one chunk.
type request struct {
	records []Record
	chunk   int
	// last is set if the chunk ends with these, and is what the survey saw.
	last   bool
	answer api.Answer
}

var (
	errChanged  = fault.Input("the input changed while it was being linked; put it back as it was, or start again with another output")
	errFinished = errors.New("no chunk is left")
)

// requests reads the corpus again, as far as the last of the pending chunks.
func (j Job) requests(pending map[int]chunk, yield func(request) error) error {
	var current chunk
	var next request
	number, left, sent := 0, len(pending), 0
	err := j.Corpus(func(record Record) error {
		if j.full(current) {
			number, current, sent = number+1, chunk{}, 0
		}
		current = current.with(record)
		want, wanted := pending[number]
		if !wanted {
			return nil
		}
		next.records, next.chunk, next.last = append(next.records, record), number, current.documents >= want.documents || j.full(current)
		if next.last && current != want {
			return errChanged
		}
		if !next.last && len(next.records) < requestDocuments && current.bytes-sent < requestBytes {
			return nil
		}
		if err := yield(next); err != nil {
			return err
		}
		if next.last {
			left--
		}
		if next, sent = (request{}), current.bytes; left == 0 {
			return errFinished
		}
		return nil
	})
	switch {
	case errors.Is(err, errFinished):
		return nil
	case err == nil:
		return errChanged
	}
	return err
}
