package e2e_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/worker/gpuagent/gputest"
)

const (
	sentence     = `{"text":"Marie Curie was born in Warsaw."}`
	readyMessage = `.status.conditions[?(@.type=="Ready")].message`
)

func (tm gpuTeam) changeCards(node string, edit func(*gputest.State)) {
	for card := range tm.nodes[node].Devices {
		tm.nodes[node].Change(card, edit)
	}
}

func TestPlacementFitsMixedGPUs(t *testing.T) {
	tm := newGPUTeam(t)
	// A stranger holds most of one 40 GB card, and the plugin might hand out either.
	tm.nodes["node-1"].Change(0, func(s *gputest.State) { s.UsedBytes = 39 << 30 })
	tm.upload("kb/people.jsonl", tm.read("examples/kb/people.jsonl"))
	tm.upload("kb/places.jsonl", tm.read("examples/kb/places.jsonl"))
	tm.apply(fmt.Sprintf(`{apiVersion: linkfleet.dev/v1, kind: EntityIndex, metadata: {name: example},
  spec: {source: {kb: "%s/kb"}, storage: "%[1]s/indexes", secretRef: {name: linkfleet-store}, gpu: {product: A100}}}`, tm.folder))
	tm.apply(`{apiVersion: linkfleet.dev/v1, kind: Linker, metadata: {name: example}, spec: {indexRef: {name: example}, gpu: {mig: 3g.20gb}}}`)
	tm.apply(`{apiVersion: linkfleet.dev/v1, kind: Linker, metadata: {name: any}, spec: {indexRef: {name: example}, gpu: {}}}`)
	tm.await("Ready", "linker/example", "linker/any")
	t.Log("\n" + tm.kubectl("get", "gpunodes"))

	var got []string
	for _, pod := range append(tm.pods(v1.ComponentShard), tm.pods(v1.ComponentEncoder)...) {
		got = append(got, fmt.Sprint(pod.Labels[v1.LabelComponent], " ", pod.Labels[v1.LabelLinker], " ", pod.Spec.NodeName, " ", tm.cardOf(pod) >= 0))
	}
	// One shard is the fewest. The A30 is no A100, but is the smallest card for those who take any.
	if diff := cmp.Diff([]string{"shard  node-2 true", "encoder any node-3 true", "encoder example node-3 true"}, got); diff != "" {
		t.Error(diff)
	}
	if mentions := tm.link(sentence).Documents[0].Mentions; len(mentions) != 2 || mentions[1].Entity != "warsaw" {
		t.Errorf("got %+v", mentions)
	}
}

func TestImpossibleFitIsExplained(t *testing.T) {
	tm := newGPUTeam(t)
	tm.changeCards("node-1", func(s *gputest.State) { s.UsedBytes = 39 << 30 })
	tm.declare(`gpu: {product: A100 40GB}`, "")
	tm.await("Stalled", "entityindex/example", "linker/example")
	want := regexp.MustCompile(`needs \d+ bytes \(1.3 GiB\) on one A100 40GB GPU, and the most available is 1073741824 bytes \(1.0 GiB\); ask for a larger`)
	for _, resource := range []string{"entityindex/example", "linker/example"} {
		if message := tm.get(resource, readyMessage); !want.MatchString(message) {
			t.Errorf("%s says %q", resource, message)
		}
	}
	if pods := len(tm.pods(v1.ComponentShard)) + len(tm.pods(v1.ComponentEncoder)); pods > 0 {
		t.Errorf("%d pods were made", pods)
	}
	tm.changeCards("node-1", func(s *gputest.State) { s.UsedBytes = 0 })
	tm.await("Ready", "entityindex/example")
}

func TestFailedGPUIsEvacuated(t *testing.T) {
	tm := newGPUTeam(t)
	tm.declare(`replicas: 2, gpu: {product: A100, withEncoder: true}`, "")
	tm.await("Ready", "entityindex/example", "linker/example")
	before := tm.readyPods(v1.ComponentShard)
	if len(before) != 2 || before[0].Spec.NodeName == before[1].Spec.NodeName || len(tm.pods(v1.ComponentEncoder)) > 0 {
		t.Fatalf("want two shards on two nodes, with their encoders inside:\n%s", tm.kubectl("get", "pods", "--output=wide"))
	}
	load := tm.startTraffic(sentence, 2, 20*time.Millisecond)

	node, card := before[0].Spec.NodeName, tm.cardOf(before[0])
	tm.nodes[node].RaiseXid(card, 79)
	var after []corev1.Pod
	has := func(old corev1.Pod) bool {
		return slices.ContainsFunc(after, func(p corev1.Pod) bool { return p.UID == old.UID })
	}
	took := tm.within(3*time.Minute, "a new replica takes over", func() bool {
		after = tm.readyPods(v1.ComponentShard)
		return len(after) == 2 && !has(before[0]) && len(tm.pods(v1.ComponentShard)) == 2
	})
	if !has(before[1]) || slices.ContainsFunc(after, func(p corev1.Pod) bool { return p.Spec.NodeName == node && tm.cardOf(p) == card }) {
		t.Errorf("the healthy replica was replaced, or the sick card is in use:\n%s", tm.kubectl("get", "pods", "--output=wide"))
	}
	t.Logf("moved in %v, with %d answers meanwhile", took, load.answers())
}

func TestAutoscalesOnUtilization(t *testing.T) {
	tm := newGPUTeam(t)
	tm.declare("", `gpu: {product: A100}, autoscaling: {maxReplicas: 3, targetGPUUtilization: 20, scaleDownSeconds: 10}`)
	tm.await("Ready", "linker/example")
	if _, err := run("", "kubectl", "scale", "linker/example", "--replicas=2", "--namespace", tm.namespace); err == nil || !strings.Contains(err.Error(), "exclude each other") {
		t.Errorf("scaling by hand gave %v", err)
	}
	desired := func(count string) func() bool {
		return func() bool { return tm.get("linker/example", ".status.desiredReplicas") == count }
	}
	load := tm.startTraffic(`{"text":"`+strings.Repeat("It rained all day and all night. ", 100)+`"}`, 2, 0)
	t.Log("up after", tm.within(30*time.Second, "three encoders are asked for", desired("3")))
	tm.within(3*time.Minute, "they are ready", func() bool { return len(tm.readyPods(v1.ComponentEncoder)) == 3 })
	// The router's connections are long-lived, and must not pin the load to the first encoder.
	t.Log("all had work after", tm.within(45*time.Second, "each encoder gets work", func() bool {
		return !slices.ContainsFunc(tm.readyPods(v1.ComponentEncoder), func(pod corev1.Pod) bool {
			report, _ := loadOf(t.Context(), pod)
			return report.Finished < 100
		})
	}))

	setNVML := func(status nvml.Return) {
		for node := range tm.nodes {
			tm.changeCards(node, func(s *gputest.State) { s.Failure = status })
		}
	}
	setNVML(nvml.ERROR_UNKNOWN)
	load.stop()
	if time.Sleep(50 * time.Second); !desired("3")() || len(tm.readyPods(v1.ComponentEncoder)) != 3 {
		t.Error("encoders were removed while their utilisation was unknown")
	}
	setNVML(nvml.SUCCESS)
	t.Log("down after", tm.within(2*time.Minute, "one encoder is asked for", desired("1")))
	if generation := tm.get("linker/example", ".metadata.generation"); generation != "1" {
		t.Errorf("the spec is at generation %s", generation)
	}
}

func TestScalesFromZero(t *testing.T) {
	tm := newGPUTeam(t)
	const spec = `gpu: {}, autoscaling: {minReplicas: 0, maxReplicas: 1, scaleDownSeconds: 10}`
	tm.declare(spec, spec)
	tm.await("Ready", "linker/example")
	want := tm.link(sentence)
	tm.within(3*time.Minute, "the GPUs are freed", func() bool { return len(tm.pods(v1.ComponentShard))+len(tm.pods(v1.ComponentEncoder)) == 0 })
	tm.await("Ready", "entityindex/example", "linker/example")
	began := time.Now()
	if diff := cmp.Diff(want, tm.link(sentence)); diff != "" {
		t.Error(diff)
	}
	t.Log("the first request was held for", time.Since(began).Round(time.Second))
}

// Without a DRA driver on the nodes, a claim is allocated and its pod never starts.
func TestDRAClaimGetsAHealthyCardThatFits(t *testing.T) {
	tm := newGPUTeam(t)
	tm.nodes["node-1"].RaiseXid(0, 79)
	device := func(name, uuid, product, memory string) string {
		return fmt.Sprintf(`{name: %s, attributes: {uuid: {string: %s}, productName: {string: %s}}, capacity: {memory: {value: %s}}}`, name, uuid, product, memory)
	}
	tm.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}`)
	tm.apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: simulated}, spec: {driver: gpu.nvidia.com, nodeName: node-1,
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}, devices: [` + strings.Join([]string{
		device("a-sick", tm.nodes["node-1"].Card(0).UUID, "NVIDIA A100-SXM4-40GB", "40Gi"), device("b-other", "b", "NVIDIA A1000", "40Gi"),
		device("c-small", "c", "NVIDIA A100", "1Gi"), device("d-right", "d", "NVIDIA A100-SXM4-40GB", "40Gi"),
	}, ", ") + `]}}`)
	tm.declare(`gpu: {product: a100, allocation: DRA}`, "")
	tm.within(2*time.Minute, "the claim is allocated", func() bool { return tm.get("resourceclaims", "..results[*].device") != "" })
	if got := tm.get("resourceclaims", "..results[*].device"); got != "d-right" {
		t.Errorf("the claim got %s", got)
	}
}

func TestAgentWithoutADriverSaysSo(t *testing.T) {
	needsLocalCluster(t, "be sure that there is no driver")
	tm := newTeam(t)
	upgrade := func(values ...string) {
		mustRun(t, "", "helm", append([]string{"upgrade", "linkfleet", root + "/charts/linkfleet", "--namespace", operatorNamespace, "--reuse-values"}, values...)...)
	}
	upgrade("--set", "agent.enabled=true")
	defer upgrade("--set", "agent.enabled=false")
	tm.kubectl("label", "node/node-1", "nvidia.com/gpu.present=true")
	tm.within(time.Minute, "the agent reports", func() bool { return strings.Contains(tm.get("gpunodes", "..summary"), "NVML cannot start") })
	if cards := tm.get("gpunodes", "..cards"); cards != "" {
		t.Errorf("it reports the cards %s", cards)
	}
}
