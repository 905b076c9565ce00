package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

func linkCommand() *cobra.Command {
	var pipeline pipelineFlags
	var in documentInput
	var out linkOutput
	var offsets, lang string
	var options router.Options
	command := &cobra.Command{
		Use:   "link --index DIR [FILE...]",
		Short: "Link the names in documents",
		Long: `Link the names in documents, read from files or standard input: JSON Lines such as
{"id":"d1","text":"…","lang":"de"}, plain text with one document on each line,
or a table (CSV, TSV, xlsx or Parquet) with one in each row.`,
		Example: `  echo "Marie Curie was born in Warsaw." | linkfleet link --index index
  linkfleet link --index index --threshold 0.6 articles.jsonl.gz > links.jsonl
  linkfleet link --index index --column Body --column id=Ticket --type person --format csv tickets.xlsx > links.csv`,
	}
	pipeline.register(command)
	pipeline.registerThreshold(command)
	out.register(command)
	in.register(command)
	command.Flags().StringArrayVar(&options.Types, "type", nil, "keep only the links to entities of this type; repeatable")
	command.Flags().StringVar(&offsets, "offsets", "codepoints", "what offsets count: codepoints, utf8 or utf16")
	command.Flags().StringVar(&lang, "lang", "", "the language of documents that name none")
	command.Flags().IntVarP(&options.Candidates, "candidates", "k", 0, "how many of each mention's candidates to list")
	command.Flags().BoolVar(&options.NIL, "nil", false, "also return the names that are found and not linked")
	command.Flags().BoolVar(&options.DetectOnly, "detect-only", false, "find names without linking them")
	suggest(command, "offsets", "codepoints", "utf8", "utf16")
	command.RunE = func(command *cobra.Command, args []string) error {
		unit, err := router.ParseUnit(offsets)
		options.Offsets, options.Threshold = unit, pipeline.settings.Threshold
		if err := cmp.Or(err, in.check(), options.Check(), out.start(command, options)); err != nil {
			return err
		}
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		type answer struct {
			placed
			linked router.Linked
		}
		linker := api.Local(p)
		return out.finish(parallel.Stream(command.Context(), router.Concurrency(),
			func(yield func(placed) error) error { return in.read(command, args, yield) },
			func(ctx context.Context, next placed) (answer, error) {
				next.Lang = cmp.Or(next.Lang, lang)
				// The linker checks this too, but would name the document by its place in a request.
				if _, err := next.GivenInBytes(unit); err != nil {
					return answer{}, next.explain(err)
				}
				linked, err := linker.Link(ctx, []router.Document{next.Document}, options)
				if err != nil {
					return answer{}, next.explain(err)
				}
				return answer{next, linked.Documents[0]}, nil
			},
			func(a answer) error { return out.write(a.placed, a.linked, unit) }))
	}
	return command
}
