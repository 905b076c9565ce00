package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
)

func candidatesCommand() *cobra.Command {
	var pipeline pipelineFlags
	var out output
	var options router.NameOptions
	command := &cobra.Command{
		Use:     "candidates --index DIR [FILE...]",
		Short:   "List the entities that names may mean",
		Long:    "List the entities that names may mean, best first. It reads one name on each line, and answers each line.",
		Example: `  echo "ለንደን" | linkfleet candidates --index index --lang am -k 5`,
	}
	pipeline.register(command)
	out.register(command)
	command.Flags().StringVar(&options.Lang, "lang", "", "the names' language")
	command.Flags().StringVar(&options.Type, "type", "", "what kind of names they are; only for LOC are map services asked")
	command.Flags().IntVarP(&options.K, "top", "k", 10, "how many candidates to list for each name")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := router.CheckK(options.K); err != nil {
			return err
		}
		if err := out.start(command); err != nil {
			return err
		}
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		return parallel.Stream(command.Context(), router.Concurrency(),
			func(yield func([]string) error) error {
				return textfile.WalkArgs(command.Context(), args, command.InOrStdin(), func(name string, r io.Reader) error { return readNames(name, r, yield) })
			},
			func(ctx context.Context, names []string) ([]router.Listing, error) {
				return p.Candidates(ctx, names, options)
			},
			out.listings)
	}
	return command
}

// readNames yields lines in batches, which share inferences and searches. A
// batch also ends before each read, so that a typed name is answered at once.
func readNames(name string, r io.Reader, yield func([]string) error) error {
	const batchNames = 128
	var batch []string
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		full := batch
		batch = nil
		return yield(full)
	}
	err := textfile.Lines(name, beforeRead{r, flush}, func(_ int, line []byte) error {
		if batch = append(batch, string(line)); len(batch) == batchNames {
			return flush()
		}
		return nil
	})
	return errors.Join(flush(), err)
}

type beforeRead struct {
	io.Reader
	do func() error
}

func (b beforeRead) Read(p []byte) (int, error) {
	if err := b.do(); err != nil {
		return 0, err
	}
	return b.Reader.Read(p)
}
