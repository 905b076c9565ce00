package cli

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/table"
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
	autoInput  = "auto"
	jsonInput  = "jsonl"
	textInput  = "text"
	tableInput = "table"
)

// documentInput is how link reads its files.
type documentInput struct {
	form, sheet string
	columns     documentColumns
}

func (in *documentInput) register(command *cobra.Command) {
	command.Flags().StringVar(&in.form, "input", autoInput, "jsonl, text, table, or auto to tell by the file's name and first line")
	command.Flags().Var(&in.columns, "column", "the heading of a table's text, or a mapping such as id=Ticket or lang=Locale; repeatable")
	sheetFlag(command, &in.sheet)
	suggest(command, "input", autoInput, jsonInput, textInput, tableInput)
}

func sheetFlag(command *cobra.Command, sheet *string) {
	command.Flags().StringVar(sheet, "sheet", "", "the only sheet of workbooks to read (default: all that are visible)")
}

func (in *documentInput) check() error {
	switch {
	case !slices.Contains([]string{autoInput, jsonInput, textInput, tableInput}, in.form):
		return fault.Input("--input cannot be %q; choose auto, jsonl, text or table", in.form)
	case len(in.columns.Mapping) > 0 && in.form != autoInput && in.form != tableInput:
		return fault.Input("--column is for tables; leave it out, or pass --input table")
	}
	return nil
}

func (in *documentInput) read(command *cobra.Command, args []string, yield func(placed) error) error {
	return eachInput(command, args, func(name string, r io.Reader) error {
		if in.form == tableInput || in.form == autoInput && (table.Named(name) || len(in.columns.Mapping) > 0 && !namedJSON(name)) {
			return in.columns.readTables(command.Context(), name, r, in.sheet, yield)
		}
		return readDocuments(name, r, in.form, yield)
	})
}

func namedJSON(name string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, textfile.Ext(name))
}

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
	if form == autoInput && namedJSON(name) {
		form = jsonInput
	}
	blanks := 0 // Those before the first line that tells the form.
	yieldBlanks := func() error {
		for line := 1; blanks > 0; line, blanks = line+1, blanks-1 {
			if err := yield(placed{file: name, line: line}); err != nil {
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
			return next.explain(fault.Input("%w, one on each line (for plain text, give link --input text)", err))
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
