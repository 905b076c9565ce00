package placement

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const gib = 1 << 30

func pool(node, zone, product string, gibibytes int64, free int) Pool {
	return Pool{Node: node, Zone: zone, Products: []string{"NVIDIA " + product}, Bytes: gibibytes * gib, Free: free}
}

func worker(group, product string, gibibytes int64) Worker {
	return Worker{Need: Need{Product: product, Bytes: gibibytes * gib}, Group: group}
}

func TestPlan(t *testing.T) {
	mixed := []Pool{pool("a", "", "A100-SXM4-80GB", 80, 1), pool("b", "", "A100-SXM4-40GB", 40, 1), pool("c", "", "A10", 24, 1)}
	zoned := []Pool{pool("a", "1", "L4", 24, 4), pool("b", "1", "L4", 24, 4), pool("c", "2", "L4", 24, 4)}
	replica, slice := worker("s", "", 1), Pool{Node: "m", Profile: "1g.5gb", Bytes: 5e9, Free: 7}
	for name, test := range map[string]struct {
		pools   []Pool
		workers []Worker
		want    string
	}{
		"the smallest card that fits":  {mixed, []Worker{worker("x", "", 30)}, "b"},
		"an A10 is no A100":            {mixed, []Worker{worker("x", "a100", 1), worker("y", "A10", 30)}, "b-"},
		"the large worker comes first": {mixed, []Worker{worker("x", "A100", 1), worker("y", "A100", 60)}, "ba"},
		"one makes way for another":    {mixed, []Worker{worker("x", "", 30), worker("y", "A100 40GB", 1)}, "ab"},
		"zones, then nodes":            {zoned, []Worker{replica, replica, replica}, "acb"},
		"away from running replicas":   {zoned, []Worker{{Group: "s", Node: "c", Zone: "2"}, {Group: "s", Node: "a", Zone: "1"}, replica}, "--b"},
		"other groups fill a node":     {zoned, []Worker{worker("x", "", 1), worker("y", "", 1)}, "aa"},
		"slices only on request":       {[]Pool{slice}, []Worker{replica, {Need: Need{Profile: "1g.5gb", Bytes: gib}}}, "-m"},
	} {
		var got strings.Builder
		for _, i := range Plan(test.pools, test.workers) {
			got.WriteString(append(test.pools, Pool{Node: "-"})[(i+len(test.pools)+1)%(len(test.pools)+1)].Node)
		}
		if got.String() != test.want {
			t.Errorf("%s: the nodes are %s, want %s", name, &got, test.want)
		}
	}
}

// optimum tries every assignment. It returns the most workers placed, and the least memory that so many take.
func optimum(pools []Pool, workers []Worker) (placed int, bytes int64) {
	if len(workers) == 0 {
		return 0, 0
	}
	placed, bytes = optimum(pools, workers[1:])
	for i := range pools {
		if pools[i].Free > 0 && pools[i].Fits(workers[0].Need) {
			pools[i].Free--
			p, b := optimum(pools, workers[1:])
			pools[i].Free++
			if p, b = p+1, b+pools[i].Bytes; p > placed || p == placed && b < bytes {
				placed, bytes = p, b
			}
		}
	}
	return placed, bytes
}

func TestPlansAreSafeAndPlaceAsManyAsTheOptimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		products, sizes := rapid.SampledFrom([]string{"A100", "H100", ""}), rapid.SampledFrom([]int64{16, 40, 80})
		var pools []Pool
		var workers []Worker
		for i := range rapid.IntRange(0, 4).Draw(t, "pools") {
			pools = append(pools, pool(fmt.Sprint(i), fmt.Sprint(i%2), products.Draw(t, "card"), sizes.Draw(t, "has"), rapid.IntRange(1, 2).Draw(t, "free")))
		}
		unconstrained := rapid.Bool().Draw(t, "unconstrained")
		for i := range rapid.IntRange(0, 6).Draw(t, "workers") {
			w := worker(fmt.Sprint(i), "", sizes.Draw(t, "needs"))
			if !unconstrained {
				w.Group, w.Product = fmt.Sprint(i%3), products.Draw(t, "product")
			}
			workers = append(workers, w)
		}
		plan, placed, bytes, used := Plan(pools, workers), 0, int64(0), make([]int, len(pools))
		for w, i := range plan {
			if i == Unplaced {
				continue
			}
			placed, bytes = placed+1, bytes+pools[i].Bytes
			if used[i]++; used[i] > pools[i].Free || !pools[i].Fits(workers[w].Need) {
				t.Fatalf("worker %d does not fit pool %d", w, i)
			}
		}
		// Spreading replicas may cost a larger card, so memory is compared only without it.
		most, least := optimum(pools, workers)
		if placed != most || unconstrained && placed == len(workers) && bytes != least || !slices.Equal(plan, Plan(pools, workers)) {
			t.Fatalf("%v places %d in %d GiB, and the optimum %d in %d", plan, placed, bytes/gib, most, least/gib)
		}
	})
}

func TestShortfallGivesNeedSupplyAndRemedy(t *testing.T) {
	pools := []Pool{pool("a", "", "A100", 40, 2), pool("b", "", "A100", 80, 1)}
	for want, test := range map[string]struct {
		Worker
		count int
	}{
		"": {worker("", "A100", 40), 3},
		"needs 107374182400 bytes (100 GiB) on one A100 GPU, and the most available is 85899345920 bytes (80 GiB); ask for a larger": {worker("", "A100", 100), 1},
		"and 1 are available, with up to 85899345920 bytes (80 GiB); add or free 3":                                                  {worker("", "", 50), 4},
		"free H100 GPU, and 0 bytes are available":                                                                                   {worker("", "H100", 1), 1},
	} {
		if got := Shortfall(pools, test.Need, test.count); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if one, two, four := CardBytes(pools, Need{}, 1), CardBytes(pools, Need{}, 2), CardBytes(pools, Need{}, 4); one != 80*gib || two != 40*gib || four != 0 {
		t.Errorf("shards would be cut to %d, %d and %d bytes", one, two, four)
	}
}

func TestPoolsPromiseOnlyWhatEveryFreeDeviceOffers(t *testing.T) {
	card := func(health v1.Health, free int64, pod string) v1.Card {
		return v1.Card{Product: "A100", Health: health, Device: v1.Device{MemoryBytes: new(int64(40 * gib)), FreeBytes: new(free * gib), Pod: pod}}
	}
	good := card(v1.Healthy, 40, "")
	for name, test := range map[string]struct {
		cards    []v1.Card
		offered  int64
		promised []string
		want     string
	}{
		"no report, so labels":          {nil, 2, []string{"ns/a"}, "1 × 39"},
		"a stranger's pod":              {[]v1.Card{good, card(v1.Healthy, 1, "other/x")}, 2, nil, "1 × 40"},
		"memory held outside any pod":   {[]v1.Card{good, card(v1.Healthy, 3, "")}, 2, nil, "2 × 3"},
		"ours, running and awaited":     {[]v1.Card{good, good, card(v1.Healthy, 9, "ns/a")}, 3, []string{"ns/a", "ns/b"}, "1 × 40"},
		"a sick card that is withdrawn": {[]v1.Card{good, card(v1.Unhealthy, 40, "")}, 1, nil, "1 × 40"},
		"a sick card that is offered":   {[]v1.Card{good, card(v1.Unhealthy, 40, "")}, 2, nil, ""},
		"unknown health is no verdict":  {[]v1.Card{card(v1.UnknownHealth, 40, "")}, 1, nil, "1 × 40"},
	} {
		node := Node{Promised: map[string][]string{"": test.promised}, Node: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"nvidia.com/gpu.memory": "40000", productLabel: "NVIDIA-A100"}},
			Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{WholeCard: *resource.NewQuantity(test.offered, resource.DecimalSI)}},
		}}
		if test.cards != nil {
			node.Report = &v1.GPUNodeStatus{Cards: test.cards}
		}
		var got strings.Builder
		for _, p := range node.Pools() {
			fmt.Fprintf(&got, "%d × %d", p.Free, p.Bytes/gib)
		}
		if diff := cmp.Diff(test.want, got.String()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// BenchmarkPlan fills 1,000 nodes of 8 GPUs for 200 Linkers, each with 8 shards of 4 replicas and 10 encoders.
func BenchmarkPlan(b *testing.B) {
	products := []string{"A100", "H100", "L4", ""}
	var pools []Pool
	var workers []Worker
	for i := range 1000 {
		pools = append(pools, pool(fmt.Sprint(i), fmt.Sprint(i%5), products[i%3], []int64{40, 80, 24}[i%3], 8))
	}
	for linker := range 200 {
		for pod := range 42 {
			w := worker(fmt.Sprint(linker, " ", min(pod/4, 8)), products[linker%4], int64(2+linker%20))
			w.Bytes += int64(linker + pod/32)
			workers = append(workers, w)
		}
	}
	for b.Loop() {
		Plan(pools, workers)
	}
}
