package cli

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/router"
)

// linkOutput adds tables, with a row for each mention, to the formats of output.
type linkOutput struct {
	output
	table   table.Writer // nil for the other formats
	started bool
}

const linkFormats = "jsonl, pretty, csv, tsv, xlsx, or auto for pretty on a terminal"

func (o *linkOutput) register(command *cobra.Command) {
	o.output.register(command)
	command.Flags().Lookup("format").Usage = linkFormats
	suggest(command, "format", "auto", "jsonl", "pretty", "csv", "tsv", "xlsx")
}

func (o *linkOutput) start(command *cobra.Command, options router.Options) error {
	if o.table = table.NewWriter(command.OutOrStdout(), o.format); o.table == nil {
		if o.output.start(command) != nil {
			return fault.Input("--format cannot be %q; choose %s", o.format, linkFormats)
		}
		return nil
	}
	if options.Candidates > 0 {
		return fault.Input("a table has no place for candidates; leave out --candidates, or choose --format jsonl")
	}
	if file, isFile := command.OutOrStdout().(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return fault.Input("a table is not written to a terminal; send it to a file, as in > links.%s", o.format)
	}
	return nil
}

// header is written late, so that a command that fails at once writes nothing.
func (o *linkOutput) header() error {
	if o.started {
		return nil
	}
	o.started = true
	return o.table.Write("document", "start", "end", "text", "entity", "label", "score", "types", "url")
}

func (o *linkOutput) write(from placed, linked router.Linked, unit router.Unit) error {
	if o.table == nil {
		return o.linked(from.Text, linked, unit)
	}
	if err := o.header(); err != nil {
		return err
	}
	document := cmp.Or(from.ID, from.file+":"+strconv.Itoa(from.line))
	if len(linked.Mentions) == 0 {
		return o.table.Write(document, "", "", "", "", "", "", "", "")
	}
	for _, m := range linked.Mentions {
		entity := *cmp.Or(m.Entity, new(""))
		if err := o.table.Write(document, m.Start, m.End, m.Text, entity, m.Label, m.Score, strings.Join(m.Types, "|"), m.URL); err != nil {
			return err
		}
	}
	return nil
}

// finish closes a table, after a failure too, so that what was linked is kept.
func (o *linkOutput) finish(failure error) error {
	if o.table == nil || failure != nil && !o.started {
		return failure
	}
	return cmp.Or(failure, o.header(), o.table.Close())
}
