package indexer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/parallel"
)

// runFolder has each shard's part of the lexicon. No server reads it: it stays for a later build.
const runFolder = "runs/"

func runFile(shard int) string { return fmt.Sprintf("%s%d.run", runFolder, shard) }

// rowsAtOnce is how many entities a core takes at a time.
const rowsAtOnce = 4096

// part is a shard's entities, in id order.
type part struct {
	rows    []entitytable.Entity
	earlier *earlier
	// kept has each row's place in earlier.own, or -1. It is nil if there is no such table.
	kept []int
}

func (p part) keptAt(row int) int {
	if p.kept == nil {
		return -1
	}
	return p.kept[row]
}

// readPart reads a shard's entities, and writes its run of the lexicon.
func readPart(ctx context.Context, folder index.Folder, plan *Plan, shard int, e *earlier) (part, index.File, error) {
	records, err := readSorted(ctx, folder, plan.Parts[shard])
	if err != nil {
		return part{}, index.File{}, err
	}
	p := part{rows: make([]entitytable.Entity, len(records)), earlier: e}
	if e.own != nil {
		p.kept = make([]int, len(records))
	}
	runs := make([]io.Reader, (len(records)+rowsAtOnce-1)/rowsAtOnce)
	err = parallel.Chunks(ctx, "Reading names, "+describeShard(shard, plan), len(records), rowsAtOnce, func(_ context.Context, from, to int) error {
		var run lexicon.Run
		for i := from; i < to; i++ {
			if p.kept != nil {
				if p.kept[i] = e.unchanged(records[i]); p.kept[i] >= 0 {
					p.rows[i] = e.own.Entity(p.kept[i])
					continue
				}
			}
			entity, err := records[i].entity()
			if err != nil {
				return err
			}
			p.rows[i] = rowOf(entity, records[i].digest())
			run.AddEntity(entity, p.rows[i].Digest)
		}
		var written bytes.Buffer
		err := run.Write(&written)
		runs[from/rowsAtOnce] = bytes.NewReader(bytes.Clone(written.Bytes()))
		return err
	})
	if err != nil {
		return part{}, index.File{}, err
	}
	run, err := folder.Write(ctx, runFile(shard), func(w io.Writer) error { return p.joinRuns(w, runs) })
	return p, run, err
}

func readSorted(ctx context.Context, folder index.Folder, part index.File) (records []record, err error) {
	path, err := fetch(ctx, folder, part)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = readRecords(ctx, file, func(r record) error {
		records = append(records, r)
		return nil
	})
	slices.SortFunc(records, func(a, b record) int { return strings.Compare(a.id, b.id) })
	return records, err
}

// joinRuns adds to the runs of the new rows what the base has for the kept ones.
func (p part) joinRuns(w io.Writer, runs []io.Reader) error {
	own, dropped := p.earlier.own, map[uint64]bool{}
	if own != nil {
		file, err := os.Open(p.earlier.run)
		if err != nil {
			return err
		}
		defer file.Close()
		runs = append(runs, file)
		stays := make([]bool, own.Len())
		for _, at := range p.kept {
			if at >= 0 {
				stays[at] = true
			}
		}
		for at := range stays {
			if !stays[at] {
				dropped[own.Digest(at)] = true
			}
		}
	}
	return lexicon.Join(w, runs, dropped)
}

// rowOf is an entity as a shard stores it.
func rowOf(entity kb.Entity, digest uint64) entitytable.Entity {
	row := entitytable.Entity{ID: entity.ID, Label: entity.Label(), Popularity: float32(entity.Popularity), Digest: digest}
	row.Details = entitytable.Details{Description: entity.Description(), Types: entity.Types, URL: entity.URL, Title: entity.Sitelinks["en"]}
	row.Names = distinctNames(entity)
	for i, name := range row.Names {
		row.Names[i] = names.Romanize(name)
	}
	slices.Sort(row.Names)
	row.Names = slices.Clone(slices.DeleteFunc(slices.Compact(row.Names), func(name string) bool { return name == "" }))
	return row
}

// distinctNames has each spelling once, in however many languages it is used.
func distinctNames(entity kb.Entity) (texts []string) {
	for _, name := range entity.Spellings() {
		texts = append(texts, name.Text)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// packedRows are vectors of which a row has any number: from firsts[row] up to firsts[row+1].
type packedRows struct {
	vectors []byte
	dim     int
	firsts  []int
	// firstKept is the number of the first vector of a row of earlier.own.
	firstKept func(at int) int
}

func (v packedRows) of(row int) []byte { return v.vectors[v.firsts[row]*v.dim : v.firsts[row+1]*v.dim] }

// firsts numbers the vectors of the rows.
func (p part) firsts(count func(entitytable.Entity) int) []int {
	firsts := make([]int, len(p.rows)+1)
	for i, row := range p.rows {
		firsts[i+1] = firsts[i] + count(row)
	}
	return firsts
}

// encodeNames returns the vectors of all the rows' names.
func (p part) encodeNames(ctx context.Context, encoder *names.Encoder) (packedRows, error) {
	v := packedRows{dim: names.Dim, firsts: p.firsts(func(row entitytable.Entity) int { return len(row.Names) })}
	v.vectors = make([]byte, v.firsts[len(p.rows)]*v.dim)
	v.firstKept = func(at int) int {
		_, first := p.earlier.own.NameVectors(at)
		return first
	}
	return v, parallel.Chunks(ctx, "Encoding names", len(p.rows), rowsAtOnce, func(_ context.Context, from, to int) error {
		vector := make([]float32, v.dim)
		for i := from; i < to; i++ {
			if at := p.keptAt(i); at >= 0 {
				packed, _ := p.earlier.own.NameVectors(at)
				copy(v.of(i), packed)
				continue
			}
			for j, name := range p.rows[i].Names {
				encoder.Encode(name, vector)
				linalg.Pack(vector, linalg.Row(v.of(i), v.dim, j))
			}
		}
		return nil
	})
}
