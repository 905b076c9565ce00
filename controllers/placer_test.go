package controllers

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
)

func TestMoves(t *testing.T) {
	now := time.Now()
	pod := func(name string, edit func(*corev1.Pod)) corev1.Pod {
		p := corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "ns", Name: name, CreationTimestamp: metav1.NewTime(now), Annotations: map[string]string{v1.AnnotationNeed: `{"bytes":1}`},
		}}
		p.Spec.NodeName = "a"
		edit(&p)
		return p
	}
	running := pod("old", func(*corev1.Pod) {})
	waiting := pod("new", func(p *corev1.Pod) {
		p.Spec = corev1.PodSpec{SchedulingGates: []corev1.PodSchedulingGate{{Name: v1.PlacementGate}}}
	})
	terminating := pod("old", func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(now)) })
	refused := func(ago time.Duration) corev1.Pod {
		return pod("old", func(p *corev1.Pod) {
			p.CreationTimestamp, p.Status = metav1.NewTime(now.Add(-ago)), corev1.PodStatus{Phase: corev1.PodFailed, Reason: "UnexpectedAdmissionError"}
		})
	}
	for name, test := range map[string]struct {
		health v1.Health
		owner  string
		age    time.Duration
		pods   []corev1.Pod
		want   []string
	}{
		"a free card":                          {v1.Healthy, "", 0, []corev1.Pod{waiting}, []string{"new goes to a"}},
		"a terminating pod still has its card": {v1.Healthy, "ns/old", 0, []corev1.Pod{terminating, waiting}, []string{"new waits"}},
		"a sick card is left":                  {v1.Unhealthy, "ns/old", 0, []corev1.Pod{running}, []string{"old is removed"}},
		"and not given out":                    {v1.Unhealthy, "", 0, []corev1.Pod{waiting}, []string{"new waits"}},
		"unknown health evicts nothing":        {v1.UnknownHealth, "ns/old", 0, []corev1.Pod{running}, nil},
		"nor does a stale report":              {v1.Unhealthy, "ns/old", time.Hour, []corev1.Pod{running}, nil},
		"a node that refused a pod rests":      {v1.Healthy, "", 0, []corev1.Pod{refused(time.Second), waiting}, []string{"new waits"}},
		"then that pod is replaced":            {v1.Healthy, "", 0, []corev1.Pod{refused(time.Hour), waiting}, []string{"old is removed", "new goes to a"}},
	} {
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		node.Status.Allocatable = corev1.ResourceList{placement.WholeCard: resource.MustParse("1")}
		report := v1.GPUNode{ObjectMeta: node.ObjectMeta, Status: v1.GPUNodeStatus{
			ReportedAt: metav1.NewTime(now.Add(-test.age)), Cards: []v1.Card{{Health: test.health, Device: v1.Device{FreeBytes: new(int64(9)), Pod: test.owner}}},
		}}
		var got []string
		for _, m := range newGPUs(now, []corev1.Node{node}, []v1.GPUNode{report}, test.pods).planMoves() {
			switch {
			case m.remove != "":
				got = append(got, m.pod.Name+" is removed")
			case m.unplaced != "":
				got = append(got, m.pod.Name+" waits")
			default:
				got = append(got, fmt.Sprint(m.pod.Name, " goes to ", m.nodes[0].Name))
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
