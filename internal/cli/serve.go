package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/worker"
)

func serveCommand() *cobra.Command {
	var pipeline pipelineFlags
	command := &cobra.Command{
		Use:   "serve --index DIR",
		Short: "Serve the whole pipeline from one process, over HTTP and gRPC",
		Example: `  linkfleet serve --index index
  curl localhost:8080/v1/link --json '{"documents":[{"text":"Marie Curie was born in Warsaw."}]}'`,
		Args: cobra.NoArgs,
	}
	pipeline.register(command)
	pipeline.registerThreshold(command)
	listen, public := listenFlags(command), apiFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		if err := p.Check(command.Context()); err != nil {
			return err
		}
		s, err := public.newServer(command.Context(), *listen, api.Local(p))
		if err != nil {
			return err
		}
		return runOn(command.Context(), s, p.Device)
	}
	command.AddCommand(serveRouterCommand(), serveEncoderCommand(), serveShardCommand())
	return command
}

func listenFlags(command *cobra.Command) *server.Options {
	var options server.Options
	flags := command.Flags()
	flags.StringVar(&options.HTTP, "http", "127.0.0.1:8080", "the address for HTTP, health checks and metrics")
	flags.StringVar(&options.GRPC, "grpc", "127.0.0.1:9090", `the address for gRPC, or "" for none`)
	flags.DurationVar(&options.Drain, "drain", 0, "how long to go on accepting requests after SIGTERM")
	return &options
}

// publicAPI says who may use the API.
type publicAPI struct{}

func apiFlags(*cobra.Command) *publicAPI { return &publicAPI{} }

// newServer makes a server with every face of a linker.
func (*publicAPI) newServer(_ context.Context, listen server.Options, linker api.Linker) (*server.Server, error) {
	s := server.New(listen, router.MaxRequestBytes)
	s.Report(api.Register(s.HTTP, s.GRPC, linker))
	return s, nil
}

// runOn serves until ctx ends or the device fails, which only a new process can mend.
func runOn(ctx context.Context, s *server.Server, device *worker.Device) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	device.OnFailure(stop)
	return errors.Join(s.Run(ctx), device.Failure())
}
