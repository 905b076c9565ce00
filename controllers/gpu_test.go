package controllers_test

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func TestOversizedShardIsRefusedWhileTheOldRevisionServes(t *testing.T) {
	s := newSpace(t)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.name, Labels: map[string]string{
		corev1.LabelHostname: "gpu-host", "nvidia.com/gpu.product": "NVIDIA-A100-SXM4-40GB", "nvidia.com/gpu.memory": "40000",
	}}}
	node.Status.Allocatable = corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("2")}
	s.check(admin.Create(t.Context(), node))
	defer func() { s.check(admin.Delete(t.Context(), node)) }()
	node.Spec.Taints = nil // The API server has marked it as not ready.
	s.check(admin.Update(t.Context(), node))

	s.create("EntityIndex", "kb", `{source: {kb: "s3://kb/a"}, storage: "s3://indexes", gpu: {product: A100}}`)
	const counts = `"entities":330,"shards":1,"encoderGPUBytes":5`
	s.wantArgs(s.finishJob("prepare", 0, "{"+counts+"}").Spec.Template, "--card-bytes=40684748800")
	s.wantArgs(s.finishJob("encode", 0, "{}").Spec.Template, "--gpu")
	s.finishJob("finalize", 0, "{"+counts+`,"digest":"d","shardGPUBytes":1000}`)
	shard := s.deployments(v1.ComponentShard, 1)[0]
	pod := s.startPod(shard.Spec.Template)
	s.eventually(func() error {
		if s.check(s.get(pod.Name, pod)); len(pod.Spec.SchedulingGates) > 0 {
			return errors.New("the pod is not released")
		}
		return nil
	})
	hosts := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0].Values
	if cards := pod.Spec.Containers[0].Resources.Limits["nvidia.com/gpu"]; !slices.Equal(hosts, []string{"gpu-host"}) || cards.Value() != 1 || pod.Spec.NodeName != "" {
		t.Errorf("the pod may go to %v, with %v cards", hosts, &cards)
	}
	s.makeReady(shard)
	var index v1.EntityIndex
	s.awaitReady(&index, "kb", v1.ReasonServing, "")

	s.patchIndex(&index, `{"shards":1}`)
	s.finishJob("prepare", 0, "{"+counts+"}")
	s.finishJob("encode", 0, "{}")
	s.finishJob("finalize", 0, "{"+counts+`,"digest":"e","shardGPUBytes":50000000000}`)
	s.awaitReady(&index, "kb", v1.ReasonGPUsDoNotFit, "needs 50000000000 bytes (47 GiB) on one A100 GPU, and the most available is 41943040000 bytes")
	if s.deployments(v1.ComponentShard, 1)[0].Name != shard.Name || !meta.IsStatusConditionTrue(index.Status.Conditions, v1.ConditionAvailable) {
		t.Errorf("the old revision is not serving: %+v", index.Status)
	}
}
