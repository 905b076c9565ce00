package cli

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

// role makes a command that serves one part of an index.
func role(listen *server.Options, command *cobra.Command, location *string, serve func(context.Context, *index.Index, server.Options) error) *cobra.Command {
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
	return indexFlag(role(workerListenFlags(command), command, &l.index, l.serve), &l.index)
}

func (l *leaves) serve(ctx context.Context, from *index.Index, listen server.Options) error {
	roles := index.Roles{Encoder: l.encoder, GPU: l.gpu}
	if l.shard {
		roles.Shard = func(number int) bool { return number == l.number }
	}
	if err := from.CheckMemory(ctx, roles); err != nil {
		return err
	}
	device := worker.NewDevice(l.gpu)
	s := server.NewWorker(listen, grpc.ChainUnaryInterceptor(device.Admit))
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
