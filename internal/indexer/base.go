package indexer

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
)

// base is an earlier index, made with the same transformer, whose vectors are reused.
type base struct {
	*index.Index
	lock   sync.Mutex
	tables map[int]*entitytable.Table
}

// openBase returns nil if location is "".
func openBase(ctx context.Context, location string, plan *Plan) (*base, error) {
	if location == "" {
		return nil, nil
	}
	earlier, err := index.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	b := &base{Index: earlier, tables: map[int]*entitytable.Table{}}
	if !b.shares(plan, index.EncoderFolder) {
		b.close()
		return nil, fault.Input("the base index was built with another model, so its vectors are of no use; name that model, or build without a base")
	}
	return b, nil
}

// shares reports whether the new index has the same files under a prefix.
func (b *base) shares(plan *Plan, prefix string) bool {
	return b.Files.Under(prefix).Digest() == plan.Files.Under(prefix).Digest()
}

// reuse copies a row's vectors if the base has them for the same texts.
func (b *base) reuse(ctx context.Context, row entitytable.Entity, label, about []byte) (bool, error) {
	if b == nil {
		return false, nil
	}
	table, err := b.table(ctx, index.ShardOf(row.ID, len(b.Shards)))
	if err != nil {
		return false, err
	}
	at, found := table.Find(row.ID)
	if !found || table.Label(at) != row.Label || table.Details(at).Description != row.Description {
		return false, nil
	}
	copy(label, table.Vector(at))
	copy(about, table.About(at))
	return true, nil
}

// table opens a shard's table on first use: with an unchanged shard count, a pod needs only one.
func (b *base) table(ctx context.Context, shard int) (*entitytable.Table, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if table, open := b.tables[shard]; open {
		return table, nil
	}
	name := index.ShardFolder(shard) + index.EntityTable
	root, err := b.Fetch(ctx, b.Files.Under(name))
	if err != nil {
		return nil, err
	}
	table, err := entitytable.Open(filepath.Join(root, name))
	if err == nil {
		b.tables[shard] = table
	}
	return table, err
}

func (b *base) close() {
	for _, table := range b.tables {
		table.Close()
	}
	_ = b.Close()
}
