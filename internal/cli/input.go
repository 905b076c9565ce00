package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
)

// tableInput is the form of link's input that is not a document on each line.
const tableInput = "table"

var inputForms = []string{string(textfile.AnyForm), string(textfile.JSONLines), string(textfile.PlainText), tableInput}

// documentInput is how link reads its files.
type documentInput struct {
	form, sheet string
	columns     documentColumns
}

func (in *documentInput) register(command *cobra.Command) {
	command.Flags().StringVar(&in.form, "input", string(textfile.AnyForm), "jsonl, text, table, or auto to tell by the file's name and first line")
	command.Flags().Var(&in.columns, "column", "the heading of a table's text, or a mapping such as id=Ticket or lang=Locale; repeatable")
	sheetFlag(command, &in.sheet)
	suggest(command, "input", inputForms...)
}

func sheetFlag(command *cobra.Command, sheet *string) {
	command.Flags().StringVar(sheet, "sheet", "", "the only sheet of workbooks to read (default: all that are visible)")
}

func (in *documentInput) check() error {
	switch {
	case !slices.Contains(inputForms, in.form):
		return fault.Input("--input cannot be %q; choose auto, jsonl, text or table", in.form)
	case len(in.columns.Mapping) > 0 && textfile.Form(in.form) != textfile.AnyForm && in.form != tableInput:
		return fault.Input("--column is for tables; leave it out, or pass --input table")
	}
	return nil
}

func (in *documentInput) read(command *cobra.Command, args []string, yield func(placed) error) error {
	form := textfile.Form(in.form)
	return textfile.WalkArgs(command.Context(), args, command.InOrStdin(), func(name string, r io.Reader) error {
		if form == tableInput || form == textfile.AnyForm && (table.Named(name) || len(in.columns.Mapping) > 0 && !textfile.NamedJSON(name)) {
			return in.columns.readTables(command.Context(), name, r, in.sheet, yield)
		}
		return readDocuments(name, r, form, yield)
	})
}

// placed is a document and where it came from, for errors.
type placed struct {
	router.Document
	file string
	line int
}

func (p placed) explain(err error) error { return fmt.Errorf("%s:%d: %w", p.file, p.line, err) }

func readDocuments(name string, r io.Reader, form textfile.Form, yield func(placed) error) error {
	return textfile.Documents(name, r, form, func(number int, line []byte, form textfile.Form) (err error) {
		next := placed{file: name, line: number}
		if form == textfile.PlainText {
			next.Text = string(line)
		} else if next.Document, err = router.ParseDocument(line); err != nil {
			return next.explain(fault.Input("%w, one on each line (for plain text, give link --input text)", err))
		}
		return yield(next)
	})
}
