package cli

import (
	"cmp"
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/batch"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

type batchFlags struct {
	job                                            batch.Job
	pipeline                                       pipelineFlags
	columns                                        documentColumns
	input, output, router, fleetTLS, offsets, lang string
}

func batchCommand() *cobra.Command {
	var b batchFlags
	command := &cobra.Command{
		Use:   "batch --input LOCATION --output LOCATION (--index DIR | --router TARGET)",
		Short: "Link a corpus into a folder or bucket, in parts that can be killed and resumed",
		Example: `  linkfleet batch --index index --input articles/ --output links/
  linkfleet batch --router 127.0.0.1:9090 --input s3://news/2026/ --output s3://links/2026/ --part 3 --parts 8`,
	}
	reporting(command, b.run)
	b.pipeline.register(command)
	b.pipeline.registerThreshold(command)
	flags := command.Flags()
	delete(flags.Lookup("index").Annotations, cobra.BashCompOneRequiredFlag)
	flags.StringVar(&b.input, "input", "", "the corpus: a file, a folder or a bucket URL")
	flags.Var(&b.columns, "column", "the heading of a table's text, or a mapping such as id=Ticket; repeatable")
	flags.StringVar(&b.output, "output", "", "the folder or bucket URL for the answers")
	flags.StringVar(&b.router, "router", "", "the host and gRPC port of running routers, instead of --index")
	fleetTLSFlag(command, &b.fleetTLS)
	flags.IntVar(&b.job.Part, "part", 0, "this process's number, from 0")
	flags.IntVar(&b.job.Parts, "parts", 1, "how many processes share the corpus")
	flags.IntVar(&b.job.ChunkDocuments, "chunk", 1000, "the most documents in one file of the output, and so the most that a kill loses")
	flags.IntVar(&b.job.Requests, "requests", 8, "how many requests are under way at once")
	flags.StringVar(&b.offsets, "offsets", "codepoints", "what offsets count: codepoints, utf8 or utf16")
	flags.StringVar(&b.lang, "lang", "", "the language of documents that name none")
	flags.IntVarP(&b.job.Options.Candidates, "candidates", "k", 0, "how many of each mention's candidates to list")
	flags.BoolVar(&b.job.Options.NIL, "nil", false, "also return the names that are found and not linked")
	command.MarkFlagsOneRequired("index", "router")
	for _, embedded := range []string{"index", "sources", "service", "ranking", "gpu"} {
		command.MarkFlagsMutuallyExclusive("router", embedded)
	}
	return required(command, "input", "output")
}

func (b *batchFlags) run(ctx context.Context) (_ any, err error) {
	job := b.job
	job.Options.Threshold = b.pipeline.settings.Threshold
	if job.Options.Offsets, err = router.ParseUnit(b.offsets); err != nil {
		return nil, err
	}
	input, err := store.Open(ctx, b.input)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	if job.Output, err = store.Open(ctx, b.output); err != nil {
		return nil, err
	}
	defer job.Output.Close()
	if strings.HasPrefix(absolute(job.Output), absolute(input)) {
		return nil, fault.Input("the output %s is inside the input %s, and would be read as documents; put it elsewhere", job.Output, input)
	}
	job.Corpus = func(yield func(batch.Record) error) error { return b.readCorpus(ctx, input, yield) }

	release := func() {}
	defer func() { release() }()
	job.Open = func() (api.Linker, error) {
		if b.router != "" {
			routers, err := replicas.Dial(b.router, replicas.Options{FleetTLS: b.fleetTLS})
			if err != nil {
				return nil, err
			}
			release = routers.Close
			return api.Remote(routers), nil
		}
		p, err := router.OpenEmbedded(ctx, b.pipeline.index, b.pipeline.settings)
		if err != nil {
			return nil, err
		}
		release = p.Close
		return api.Local(p), nil
	}
	return job.Run(ctx)
}

func (b *batchFlags) readCorpus(ctx context.Context, input *store.Store, yield func(batch.Record) error) error {
	return textfile.WalkData(ctx, []string{b.input}, func(name string, r io.Reader) error {
		file, inFolder := strings.CutPrefix(name, strings.TrimSuffix(input.String(), "/")+"/")
		if !inFolder {
			file = path.Base(name)
		}
		record := func(next placed) error {
			next.Lang = cmp.Or(next.Lang, b.lang)
			// What follows the name is a workbook's sheet.
			return yield(batch.Record{Document: next.Document, File: file + strings.TrimPrefix(next.file, name), Line: next.line})
		}
		if table.Named(name) {
			return b.columns.readTables(ctx, name, r, "", record)
		}
		return readDocuments(name, r, textfile.AnyForm, record)
	})
}

// absolute names a location as a folder, in a way that does not depend on the working directory.
func absolute(location *store.Store) string {
	name := location.String()
	if local, is := location.LocalPath(""); is {
		if whole, err := filepath.Abs(local); err == nil {
			name = whole
		}
	}
	return strings.TrimSuffix(name, "/") + "/"
}
