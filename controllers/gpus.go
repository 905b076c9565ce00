package controllers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// failedPodBackoff is how long a node gets no GPU pod after it has refused one.
// A ReplicaSet would otherwise make failed pods there as fast as it can.
const failedPodBackoff = time.Minute

// gpus is the cluster's devices, and the pods that have or want them.
type gpus struct {
	now time.Time
	// nodes are those that may be given pods, by name.
	nodes []placement.Node
	// reports has those that are fresh, and agents the nodes that have had any.
	reports map[string]*v1.GPUNodeStatus
	agents  map[string]bool
	zones   map[string]string
	// pods are those that the operator places, oldest first, and claimants those that use DRA.
	pods, claimants []*corev1.Pod
}

func observeGPUs(ctx context.Context, cached client.Reader, pods []corev1.Pod) (gpus, error) {
	var nodes corev1.NodeList
	var reports v1.GPUNodeList
	err := errors.Join(cached.List(ctx, &nodes, client.UnsafeDisableDeepCopy), cached.List(ctx, &reports, client.UnsafeDisableDeepCopy))
	return newGPUs(time.Now(), nodes.Items, reports.Items, pods), err
}

// observeGPUs reads nothing for a resource that asks for none.
func (r reconciler) observeGPUs(ctx context.Context, wanted bool) (gpus, error) {
	if !wanted {
		return gpus{}, nil
	}
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, client.UnsafeDisableDeepCopy); err != nil {
		return gpus{}, err
	}
	return observeGPUs(ctx, r.client, pods.Items)
}

func newGPUs(now time.Time, nodes []corev1.Node, reports []v1.GPUNode, pods []corev1.Pod) gpus {
	g := gpus{now: now, reports: map[string]*v1.GPUNodeStatus{}, agents: map[string]bool{}, zones: map[string]string{}}
	for i := range reports {
		g.reports[reports[i].Name], g.agents[reports[i].Name] = placement.Fresh(&reports[i].Status, now), true
	}
	promised, refusing := map[string]map[string][]string{}, map[string]bool{}
	for i := range pods {
		pod := &pods[i]
		need, wants := workload.NeedOf(pod)
		switch {
		case wants:
			g.pods = append(g.pods, pod)
		case len(pod.Spec.ResourceClaims) > 0:
			g.claimants, need.Profile = append(g.claimants, pod), placement.Claimed
		default:
			continue
		}
		switch node := nodeOf(pod); {
		case wasRefused(pod):
			refusing[node] = refusing[node] || now.Sub(pod.CreationTimestamp.Time) < failedPodBackoff
		case node != "" && isLive(pod): // One that is terminating still has its device.
			if promised[node] == nil {
				promised[node] = map[string][]string{}
			}
			promised[node][need.Profile] = append(promised[node][need.Profile], podKey(pod))
		}
	}
	slices.SortFunc(g.pods, func(a, b *corev1.Pod) int { return newestFirst(b, a) })
	for i := range nodes {
		node := &nodes[i]
		if g.zones[node.Name] = node.Labels[corev1.LabelTopologyZone]; placement.Usable(node) && !refusing[node.Name] {
			g.nodes = append(g.nodes, placement.Node{Node: node, Report: g.reports[node.Name], Promised: promised[node.Name]})
		}
	}
	slices.SortFunc(g.nodes, func(a, b placement.Node) int { return strings.Compare(a.Name, b.Name) })
	return g
}

func podKey(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// nodeOf is where a pod is, or else where it is meant to go.
func nodeOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Spec.NodeName, pod.Annotations[v1.AnnotationNode])
}

// wasRefused reports whether the kubelet has failed a pod, as when it could not give it a device.
func wasRefused(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != ""
}

func (g gpus) pools() (pools []placement.Pool) {
	for _, node := range g.nodes {
		pools = append(pools, node.Pools()...)
	}
	return pools
}

// claimablePools reports no knowledge in a cluster without agents: DRA has no labels to go by either.
func (g gpus) claimablePools() (pools []placement.Pool, known bool) {
	for _, node := range g.nodes {
		pools, known = append(pools, node.ClaimablePools()...), known || node.Report != nil
	}
	return pools, known
}

func (g gpus) poolsFor(gpu *workload.GPU) (pools []placement.Pool, known bool) {
	if gpu.Claimed {
		return g.claimablePools()
	}
	return g.pools(), true
}

// shortfall says why so many pods cannot each have such a GPU, or is "" if nothing is known against it.
func (g gpus) shortfall(gpu *workload.GPU, pods int) string {
	pools, known := g.poolsFor(gpu)
	if !known {
		return ""
	}
	return placement.Shortfall(pools, gpu.Need, pods)
}

// emptied is the cluster as it would be with nothing running on its GPUs.
func (g gpus) emptied() gpus { return g.freeing(func(string) bool { return true }) }

// without is the cluster as it would be if some of Linkfleet's pods had gone.
func (g gpus) without(gone func(*corev1.Pod) bool) gpus {
	keys := map[string]bool{}
	for _, pod := range slices.Concat(g.pods, g.claimants) {
		keys[podKey(pod)] = gone(pod)
	}
	return g.freeing(func(pod string) bool { return keys[pod] })
}

func (g gpus) freeing(gone func(pod string) bool) gpus {
	free := func(device *v1.Device) {
		if gone(device.Pod) {
			device.Pod, device.FreeBytes = "", nil
		}
	}
	g.nodes = slices.Clone(g.nodes)
	for i := range g.nodes {
		node := &g.nodes[i]
		node.Promised, node.Report = maps.Clone(node.Promised), node.Report.DeepCopy()
		for profile, pods := range node.Promised {
			node.Promised[profile] = slices.DeleteFunc(slices.Clone(pods), gone)
		}
		for c := range ptr.Deref(node.Report, v1.GPUNodeStatus{}).Cards {
			card := &node.Report.Cards[c]
			free(&card.Device)
			for s := range card.Slices {
				free(&card.Slices[s].Device)
			}
		}
	}
	return g
}

// cardOf returns the card that a pod is known to have, or nil.
func (g gpus) cardOf(pod *corev1.Pod) *v1.Card {
	if report := g.reports[pod.Spec.NodeName]; report != nil {
		if at := slices.IndexFunc(report.Cards, func(card v1.Card) bool { return card.Serves(podKey(pod)) }); at >= 0 {
			return &report.Cards[at]
		}
	}
	return nil
}

// sick lists the UUIDs of unhealthy cards and their slices.
func (g gpus) sick() (uuids []string) {
	for _, node := range g.nodes {
		for _, card := range ptr.Deref(node.Report, v1.GPUNodeStatus{}).Cards {
			if card.Health == v1.Unhealthy {
				uuids = append(uuids, card.UUID)
				for _, slice := range card.Slices {
					uuids = append(uuids, slice.UUID)
				}
			}
		}
	}
	return uuids
}

// addClaimTemplate leaves out a template that has to change, which it cannot: it is deleted, and made in the next pass.
func (p *plan) addClaimTemplate(c children, g gpus, process workload.Process) {
	if process.GPU == nil || !process.GPU.Claimed {
		return
	}
	template := process.ClaimTemplate(g.sick())
	existing := c.objects[keyOf(template)]
	if existing == nil || existing.GetAnnotations()[workload.TemplateAnnotation] == template.Annotations[workload.TemplateAnnotation] {
		p.apply = append(p.apply, template)
	}
	p.recheckWithin(recheckInterval)
}
