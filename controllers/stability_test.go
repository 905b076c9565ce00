package controllers

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// A changed revision name starts a rollout in every cluster that upgrades the
// operator, and a changed template replaces all its pods. Do neither by accident.
func TestUpgradingTheOperatorReplacesNoPod(t *testing.T) {
	var index v1.EntityIndex
	var linker v1.Linker
	for document, object := range map[string]any{`
metadata: {name: kb, namespace: team, uid: a}
spec: {source: {kb: "s3://kb"}, storage: "s3://indexes"}
status:
  currentRevision: 1-a
  revisions: [{name: 1-a, location: "s3://indexes/1-a/", digest: d, shards: 1, shardGPUBytes: 5, replicas: 1, inputs: {source: {}, gpu: {}}}]`: &index, `
metadata: {name: news, namespace: team, uid: b}
spec: {indexRef: {name: kb}, threshold: "0.4", gpu: {product: A100}}`: &linker} {
		if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
			t.Fatal(err)
		}
	}
	state := linkerState{linker: &linker, indexes: map[string]*v1.EntityIndex{"kb": &index}}
	target, _ := state.target()
	revision, got := &v1.LinkerRevision{RevisionInputs: *target}, map[string]string{}
	for _, server := range append(indexState{index: &index}.shards(&index.Status.Revisions[0]), state.encoders(revision)[0], state.router(revision)) {
		got[server.Name] = server.Deployment().Annotations[workload.TemplateAnnotation]
	}
	want := map[string]string{"kb-1-a-shard-0": "52270ab4", "news-3fb2cb42-router": "1f60eb69", "news-6b518496-encoder": "d6ba5b34"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
