// Package kb reads knowledge bases: entities in JSON, or in tables as
// spreadsheets save them.
package kb

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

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
	err := textfile.Walk(ctx, locations, func(name string, r io.Reader) error {
		if isCompanion(name) && !slices.Contains(locations, name) {
			progress.Printf(ctx, "Skipping %s: not a knowledge base file", name)
			return nil
		}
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
	jsonExts     = []string{".json", ".jsonl", ".ndjson"}
	tableExts    = []string{".csv", ".tsv", ".tab"}
	workbookExts = []string{".xlsx", ".xls", ".ods", ".numbers", ".parquet"}

	paperwork = regexp.MustCompile(`(?i)^(readme|licen[cs]e|copying|notice|authors|changelog|citation|makefile|(sha\d+|md5)sums|_success)\b|` +
		`\.(md|rst|pdf|html?|docx?|png|jpe?g|svg|ya?ml|py|ipynb|sh|log|sha256|md5)$|^(thumbs\.db|desktop\.ini)$`)
)

// isCompanion reports whether a file is one that is clearly just kept beside
// the data. Any other file is read, so that none is left out by a wrong guess.
func isCompanion(name string) bool {
	base, ext := path.Base(name), textfile.Ext(name)
	if strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "~") { // an editor's lock or backup
		return true
	}
	return paperwork.MatchString(base) && !slices.Contains(jsonExts, ext) && !slices.Contains(tableExts, ext)
}

// file is one file being read.
type file struct {
	ctx    context.Context
	name   string
	fields *fieldNames
	visit  func(Entity, Place) error
}

func (f file) read(r io.Reader) error {
	ext := textfile.Ext(f.name)
	if slices.Contains(workbookExts, ext) {
		return fault.Input("%s: %s files are not read; export the table as CSV in UTF-8, and keep the original in another folder", f.name, ext)
	}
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
