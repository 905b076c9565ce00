package cli

import (
	"context"
	"net"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/outside"
	"github.com/linkfleet/linkfleet/worker"
)

func serveRouterCommand() *cobra.Command {
	var pipeline pipelineFlags
	var encoderTarget, peers string
	var shardTargets []string
	var hold time.Duration
	var public *publicAPI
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
		s, err := public.newServer(ctx, listen, api.Local(p))
		if err != nil {
			return err
		}
		return s.Run(ctx)
	})
	public = apiFlags(command)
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
