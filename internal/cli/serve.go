package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"k8s.io/client-go/rest"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/api/auth"
	"github.com/linkfleet/linkfleet/worker"
)

func serveCommand() *cobra.Command {
	var pipeline pipelineFlags
	command := &cobra.Command{
		Use:   "serve --index DIR",
		Short: "Serve the whole pipeline from one process, over HTTP and gRPC, with a playground",
		Example: `  linkfleet serve --index index
  curl localhost:8080/v1/link --json '{"documents":[{"text":"Marie Curie was born in Warsaw."}]}'
  linkfleet serve --index index --http :8080 --token-file tokens --open reconcile --allow-origin http://127.0.0.1:3333`,
		Args: cobra.NoArgs,
	}
	pipeline.register(command)
	pipeline.registerThreshold(command)
	listen, public := apiListenFlags(command), apiFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		if err := p.Check(command.Context()); err != nil {
			return err
		}
		linker := api.Local(p)
		s, err := public.newServer(*listen, linker, linker)
		if err != nil {
			return err
		}
		return runOn(command.Context(), s, p.Device)
	}
	command.AddCommand(serveRouterCommand(), serveEncoderCommand(), serveShardCommand())
	return command
}

// publicAPI says who may use the API.
type publicAPI struct {
	api.Access
	// tokenFile is nil only if the flag is absent: an empty shell variable must not open the API.
	tokenFile *string
	audience  string
	accounts  []string
}

func apiFlags(command *cobra.Command) *publicAPI {
	var p publicAPI
	flags := command.Flags()
	flags.Func("token-file", "require a bearer token from this `file`, which has one on each line and may change", func(path string) error {
		p.tokenFile = &path
		return nil
	})
	flags.StringArrayVar(&p.accounts, "service-account", nil, "require a token, and accept those of this Kubernetes ServiceAccount: NAMESPACE/NAME or NAMESPACE/*; repeatable")
	flags.StringVar(&p.audience, "audience", "linkfleet", "the audience that ServiceAccount tokens must have")
	flags.StringArrayVar(&p.Open, "open", nil, "serve this face without a token: spotlight, nif or reconcile; repeatable")
	flags.StringArrayVar(&p.Origins, "allow-origin", nil, "let web pages of this origin call the API, such as http://127.0.0.1:3333; repeatable")
	return &p
}

// newServer makes a server with every face of one linker for users, and another for calls from the fleet.
func (p *publicAPI) newServer(listen server.Options, forUsers, forFleet api.Linker) (_ *server.Server, err error) {
	if p.Tokens, err = p.verifiers(); err != nil {
		return nil, err
	}
	faces, err := api.New(forUsers, p.Access)
	if err != nil {
		return nil, err
	}
	s := server.New(listen, api.MaxFleetMessageBytes, grpc.MaxRecvMsgSize(api.MaxMessageBytes), grpc.MaxConcurrentStreams(api.MaxRequests))
	faces.Register(s.HTTP, s.GRPC)
	fleet := api.RegisterFleet(s.Fleet, forFleet)
	s.Report(func() load.Report { return faces.Load(fleet) })
	return s, nil
}

func (p *publicAPI) verifiers() (all auth.Verifiers, err error) {
	if p.tokenFile != nil {
		file, err := auth.OpenFile(*p.tokenFile)
		if err != nil {
			return nil, err
		}
		all = append(all, file)
	}
	if len(p.accounts) == 0 {
		return all, nil
	}
	cluster, err := rest.InClusterConfig()
	if err != nil {
		return nil, fault.Input("--service-account needs a pod that mounts its own ServiceAccount's token: %w", err)
	}
	accounts, err := auth.NewServiceAccounts(cluster, p.accounts, p.audience)
	return append(all, accounts), err
}

// runOn serves until ctx ends or the device fails, which only a new process can mend.
func runOn(ctx context.Context, s *server.Server, device *worker.Device) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	device.OnFailure(stop)
	return errors.Join(s.Run(ctx), device.Failure())
}
