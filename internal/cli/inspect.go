package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
)

func inspectCommand() *cobra.Command {
	return examining(&cobra.Command{
		Use:     "inspect DIR",
		Short:   "Show an index's digest, size and memory needs",
		Example: "  linkfleet index inspect index\n  linkfleet index inspect s3://indexes/ours",
	}, func(context.Context, *index.Index) error { return nil })
}

func verifyCommand() *cobra.Command {
	return examining(&cobra.Command{
		Use:     "verify DIR",
		Short:   "Check each file of an index against its size and SHA-256",
		Long:    "Read each file of an index where it is stored, and name those that are missing or damaged.",
		Example: "  linkfleet index verify index",
	}, func(ctx context.Context, opened *index.Index) error { return opened.Verify(ctx) })
}

// examining makes a command that checks an index and then summarises it.
func examining(command *cobra.Command, check func(context.Context, *index.Index) error) *cobra.Command {
	return atLocation(command, func(ctx context.Context, location string) (any, error) {
		opened, err := index.Open(ctx, location)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		return summarize(&opened.Manifest), check(ctx, opened)
	})
}

func deleteCommand() *cobra.Command {
	return atLocation(&cobra.Command{
		Use:     "delete DIR",
		Short:   "Remove an index, and no other file",
		Long:    "Remove the files of an index and of unfinished builds. Other files stay, and it is no error if there is nothing to remove.",
		Example: "  linkfleet index delete s3://indexes/ours",
	}, func(ctx context.Context, location string) (any, error) {
		deleted, err := indexer.Delete(ctx, location)
		return map[string]int{"deleted": deleted}, err
	})
}

// atLocation is a reporting command whose index is its argument or, as for other commands, --index.
func atLocation(command *cobra.Command, run func(ctx context.Context, location string) (any, error)) *cobra.Command {
	location := command.Flags().String("index", "", "the index's folder or bucket URL, instead of the argument")
	reporting(command, func(ctx context.Context) (any, error) { return run(ctx, *location) })
	command.Args = func(command *cobra.Command, args []string) error {
		if *location != "" {
			return cobra.ExactArgs(0)(command, args)
		}
		if len(args) == 1 {
			*location = args[0]
		}
		return cobra.ExactArgs(1)(command, args)
	}
	return command
}

type summary struct {
	Digest             string `json:"digest,omitempty"`
	ModelDigest        string `json:"modelDigest,omitempty"`
	Entities           int    `json:"entities"`
	Names              int    `json:"names,omitempty"`
	Shards             int    `json:"shards"`
	Dimension          int    `json:"dimension,omitempty"`
	Files              int    `json:"files,omitempty"`
	StoredBytes        int64  `json:"storedBytes,omitempty"`
	BuildMemoryBytes   int64  `json:"buildMemoryBytes,omitempty"`
	ShardMemoryBytes   int64  `json:"shardMemoryBytes,omitempty"`
	EncoderMemoryBytes int64  `json:"encoderMemoryBytes,omitempty"`
	RouterMemoryBytes  int64  `json:"routerMemoryBytes,omitempty"`
	ShardGPUBytes      int64  `json:"shardGPUBytes,omitempty"`
	EncoderGPUBytes    int64  `json:"encoderGPUBytes,omitempty"`
}

func summarize(m *index.Manifest) summary {
	if m == nil {
		return summary{}
	}
	s := summary{
		Digest: m.Digest(), ModelDigest: m.ModelDigest, Entities: m.Entities, Shards: len(m.Shards), Dimension: m.Dimension,
		Files: len(m.Files), StoredBytes: m.Files.Size(),
		EncoderMemoryBytes: m.EncoderMemoryBytes, RouterMemoryBytes: m.RouterMemoryBytes, EncoderGPUBytes: m.Files.EncoderGPUBytes(),
	}
	for i, shard := range m.Shards {
		s.Names += shard.Names
		s.ShardMemoryBytes, s.ShardGPUBytes = max(s.ShardMemoryBytes, shard.MemoryBytes), max(s.ShardGPUBytes, m.ShardGPUBytes(i))
	}
	return s
}
