package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/gpus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/worker/gpuagent"
	"github.com/linkfleet/linkfleet/worker/gpuagent/gputest"
)

// gpuTeam is a team in a cluster whose nodes have simulated cards, each with the real agent and a device plugin.
type gpuTeam struct {
	team
	cluster client.Client
	nodes   map[string]*gputest.Node
}

func newGPUTeam(t *testing.T) gpuTeam {
	t.Helper()
	needsLocalCluster(t, "simulate GPUs")
	tm := gpuTeam{nodes: map[string]*gputest.Node{
		"node-1": gputest.NewNode(gpus.A100_SXM4_40GB, gpus.A100_SXM4_40GB),
		"node-2": gputest.NewNode(gpus.A100_SXM4_80GB, gpus.A100_SXM4_80GB),
		"node-3": gputest.NewNode(gpus.A30_PCIE_24GB, gpus.A100_SXM4_40GB),
	}}
	tm.nodes["node-3"].Change(1, func(s *gputest.State) { s.Slices = 2 })
	// The cards outlive the team's pods, as clean-ups run in reverse.
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		stop()
		running.Wait()
		mustRun(t, "", "kubectl", "delete", "gpunodes", "--all")
	})
	tm.team = newTeam(t)

	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("E2E_KUBECONFIG"))
	scheme, schemeErr := controllers.NewScheme()
	tm.check(errors.Join(err, schemeErr))
	config.QPS = -1
	tm.cluster, err = client.New(config, client.Options{Scheme: scheme})
	tm.check(err)
	for name, node := range tm.nodes {
		kubelet := filepath.Join(os.Getenv("E2E_LOCAL_CLUSTER"), name, "lib/kubelet")
		tm.check(node.Offer(ctx, kubelet+"/device-plugins"))
		agent := &gpuagent.Agent{Library: node, Cluster: tm.cluster, Node: name, KubeletSocket: kubelet + "/pod-resources/kubelet.sock"}
		running.Go(func() {
			if err := agent.Run(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	running.Go(func() { tm.simulateUtilization(ctx) })
	for name, count := range map[string]string{"node-1": "gpu}=2", "node-2": "gpu}=2", "node-3": `mig-3g\.20gb}=2`} {
		tm.kubectl("wait", "node/"+name, `--for=jsonpath={.status.allocatable.nvidia\.com/`+count, "--timeout=1m")
	}
	return tm
}

func (tm gpuTeam) pods(component string) []corev1.Pod {
	var list corev1.PodList
	// An error shows as a lack of pods.
	_ = tm.cluster.List(context.Background(), &list, client.InNamespace(tm.namespace), client.MatchingLabels{v1.LabelComponent: component})
	return list.Items
}

func (tm gpuTeam) readyPods(component string) []corev1.Pod {
	return slices.DeleteFunc(tm.pods(component), func(pod corev1.Pod) bool { return !workload.IsReady(&pod) })
}

// cardOf is the number of a pod's card on its node, or -1.
func (tm gpuTeam) cardOf(pod corev1.Pod) int {
	var report v1.GPUNode
	_ = tm.cluster.Get(context.Background(), client.ObjectKey{Name: pod.Spec.NodeName}, &report)
	return slices.IndexFunc(report.Status.Cards, func(card v1.Card) bool { return card.Serves(pod.Namespace + "/" + pod.Name) })
}

func loadOf(ctx context.Context, pod corev1.Pod) (report load.Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s:%d%s", pod.Status.PodIP, workload.AdminPort, load.Path), http.NoBody)
	if err != nil {
		return report, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return report, err
	}
	defer response.Body.Close()
	return report, json.NewDecoder(response.Body).Decode(&report)
}

// simulateUtilization has each encoder's card as busy as the encoder really is.
func (tm gpuTeam) simulateUtilization(ctx context.Context) {
	busy := map[string]float64{}
	for last := time.Now(); ctx.Err() == nil; time.Sleep(time.Second) {
		elapsed := time.Since(last).Seconds()
		last = time.Now()
		for _, pod := range tm.readyPods(v1.ComponentEncoder) {
			if report, err := loadOf(ctx, pod); err == nil {
				if card := tm.cardOf(pod); card >= 0 {
					share := min(1, (report.BusySeconds-busy[pod.Name])/elapsed)
					tm.nodes[pod.Spec.NodeName].Change(card, func(s *gputest.State) { s.Utilization = uint32(100 * share) })
				}
				busy[pod.Name] = report.BusySeconds
			}
		}
	}
}
