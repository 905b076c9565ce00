package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/router"
)

// The job's own files are hidden, so that whatever reads the output as a folder finds only answers.
const identityKey, chunkPrefix = ".batch/job.json", "chunk-"

func chunkKey(number int) string { return fmt.Sprintf("%s%08d.jsonl", chunkPrefix, number) }
func doneKey(part int) string    { return fmt.Sprintf(".batch/done-%d.json", part) }

// identity is what all the runs that write to one output must agree on.
type identity struct {
	// Corpus is a digest of the documents and their places.
	Corpus         string         `json:"corpus"`
	Documents      int            `json:"documents"`
	Chunks         int            `json:"chunks"`
	Parts          int            `json:"parts"`
	ChunkDocuments int            `json:"chunkDocuments"`
	Options        router.Options `json:"options"`
}

// claim makes the output this job's, unless it is another's, and lists the chunks in it.
func (own identity) claim(ctx context.Context, output *store.Store) (written map[string]bool, err error) {
	keys, err := output.List(ctx, chunkPrefix)
	if err != nil {
		return nil, err
	}
	switch err := own.check(ctx, output); {
	case errors.Is(err, fs.ErrNotExist) && len(keys) > 0:
		return nil, fault.Input("%s has %s but no %s to say what it is of; use an empty output", output, keys[0], identityKey)
	case errors.Is(err, fs.ErrNotExist):
		return nil, writeJSON(ctx, output, identityKey, own)
	case err != nil:
		return nil, err
	}
	written = map[string]bool{}
	for _, key := range keys {
		written[key] = true
	}
	return written, nil
}

func (own identity) check(ctx context.Context, output *store.Store) error {
	r, err := output.Read(ctx, identityKey)
	if err != nil {
		return err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, router.MaxRequestBytes))
	if err != nil {
		return fmt.Errorf("read %s: %w", output.Name(identityKey), err)
	}
	var first identity
	var difference string
	switch {
	case json.Unmarshal(data, &first) != nil:
		return fault.Input("%s is damaged; use another output", output.Name(identityKey))
	case first.Parts != own.Parts:
		difference = fmt.Sprintf("--parts %d, not %d", first.Parts, own.Parts)
	case first.ChunkDocuments != own.ChunkDocuments:
		difference = fmt.Sprintf("--chunk %d, not %d", first.ChunkDocuments, own.ChunkDocuments)
	case first.Corpus != own.Corpus:
		difference = fmt.Sprintf("another input, of %d documents (this one has %d)", first.Documents, own.Documents)
	case !reflect.DeepEqual(first.Options, own.Options):
		difference = "other options, which " + identityKey + " lists"
	default:
		return nil
	}
	return fault.Input("%s was started with %s; resume it as it was started, or use another output", output, difference)
}

func writeJSON(ctx context.Context, output *store.Store, key string, value any) error {
	return output.Write(ctx, key, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}
