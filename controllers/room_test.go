package controllers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/rollout"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// threeCards has pods that are written as "owner revision state".
func threeCards(described ...string) gpus {
	node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"nvidia.com/gpu.memory": "100"}}}
	node.Status.Allocatable = corev1.ResourceList{placement.WholeCard: resource.MustParse("3")}
	pods := make([]corev1.Pod, len(described))
	for i, description := range described {
		words, pod := strings.Fields(description), &pods[i]
		pod.ObjectMeta = metav1.ObjectMeta{
			Namespace: "ns", Name: fmt.Sprint(i), Annotations: map[string]string{v1.AnnotationNeed: `{"bytes":1}`},
			Labels: map[string]string{v1.LabelIndex: words[0], v1.LabelRevision: words[1], v1.LabelWorkload: words[0] + words[1]},
		}
		switch pod.Spec.NodeName = "a"; words[2] {
		case "waits":
			pod.Spec = corev1.PodSpec{SchedulingGates: []corev1.PodSchedulingGate{{Name: v1.PlacementGate}}}
		case "ends":
			pod.DeletionTimestamp = new(metav1.Now())
		}
	}
	return newGPUs(time.Now(), []corev1.Node{node}, nil, pods)
}

var (
	anyGPU = workload.NewGPU(&v1.GPU{}, 1)
	ofKB   = children{
		owner:   workload.OfIndex(&v1.EntityIndex{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "kb"}}),
		objects: map[objectKey]client.Object{{kindDeployment, "kb-1-shard-0"}: nil},
	}
)

func TestSwapGoesOnWhileTheAgentStillNamesThePodThatHasGone(t *testing.T) {
	for holder, want := range map[string][]int32{"ns/kb-1-shard-0-5c647-54xtg": {1, 1}, "ns/kb-trainer": {2, 0}} {
		g := threeCards("kb 1 runs", "kb 2 waits")
		g.nodes[0].Report = &v1.GPUNodeStatus{Cards: []v1.Card{
			{Device: v1.Device{MemoryBytes: new(int64(9)), Pod: "ns/0"}}, {Device: v1.Device{MemoryBytes: new(int64(9)), Pod: holder}},
		}}
		got, _ := g.allot(ofKB, []replicaSet{
			{rollout.Member{Role: rollout.Serving, Share: 100, Have: 1, Ready: 1}, anyGPU, 1}, {rollout.Member{Role: rollout.Arriving, Have: 1}, anyGPU, 1},
		}, 2, false, &plan{})
		if !slices.Equal(got, want) {
			t.Errorf("with the second card held by %s: got %v, want %v", holder, got, want)
		}
	}
}

func TestStrategyFollowsTheFreeGPUs(t *testing.T) {
	for name, test := range map[string]struct {
		replicas int32
		downtime bool
		others   []string
		want     []int32
		lacks    string
	}{
		"side by side":                    {1, false, nil, []int32{1, 1}, ""},
		"a card that is about to be free": {1, false, []string{"x 1 runs", "x 1 ends"}, []int32{1, 1}, ""},
		"but not one that is waited for":  {1, false, []string{"x 1 runs", "x 1 ends", "x 2 waits"}, []int32{1, 0}, "needs 1 × 1 bytes"},
		"a spare card is used":            {2, false, nil, []int32{2, 1}, ""},
		"one set at a time":               {2, false, []string{"x 1 runs"}, []int32{1, 1}, ""},
		"one set and no room":             {1, false, []string{"x 1 runs", "x 1 runs"}, []int32{1, 0}, "allowDowntime"},
		"downtime by consent":             {1, true, []string{"x 1 runs", "x 1 runs"}, []int32{0, 1}, ""},
	} {
		g := threeCards(append(slices.Repeat([]string{"kb 1 runs"}, int(test.replicas)), test.others...)...)
		got, lacks := g.allot(ofKB, []replicaSet{
			{rollout.Member{Role: rollout.Serving, Share: 100, Have: test.replicas, Ready: test.replicas}, anyGPU, 1},
			{rollout.Member{Role: rollout.Arriving}, anyGPU, 1},
		}, test.replicas, test.downtime, &plan{})
		if !slices.Equal(got, test.want) || !strings.Contains(lacks[1], test.lacks) || (lacks[1] == "") != (test.lacks == "") {
			t.Errorf("%s: got %v and %q, want %v and %q", name, got, lacks[1], test.want, test.lacks)
		}
	}
}

func TestCardGivenUpForAnUpgradeGoesToIt(t *testing.T) {
	for _, m := range threeCards("a 1 runs", "a 1 waits", "kb 1 runs", "kb 2 waits").planMoves() {
		if upgrade := m.pod.Labels[v1.LabelIndex] == "kb"; upgrade != (m.nodes != nil) {
			t.Errorf("the pod of %s goes to %v", m.pod.Labels[v1.LabelIndex], m.nodes)
		}
	}
}
