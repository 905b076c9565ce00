package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/router"
)

// Terminal styles, as SGR parameters.
const (
	highlighted = "1;36"
	unlinked    = "4;33"
	faint       = "2"
)

// output prints answers as JSON Lines, or for people to read.
type output struct {
	format         string
	w              io.Writer
	pretty, colour bool
}

func (o *output) register(command *cobra.Command) {
	command.Flags().StringVar(&o.format, "format", "auto", "jsonl, pretty, or auto for pretty on a terminal")
}

func (o *output) start(command *cobra.Command) error {
	if o.format != "auto" && o.format != "jsonl" && o.format != "pretty" {
		return fault.Input("--format cannot be %q; choose auto, jsonl or pretty", o.format)
	}
	o.w = command.OutOrStdout()
	file, isFile := o.w.(*os.File)
	terminal := isFile && term.IsTerminal(int(file.Fd()))
	o.pretty = o.format == "pretty" || o.format == "auto" && terminal
	o.colour = terminal && os.Getenv("NO_COLOR") == ""
	return nil
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (o *output) linked(text string, linked router.Linked, unit router.Unit) error {
	if !o.pretty {
		return printJSON(o.w, linked)
	}
	var marked, table strings.Builder
	ruler, shown := router.NewRuler(text, unit), 0
	for _, link := range linked.Mentions {
		verdict, style := "no entity", unlinked
		if link.Entity != nil {
			verdict, style = o.entity(link.Label, *link.Entity, link.Score)+o.notes(strings.Join(link.Types, ", "), link.URL), highlighted
		}
		fmt.Fprintf(&table, "  %s → %s\n%s", inert.Line(link.Text), verdict, o.candidates("    ", link.Candidates))
		if start, _ := ruler.Byte(link.Start); start >= shown { // Given spans may overlap.
			marked.WriteString(inert.Lines(text[shown:start]) + o.styled(style, "["+inert.Lines(link.Text)+"]"))
			shown = start + len(link.Text)
		}
	}
	_, err := fmt.Fprintf(o.w, "%s%s\n%s%s\n", &marked, inert.Lines(text[shown:]), &table, o.degraded(linked.Degraded))
	return err
}

func (o *output) listings(listings []router.Listing) error {
	var lines strings.Builder
	for _, listing := range listings {
		if !o.pretty {
			if err := printJSON(&lines, listing); err != nil {
				return err
			}
			continue
		}
		fmt.Fprintln(&lines, o.styled(highlighted, inert.Line(listing.Name)))
		fmt.Fprintln(&lines, o.candidates("  ", listing.Candidates)+o.degraded(listing.Degraded))
	}
	_, err := io.WriteString(o.w, lines.String())
	return err
}

func (o *output) candidates(indent string, list []router.Candidate) string {
	var lines strings.Builder
	for _, c := range list {
		fmt.Fprintf(&lines, "%s%s%s\n", indent, o.entity(c.Label, c.Entity, c.Score), o.notes(strings.Join(c.Sources, ", "), c.Description))
	}
	return lines.String()
}

func (o *output) entity(label, id string, score float64) string {
	return inert.Line(label) + " " + o.styled(faint, fmt.Sprintf("(%s, %.2f)", inert.Line(id), score))
}

// notes follow an entity on its line. Empty ones are left out.
func (o *output) notes(notes ...string) string {
	if notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" }); len(notes) == 0 {
		return ""
	}
	return "  " + o.styled(faint, inert.Line(strings.Join(notes, " · ")))
}

func (o *output) degraded(services []string) string {
	if len(services) == 0 {
		return ""
	}
	return "  Without an answer from " + strings.Join(services, ", ") + "\n"
}

func (o *output) styled(style, text string) string {
	if !o.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
