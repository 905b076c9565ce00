package train

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// journalFile is in the output folder from the start of a training to its end.
const journalFile = "training.json"

// journal lets the same command go on after the last stage that it finished.
type journal struct {
	// Fingerprint covers the options and the content of the data.
	Fingerprint string
	Finished    []string
}

func openJournal(ctx context.Context, out *store.Store, options Options) (*journal, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, options.Model, options.Encoder, options.Seed)
	for _, locations := range [][]string{options.Pairs, options.Spans, options.Linked, options.Names, options.Dev, options.KB} {
		fmt.Fprintln(hash)
		if err := textfile.Walk(ctx, locations, func(_ string, r io.Reader) error {
			_, err := io.Copy(hash, r)
			return err
		}); err != nil {
			return nil, err
		}
	}
	j, earlier := &journal{Fingerprint: fmt.Sprintf("%x", hash.Sum(nil))}, &journal{}
	if r, err := out.Read(ctx, journalFile); err == nil {
		defer r.Close()
		if json.NewDecoder(r).Decode(earlier) == nil && earlier.Fingerprint == j.Fingerprint {
			return earlier, nil
		}
	}
	return j, j.write(ctx, out)
}

// do runs a stage, which must save its work, unless it is finished.
func (j *journal) do(ctx context.Context, out *store.Store, name string, stage func() error) error {
	if slices.Contains(j.Finished, name) {
		progress.Printf(ctx, "Keeping the %s stage of the interrupted training.", name)
		return nil
	}
	if err := stage(); err != nil {
		return err
	}
	j.Finished = append(j.Finished, name)
	return j.write(ctx, out)
}

func (j *journal) write(ctx context.Context, out *store.Store) error {
	return out.Write(ctx, journalFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(j) })
}
