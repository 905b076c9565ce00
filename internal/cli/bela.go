package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/bela"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

func importModelCommand() *cobra.Command {
	var options bela.ImportOptions
	var out string
	command := step(&cobra.Command{
		Use:     "import --checkpoint FILE --out DIR",
		Short:   "Make a model folder of a released BELA checkpoint",
		Example: "  linkfleet model import --checkpoint model_wiki.ckpt --out bela",
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		return map[string]string{"model": to.String()}, bela.Import(ctx, to, options)
	})
	flags := command.Flags()
	flags.StringVar(&options.Checkpoint, "checkpoint", "", "a .ckpt file; nothing in it is executed")
	flags.StringVar(&options.Tokenizer, "tokenizer", "", "a SentencePiece model (default: XLM-R's, from Hugging Face)")
	flags.StringVar(&options.Precision, "precision", transformer.Float32, "float32 for BELA's own scores, or int8 for speed on CPUs")
	return required(outFlag(command, &out), "checkpoint")
}

func importIndexCommand() *cobra.Command {
	var options indexer.ImportOptions
	var out string
	command := reporting(&cobra.Command{
		Use:     "import --model DIR --embeddings FILE --ids FILE --out DIR",
		Short:   "Index the entity vectors that were released with BELA",
		Example: "  linkfleet index import --model bela --embeddings embeddings.pt --ids index.txt --out index",
	}, func(ctx context.Context) (any, error) {
		manifest, err := indexer.Import(ctx, out, options)
		return summarize(manifest), err
	})
	flags := command.Flags()
	flags.StringVar(&options.Model, "model", "", "the folder that model import wrote")
	flags.StringVar(&options.Embeddings, "embeddings", "", "the matrix of entity vectors, as torch.save wrote it")
	flags.StringVar(&options.IDs, "ids", "", "the id of each row, one on each line")
	flags.BoolVar(&options.Exact, "exact", false, "scan every vector for each mention, as BELA's code does")
	return required(sourceFlags(command, &options.Options, &out), "model", "embeddings", "ids")
}
