package controllers_test

import (
	"fmt"
	"slices"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func TestIndexIsBuiltByThreeJobsAndThenServed(t *testing.T) {
	s := newSpace(t)
	s.create("EntityIndex", "kb", `{source: {kb: "pvc://data/$(SECRET)", links: "s3://kb/links",
		columns: [{field: label, heading: "Name $(X)"}], wikidata: {classes: [Q5, Q43229]}}, storage: "s3://indexes/?region=x", replicas: 2}`)
	var index v1.EntityIndex
	s.awaitReady(&index, "kb", v1.ReasonBuilding, "prepare")
	location := "s3://indexes/" + index.Status.Revisions[0].Name + "/?region=x"

	prepare := s.finishJob("prepare", 0, `{"entities":330,"shards":3,"buildMemoryBytes":7516192768}`)
	s.wantArgs(prepare.Spec.Template, "--kb=/mnt/data/$$(SECRET)", "--links=s3://kb/links", "--model=small",
		"--column=label=Name $$(X)", "--wikidata-classes=Q5,Q43229", "--out="+location)
	encode := s.finishJob("encode", 0, "{}").Spec
	if *encode.Completions != 3 || *encode.CompletionMode != batchv1.IndexedCompletion || encode.Template.Spec.Containers[0].Resources.Requests.Memory().String() != "7Gi" {
		t.Errorf("the encode Job is %+v, want one numbered pod for each shard, with the memory that it needs", encode)
	}
	s.finishJob("finalize", 0, `{"entities":330,"shards":3,"digest":"d","shardMemoryBytes":314572800}`)

	shards := s.deployments(v1.ComponentShard, 3)
	for i, shard := range shards {
		s.wantArgs(shard.Spec.Template, fmt.Sprint("--shard=", i), "--index="+location)
		if memory := s.startPod(shard.Spec.Template).Spec.Containers[0].Resources.Requests.Memory(); memory.String() != "300Mi" {
			t.Errorf("shard %d requests %v, want the manifest's 300Mi", i, memory)
		}
	}
	s.makeReady(shards[:2]...)
	s.awaitReady(&index, "kb", v1.ReasonPodsNotReady, "shard-2: 0 of 2 pods ready")
	s.makeReady(shards[2])
	s.awaitReady(&index, "kb", v1.ReasonServing, "")
	if got := index.Status; got.Entities != 330 || got.Shards != 3 || got.ReadyReplicas != 2 || !meta.IsStatusConditionTrue(got.Conditions, v1.ConditionAvailable) {
		t.Errorf("status %+v", got)
	}
	s.eventually(func() error {
		var events corev1.EventList
		s.check(admin.List(t.Context(), &events, client.InNamespace(s.name)))
		if !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Reason == v1.EventRevisionPromoted }) {
			return fmt.Errorf("no promotion among %d events", len(events.Items))
		}
		return nil
	})
}

func TestIndexBuiltElsewhereIsOnlyVerified(t *testing.T) {
	s := newSpace(t)
	s.create("EntityIndex", "kb", `{source: {index: "s3://indexes/ready"}}`)
	s.finishJob("verify", 0, `{"entities":5,"shards":1,"digest":"d"}`)
	s.wantArgs(s.deployments(v1.ComponentShard, 1)[0].Spec.Template, "--index=s3://indexes/ready")
}

func TestFailedBuildLeavesTheOldRevisionServing(t *testing.T) {
	s := newSpace(t)
	s.serve(`{indexRef: {name: kb}}`)
	var index v1.EntityIndex
	s.patchIndex(&index, `{"source":{"version":"2"}}`)
	first := index.Status.CurrentRevision
	s.finishJob("prepare", 2, `{"error":"kb.jsonl:7: duplicate id"}`)
	s.awaitReady(&index, "kb", v1.ReasonBadInput, "kb.jsonl:7: duplicate id")
	if c := index.Status.Conditions; index.Status.CurrentRevision != first || !meta.IsStatusConditionTrue(c, v1.ConditionStalled) || !meta.IsStatusConditionTrue(c, v1.ConditionAvailable) {
		t.Errorf("status %+v, want stalled but available on revision %s", index.Status, first)
	}
	s.awaitReady(&v1.Linker{}, "news", v1.ReasonServing, "")

	s.patchIndex(&index, `{"source":{"version":null}}`)
	s.awaitReady(&index, "kb", v1.ReasonServing, first)
}
