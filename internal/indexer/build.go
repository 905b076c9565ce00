// Package indexer builds indexes, in three steps that share nothing but the
// store: Prepare, Encode for each shard, and Finalize. In a cluster each is a
// Job; Build runs them in turn.
package indexer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/linkfleet/linkfleet/internal/cuda"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/store"
)

// MaxShards is far more than all of Wikidata needs.
const MaxShards = 256

// Options say what to index.
type Options struct {
	// KB lists files and folders of entities.
	KB []string
	// Reading says how to read them.
	Reading kb.Options
	// Links lists linked documents and Wikipedia dumps, QueryLogs tables of
	// searches, and Morphology tables of affixes. All are optional.
	Links, QueryLogs, Morphology []string
	// Model is a preset or a model folder.
	Model string
	// Shards is derived from the number of entities if it is 0.
	Shards int
	// Base is an earlier index whose vectors and quantisers are reused, or "".
	Base string
	// GPU encodes the entities on the first visible GPU.
	GPU bool
	// CardBytes, unless 0, derives the fewest shards that each fit a GPU of that size.
	CardBytes int64
	// WithEncoder leaves room on that GPU for an encoder.
	WithEncoder bool
}

// Build writes an index to a location. Until it succeeds, an index that is
// there already stays as it is.
func Build(ctx context.Context, location string, options Options) (*index.Manifest, error) {
	if options.GPU {
		if err := cuda.Require(0); err != nil {
			return nil, err
		}
	}
	return build(ctx, location, func(out *store.Store) error {
		plan, err := Prepare(ctx, out, options)
		for shard := 0; err == nil && shard < plan.Shards; shard++ {
			err = Encode(ctx, out, shard, options.GPU)
		}
		return err
	})
}

// build finalises what writeShards leaves at a location, or removes it if anything fails.
func build(ctx context.Context, location string, writeShards func(*store.Store) error) (manifest *index.Manifest, err error) {
	out, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	if dir, local := out.LocalPath(""); local {
		unlock, err := lock(dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	defer func() {
		if err != nil {
			cleaning := context.WithoutCancel(ctx)
			if unfinished, unknown := nextFolder(cleaning, out); unknown == nil {
				err = errors.Join(err, unfinished.Remove(cleaning, ""))
			}
		}
	}()
	if err := writeShards(out); err != nil {
		return nil, err
	}
	return Finalize(ctx, out)
}

// lock keeps two builds out of one folder, which it makes if need be.
func lock(dir string) (unlock func(), err error) {
	_, missing := os.Stat(dir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fault.Input("the index cannot be written: %w", err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Other errors come from file systems that have no locks, where the build goes on without.
	if errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(fault.Input("another build is writing to %s; wait for it, or choose another folder", dir), folder.Close())
	}
	return func() {
		if missing != nil {
			_ = os.Remove(dir) // Succeeds only if a failed build left it empty.
		}
		_ = folder.Close()
	}, nil
}

// Builds alternate between two folders, so a new one never touches the files
// in use, and clears whatever a killed one left.
const firstFolder, secondFolder = "linkfleet-a", "linkfleet-b"

// nextFolder is the folder that the manifest at a location does not use.
func nextFolder(ctx context.Context, out *store.Store) (index.Folder, error) {
	current, err := index.ReadManifest(ctx, out)
	switch {
	case err == nil && current.Folder == firstFolder:
		return index.Folder{Store: out, Name: secondFolder}, nil
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return index.Folder{Store: out, Name: firstFolder}, nil
	}
	return index.Folder{}, err
}

// What the steps pass to one another. Finalize removes it.
const (
	workFolder   = "work/"
	planFile     = workFolder + "plan.json"
	usageRunFile = workFolder + "lexicon-usage.run"
)

func partFile(shard int) string   { return fmt.Sprintf("%spart-%d", workFolder, shard) }
func reportFile(shard int) string { return fmt.Sprintf("%sshard-%d.json", workFolder, shard) }

// Plan is what Prepare decided.
type Plan struct {
	Entities, Shards, Dimension int
	MaxPopularity               float64
	Imported                    bool
	// Base is the index whose work can be reused, or "".
	Base string
	// QuantizedFor is as in index.Manifest.
	QuantizedFor int
	// BuildMemoryBytes is what Encode needs for one shard.
	BuildMemoryBytes int64
	// Files are those of the index that Prepare wrote.
	Files index.Files
	// Parts has each shard's entities.
	Parts index.Files
	// UsageRun is the part of the lexicon that comes from links and search logs.
	UsageRun index.File
}

// shardReport is what Encode made.
type shardReport struct {
	index.Shard
	Files index.Files
	Run   index.File
}

func writeJSON(ctx context.Context, to *store.Store, key string, value any) error {
	return to.Write(ctx, key, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

func readJSON[T any](ctx context.Context, folder index.Folder, name string) (value T, err error) {
	r, err := folder.Store.Read(ctx, folder.Key(name))
	if err != nil {
		return value, err
	}
	defer r.Close()
	if err := json.NewDecoder(r).Decode(&value); err != nil {
		return value, fmt.Errorf("reading %s: %w", folder.Store.Name(folder.Key(name)), err)
	}
	return value, nil
}
