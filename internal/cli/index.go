package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
)

func indexCommand() *cobra.Command {
	return group("index", "Build and inspect indexes", buildCommand(), importIndexCommand(), inspectCommand(), verifyCommand(), deleteCommand(),
		prepareCommand(), encodeCommand(), finalizeCommand())
}

func buildCommand() *cobra.Command {
	var options indexer.Options
	var out string
	command := reporting(&cobra.Command{
		Use:   "build --kb PATH --out DIR",
		Short: "Index a knowledge base",
		Long:  "Index a knowledge base. An index already at --out stays as it is until the new one is complete.",
		Example: `  linkfleet index build --kb examples/kb --out index
  linkfleet index build --kb products.csv --kb people.jsonl.gz --out s3://indexes/ours --shards 4
  linkfleet index build --kb catalogue.xlsx --column id=SKU --column label=Product --out index
  linkfleet index build --kb latest-all.json.gz --wikidata-min-sitelinks 1 --links dewiki-latest-pages-articles.xml.bz2 --out index`,
	}, func(ctx context.Context) (any, error) {
		manifest, err := indexer.Build(ctx, out, options)
		return summarize(manifest), err
	})
	return buildFlags(command, &options, &out)
}

func buildFlags(command *cobra.Command, options *indexer.Options, out *string) *cobra.Command {
	command.Flags().StringVar(&options.Model, "model", model.Default, "small, base, or a model folder")
	command.Flags().StringVar(&options.Base, "base", "", "an earlier index, whose vectors are reused for unchanged entities")
	command.Flags().Int64Var(&options.CardBytes, "card-bytes", 0, "instead of --shards: make the fewest that each fit a GPU with this much memory")
	command.Flags().BoolVar(&options.WithEncoder, "with-encoder", false, "leave room on that GPU for an encoder")
	gpuFlag(command, &options.GPU)
	suggest(command, "model", "small", "base")
	return required(sourceFlags(command, options, out), "kb")
}

// sourceFlags are those that a build shares with an import.
func sourceFlags(command *cobra.Command, options *indexer.Options, out *string) *cobra.Command {
	flags := command.Flags()
	flags.StringArrayVar(&options.KB, "kb", nil, "a file or folder of entities: JSON, CSV, TSV, xlsx, Parquet, Turtle, or dumps of Wikidata or Wikipedia; repeatable")
	flags.Var(&options.Reading.Columns, "column", "read a column or JSON field of another name, as in id=SKU or label_de=Name; repeatable")
	sheetFlag(command, &options.Reading.Sheet)
	filter := &options.Reading.Wikidata
	flags.StringSliceVar(&filter.Languages, "wikidata-languages", nil, "keep Wikidata's names in these languages only, such as en,de")
	flags.StringSliceVar(&filter.Classes, "wikidata-classes", nil, "keep only the instances of these classes and their subclasses, such as Q5,Q43229")
	flags.StringSliceVar(&filter.ExcludeClasses, "wikidata-exclude-classes", nil, "leave out the instances of these classes and their subclasses, such as Q13442814")
	flags.IntVar(&filter.MinSitelinks, "wikidata-min-sitelinks", 0, "keep only the items that this many Wikipedias have an article on")
	flags.StringArrayVar(&options.Links, "links", nil, "linked documents or Wikipedia dumps, whose link texts become names and priors, and whose articles describe entities; repeatable")
	flags.StringArrayVar(&options.QueryLogs, "query-log", nil, "a table of query, entity and count; repeatable")
	flags.StringArrayVar(&options.Morphology, "morphology", nil, "a table of lang, prefix, suffix and replacement, to add to the rules built in; repeatable")
	flags.IntVar(&options.Shards, "shards", 0, "how many shards (default: one for each 2 million entities)")
	return outFlag(command, out)
}

// suggest has the shell complete a flag with some values.
func suggest(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveDefault)))
}

func gpuFlag(command *cobra.Command, gpu *bool) {
	command.Flags().BoolVar(gpu, "gpu", false, "compute on the first visible GPU, and fail if there is none")
}

func outFlag(command *cobra.Command, out *string) *cobra.Command {
	command.Flags().StringVar(out, "out", "", "the folder or bucket URL to write")
	return required(command, "out")
}

func indexFlag(command *cobra.Command, location *string) *cobra.Command {
	command.Flags().StringVar(location, "index", "", "the index's folder or bucket URL")
	cobra.CheckErr(command.MarkFlagDirname("index"))
	return required(command, "index")
}

func prepareCommand() *cobra.Command {
	var options indexer.Options
	var out string
	return buildFlags(step(&cobra.Command{
		Use:     "prepare --kb PATH --out DIR",
		Short:   "Step 1 of a build spread over machines: check and partition the knowledge base",
		Example: "  linkfleet index prepare --kb s3://kb/2027-01 --out s3://indexes/ours --shards 8",
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		plan, err := indexer.Prepare(ctx, to, options)
		if err != nil {
			return nil, err
		}
		return summary{Entities: plan.Entities, Shards: plan.Shards, BuildMemoryBytes: plan.BuildMemoryBytes, EncoderGPUBytes: plan.Files.EncoderGPUBytes()}, nil
	}), &options, &out)
}

func encodeCommand() *cobra.Command {
	var out string
	var shard int
	var gpu bool
	command := step(&cobra.Command{
		Use:     "encode --out DIR --shard N",
		Short:   "Step 2: write one shard",
		Example: "  linkfleet index encode --out s3://indexes/ours --shard 0",
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		return map[string]int{"shard": shard}, indexer.Encode(ctx, to, shard, gpu)
	})
	command.Flags().IntVar(&shard, "shard", 0, "the shard's number, from 0")
	gpuFlag(command, &gpu)
	return required(outFlag(command, &out), "shard")
}

func finalizeCommand() *cobra.Command {
	var out string
	return outFlag(step(&cobra.Command{
		Use:     "finalize --out DIR",
		Short:   "Step 3: write the lexicon and the manifest",
		Example: "  linkfleet index finalize --out s3://indexes/ours",
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		manifest, err := indexer.Finalize(ctx, to)
		return summarize(manifest), err
	}), &out)
}

// step is a reporting command that works in the store at out.
func step(command *cobra.Command, out *string, run func(context.Context, *store.Store) (any, error)) *cobra.Command {
	return reporting(command, func(ctx context.Context) (any, error) {
		to, err := store.Open(ctx, *out)
		if err != nil {
			return nil, err
		}
		defer to.Close()
		return run(ctx, to)
	})
}

// reporting makes a command print its result as JSON, and also write it, or
// its error, to a file. That is how a Job reports to the operator.
func reporting(command *cobra.Command, run func(context.Context) (any, error)) *cobra.Command {
	// Kubernetes cuts a termination message at 4,096 bytes, and JSON may spend six on a character.
	const longestError = 600
	file := command.Flags().String("report", "", "also write the result or the error, as JSON, to this file")
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		result, err := run(command.Context())
		if err != nil {
			message := []rune(err.Error())
			result = map[string]string{"error": string(message[:min(len(message), longestError)])}
		} else {
			err = printJSON(command.OutOrStdout(), result)
		}
		if *file != "" {
			report, _ := json.Marshal(result) // Plain fields cannot fail.
			err = errors.Join(err, os.WriteFile(*file, report, 0o644))
		}
		return err
	}
	return command
}
