// Package shard is the worker that holds one part of the entities.
package shard

import (
	"context"
	"fmt"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/cuda"
	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/worker"
)

// Shard implements worker.Searcher.
type Shard struct {
	rpc.UnimplementedShardServer
	digest          string
	number          int
	table           *entitytable.Table
	entities, names vectorIndex
	device          *worker.Device
	// imported is nil if the table has the entities' vectors.
	imported *entitytable.Imported
}

// vectorIndex is searched as a FAISS index is.
type vectorIndex interface {
	Dim() int
	Search(queries []float32, k int) (scores []float32, rows []int64, err error)
	Close()
}

// Open loads one shard of an index.
func Open(ctx context.Context, from *index.Index, number int, device *worker.Device) (*Shard, error) {
	if number < 0 || number >= len(from.Shards) {
		return nil, fault.Input("there is no shard %d: the index has shards 0 to %d", number, len(from.Shards)-1)
	}
	if device.GPU {
		if err := cuda.Require(from.ShardGPUBytes(number)); err != nil {
			return nil, err
		}
	}
	folder := index.ShardFolder(number)
	root, err := from.Fetch(ctx, from.Files.Under(folder))
	if err != nil {
		return nil, err
	}
	s := &Shard{digest: from.Digest(), number: number, device: device}
	if s.table, err = entitytable.Open(filepath.Join(root, folder, index.EntityTable)); err != nil {
		return nil, err
	}
	if from.Imported {
		if s.imported, err = entitytable.OpenImported(filepath.Join(root, folder, index.ImportedVectors), s.table); err != nil {
			s.Close()
			return nil, err
		}
	}
	if device.GPU {
		err = s.loadOntoGPU(faiss.NewOnGPU)
	} else {
		err = s.loadStored(filepath.Join(root, folder))
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("loading shard %d: %w", number, err)
	}
	return s, nil
}

func (s *Shard) loadStored(dir string) error {
	for name, vectors := range map[string]*vectorIndex{index.EntityIndex: &s.entities, index.NameIndex: &s.names} {
		stored, err := faiss.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		*vectors = stored
	}
	return nil
}

// Close frees the shard. No call may be running.
func (s *Shard) Close() {
	s.table.Close()
	if s.imported != nil {
		s.imported.Close()
	}
	for _, vectors := range []vectorIndex{s.entities, s.names} {
		if vectors != nil {
			vectors.Close()
		}
	}
}

// Table has the shard's entities, for training to read their vectors.
func (s *Shard) Table() *entitytable.Table { return s.table }

func (s *Shard) check(target *rpc.Target) error {
	if target.GetIndexDigest() != s.digest || int(target.GetShard()) != s.number {
		return status.Errorf(codes.FailedPrecondition,
			"this worker holds shard %d of index %.12s but was asked for shard %d of index %.12s; check the router's index and the order of its shards",
			s.number, s.digest, target.GetShard(), target.GetIndexDigest())
	}
	return nil
}
