package indexer

import (
	"context"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// base is an earlier index, made with the same transformer. It only spares
// work: what is taken from it is copied, and a build does as well without it.
type base struct {
	*index.Index
	plan *Plan
	// sameNames is set if it has the same name encoder too.
	sameNames bool
}

// withBase calls use with the plan's base, if that is of any use. If use
// finds a file missing or damaged, or there is no such base, it reports false.
func withBase(ctx context.Context, plan *Plan, use func(*base) error) (used bool, err error) {
	if plan.Base == "" {
		return false, nil
	}
	earlier, err := index.Open(ctx, plan.Base)
	if err == nil {
		defer earlier.Close()
		b := &base{Index: earlier, plan: plan}
		if b.sameNames = b.shares(index.ModelFolder + model.NamesFile); b.FormatVersion == index.FormatVersion && b.shares(index.EncoderFolder) {
			err = use(b)
		} else {
			err = fault.Input("%s was built with another model or format", plan.Base)
		}
	}
	if fault.IsInput(err) { // Other failures, such as of a store that is down, may pass.
		progress.Printf(ctx, "Building without the base, which takes longer: %v", err)
		return false, nil
	}
	return err == nil, err
}

// shares reports whether the new index has the same files under a prefix.
func (b *base) shares(prefix string) bool {
	return b.Files.Under(prefix).Digest() == b.plan.Files.Under(prefix).Digest()
}

// earlier is what a base holds of one shard's entities. The zero value holds nothing.
type earlier struct {
	// tables is nil without a base. With as many shards as before, only one is open.
	tables []*entitytable.Table
	// own is the table of the same shard, if its unchanged rows can be taken
	// whole. Then run is the path of its part of the lexicon.
	own *entitytable.Table
	run string
	// searchIndexes has the paths of own's FAISS indexes, if their quantisers are still in use.
	searchIndexes map[string]string
}

func openEarlier(ctx context.Context, plan *Plan, shard int) (*earlier, error) {
	e := &earlier{}
	used, err := withBase(ctx, plan, func(b *base) error { return e.open(ctx, b, shard) })
	if !used {
		e.close()
		*e = earlier{}
	}
	return e, err
}

func (e *earlier) open(ctx context.Context, b *base, shard int) error {
	aligned := len(b.Shards) == b.plan.Shards
	e.tables = make([]*entitytable.Table, len(b.Shards))
	for i := range e.tables {
		if aligned && i != shard {
			continue
		}
		path, err := b.fetch(ctx, index.ShardFolder(i)+index.EntityTable)
		if err != nil {
			return err
		}
		if e.tables[i], err = entitytable.Open(path); err != nil {
			return fault.Input("%w", err)
		}
	}
	if !aligned || !b.sameNames {
		return nil
	}
	var err error
	e.own, e.searchIndexes = e.tables[shard], map[string]string{}
	e.run, err = b.fetch(ctx, runFile(shard))
	for _, name := range []string{index.EntityIndex, index.NameIndex} {
		if err == nil && b.shares(quantizerFolder+name) {
			e.searchIndexes[name], err = b.fetch(ctx, index.ShardFolder(shard)+name)
		}
	}
	return err
}

// fetch returns the local path of one verified file.
func (b *base) fetch(ctx context.Context, name string) (string, error) {
	files := b.Files.Under(name)
	if len(files) == 0 {
		return "", fault.Input("%s lists no %s", b.plan.Base, name)
	}
	root, err := b.Fetch(ctx, files)
	return filepath.Join(root, name), err
}

// unchanged returns the row of own that has just this entity, or -1.
func (e *earlier) unchanged(r record) int {
	if e.own != nil {
		if row, found := e.own.Find(r.id); found && e.own.Digest(row) == r.digest() {
			return row
		}
	}
	return -1
}

// copyVectors takes a row's vectors from the base, if it has them for the same texts.
func (e *earlier) copyVectors(row entitytable.Entity, label, about []byte) bool {
	if e.tables == nil {
		return false
	}
	table := e.tables[index.ShardOf(row.ID, len(e.tables))]
	at, found := table.Find(row.ID)
	if !found || table.Digest(at) != row.Digest && (table.Label(at) != row.Label || table.Details(at).Description != row.Description) {
		return false
	}
	copy(label, table.Vector(at))
	copy(about, table.About(at))
	return true
}

// codes returns those of one of own's FAISS indexes, or nil if they are of no use.
func (e *earlier) codes(name string) ([]byte, error) {
	path, usable := e.searchIndexes[name]
	if !usable {
		return nil, nil
	}
	vectors, err := faiss.Open(path)
	if err != nil {
		return nil, err
	}
	defer vectors.Close()
	return vectors.Codes()
}

func (e *earlier) close() {
	for _, table := range e.tables {
		if table != nil {
			table.Close()
		}
	}
}
