package kubectl

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

func statusCommand(connect connector) *cobra.Command {
	return connect.run(&cobra.Command{
		Use:     "status [NAME]",
		Short:   "Show revisions, shards, pods and GPUs as a tree, with the reason for whatever is not ready",
		Example: "  kubectl linkfleet status\n  kubectl linkfleet status news --namespace search",
		Args:    cobra.MaximumNArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		f, err := c.fleet(command.Context())
		if err != nil {
			return err
		}
		return f.print(command.OutOrStdout(), strings.Join(args, ""))
	})
}

// print writes a tree for each resource of that name, or for all if it is empty.
func (f *fleet) print(w io.Writer, name string) error {
	var root node
	for i := range f.indexes.Items {
		if index := &f.indexes.Items[i]; name == "" || name == index.Name {
			f.addIndex(&root, index)
		}
	}
	for i := range f.linkers.Items {
		if linker := &f.linkers.Items[i]; name == "" || name == linker.Name {
			f.addLinker(&root, linker)
		}
	}
	if len(root.children) == 0 {
		return fmt.Errorf("namespace %s has no %s", f.namespace, strings.TrimSpace("EntityIndex or Linker "+name))
	}
	var out strings.Builder
	for _, resource := range root.children {
		resource.render(&out, "")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (f *fleet) addIndex(root *node, index *v1.EntityIndex) {
	top := root.add("EntityIndex %s: %s", index.Name, summary(index.Generation, index.Status.Conditions))
	for _, revision := range index.Status.Revisions {
		selector := labels.Set{v1.LabelIndex: index.Name, v1.LabelRevision: revision.Name}
		facts := []string{fmt.Sprintf("%d entities", revision.Entities)}
		switch {
		case revision.Deleting:
			f.addPods(top.add("revision %s: being deleted", revision.Name), selector)
			continue
		case !revision.Built():
			f.addPods(top.add("revision %s: not built", revision.Name), selector)
			continue
		case revision.RetiredAt != nil:
			top.add("revision %s: %s; kept to roll back to", revision.Name, facts[0])
			continue
		case revision.Name == index.Status.CurrentRevision:
			facts = append(facts, "current")
		}
		for _, pin := range revision.Pins {
			facts = append(facts, fmt.Sprintf("pinned by %s for %d%%", pin.Linker, pin.TrafficPercent))
		}
		branch := top.add("revision %s: %s", revision.Name, strings.Join(facts, "; "))
		for shard := range int(revision.Shards) {
			selector[v1.LabelShard] = strconv.Itoa(shard)
			f.addServer(branch, fmt.Sprintf("shard %d", shard), selector)
		}
	}
}

func (f *fleet) addLinker(root *node, linker *v1.Linker) {
	top := root.add("Linker %s: %s", linker.Name, summary(linker.Generation, linker.Status.Conditions))
	for _, revision := range linker.Status.Revisions {
		role := string(revision.Role)
		if r := linker.Status.Rollout; revision.Role == v1.RoleStarting && r != nil {
			role = fmt.Sprintf("%s, with %d%% of the traffic", r.Phase, r.TrafficPercent)
		}
		branch := top.add("revision %s: %s; index %s, revision %s", revision.Name, role, revision.Index, revision.IndexRevision)
		of := func(component, revision string) labels.Set {
			return labels.Set{v1.LabelLinker: linker.Name, v1.LabelComponent: component, v1.LabelRevision: revision}
		}
		f.addServer(branch, "routers", of(v1.ComponentRouter, revision.Name))
		f.addServer(branch, "encoders", of(v1.ComponentEncoder, revision.IndexRevision))
		f.addPods(branch, of(v1.ComponentGate, revision.Name))
	}
	for _, revision := range linker.Status.History {
		top.add("revision %s: served before; index %s, revision %s", revision.Name, revision.Index, revision.IndexRevision)
	}
}

func (f *fleet) addServer(parent *node, title string, selector labels.Set) {
	server := parent.add("%s", title)
	ready := f.addPods(server, selector)
	server.text += fmt.Sprintf(": %d ready", ready)
}

// addPods lists the selected pods and returns how many are ready.
func (f *fleet) addPods(parent *node, selector labels.Set) (ready int) {
	matches := selector.AsSelector().Matches
	for i := range f.pods.Items {
		pod := &f.pods.Items[i]
		if !matches(labels.Set(pod.Labels)) {
			continue
		}
		state := podState(pod)
		if state == stateReady {
			ready++
		}
		place := cmp.Or(pod.Spec.NodeName, "no node")
		if card := f.cardOf(pod); card != nil {
			place += fmt.Sprintf(", %s (%s)", card.Product, cmp.Or(card.Reason, string(card.Health)))
		}
		parent.add("%s on %s: %s", pod.Name, place, state)
	}
	return ready
}

const stateReady = "Ready"

func isTask(pod *corev1.Pod) bool { return pod.Spec.RestartPolicy == corev1.RestartPolicyNever }

func podState(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "Terminating"
	case isTask(pod):
		return cmp.Or(workload.Trouble(pod), string(pod.Status.Phase))
	case workload.IsReady(pod):
		return stateReady
	default:
		return cmp.Or(workload.Trouble(pod), "not ready")
	}
}

func summary(generation int64, conditions []metav1.Condition) string {
	ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
	if ready == nil || ready.ObservedGeneration != generation {
		return "waiting for the operator to see the latest spec"
	}
	if ready.Status == metav1.ConditionTrue {
		return stateReady
	}
	state := "not ready"
	if meta.IsStatusConditionTrue(conditions, v1.ConditionStalled) {
		state = "stalled"
	}
	if meta.IsStatusConditionTrue(conditions, v1.ConditionAvailable) {
		state += ", still serving"
	}
	return fmt.Sprintf("%s (%s): %s", state, ready.Reason, ready.Message)
}
