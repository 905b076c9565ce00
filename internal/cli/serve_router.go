package cli

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/canary"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/outside"
	"github.com/linkfleet/linkfleet/router/split"
	"github.com/linkfleet/linkfleet/worker"
)

// routerRole is a router's flags.
type routerRole struct {
	pipeline                         pipelineFlags
	public                           *publicAPI
	encoder, peers, revision, canary string
	shards                           []string
	hold                             time.Duration
}

func serveRouterCommand() *cobra.Command {
	r := &routerRole{}
	command := &cobra.Command{
		Use:     "router --index DIR --encoder TARGET --shard TARGET...",
		Short:   "Serve the API from encoders and shards in other processes",
		Example: "  linkfleet serve router --index index --encoder 127.0.0.1:9091 --shard 127.0.0.1:9092",
	}
	role(routerListenFlags(command), command, &r.pipeline.index, r.serve)
	r.public = apiFlags(command)
	r.pipeline.registerRouter(command)
	r.pipeline.registerThreshold(command)
	flags := command.Flags()
	flags.DurationVar(&r.hold, "hold", 0, "how long a request waits for a worker that has no replica")
	flags.StringVar(&r.encoder, "encoder", "", "the encoders' host and port; calls are spread over all the host's addresses")
	flags.StringArrayVar(&r.shards, "shard", nil, "a shard's host and port; repeat for each shard, in order")
	flags.StringVar(&r.peers, "peers", "", "a host name with an address for each router that shares the rates of the outside services")
	flags.StringVar(&r.revision, "revision", "", "the revision's name in responses (default: a hash of the index and the settings)")
	flags.StringVar(&r.canary, "canary", "", "a file in which the operator says what share of the requests goes to which other routers")
	return required(command, "encoder", "shard")
}

func (r *routerRole) serve(ctx context.Context, from *index.Index, listen server.Options) (err error) {
	if err := from.CheckMemory(ctx, index.Roles{Router: true}); err != nil {
		return err
	}
	var workers router.Workers
	for i, target := range append([]string{r.encoder}, r.shards...) {
		remote, err := worker.Dial(target, r.hold, listen.FleetTLS)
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
	if r.peers != "" {
		r.pipeline.settings.Peers, err = outside.JoinPeers(ctx, func(ctx context.Context) ([]string, error) { return net.DefaultResolver.LookupHost(ctx, r.peers) })
		if err != nil {
			return err
		}
	}
	p, err := router.New(ctx, from, workers, r.pipeline.settings)
	if err != nil {
		return err
	}
	defer p.Close()
	if r.hold == 0 { // Otherwise the workers may be waiting for a request to start them.
		if err := awaitWorkers(ctx, p); err != nil {
			return err
		}
	}
	return r.listen(ctx, split.Named(api.Local(p), cmp.Or(r.revision, p.Revision())), listen)
}

// listen splits only the users' requests. The fleet's are meant for this very revision.
func (r *routerRole) listen(ctx context.Context, own api.Linker, options server.Options) error {
	splitter := split.New(own, options.FleetTLS)
	s, err := r.public.newServer(options, splitter, own)
	if err != nil {
		return err
	}
	if r.canary != "" {
		following, stop := context.WithCancel(context.WithoutCancel(ctx)) // The route holds while the router drains.
		defer stop()
		go splitter.Follow(following, r.canary)
		s.Admin.Handle("GET "+canary.Path, splitter)
	}
	return s.Run(ctx)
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
