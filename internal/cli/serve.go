package cli

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/outside"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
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
	listen := listenFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		if err := p.Check(command.Context()); err != nil {
			return err
		}
		return servePipeline(command.Context(), p, *listen)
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

func servePipeline(ctx context.Context, p *router.Pipeline, options server.Options) error {
	s := server.New(options, router.MaxRequestBytes)
	s.Report(api.Register(s.HTTP, s.GRPC, p))
	if p.Device == nil {
		return s.Run(ctx)
	}
	return runOn(ctx, s, p.Device)
}

// runOn serves until ctx ends or the device fails, which only a new process can mend.
func runOn(ctx context.Context, s *server.Server, device *worker.Device) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	device.OnFailure(stop)
	return errors.Join(s.Run(ctx), device.Failure())
}

// role makes a command that serves one part of an index.
func role(command *cobra.Command, location *string, serve func(context.Context, *index.Index, server.Options) error) *cobra.Command {
	listen := listenFlags(command)
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		from, err := index.Open(command.Context(), *location)
		if err != nil {
			return err
		}
		defer from.Close()
		return serve(command.Context(), from, *listen)
	}
	return command
}

// leaves says which workers a process runs, on one device.
type leaves struct {
	index               string
	encoder, shard, gpu bool
	number              int
}

func (l *leaves) command(command *cobra.Command) *cobra.Command {
	gpuFlag(command, &l.gpu)
	return indexFlag(role(command, &l.index, l.serve), &l.index)
}

func (l *leaves) serve(ctx context.Context, from *index.Index, listen server.Options) error {
	s, device := server.New(listen, worker.MaxMessageBytes), worker.NewDevice(l.gpu)
	s.Report(device.Report)
	if l.shard {
		part, err := shard.Open(ctx, from, l.number, device)
		if err != nil {
			return err
		}
		defer part.Close()
		// A first search and a first inference make ready mean ready.
		target := &rpc.Target{IndexDigest: from.Digest(), Shard: int32(l.number)}
		if _, err := part.Search(ctx, &rpc.SearchRequest{Target: target, Queries: make([]float32, from.Dimension), K: 1}); err != nil {
			return err
		}
		rpc.RegisterShardServer(s.GRPC, part)
	}
	if l.encoder {
		e, err := encoder.Open(ctx, from, device)
		if err != nil {
			return err
		}
		defer e.Close()
		if _, err := e.Read(ctx, &rpc.ReadRequest{ModelDigest: from.ModelDigest, Text: "Ready.", Detect: true}); err != nil {
			return err
		}
		rpc.RegisterEncoderServer(s.GRPC, e)
	}
	return runOn(ctx, s, device)
}

func serveEncoderCommand() *cobra.Command {
	return (&leaves{encoder: true}).command(&cobra.Command{
		Use:     "encoder --index DIR",
		Short:   "Serve an index's model to routers",
		Example: "  linkfleet serve encoder --index index --grpc 127.0.0.1:9091 --http 127.0.0.1:8081",
	})
}

func serveShardCommand() *cobra.Command {
	l := &leaves{shard: true}
	command := l.command(&cobra.Command{
		Use:     "shard --index DIR --shard N",
		Short:   "Serve one shard to routers",
		Example: "  linkfleet serve shard --index index --shard 0 --grpc 127.0.0.1:9092 --http 127.0.0.1:8082",
	})
	command.Flags().IntVar(&l.number, "shard", 0, "the shard's number, from 0")
	command.Flags().BoolVar(&l.encoder, "with-encoder", false, "serve the model too, from the same device")
	return required(command, "shard")
}

func serveRouterCommand() *cobra.Command {
	var pipeline pipelineFlags
	var encoderTarget, peers string
	var shardTargets []string
	var hold time.Duration
	command := role(&cobra.Command{
		Use:     "router --index DIR --encoder TARGET --shard TARGET...",
		Short:   "Serve the API from encoders and shards in other processes",
		Example: "  linkfleet serve router --index index --encoder 127.0.0.1:9091 --shard 127.0.0.1:9092",
	}, &pipeline.index, func(ctx context.Context, from *index.Index, listen server.Options) error {
		var workers router.Workers
		for i, target := range append([]string{encoderTarget}, shardTargets...) {
			remote, err := worker.Dial(target, hold)
			if err != nil {
				return err
			}
			defer remote.Close()
			if i == 0 {
				workers.Encoder = remote
			} else {
				workers.Shards = append(workers.Shards, remote)
			}
		}
		if peers != "" {
			var err error
			pipeline.settings.Peers, err = outside.JoinPeers(ctx, func(ctx context.Context) ([]string, error) { return net.DefaultResolver.LookupHost(ctx, peers) })
			if err != nil {
				return err
			}
		}
		p, err := router.New(ctx, from, workers, pipeline.settings)
		if err != nil {
			return err
		}
		defer p.Close()
		if hold == 0 { // Otherwise the workers may be waiting for a request to start them.
			if err := awaitWorkers(ctx, p); err != nil {
				return err
			}
		}
		return servePipeline(ctx, p, listen)
	})
	pipeline.registerRouter(command)
	pipeline.registerThreshold(command)
	command.Flags().DurationVar(&hold, "hold", 0, "how long a request waits for a worker that has no replica")
	command.Flags().StringVar(&encoderTarget, "encoder", "", "the encoders' host and port; calls are spread over all the host's addresses")
	command.Flags().StringArrayVar(&shardTargets, "shard", nil, "a shard's host and port; repeat for each shard, in order")
	command.Flags().StringVar(&peers, "peers", "", "a host name with an address for each router that shares the rates of the outside services")
	return required(command, "encoder", "shard")
}

// awaitWorkers waits for workers that are still starting. One that holds
// another model or index will never do, so that is an error.
func awaitWorkers(ctx context.Context, p *router.Pipeline) error {
	const patience, pause = 10 * time.Second, 500 * time.Millisecond
	for reported := ""; ; {
		attempt, cancel := context.WithTimeout(ctx, patience)
		err := p.Check(attempt)
		cancel()
		switch {
		case err == nil:
			return nil
		case status.Code(err) == codes.FailedPrecondition || status.Code(err) == codes.Unimplemented:
			return fault.Input("%w", err)
		case err.Error() != reported:
			reported = err.Error()
			progress.Printf(ctx, "Waiting for %s", reported)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
