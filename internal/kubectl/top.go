package kubectl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/internal/load"
)

func topCommand(connect connector) *cobra.Command {
	var interval time.Duration
	command := connect.run(&cobra.Command{
		Use:     "top [NAME]",
		Short:   "Show how busy each router, encoder and shard is, and its GPU",
		Example: "  kubectl linkfleet top\n  kubectl linkfleet top news --interval 10s",
		Args:    cobra.MaximumNArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		f, err := c.fleet(command.Context())
		if err != nil {
			return err
		}
		pods := slices.DeleteFunc(f.pods.Items, func(pod corev1.Pod) bool {
			return !workload.IsReady(&pod) || isTask(&pod) || len(args) > 0 && pod.Labels[v1.LabelLinker] != args[0] && pod.Labels[v1.LabelIndex] != args[0]
		})
		if len(pods) == 0 {
			return fmt.Errorf("no such pod is ready in namespace %s; `kubectl linkfleet status` says why", c.namespace)
		}
		before, err := c.readLoads(command.Context(), pods)
		if err != nil {
			return err
		}
		time.Sleep(interval)
		after, _ := c.readLoads(command.Context(), pods) // A pod that has gone shows as unknown.
		table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 3, ' ', 0)
		fmt.Fprintln(table, "POD\tNODE\tBUSY\tWORK/S\tWAITING\tGPU\tGPU BUSY\tGPU FREE")
		for i, pod := range pods {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", pod.Name, pod.Spec.NodeName, after[i].since(before[i]), cardColumns(f.cardOf(&pod)))
		}
		return table.Flush()
	})
	command.Flags().DurationVar(&interval, "interval", 2*time.Second, "how long to measure for")
	return command
}

type reading struct {
	load.Report
	at time.Time
}

// readLoads goes through the API server's proxy. It fails only if no pod answers.
func (c *cluster) readLoads(ctx context.Context, pods []corev1.Pod) ([]reading, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	readings := make([]reading, len(pods))
	var group errgroup.Group
	group.SetLimit(32)
	for i, pod := range pods {
		group.Go(func() error {
			body, err := c.core.Pods(c.namespace).ProxyGet("http", pod.Name, strconv.Itoa(workload.AdminPort), load.Path, nil).DoRaw(ctx)
			if err = cmp.Or(err, json.Unmarshal(body, &readings[i].Report)); err == nil {
				readings[i].at = time.Now()
			}
			return err
		})
	}
	if err := group.Wait(); !slices.ContainsFunc(readings, func(r reading) bool { return !r.at.IsZero() }) {
		return readings, err
	}
	return readings, nil
}

func (r reading) since(before reading) string {
	if r.at.IsZero() || before.at.IsZero() || r.Finished < before.Finished {
		return "?\t?\t?"
	}
	seconds := r.at.Sub(before.at).Seconds()
	return fmt.Sprintf("%.0f%%\t%.1f\t%d", 100*(r.BusySeconds-before.BusySeconds)/seconds, float64(r.Finished-before.Finished)/seconds, r.Waiting)
}

func cardColumns(card *v1.Card) string {
	if card == nil {
		return "-\t-\t-"
	}
	busy, free := "?", "?"
	if card.Utilization != nil {
		busy = fmt.Sprint(*card.Utilization, "%")
	}
	if card.FreeBytes != nil {
		free = humanize.IBytes(uint64(*card.FreeBytes))
	}
	return inert.Line(card.Product) + "\t" + busy + "\t" + free
}
