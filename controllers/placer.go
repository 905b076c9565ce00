package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

const (
	// alternatives is how many equal nodes the scheduler may use if the chosen one lacks CPU or memory.
	alternatives = 16
	// unschedulableFor is how long a pod waits for those nodes before it is planned again.
	unschedulableFor = 2 * time.Minute
)

// placer gives nodes to the GPU pods of the whole cluster, one pass at a time, and takes them off sick cards.
type placer struct {
	reconciler
	// released holds the nodes given to pods that the cache still shows as waiting.
	released map[types.UID]string
}

// Reconcile makes one pass. Every event maps to the same request.
func (p *placer) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var pods corev1.PodList
	if err := p.client.List(ctx, &pods); err != nil {
		return ctrl.Result{}, err
	}
	released := map[types.UID]string{}
	for i := range pods.Items {
		if pod := &pods.Items[i]; p.released[pod.UID] != "" && isGated(pod) {
			released[pod.UID], pod.Annotations[v1.AnnotationNode] = p.released[pod.UID], p.released[pod.UID]
		}
	}
	p.released = released
	g, err := observeGPUs(ctx, p.client, pods.Items)
	if err != nil || len(g.pods) == 0 {
		return ctrl.Result{}, err
	}
	var errs []error
	for _, move := range g.planMoves() {
		if err := p.carryOut(ctx, move); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			errs = append(errs, err)
		}
	}
	return ctrl.Result{RequeueAfter: recheckInterval}, errors.Join(errs...)
}

// move is what happens to one pod: it is removed for a reason, released to some nodes, or told why it waits.
type move struct {
	pod              *corev1.Pod
	remove, unplaced string
	nodes            []*corev1.Node
}

func isGated(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: v1.PlacementGate})
}

func (g gpus) planMoves() (moves []move) {
	var workers []placement.Worker
	var pods []*corev1.Pod
	for _, pod := range g.pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if reason := g.reasonToRemove(pod); reason != "" {
			moves = append(moves, move{pod: pod, remove: reason})
		} else if node := nodeOf(pod); isLive(pod) && (node != "" || isGated(pod)) {
			need, _ := workload.NeedOf(pod)
			group := pod.Namespace + "/" + pod.Labels[v1.LabelWorkload]
			workers, pods = append(workers, placement.Worker{Need: need, Group: group, Node: node, Zone: g.zones[node]}), append(pods, pod)
		}
	}
	pools := g.pools()
	plan := placement.PlanUrgentFirst(pools, workers, g.urgent(pods))
	left := placement.Left(pools, plan)
	for i, chosen := range plan {
		if chosen != placement.Unplaced {
			moves = append(moves, move{pod: pods[i], nodes: g.nodesLike(pools[chosen], left, workers[i].Need)})
		} else if workers[i].Node == "" {
			moves = append(moves, move{pod: pods[i], unplaced: placement.Shortfall(left, workers[i].Need, 1)})
		}
	}
	return moves
}

// urgent marks the pods of a server that has no replica, and those of a
// resource that is between revisions: a card that it gave up was meant for them.
func (g gpus) urgent(pods []*corev1.Pod) []bool {
	placed, revisions := map[string]bool{}, map[string]string{}
	server := func(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Labels[v1.LabelWorkload] }
	const several = "several"
	for _, pod := range g.pods {
		placed[server(pod)] = placed[server(pod)] || nodeOf(pod) != "" && isLive(pod)
		if revision, seen := revisions[ownerOf(pod)]; seen && revision != pod.Labels[v1.LabelRevision] {
			revisions[ownerOf(pod)] = several
		} else {
			revisions[ownerOf(pod)] = pod.Labels[v1.LabelRevision]
		}
	}
	urgent := make([]bool, len(pods))
	for i, pod := range pods {
		urgent[i] = !placed[server(pod)] || revisions[ownerOf(pod)] == several
	}
	return urgent
}

func (g gpus) reasonToRemove(pod *corev1.Pod) string {
	if card := g.cardOf(pod); card != nil && card.Health == v1.Unhealthy && isLive(pod) {
		return fmt.Sprintf("its GPU %s is unhealthy: %s", card.UUID, card.Reason)
	}
	if wasRefused(pod) && g.now.Sub(pod.CreationTimestamp.Time) >= failedPodBackoff {
		return "its node refused it: " + pod.Status.Message
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && g.now.Sub(c.LastTransitionTime.Time) > unschedulableFor &&
			pod.Labels[v1.LabelComponent] != v1.ComponentBuild { // A Job would count it as a failure.
			return "the nodes chosen for it have no room: " + c.Message
		}
	}
	return ""
}

// nodesLike lists a pool's node, and then others with a device to spare that is no larger.
func (g gpus) nodesLike(chosen placement.Pool, left []placement.Pool, need placement.Need) (nodes []*corev1.Node) {
	for i, pool := range append([]placement.Pool{chosen}, left...) {
		if i == 0 || len(nodes) <= alternatives && pool.Node != chosen.Node && pool.Bytes <= chosen.Bytes && pool.Fits(need) {
			at, _ := slices.BinarySearchFunc(g.nodes, pool.Node, func(n placement.Node, name string) int { return strings.Compare(n.Name, name) })
			nodes = append(nodes, g.nodes[at].Node)
		}
	}
	return nodes
}

func (p *placer) carryOut(ctx context.Context, m move) error {
	next := m.pod.DeepCopy()
	switch {
	case m.remove != "":
		p.send(m.pod, corev1.EventTypeWarning, event{v1.EventEvacuated, m.remove})
		return p.client.Delete(ctx, m.pod, client.Preconditions{UID: &m.pod.UID})
	case m.nodes != nil:
		release(next, m.nodes)
	case m.unplaced == m.pod.Annotations[v1.AnnotationUnplaced]:
		return nil
	default:
		next.Annotations[v1.AnnotationUnplaced] = m.unplaced
	}
	err := p.client.Patch(ctx, next, client.StrategicMergeFrom(m.pod))
	if err == nil && m.nodes != nil {
		p.released[m.pod.UID] = m.nodes[0].Name
	}
	return err
}

// release opens a pod's gate. The scheduler binds it, to the first of the nodes if it can.
func release(pod *corev1.Pod, nodes []*corev1.Node) {
	var hosts []string
	for _, node := range nodes {
		hosts = append(hosts, node.Labels[corev1.LabelHostname])
	}
	among := func(hosts []string) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: hosts}}}
	}
	pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{among(hosts)}},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: among(hosts[:1])}},
	}
	pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool { return gate.Name == v1.PlacementGate })
	pod.Annotations[v1.AnnotationNode] = nodes[0].Name
	delete(pod.Annotations, v1.AnnotationUnplaced)
}
