package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/sizing"
)

// namesPerEntity is about what Wikidata's better known entities have, over all languages.
const namesPerEntity = 4

type planFlags struct {
	demand                sizing.Demand
	out                   output
	index, model, product string
	entities, names       int
	cardBytes             int64
}

func planCommand() *cobra.Command {
	f := planFlags{demand: sizing.Demand{MaxShards: indexer.MaxShards}}
	command := &cobra.Command{
		Use:   "plan (--index DIR | --entities N) --gpu PRODUCT [--load N]",
		Short: "Work out how many GPUs an index and a load need",
		Long: `Work out how many GPUs an index and a load need. Loads and speeds are in characters of text a second.
Speeds that you do not give are rough estimates, and are marked so.`,
		Example: `  linkfleet plan --entities 16000000 --model base --gpu A100 --load 500000
  linkfleet plan --index index --gpu L4 --load 500000 --encoder-speed 150000 --shard-speed 300000`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.out.register(command)
	flags := command.Flags()
	flags.StringVar(&f.index, "index", "", "the folder or bucket URL of an index; only its manifest is read")
	flags.IntVar(&f.entities, "entities", 0, "how many entities an index would have, instead of --index")
	flags.IntVar(&f.names, "names", 0, fmt.Sprintf("how many names they have in all (default: %d each)", namesPerEntity))
	flags.StringVar(&f.model, "model", model.Default, "the model that would build it: small, base or bela")
	flags.StringVar(&f.product, "gpu", "", `the card, such as L4 or "A100 80GB"`)
	flags.Func("gpu-memory", "the `size` of the card's memory, such as 48GiB (default: the product's)", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if f.cardBytes = int64(bytes); err != nil || bytes < 1<<20 || bytes > math.MaxInt64 {
			return errors.New("give a size with its unit, such as 48GiB")
		}
		return nil
	})
	flags.Float64Var(&f.demand.Load, "load", 0, "the peak load")
	flags.IntVar(&f.demand.Replicas, "replicas", 2, "the fewest replicas of each worker")
	flags.IntVar(&f.demand.Utilization, "utilization", 70, "the percentage of its time that a card may be busy at the peak")
	flags.Float64Var(&f.demand.EncoderSpeed, "encoder-speed", 0, "the load that you measured one encoder to carry")
	flags.Float64Var(&f.demand.ShardSpeed, "shard-speed", 0, "the load that you measured one replica of each shard to carry")
	command.MarkFlagsOneRequired("index", "entities")
	for _, counted := range []string{"entities", "names", "model"} {
		command.MarkFlagsMutuallyExclusive("index", counted)
	}
	return required(command, "gpu")
}

func (f *planFlags) run(command *cobra.Command, _ []string) (err error) {
	if err := f.out.start(command); err != nil {
		return err
	}
	if f.demand.Card, err = sizing.FindCard(f.product, f.cardBytes); err != nil {
		return err
	}
	if f.demand.Index, err = f.describeIndex(command); err != nil {
		return err
	}
	plan, err := f.demand.Plan()
	if err != nil {
		return err
	}
	if !f.out.pretty {
		return printJSON(f.out.w, plan)
	}
	return printPlan(f.out.w, plan)
}

func (f *planFlags) describeIndex(command *cobra.Command) (sizing.Index, error) {
	if !command.Flags().Changed("index") {
		if !command.Flags().Changed("names") {
			f.names = namesPerEntity * f.entities
		}
		return sizing.FromCounts(f.model, f.entities, f.names)
	}
	built, err := index.Open(command.Context(), f.index)
	if err != nil {
		return sizing.Index{}, err
	}
	defer built.Close()
	return sizing.FromManifest(&built.Manifest), nil
}

func printPlan(w io.Writer, p sizing.Plan) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%d × %s (%s), and %d more to upgrade at full capacity.\n\n", p.Cards, inert.Line(p.Card.Product), humanize.IBytes(uint64(p.Card.Bytes)), p.SpareCards)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tCards\tMemory (estimate)\tCharacters a second, each")
	row := func(role, cards string, workers sizing.Workers) {
		speed := humanize.Comma(int64(workers.Speed)) + " (measured)"
		if workers.Speed == 0 {
			speed = "unknown"
		} else if workers.Estimated {
			speed = humanize.Comma(int64(workers.Speed)) + " (estimate)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", role, cards, humanize.IBytes(uint64(workers.GPUBytes)), speed)
	}
	row("Encoders", fmt.Sprint(p.Encoder.Replicas), p.Encoder)
	row("Shards", fmt.Sprintf("%d × %d replicas", p.Shards, p.Shard.Replicas), p.Shard)
	_ = table.Flush() // It writes to memory.
	if p.Encoder.Estimated || p.Shard.Estimated {
		text.WriteString("\nNo estimate has been checked on a GPU. Measure one card, and give --encoder-speed and --shard-speed.\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
