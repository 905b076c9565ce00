package indexer

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// spool is a temporary file of entities. The KB waits in one until its size,
// and so the shard count, is known.
type spool struct {
	file          *os.File
	buffer        *bufio.Writer
	encoder       *gob.Encoder
	count, names  int
	maxPopularity float64
}

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "linkfleet-entities-")
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	// Unlinked at once, so that even a killed build leaves nothing behind.
	return &spool{file: file, buffer: buffer, encoder: gob.NewEncoder(buffer)}, os.Remove(file.Name())
}

func (s *spool) add(entity kb.Entity) error {
	s.count++
	s.names += len(entity.Labels)
	for _, aliases := range entity.Aliases {
		s.names += len(aliases)
	}
	s.maxPopularity = max(s.maxPopularity, entity.Popularity)
	return s.encoder.Encode(entity)
}

// content reads what was added, in the form that readEntities takes.
func (s *spool) content() (io.Reader, error) {
	return io.NewSectionReader(s.file, 0, math.MaxInt64), s.buffer.Flush()
}

func (s *spool) each(ctx context.Context, visit func(kb.Entity) error) error {
	content, err := s.content()
	if err != nil {
		return err
	}
	return readEntities(ctx, content, visit)
}

func (s *spool) close() { _ = s.file.Close() }

func readEntities(ctx context.Context, r io.Reader, visit func(kb.Entity) error) error {
	decoder := gob.NewDecoder(bufio.NewReaderSize(r, 1<<16))
	for ctx.Err() == nil {
		var entity kb.Entity
		if err := decoder.Decode(&entity); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(entity); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// spoolKB reads and checks the whole KB.
func spoolKB(ctx context.Context, locations []string) (*spool, error) {
	entities, err := newSpool()
	if err != nil {
		return nil, err
	}
	if len(locations) == 0 { // Imported vectors need no KB.
		return entities, nil
	}
	bar := progress.Start(ctx, "Reading entities", 0)
	defer bar.Done()
	// 128 bits stand for an id, so that a large KB's ids need not be held.
	seen, seed := map[[2]uint64]kb.Place{}, maphash.MakeSeed()
	err = kb.Read(ctx, locations, func(entity kb.Entity, place kb.Place) error {
		key := [2]uint64{xxhash.Sum64String(entity.ID), maphash.String(seed, entity.ID)}
		if first, repeated := seen[key]; repeated {
			return fault.Input("%s: duplicate id %q, first used at %s; merge the two entities, or give one another id", place, entity.ID, first)
		}
		seen[key] = place
		bar.Add(1)
		return entities.add(entity)
	})
	if err != nil {
		entities.close()
		return nil, err
	}
	return entities, nil
}

// partition writes each shard's part, adds it to the plan, and returns a sample
// to train quantisers on, which does not depend on the shard count.
func (s *spool) partition(ctx context.Context, folder index.Folder, plan *Plan) (sample []kb.Entity, err error) {
	parts := make([]*spool, plan.Shards)
	for i := range parts {
		if parts[i], err = newSpool(); err != nil {
			return nil, err
		}
		defer parts[i].close()
	}
	bar := progress.Start(ctx, "Partitioning entities", int64(s.count))
	defer bar.Done()
	share := float64(sampleSize(s.count)) / float64(s.count)
	err = s.each(ctx, func(entity kb.Entity) error {
		if float64(xxhash.Sum64String("sample "+entity.ID)) <= share*math.MaxUint64 {
			sample = append(sample, entity)
		}
		bar.Add(1)
		return parts[index.ShardOf(entity.ID, len(parts))].add(entity)
	})
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		content, err := part.content()
		if err != nil {
			return nil, err
		}
		file, err := folder.Copy(ctx, partFile(i), content)
		if err != nil {
			return nil, err
		}
		plan.Parts = append(plan.Parts, file)
	}
	return sample, nil
}
