package indexer

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/spill"
)

// record is an entity on its way to a shard. Its JSON is decoded only if it is needed.
type record struct {
	id, place string
	json      []byte
}

// digest stands for the entity, however its source spelt or ordered the fields.
func (r record) digest() uint64 { return xxhash.Sum64(r.json) }

func (r record) entity() (entity kb.Entity, err error) {
	err = json.Unmarshal(r.json, &entity)
	return entity, err
}

// recordFile is a temporary file of records. Each is the lengths of its three fields, and then the fields.
type recordFile struct {
	file   *os.File
	buffer *bufio.Writer
}

func newRecordFile() (recordFile, error) {
	file, err := spill.File()
	return recordFile{file, bufio.NewWriterSize(file, 1<<16)}, err
}

func (f recordFile) write(r record) error {
	data := f.buffer.AvailableBuffer()
	for _, length := range []int{len(r.id), len(r.place), len(r.json)} {
		data = binary.AppendUvarint(data, uint64(length))
	}
	_, err := f.buffer.Write(append(append(append(data, r.id...), r.place...), r.json...))
	return err
}

// content reads what was written, in the form that readRecords takes.
func (f recordFile) content() (io.Reader, error) {
	return io.NewSectionReader(f.file, 0, math.MaxInt64), f.buffer.Flush()
}

func (f recordFile) records(ctx context.Context, visit func(record) error) error {
	content, err := f.content()
	if err != nil {
		return err
	}
	return readRecords(ctx, content, visit)
}

func (f recordFile) close() { _ = f.file.Close() }

func readRecords(ctx context.Context, from io.Reader, visit func(record) error) error {
	r := bufio.NewReaderSize(from, 1<<16)
	for ctx.Err() == nil {
		id, err := binary.ReadUvarint(r)
		if errors.Is(err, io.EOF) {
			return nil
		}
		place, placeErr := binary.ReadUvarint(r)
		encoded, jsonErr := binary.ReadUvarint(r)
		data := make([]byte, id+place+encoded)
		_, dataErr := io.ReadFull(r, data)
		if err := errors.Join(err, placeErr, jsonErr, dataErr); err != nil {
			return err
		}
		if err := visit(record{string(data[:id]), string(data[id : id+place]), data[id+place:]}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// spool is where the KB waits until its size, and so the shard count, is known.
type spool struct {
	recordFile
	count, names  int
	maxPopularity float64
	// hashes of the ids are all that is held of the entities.
	hashes []uint64
	seed   maphash.Seed
}

func newSpool() (*spool, error) {
	file, err := newRecordFile()
	return &spool{recordFile: file, seed: maphash.MakeSeed()}, err
}

func (s *spool) add(entity kb.Entity, place kb.Place) error {
	s.count++
	s.names += len(distinctNames(entity))
	s.maxPopularity = max(s.maxPopularity, entity.Popularity)
	s.hashes = append(s.hashes, maphash.String(s.seed, entity.ID))
	encoded, err := json.Marshal(entity)
	if err != nil {
		return err
	}
	return s.write(record{entity.ID, place.String(), encoded})
}

// checkIDs fails if two of the entities that were added have one id.
func (s *spool) checkIDs(ctx context.Context) error {
	slices.Sort(s.hashes)
	var repeated []uint64
	for i, hash := range s.hashes {
		if i > 0 && hash == s.hashes[i-1] {
			repeated = append(repeated, hash)
		}
	}
	if s.hashes = nil; len(repeated) == 0 {
		return nil
	}
	places := map[string]string{}
	return s.records(ctx, func(r record) error {
		if first, seen := places[r.id]; seen {
			return fault.Input("%s: duplicate id %q, first used at %s; merge the two entities, or give one another id", r.place, r.id, first)
		}
		if _, suspect := slices.BinarySearch(repeated, maphash.String(s.seed, r.id)); suspect {
			places[r.id] = r.place
		}
		return nil
	})
}

func (s *spool) each(ctx context.Context, visit func(kb.Entity) error) error {
	return s.records(ctx, func(r record) error {
		entity, err := r.entity()
		if err != nil {
			return err
		}
		return visit(entity)
	})
}

// partition writes each shard's part, adds it to the plan, and returns a sample
// to train quantisers on, which does not depend on the shard count.
func (s *spool) partition(ctx context.Context, folder index.Folder, plan *Plan) (sample []record, err error) {
	parts := make([]recordFile, plan.Shards)
	for i := range parts {
		if parts[i], err = newRecordFile(); err != nil {
			return nil, err
		}
		defer parts[i].close()
	}
	bar := progress.Start(ctx, "Partitioning entities", int64(s.count))
	defer bar.Done()
	share := float64(sampleSize(s.count)) / float64(s.count)
	err = s.records(ctx, func(r record) error {
		if r.place = ""; float64(xxhash.Sum64String("sample "+r.id)) <= share*math.MaxUint64 {
			sample = append(sample, r)
		}
		bar.Add(1)
		return parts[index.ShardOf(r.id, len(parts))].write(r)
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
