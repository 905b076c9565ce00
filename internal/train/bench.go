package train

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/rank"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

// bench is the real pipeline over an index, but with the heads trained so far
// in place of the index's own. Its ranking needs no training, and goes unused.
type bench struct {
	*router.Pipeline
	shards   []*shard.Shard
	searcher router.FanOut
	closers  []func()
}

func (b *bench) close() {
	for _, closer := range slices.Backward(b.closers) {
		closer()
	}
}

// openWholeKB indexes the KB on first use, unless the base is that index already.
func (r *run) openWholeKB(ctx context.Context) (*bench, error) {
	if r.index == "" {
		if r.index = r.Base; !r.baseIsCurrent(ctx) {
			r.index = filepath.Join(r.scratch, "index")
			if _, err := indexer.Build(ctx, r.index, indexer.Options{KB: r.KB, Model: r.Out, Base: r.Base}); err != nil {
				return nil, err
			}
		}
	}
	return r.openBench(ctx, r.index)
}

// baseIsCurrent reports whether the base's vectors are this model's. They do not depend on the heads.
func (r *run) baseIsCurrent(ctx context.Context) bool {
	if r.Base == "" {
		return false
	}
	base, err := index.Open(ctx, r.Base)
	if err != nil {
		return false // The build that follows says why.
	}
	defer base.Close()
	same := true
	err = model.Walk(ctx, r.Out, func(name string, content io.Reader) error {
		hash := sha256.New()
		size, err := io.Copy(hash, content)
		same = same && (name == model.ConfigFile || name == model.HeadsFile ||
			slices.Contains(base.Files, index.File{Name: index.ModelFolder + name, Size: size, SHA256: fmt.Sprintf("%x", hash.Sum(nil))}))
		return err
	})
	return same && err == nil
}

func (r *run) openBench(ctx context.Context, location string) (_ *bench, err error) {
	from, err := index.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	device := worker.NewDevice(false)
	e, err := encoder.New(r.model, from.ModelDigest, device)
	if err != nil {
		return nil, err
	}
	b := &bench{searcher: router.FanOut{IndexDigest: from.Digest()}, closers: []func(){e.Close}}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	for i := range from.Shards {
		s, err := shard.Open(ctx, from, i, device)
		if err != nil {
			return nil, err
		}
		b.shards, b.searcher.Shards, b.closers = append(b.shards, s), append(b.searcher.Shards, s), append(b.closers, s.Close)
	}
	if b.Pipeline, err = router.New(ctx, from, router.Workers{Encoder: e, Shards: b.searcher.Shards}, router.Settings{Ranking: rank.VotesRanking}); err != nil {
		return nil, err
	}
	b.closers = append(b.closers, b.Close)
	return b, nil
}

// entity holds an entity's packed vectors, which are nil if the KB lacks it.
type entity struct {
	label, about []byte
	described    bool
}

func (b *bench) entity(id string) entity {
	table := b.shards[index.ShardOf(id, len(b.shards))].Table()
	if row, found := table.Find(id); found {
		return entity{table.Vector(row), table.About(row), table.Details(row).Description != ""}
	}
	return entity{}
}
