package kubectl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/inert"
)

func rolloutCommand(connect connector) *cobra.Command {
	edit := func(verb, short string, change func(*v1.Linker) (done string, err error)) *cobra.Command {
		return connect.run(&cobra.Command{Use: verb + " LINKER", Short: short, Example: "  kubectl linkfleet rollout " + verb + " news", Args: cobra.ExactArgs(1)},
			func(c *cluster, command *cobra.Command, args []string) error {
				linker, err := c.linker(command.Context(), args[0])
				if err != nil {
					return err
				}
				before := linker.DeepCopy()
				done, err := change(linker)
				if err == nil {
					err = c.Patch(command.Context(), linker, client.MergeFrom(before))
				}
				if err == nil {
					fmt.Fprintf(command.OutOrStdout(), "Linker %s %s\n", linker.Name, done)
				}
				return err
			})
	}
	var to string
	undoing := edit("undo", "Abandon the rollout under way, or go back to the revision before", func(l *v1.Linker) (string, error) { return undo(l, to) })
	undoing.Flags().StringVar(&to, "to-revision", "", "a revision of status.history (default: the latest)")

	command := &cobra.Command{Use: "rollout", Short: "Follow, hold and undo a Linker's upgrades", Example: "  kubectl linkfleet rollout status news"}
	command.AddCommand(rolloutStatusCommand(connect), undoing,
		edit("pause", "Move no more traffic to a new revision", func(l *v1.Linker) (string, error) {
			l.Spec.Rollout.Paused = true
			return "is paused", nil
		}),
		edit("resume", "Go on after a pause", func(l *v1.Linker) (string, error) {
			l.Spec.Rollout.Paused = false
			return "is resumed", nil
		}),
		edit("retry", "Follow the index's current revision again, after an undo or a rejection", func(l *v1.Linker) (string, error) {
			l.Spec.IndexRef.Revision, l.Spec.Rollout.Attempt = "", time.Now().UTC().Format(time.RFC3339)
			return "follows EntityIndex " + l.Spec.IndexRef.Name, nil
		}))
	return command
}

// undo writes an earlier revision into the spec, as kubectl rollout undo does for a Deployment.
func undo(linker *v1.Linker, to string) (string, error) {
	earlier := linker.Status.History
	if last, serving := linker.Status.Rollout, linker.Status.Serving(); serving != nil && last != nil && last.Phase != v1.PhaseComplete {
		earlier = append([]v1.RevisionInputs{serving.RevisionInputs}, earlier...)
	}
	at := slices.IndexFunc(earlier, func(r v1.RevisionInputs) bool { return to == "" || r.Name == to })
	if at < 0 {
		return "", fmt.Errorf("there is no such revision to go back to; `kubectl linkfleet status %s` lists the earlier ones", linker.Name)
	}
	revision := earlier[at]
	linker.Spec.IndexRef.Name, linker.Spec.IndexRef.Revision, linker.Spec.LinkSettings = revision.Index, revision.IndexRevision, revision.LinkSettings
	return fmt.Sprintf("goes back to revision %s, and stays there until `kubectl linkfleet rollout retry %s`", revision.Name, linker.Name), nil
}

func rolloutStatusCommand(connect connector) *cobra.Command {
	var watch bool
	var timeout time.Duration
	command := connect.run(&cobra.Command{
		Use:     "status LINKER",
		Short:   "Follow a change of a Linker or of its index, and fail if it is rejected or stalls",
		Example: "  kubectl linkfleet rollout status news --timeout 30m",
		Args:    cobra.ExactArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		shown := ""
		err := wait.PollUntilContextTimeout(command.Context(), time.Second, timeout, true, func(ctx context.Context) (bool, error) {
			linker, err := c.linker(ctx, args[0])
			if err != nil {
				return false, err
			}
			var index v1.EntityIndex
			if err := c.get(ctx, linker.Spec.IndexRef.Name, &index); client.IgnoreNotFound(err) != nil {
				return false, err
			}
			line, state := progressOf(linker, &index)
			if line = inert.Line(line); state == failed {
				return false, errors.Join(printChanges(command.OutOrStdout(), linker.Status.Rollout), errors.New(line))
			}
			if line != shown {
				shown = line
				fmt.Fprintln(command.OutOrStdout(), line)
			}
			return state == finished || !watch, nil
		})
		if wait.Interrupted(err) {
			return fmt.Errorf("the rollout is not over after %v", timeout)
		}
		return err
	})
	command.Flags().BoolVarP(&watch, "watch", "w", true, "wait until it is over")
	command.Flags().DurationVar(&timeout, "timeout", 24*time.Hour, "how long to wait")
	return command
}

type progress int

const (
	underWay progress = iota
	finished
	failed
)

// progressOf looks at the index too, since a Linker is Ready all through the build of its next revision.
func progressOf(linker *v1.Linker, index *v1.EntityIndex) (string, progress) {
	own, ofIndex := stateOf(linker.Generation, linker.Status.Conditions), stateOf(index.Generation, index.Status.Conditions)
	line := "Linker " + linker.Name + ": " + summary(linker.Generation, linker.Status.Conditions)
	if linker.Spec.IndexRef.Revision != "" || index.Name == "" {
		return line, own
	}
	ready := meta.FindStatusCondition(index.Status.Conditions, v1.ConditionReady)
	declined := ofIndex == failed && ready.Reason == v1.ReasonRejected // The Linker knows why, and whether that still holds.
	switch last := linker.Status.Rollout; {
	case own == underWay, own == failed && (declined || ofIndex == finished) && (last == nil || last.Phase != v1.PhaseRejected || last.IndexRevision == index.Status.CurrentRevision):
		return line, own
	case ofIndex != finished && !declined:
		return "EntityIndex " + index.Name + ": " + summary(index.Generation, index.Status.Conditions), ofIndex
	case own == failed || linker.Status.Serving().IndexRevision != index.Status.CurrentRevision:
		return "Linker " + linker.Name + ": waiting for the operator to see the new index", underWay
	}
	return line + ", serving revision " + linker.Status.Serving().Name, finished
}

func stateOf(generation int64, conditions []metav1.Condition) progress {
	switch ready := meta.FindStatusCondition(conditions, v1.ConditionReady); {
	case ready == nil || ready.ObservedGeneration != generation:
		return underWay
	case ready.Status == metav1.ConditionTrue:
		return finished
	case meta.IsStatusConditionTrue(conditions, v1.ConditionStalled):
		return failed
	}
	return underWay
}

func printChanges(w io.Writer, last *v1.RolloutStatus) error {
	if last == nil || last.Reason != v1.ReasonGateFailed || len(last.Gate.Changes) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "DOCUMENT\tSPAN\tGOLDEN\tOLD\tNEW")
	for _, c := range last.Gate.Changes {
		fmt.Fprintf(table, "%s\t%d-%d\t%s\t%s\t%s\n", inert.Line(c.Document), c.Start, c.End, entityCell(c.Golden), entityCell(c.Old), entityCell(c.New))
	}
	return table.Flush()
}
