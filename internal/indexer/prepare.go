package indexer

import (
	"context"
	"io"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
)

// entitiesPerShard sets the shard count when the user does not. Such a shard
// takes about 3 GB to serve with the small model, and twice that to build.
const entitiesPerShard = 2_000_000

// Prepare reads the KB once, checks and partitions it, copies the model into the
// index and trains the quantisers that all shards share.
func Prepare(ctx context.Context, out *store.Store, options Options) (*Plan, error) {
	if options.Shards < 0 || options.Shards > MaxShards {
		return nil, fault.Input("an index cannot have %d shards; choose 1 to %d", options.Shards, MaxShards)
	}
	folder, err := nextFolder(ctx, out)
	if err != nil {
		return nil, err
	}
	if err := folder.Remove(ctx, ""); err != nil {
		return nil, err
	}
	// The KB comes first: most mistakes are in it, and the model may be a long download.
	entities, err := spoolKB(ctx, options.KB)
	if err != nil {
		return nil, err
	}
	defer entities.close()
	plan := &Plan{Entities: entities.count, Shards: options.Shards, MaxPopularity: entities.maxPopularity}
	if plan.Shards == 0 {
		plan.Shards = min(MaxShards, (plan.Entities+entitiesPerShard-1)/entitiesPerShard)
	}

	if plan.Files, err = copyModel(ctx, folder, options.Model); err != nil {
		return nil, err
	}
	vectorizer, err := openVectorizer(ctx, folder, plan.Files)
	if err != nil {
		return nil, err
	}
	defer vectorizer.close()
	plan.Dimension = vectorizer.dim
	base, err := openBase(ctx, options.Base, plan)
	if err != nil {
		return nil, err
	}
	if base != nil {
		defer base.close()
		plan.Base = options.Base
	}

	sample, err := entities.partition(ctx, folder, plan)
	if err != nil {
		return nil, err
	}
	quantizers, err := writeQuantizers(ctx, folder, plan, sample, vectorizer, base)
	if err != nil {
		return nil, err
	}
	plan.Files = append(plan.Files, quantizers...)
	plan.Files.Sort()
	return plan, writeJSON(ctx, out, folder.Key(planFile), plan)
}

func copyModel(ctx context.Context, folder index.Folder, reference string) (files index.Files, err error) {
	err = model.Walk(ctx, reference, func(name string, content io.Reader) error {
		file, err := folder.Copy(ctx, index.ModelFolder+name, content)
		files = append(files, file)
		return err
	})
	files.Sort()
	return files, err
}

// fetch returns the local path of one verified file.
func fetch(ctx context.Context, from index.Folder, file index.File) (string, error) {
	root, err := from.Fetch(ctx, index.Files{file})
	return filepath.Join(root, file.Name), err
}
