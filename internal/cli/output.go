package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/linkfleet/linkfleet/internal/fault"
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
		fmt.Fprintf(&table, "  %s → %s\n%s", inert(link.Text), verdict, o.candidates("    ", link.Candidates))
		if start, _ := ruler.Byte(link.Start); start >= shown { // Given spans may overlap.
			marked.WriteString(inertLines(text[shown:start]) + o.styled(style, "["+inertLines(link.Text)+"]"))
			shown = start + len(link.Text)
		}
	}
	_, err := fmt.Fprintf(o.w, "%s%s\n%s%s\n", &marked, inertLines(text[shown:]), &table, o.degraded(linked.Degraded))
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
		fmt.Fprintln(&lines, o.styled(highlighted, inert(listing.Name)))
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
	return inert(label) + " " + o.styled(faint, fmt.Sprintf("(%s, %.2f)", inert(id), score))
}

// notes follow an entity on its line. Empty ones are left out.
func (o *output) notes(notes ...string) string {
	if notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" }); len(notes) == 0 {
		return ""
	}
	return "  " + o.styled(faint, inert(strings.Join(notes, " · ")))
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

// inert replaces the characters with which a document or a KB could command the terminal,
// forge a line of the output, or reverse the rest of one.
func inert(text string) string { return blankControls(text, "") }

// inertLines is inert for a document's own text, which keeps its layout.
func inertLines(text string) string { return blankControls(text, "\n\t") }

func blankControls(text, kept string) string {
	return strings.Map(func(r rune) rune {
		// The three marks below the embeddings and overrides are part of ordinary right-to-left text.
		reorders := unicode.Is(unicode.Bidi_Control, r) && r >= '\u202a'
		if (unicode.IsControl(r) || reorders) && !strings.ContainsRune(kept, r) {
			return ' '
		}
		return r
	}, text)
}
