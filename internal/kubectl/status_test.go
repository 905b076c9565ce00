package kubectl

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func exampleFleet(t *testing.T) *fleet {
	t.Helper()
	f := &fleet{namespace: "team"}
	for document, list := range map[string]any{`
items:
- metadata: {name: kb, generation: 2}
  status:
    currentRevision: 1-a
    conditions:
    - {type: Ready, status: "False", observedGeneration: 2, reason: BadInput, message: "line 3:\e[2J no id"}
    - {type: Available, status: "True"}
    - {type: Stalled, status: "True"}
    revisions:
    - {name: 1-a, digest: d, entities: 300, shards: 2, pins: [{linker: news, trafficPercent: 100}]}
    - {name: 2-a}`: &f.indexes, `
items:
- metadata: {name: news, generation: 5}
  status:
    conditions: [{type: Ready, status: "True", observedGeneration: 4}]
    revisions: [{name: b, role: Serving, index: kb, indexRevision: 1-a}]`: &f.linkers, `
items:
- metadata: {name: s0, labels: {linkfleet.dev/index: kb, linkfleet.dev/revision: 1-a, linkfleet.dev/shard: "0"}}
  spec: {nodeName: one}
  status: {conditions: [{type: Ready, status: "True"}]}
- metadata: {name: s1, labels: {linkfleet.dev/index: kb, linkfleet.dev/revision: 1-a, linkfleet.dev/shard: "1"}}
  status: {conditions: [{type: PodScheduled, status: "False", message: 3 Insufficient memory}]}
- metadata: {name: prepare, labels: {linkfleet.dev/index: kb, linkfleet.dev/revision: 2-a, app.kubernetes.io/component: build}}
  spec: {nodeName: two, restartPolicy: Never}
  status: {containerStatuses: [{name: linkfleet, state: {terminated: {exitCode: 2, message: '{"error":"no id"}'}}}]}
- metadata: {name: encoder, labels: {linkfleet.dev/linker: news, linkfleet.dev/revision: 1-a, app.kubernetes.io/component: encoder}}
  spec: {nodeName: two}`: &f.pods, `
items: [{status: {cards: [{product: A100, health: Unhealthy, reason: Xid 79, pod: /encoder}]}}]`: &f.gpus} {
		if err := yaml.UnmarshalStrict([]byte(document), list); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func TestStatusShowsEachReason(t *testing.T) {
	var got strings.Builder
	if err := exampleFleet(t).print(&got, ""); err != nil {
		t.Fatal(err)
	}
	want := `EntityIndex kb: stalled, still serving (BadInput): line 3: [2J no id
├─ revision 1-a: 300 entities; current; pinned by news for 100%
│  ├─ shard 0: 1 ready
│  │  └─ s0 on one: Ready
│  └─ shard 1: 0 ready
│     └─ s1 on no node: 3 Insufficient memory
└─ revision 2-a: not built
   └─ prepare on two: no id
Linker news: waiting for the operator to see the latest spec
└─ revision b: Serving; index kb, revision 1-a
   ├─ routers: 0 ready
   └─ encoders: 0 ready
      └─ encoder on two, A100 (Xid 79): not ready
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestStatusOfUnknownNameFails(t *testing.T) {
	err := exampleFleet(t).print(new(strings.Builder), "typo")
	if want := "namespace team has no EntityIndex or Linker typo"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
