// Package kb reads knowledge bases: entities in JSON, in tables, in SKOS or
// RDFS vocabularies, and in Wikidata's dumps.
package kb

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// Options say how to read a knowledge base. The zero value suits most.
type Options struct {
	// Columns maps the user's own names of columns, JSON fields and predicates.
	Columns table.Mapping
	// Sheet is the only sheet of workbooks to read, or "".
	Sheet    string
	Wikidata WikidataFilter
	// Wikipedia, unless nil, takes the dumps of Wikipedia, whose entities are known only once all have been read.
	Wikipedia func(ctx context.Context, name string, r io.Reader) error
}

// Read reads with the zero Options.
func Read(ctx context.Context, locations []string, visit func(Entity, Place) error) error {
	return Options{}.Read(ctx, locations, visit)
}

// Read calls visit with each entity of the files and folders at locations, in a
// stable order, and fails if there is none. The rows of one table that share an
// id are one entity; any other repeated id is for the caller to detect.
func (o Options) Read(ctx context.Context, locations []string, visit func(Entity, Place) error) error {
	k, err := newReader(ctx, o, visit)
	if err != nil {
		return err
	}
	defer k.wikidata.close()
	if err := textfile.WalkData(ctx, locations, k.readFile); err != nil {
		return err
	}
	return k.finish()
}

const example = `{"id":"Q64","labels":{"en":"Berlin"}}`

// reader is what the files of one knowledge base share.
type reader struct {
	Options
	ctx      context.Context
	fields   *fieldNames
	wikidata *wikidata
	visit    func(Entity, Place) error
	// found counts the entities, and the dumps whose entities come later.
	found int
}

func newReader(ctx context.Context, o Options, visit func(Entity, Place) error) (k *reader, err error) {
	k = &reader{Options: o, ctx: ctx}
	k.visit = func(e Entity, at Place) error {
		k.found++
		return visit(e, at)
	}
	if k.fields, err = newFieldNames(ctx, o.Columns); err != nil {
		return nil, err
	}
	k.wikidata, err = newWikidata(o.Wikidata, k.visit)
	return k, err
}

func (k *reader) readFile(name string, r io.Reader) error {
	before := k.found
	err := file{k, name}.read(r)
	if err == nil && k.found == before {
		progress.Printf(k.ctx, "%s holds no entities", name)
	}
	return err
}

func (k *reader) finish() error {
	if err := k.wikidata.finish(k.ctx); err != nil {
		return err
	}
	if k.found == 0 {
		return fault.Input(`the knowledge base is empty; it needs JSON Lines such as %s, or a table with the columns id and label`, example)
	}
	return k.fields.checkAllMapped()
}

// file is one file being read.
type file struct {
	*reader
	name string
}

// read tells the format by the file's name or, failing that, its start.
func (f file) read(r io.Reader) error {
	start, r, err := textfile.Peek(r)
	if err != nil {
		return err
	}
	start = bytes.TrimSpace(start)
	named := func(exts ...string) bool { return slices.Contains(exts, textfile.Ext(f.name)) }
	looksLikeJSON := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	switch {
	case table.Named(f.name):
		return f.readTables(r)
	case wikipedia.FormatOf(start) != wikipedia.NotADump:
		if f.found++; f.Wikipedia == nil {
			return fault.Input("%s is a dump of Wikipedia; make entities of it with `linkfleet wikipedia`", f.name)
		}
		return f.Wikipedia(f.ctx, f.name, r)
	case looksLikeXML.Match(start) || named(".jsonld"):
		return fault.Input("%s: of RDF's formats only Turtle and N-Triples are read, and of XML only Wikipedia's dumps; convert the file", f.name)
	case named(".ttl", ".nt") || looksLikeTurtle.Match(start):
		return f.readRDF(r)
	case looksLikeJSON && looksLikeWikidata.Match(start):
		f.found++
		return f.readWikidata(r, start)
	case looksLikeJSON || textfile.NamedJSON(f.name):
		return f.readJSON(r)
	}
	return f.readTables(r)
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
