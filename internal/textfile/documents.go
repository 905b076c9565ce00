package textfile

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
)

// WalkArgs is Walk for a command's arguments. If there are none, or the only one is "-", it visits standard input.
func WalkArgs(ctx context.Context, args []string, stdin io.Reader, visit func(name string, r io.Reader) error) error {
	if len(args) > 1 || len(args) == 1 && args[0] != "-" {
		return Walk(ctx, args, visit)
	}
	const name = "standard input"
	r, err := Decode(name, stdin)
	if err != nil {
		return err
	}
	return visit(name, r)
}

// Form is how a file has a document on each line.
type Form string

// AnyForm is told from the file's name, or else from its first line that is not blank.
const (
	AnyForm   Form = "auto"
	JSONLines Form = "jsonl"
	PlainText Form = "text"
)

// NamedJSON reports whether a file's name says that it holds JSON.
func NamedJSON(name string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, Ext(name))
}

// looksLikeJSON matches the start of an object, or of an array of them, but not wiki markup or a footnote.
var looksLikeJSON = regexp.MustCompile(`^\s*(\{($|[^{])|\[\s*(\{|$))`)

// Documents visits the lines of a file with the form that it turns out to have. Blank lines
// are empty documents in plain text, so that output lines up, and are skipped in JSON Lines.
func Documents(name string, r io.Reader, form Form, visit func(number int, line []byte, form Form) error) error {
	if form == AnyForm && NamedJSON(name) {
		form = JSONLines
	}
	blanks := 0 // Those before the first line that tells the form.
	visitBlanks := func() (err error) {
		for number := 1; blanks > 0 && err == nil; number, blanks = number+1, blanks-1 {
			err = visit(number, nil, PlainText)
		}
		return err
	}
	err := Lines(name, r, func(number int, line []byte) error {
		blank := len(bytes.TrimSpace(line)) == 0
		switch {
		case blank && form == JSONLines:
			return nil
		case blank && form == AnyForm:
			blanks++
			return nil
		case form == AnyForm && looksLikeJSON.Match(line):
			form, blanks = JSONLines, 0
		case form == AnyForm:
			form = PlainText
		}
		if err := visitBlanks(); err != nil {
			return err
		}
		return visit(number, line, form)
	})
	if err != nil {
		return err
	}
	return visitBlanks()
}
