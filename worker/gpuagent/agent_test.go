package gpuagent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/gpus"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/worker/gpuagent/gputest"
)

func describe(card v1.Card) string {
	words := []string{string(card.Health), card.Reason}
	if card.FreeBytes != nil {
		words = append(words, fmt.Sprint(*card.FreeBytes>>30, "GiB"))
	}
	if card.Utilization != nil {
		words = append(words, fmt.Sprint(*card.Utilization, "%"))
	}
	for _, slice := range card.Slices {
		words = append(words, slice.Profile)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestOneCardsTroubleSparesTheOthersAndIsNeverZero(t *testing.T) {
	node := gputest.NewNode(gpus.Multiple(7, gpus.A100_SXM4_40GB)...)
	reader := NewReader(node, map[string]string{})
	if _, err := reader.Read(); err != nil {
		t.Fatal(err)
	}
	for card, state := range []gputest.State{
		{UsedBytes: 10 << 30, Utilization: 55}, {Failure: nvml.ERROR_GPU_IS_LOST}, {Failure: nvml.ERROR_UNKNOWN}, {ECCErrors: 2}, {Slices: 2},
	} {
		node.Change(card, func(s *gputest.State) { *s = state })
	}
	node.RaiseXid(5, 79)
	node.RaiseXid(6, 13) // An application's own fault.
	want := []string{
		"Healthy 30GiB 55%", "Unhealthy ERROR_GPU_IS_LOST", "Unknown ERROR_UNKNOWN", "Unhealthy 2 uncorrected ECC errors 40GiB 0%",
		"Healthy 40GiB 3g.20gb 3g.20gb", "Unhealthy Xid 79 40GiB 0%", "Healthy 40GiB 0%",
	}
	agent := &Agent{}
	for range 2 { // An Xid is told once, and stays.
		cards, err := reader.Read()
		var got []string
		for i, card := range cards {
			if got = append(got, describe(card)); card.UUID != node.Card(i).UUID {
				t.Errorf("card %d has lost its UUID", i)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("error %v, difference %s", err, diff)
		}
		agent.latest.Store(&v1.GPUNodeStatus{Cards: cards})
	}
	for name, want := range map[string]int{"healthy": 6, "utilization_ratio": 4, "free_memory_bytes": 7} {
		if got := testutil.CollectAndCount(agent, "linkfleet_gpu_"+name); got != want {
			t.Errorf("%s has %d samples, want %d", name, got, want)
		}
	}
}

func TestAMissingDriverIsAnErrorUntilItIsInstalled(t *testing.T) {
	node, status := gputest.NewNode(gpus.A100_SXM4_40GB), nvml.ERROR_LIBRARY_NOT_FOUND
	node.InitFunc = func() nvml.Return { return status }
	reader := NewReader(node, nil)
	if cards, err := reader.Read(); cards != nil || err == nil || len(node.DeviceGetCountCalls()) > 0 {
		t.Errorf("got %v and error %v, after %d calls that would end the process", cards, err, len(node.DeviceGetCountCalls()))
	}
	status = nvml.SUCCESS
	if cards, err := reader.Read(); len(cards) != 1 || err != nil {
		t.Errorf("got %v and error %v", cards, err)
	}
}
