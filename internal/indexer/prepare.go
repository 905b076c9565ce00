package indexer

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
)

// entitiesPerShard sets the shard count when the user does not. Such a shard
// takes about 3 GB to serve with the small model, and three times that to build.
const entitiesPerShard = 2_000_000

// Prepare reads the KB once, checks and partitions it, copies the model into the
// index and trains the quantisers that all shards share.
func Prepare(ctx context.Context, out *store.Store, options Options) (*Plan, error) {
	folder, err := startFolder(ctx, out, options.Shards)
	if err != nil {
		return nil, err
	}
	// The KB comes first: most mistakes are in it, and the model may be a long download.
	entities, err := readSources(ctx, options)
	if err != nil {
		return nil, err
	}
	defer entities.close()
	plan, m, err := startPlan(ctx, folder, options, entities, entities.count)
	if err != nil {
		return nil, err
	}
	vectorizer, err := openVectorizer(m, options.GPU)
	if err != nil {
		return nil, err
	}
	defer vectorizer.close()
	if plan.Dimension = vectorizer.dim; options.Shards == 0 && options.CardBytes > 0 {
		plan.Shards = shardsToFit(plan, entities.names, options)
	}
	plan.Base = options.Base
	sample, err := entities.partition(ctx, folder, plan)
	if err != nil {
		return nil, err
	}
	plan.BuildMemoryBytes = buildMemory(plan, entities.names)
	if err := writeQuantizers(ctx, folder, plan, sample, vectorizer); err != nil {
		return nil, err
	}
	return plan, writePlan(ctx, folder, plan)
}

// shardsToFit is the fewest shards that each fit a card. If no number does it is
// 1, and whoever places that shard says what it lacks.
func shardsToFit(plan *Plan, names int, options Options) int {
	room := options.CardBytes
	if options.WithEncoder {
		room -= plan.Files.EncoderGPUBytes()
	}
	return max(1, index.ShardsToFit(plan.Entities, names, plan.Dimension, room, MaxShards))
}

// buildMemory is what Encode holds at its peak, with the garbage collector's slack. It is fitted to builds of 0.35 and 1.8 million entities.
func buildMemory(plan *Plan, names int) int64 {
	const perName, perDimension = 640, 4
	return plan.Files.EncoderMemoryBytes() + (plan.Parts.Size()+int64(names*perName+plan.Entities*plan.Dimension*perDimension))/int64(plan.Shards)
}

// startFolder empties the folder that a new build fills.
func startFolder(ctx context.Context, out *store.Store, shards int) (index.Folder, error) {
	if shards < 0 || shards > MaxShards {
		return index.Folder{}, fault.Input("an index cannot have %d shards; choose 1 to %d", shards, MaxShards)
	}
	folder, err := nextFolder(ctx, out)
	if err != nil {
		return folder, err
	}
	return folder, folder.Remove(ctx, "")
}

// startPlan fixes the shard count, and stores what does not depend on it: the usage and the model.
func startPlan(ctx context.Context, folder index.Folder, options Options, entities *sources, count int) (*Plan, *model.Model, error) {
	plan := &Plan{Entities: count, MaxPopularity: entities.maxPopularity}
	plan.Shards = cmp.Or(options.Shards, min(MaxShards, (count+entitiesPerShard-1)/entitiesPerShard))
	if err := writeUsage(ctx, options, entities, folder, plan); err != nil {
		return nil, nil, err
	}
	files, err := copyModel(ctx, folder, options.Model)
	if err != nil {
		return nil, nil, err
	}
	plan.Files = append(plan.Files, files...)
	m, err := loadModel(ctx, folder, plan.Files)
	return plan, m, err
}

func writePlan(ctx context.Context, folder index.Folder, plan *Plan) error {
	plan.Files.Sort()
	return writeJSON(ctx, folder.Store, folder.Key(planFile), plan)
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

// loadModel reads the model that a build has copied.
func loadModel(ctx context.Context, folder index.Folder, files index.Files) (*model.Model, error) {
	root, err := folder.Fetch(ctx, files.Under(index.ModelFolder))
	if err != nil {
		return nil, err
	}
	return model.Load(filepath.Join(root, index.ModelFolder))
}
