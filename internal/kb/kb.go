// Package kb reads knowledge bases: entities in JSON, or in tables as
// spreadsheets save them.
package kb

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// Read calls visit with each entity of the files and folders at locations, in a
// stable order, and fails if there is none. The rows of one table that share an
// id are one entity; any other repeated id is for the caller to detect.
func Read(ctx context.Context, locations []string, visit func(Entity, Place) error) error {
	total := 0
	fields := newFieldNames(ctx)
	err := textfile.WalkData(ctx, locations, func(name string, r io.Reader) error {
		before := total
		f := file{ctx: ctx, name: name, fields: fields, visit: func(e Entity, at Place) error {
			total++
			return visit(e, at)
		}}
		err := f.read(r)
		if err == nil && total == before {
			progress.Printf(ctx, "%s holds no entities", name)
		}
		return err
	})
	if err == nil && total == 0 {
		return fault.Input(`the knowledge base is empty; it needs JSON Lines such as %s, or a table with the columns id and label`, example)
	}
	return err
}

const example = `{"id":"Q64","labels":{"en":"Berlin"}}`

var (
	jsonExts  = []string{".json", ".jsonl", ".ndjson"}
	tableExts = []string{".csv", ".tsv", ".tab"}
)

// file is one file being read.
type file struct {
	ctx    context.Context
	name   string
	fields *fieldNames
	visit  func(Entity, Place) error
}

func (f file) read(r io.Reader) error {
	ext := textfile.Ext(f.name)
	text := bufio.NewReader(r)
	start, err := text.Peek(text.Size())
	if err != nil && err != io.EOF {
		return err
	}
	start = bytes.TrimSpace(start)
	looksLikeJSON := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	if slices.Contains(jsonExts, ext) || looksLikeJSON && !slices.Contains(tableExts, ext) {
		return f.readJSON(text)
	}
	return f.readTable(text)
}

// invalid says what is wrong at a line of the file.
func (f file) invalid(line int, problem error) error {
	return fault.Input("%s: %w", Place{f.name, line}, problem)
}

func (f file) emit(d *draft, line int) error {
	if err := d.check(); err != nil {
		return f.invalid(line, err)
	}
	return f.visit(d.Entity, Place{f.name, line})
}
