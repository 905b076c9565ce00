package cli

import (
	"bytes"
	"fmt"
	"io"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
)

// eachInput visits the files in args, or standard input if there are none or the only one is "-".
func eachInput(command *cobra.Command, args []string, visit func(name string, r io.Reader) error) error {
	if len(args) > 1 || len(args) == 1 && args[0] != "-" {
		return textfile.Walk(command.Context(), args, visit)
	}
	const name = "standard input"
	r, err := textfile.Decode(name, command.InOrStdin())
	if err != nil {
		return err
	}
	return visit(name, r)
}

// Forms of the input of link.
const (
	autoInput = "auto"
	jsonInput = "jsonl"
	textInput = "text"
)

// looksLikeJSON matches the start of an object, or of an array of them, but not wiki markup or a footnote.
var looksLikeJSON = regexp.MustCompile(`^\s*(\{($|[^{])|\[\s*(\{|$))`)

// placed is a document and where it came from, for errors.
type placed struct {
	router.Document
	file string
	line int
}

func (p placed) explain(err error) error { return fmt.Errorf("%s:%d: %w", p.file, p.line, err) }

// readDocuments yields a document for each line. Blank lines are empty
// documents in plain text, so that output lines up, and are skipped in JSON Lines.
func readDocuments(name string, r io.Reader, form string, yield func(placed) error) error {
	if ext := textfile.Ext(name); form == autoInput && (ext == ".jsonl" || ext == ".ndjson" || ext == ".json") {
		form = jsonInput
	}
	blanks := 0 // Those before the first line that tells the form.
	yieldBlanks := func() error {
		for ; blanks > 0; blanks-- {
			if err := yield(placed{file: name}); err != nil {
				return err
			}
		}
		return nil
	}
	err := textfile.Lines(name, r, func(number int, line []byte) error {
		blank := len(bytes.TrimSpace(line)) == 0
		if form == autoInput {
			if blank {
				blanks++
				return nil
			}
			if form = textInput; looksLikeJSON.Match(line) {
				form, blanks = jsonInput, 0
			}
		}
		next := placed{file: name, line: number}
		if form == textInput {
			next.Text = string(line)
		} else if blank {
			return nil
		} else if document, err := router.ParseDocument(line); err != nil {
			return next.explain(fault.Input("%w, one on each line (for plain text, pass --input text)", err))
		} else {
			next.Document = document
		}
		if err := yieldBlanks(); err != nil {
			return err
		}
		return yield(next)
	})
	if err != nil {
		return err
	}
	return yieldBlanks()
}
