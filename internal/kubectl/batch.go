package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

type batchOptions struct {
	input, output, secret string
	parts, chunk          int32
}

var inCluster = regexp.MustCompile(`^(s3|gs|azblob|pvc)://`)

func batchCommand(connect connector) *cobra.Command {
	var options batchOptions
	command := connect.run(&cobra.Command{
		Use:   "batch LINKER --input LOCATION --output LOCATION",
		Short: "Link a corpus in a bucket, as an Indexed Job",
		Long: `Link a corpus in a bucket or on a volume, as an Indexed Job that calls a Linker. A pod that
is killed goes on where it stopped. To resume a Job that has failed, delete it and run this again.`,
		Example: "  kubectl linkfleet batch news --input s3://corpus/2027/ --output s3://linked/2027/ --parts 8",
		Args:    cobra.ExactArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		if !inCluster.MatchString(options.input) || !inCluster.MatchString(options.output) {
			return fmt.Errorf("the Job cannot see this machine's files; give s3://, gs://, azblob:// or pvc:// locations, or use `kubectl linkfleet link %s`", args[0])
		}
		if options.parts < 1 {
			return fmt.Errorf("--parts is %d; give 1 or more", options.parts)
		}
		task, err := c.batchTask(command.Context(), args[0], options)
		if err != nil {
			return err
		}
		job := task.Job()
		job.OwnerReferences = nil // The operator deletes a Linker's children that it did not plan.
		if err := c.Apply(command.Context(), job, client.FieldOwner("kubectl-linkfleet")); err != nil {
			return fmt.Errorf("%w; if a Job for this output is there already, delete it first", err)
		}
		fmt.Fprintln(command.OutOrStdout(), "job/"+task.Name)
		return nil
	})
	flags := command.Flags()
	flags.StringVar(&options.input, "input", "", "a file or folder of documents, as JSON Lines")
	flags.StringVar(&options.output, "output", "", "the folder to write")
	flags.StringVar(&options.secret, "secret", "", "a Secret with the credentials for both (default: the EntityIndex's)")
	flags.Int32Var(&options.parts, "parts", 4, "how many pods share the corpus")
	flags.Int32Var(&options.chunk, "chunk", 1000, "the documents in each output file, and the most that a killed pod links again")
	cobra.CheckErr(cmp.Or(command.MarkFlagRequired("input"), command.MarkFlagRequired("output")))
	return command
}

// batchTask runs the image of the Linker's routers.
func (c *cluster) batchTask(ctx context.Context, name string, options batchOptions) (task workload.Task, err error) {
	linker, err := c.linker(ctx, name)
	if err != nil {
		return task, err
	}
	router, err := c.router(ctx, linker, linker.Status.Serving())
	if err != nil {
		return task, err
	}
	var index v1.EntityIndex
	if err := c.get(ctx, linker.Status.Serving().Index, &index); err != nil {
		return task, err
	}
	task = workload.Task{Parts: options.parts, Parallelism: options.parts, Process: workload.Process{
		Owner:     workload.OfLinker(linker),
		Name:      fmt.Sprintf("%s-%s-batch", linker.Name, workload.Hash(options.output)),
		Component: v1.ComponentBatch,
		Image:     workload.ImageOf(router),
		Args:      []string{"batch", "--part=" + workload.CompletionIndex, fmt.Sprint("--parts=", options.parts), fmt.Sprint("--chunk=", options.chunk)},
		Reads:     map[string]string{"--input": options.input},
		Writes:    map[string]string{"--output": options.output},
		Secret:    index.Spec.SecretRef,
		Requests:  workload.Requests(100, 256<<20),
	}}
	if options.secret != "" {
		task.Secret = &v1.LocalReference{Name: options.secret}
	}
	task.Flag("--router", workload.FleetTarget(c.namespace, workload.ServingRouters(linker.Name)))
	task.JoinFleet()
	return task, nil
}
