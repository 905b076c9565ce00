package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/gate"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/router/api"
)

func gateCommand() *cobra.Command {
	var location, oldTarget, newTarget, fleetTLS string
	var options gate.Options
	command := reporting(&cobra.Command{
		Use:     "gate --index DIR --new TARGET [--old TARGET --documents FILE]",
		Short:   "Measure a new revision on its own names, and beside the old one on golden documents",
		Example: "  linkfleet gate --index index --new 127.0.0.1:9190 --old 127.0.0.1:9090 --documents golden.jsonl",
	}, func(ctx context.Context) (_ any, err error) {
		if options.Index, err = index.Open(ctx, location); err != nil {
			return nil, err
		}
		defer options.Index.Close()
		for linker, target := range map[*api.Linker]string{&options.Old: oldTarget, &options.New: newTarget} {
			if target == "" {
				continue
			}
			routers, err := replicas.Dial(target, replicas.Options{FleetTLS: fleetTLS})
			if err != nil {
				return nil, err
			}
			defer routers.Close()
			*linker = api.Remote(routers)
		}
		return gate.Run(ctx, options)
	})
	flags := command.Flags()
	flags.StringVar(&newTarget, "new", "", "the gRPC host and port of the routers that serve the index")
	flags.StringVar(&oldTarget, "old", "", "those of the revision that it is to replace")
	flags.StringVar(&options.Documents, "documents", "", "a file or folder of linked documents")
	flags.Var(&options.Sources, "sources", "the candidate sources that the new routers use (default: all)")
	command.MarkFlagsRequiredTogether("old", "documents")
	fleetTLSFlag(command, &fleetTLS)
	return required(indexFlag(command, &location), "new")
}
