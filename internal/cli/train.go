package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/train"
)

func trainCommand() *cobra.Command {
	var options train.Options
	command := &cobra.Command{
		Use:   "train --out DIR",
		Short: "Fit a model's heads to labelled documents",
		Long: `Fit a model's heads on top of its frozen transformer, and write a model folder.
Each stage runs if its data is given; the other heads stay those of --model.
After an interruption, the same command goes on from the last stage that it finished.`,
		Example: `  linkfleet train --spans marked.jsonl --out model
  linkfleet train --kb kb --linked train.jsonl --dev dev.jsonl --out model`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return train.Train(command.Context(), options) },
	}
	flags := command.Flags()
	flags.StringVar(&options.Model, "model", model.Default, "the preset or model folder to start from")
	flags.StringVar(&options.Encoder, "encoder", "", "start instead from a BERT or XLM-R, by its name on Hugging Face or its folder")
	flags.StringArrayVar(&options.Pairs, "pairs", nil, "TSV tables of two spellings of a name, for the name encoder, with the names of --kb")
	flags.StringArrayVar(&options.Spans, "spans", nil, "documents with every name marked, for the span head and the projections")
	flags.StringArrayVar(&options.Linked, "linked", nil, "documents with names linked to --kb, for the mention projection and the rankers")
	flags.StringArrayVar(&options.Names, "names", nil, "LANG.tsv tables of a name and its entity's id, for the ranker of bare names")
	flags.StringArrayVar(&options.Dev, "dev", nil, "documents with every name marked, not among --spans, for the acceptor and the threshold")
	flags.StringArrayVar(&options.KB, "kb", nil, "the knowledge base that the links refer to")
	flags.StringVar(&options.Base, "base", "", "an index of --kb, to save encoding it again")
	flags.Uint64Var(&options.Seed, "seed", 1, "the same seed and data give the same model")
	command.MarkFlagsMutuallyExclusive("model", "encoder")
	return outFlag(command, &options.Out)
}

func modelCommand() *cobra.Command {
	var reference, out string
	export := step(&cobra.Command{
		Use:     "export --out DIR",
		Short:   "Copy a model to a folder or bucket, for machines that cannot reach Hugging Face",
		Example: "  linkfleet model export --model small --out s3://models/small",
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		return map[string]string{"model": to.String()}, model.Export(ctx, reference, to)
	})
	export.Flags().StringVar(&reference, "model", model.Default, "small, base, or a model folder")
	return group("model", "Work with model folders", outFlag(export, &out), importModelCommand())
}
