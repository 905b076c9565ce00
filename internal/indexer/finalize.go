package indexer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/store"
)

// Finalize merges the lexicon and writes the manifest, which makes the build an
// index. It then removes the index that this one replaces. It can be run again.
func Finalize(ctx context.Context, out *store.Store) (*index.Manifest, error) {
	folder, err := nextFolder(ctx, out)
	if err != nil {
		return nil, err
	}
	plan, err := readJSON[*Plan](ctx, folder, planFile)
	if err == nil {
		err = publish(ctx, folder, plan)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil // An earlier run got this far, and only the clean-up may be left.
	}
	if err != nil {
		return nil, err
	}
	manifest, err := index.ReadManifest(ctx, out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Input("no build is under way in %s; run `linkfleet index prepare` first", out)
	} else if err != nil {
		return nil, err
	}
	replaced, err := nextFolder(ctx, out)
	if err != nil {
		return nil, err
	}
	return manifest, errors.Join(index.Folder{Store: out, Name: manifest.Folder}.Remove(ctx, workFolder), replaced.Remove(ctx, ""))
}

func publish(ctx context.Context, folder index.Folder, plan *Plan) error {
	manifest := index.Manifest{
		FormatVersion: index.FormatVersion, Folder: folder.Name, ModelDigest: plan.Files.Under(index.ModelFolder).Digest(),
		Dimension: plan.Dimension, Entities: plan.Entities, MaxPopularity: plan.MaxPopularity, Imported: plan.Imported, Files: plan.Files,
		QuantizedFor: plan.QuantizedFor,
	}
	runs := index.Files{plan.UsageRun}
	for shard := range plan.Shards {
		report, err := readJSON[shardReport](ctx, folder, reportFile(shard))
		if errors.Is(err, fs.ErrNotExist) {
			return fault.Input("shard %d of %s is not built; run `linkfleet index encode --shard %[1]d` first", shard, folder.Store)
		} else if err != nil {
			return err
		}
		manifest.Shards, manifest.Files, runs = append(manifest.Shards, report.Shard), append(manifest.Files, report.Files...), append(runs, report.Run)
	}
	merged, err := writeLexicon(ctx, folder, runs)
	if err != nil {
		return err
	}
	manifest.Files = slices.Concat(manifest.Files, merged, runs.Under(runFolder))
	manifest.Files.Sort()
	manifest.EncoderMemoryBytes = manifest.Files.EncoderMemoryBytes()
	manifest.RouterMemoryBytes = manifest.Files.Under(index.LexiconFolder).Size() + manifest.Files.In(index.ModelFolder).Size() + index.ProcessBytes
	return writeJSON(ctx, folder.Store, index.ManifestName, manifest)
}

func writeLexicon(ctx context.Context, folder index.Folder, runs index.Files) (index.Files, error) {
	root, err := folder.Fetch(ctx, runs)
	if err != nil {
		return nil, err
	}
	readers := make([]io.Reader, len(runs))
	for i, run := range runs {
		file, err := os.Open(filepath.Join(root, run.Name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		readers[i] = file
	}
	files := make(index.Files, 2)
	files[0], err = folder.Write(ctx, index.LexiconFolder+lexicon.KeysFile, func(keys io.Writer) (err error) {
		files[1], err = folder.Write(ctx, index.LexiconFolder+lexicon.PostingsFile, func(postings io.Writer) error {
			return lexicon.Merge(ctx, readers, keys, postings)
		})
		return err
	})
	return files, err
}
