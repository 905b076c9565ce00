package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/router"
)

func linkCommand() *cobra.Command {
	var pipeline pipelineFlags
	var out output
	var form, offsets, lang string
	var options router.Options
	command := &cobra.Command{
		Use:   "link --index DIR [FILE...]",
		Short: "Link the names in documents",
		Long: `Link the names in documents, read from files or standard input: JSON Lines such as
{"id":"d1","text":"…","lang":"de"}, or plain text with one document on each line.`,
		Example: `  echo "Marie Curie was born in Warsaw." | linkfleet link --index index
  linkfleet link --index index --threshold 0.6 articles.jsonl.gz > links.jsonl`,
	}
	pipeline.register(command)
	pipeline.registerThreshold(command)
	out.register(command)
	command.Flags().StringVar(&form, "input", autoInput, "jsonl, text, or auto to tell by the file's name and first line")
	command.Flags().StringVar(&offsets, "offsets", "codepoints", "what offsets count: codepoints, utf8 or utf16")
	command.Flags().StringVar(&lang, "lang", "", "the language of documents that name none")
	command.Flags().IntVarP(&options.Candidates, "candidates", "k", 0, "how many of each mention's candidates to list")
	command.Flags().BoolVar(&options.NIL, "nil", false, "also return the names that are found and not linked")
	command.Flags().BoolVar(&options.DetectOnly, "detect-only", false, "find names without linking them")
	command.RunE = func(command *cobra.Command, args []string) error {
		if !slices.Contains([]string{autoInput, jsonInput, textInput}, form) {
			return fault.Input("--input cannot be %q; choose auto, jsonl or text", form)
		}
		unit, err := router.ParseUnit(offsets)
		options.Offsets, options.Threshold = unit, pipeline.settings.Threshold
		if err := cmp.Or(err, options.Check(), out.start(command)); err != nil {
			return err
		}
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		type answer struct {
			text   string
			linked router.Linked
		}
		return parallel.Stream(command.Context(), router.Concurrency(),
			func(yield func(placed) error) error {
				return eachInput(command, args, func(name string, r io.Reader) error { return readDocuments(name, r, form, yield) })
			},
			func(ctx context.Context, next placed) (answer, error) {
				next.Lang = cmp.Or(next.Lang, lang)
				linked, err := p.Link(ctx, next.Document, options)
				if err != nil {
					return answer{}, next.explain(err)
				}
				return answer{next.Text, linked}, nil
			},
			func(a answer) error { return out.linked(a.text, a.linked, unit) })
	}
	return command
}
