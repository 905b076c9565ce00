package gpuagent

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

const (
	// NVML's utilisation covers a second at most, so a report has the mean of several readings.
	readInterval, readingsInReport = time.Second, 5
	// Smaller changes than these wait for the next report that is due anyway.
	utilizationStep, freeBytesStep = 5, 256 << 20
	// bootAnnotation names the boot in which a report was made. An Xid counts until the next.
	bootAnnotation = "linkfleet.dev/boot-id"
)

// Agent keeps one node's GPUNode current. It is also a Prometheus collector.
type Agent struct {
	Library nvml.Interface
	Cluster client.Client
	// Node is the node's name, and Boot identifies this start of its kernel.
	Node, Boot string
	// KubeletSocket is the path of the pod-resources API.
	KubeletSocket string

	latest    atomic.Pointer[v1.GPUNodeStatus]
	published v1.GPUNodeStatus
}

// Run reports until ctx ends.
func (a *Agent) Run(ctx context.Context) error {
	kubelet, err := grpc.NewClient("unix://"+a.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer kubelet.Close()
	faults, err := a.earlierFaults(ctx)
	if err != nil {
		return err
	}
	reader := NewReader(a.Library, faults)
	var recent [][]v1.Card
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, v1.ReportInterval)
		defer cancel()
		cards, err := reader.Read()
		recent = append(recent[max(0, len(recent)-readingsInReport+1):], cards)
		cards = averaged(recent)
		if err == nil {
			err = markOwners(ctx, podresources.NewPodResourcesListerClient(kubelet), cards)
		}
		report := v1.GPUNodeStatus{ReportedAt: metav1.Now(), Cards: cards, Summary: summarize(cards)}
		a.latest.Store(new(report))
		if err != nil { // Without their owners, cards in use would look free.
			report.Cards, report.Summary = nil, err.Error()[:min(len(err.Error()), 500)]
		}
		if err := a.publish(ctx, report); err != nil && ctx.Err() == nil {
			slog.Error("Cannot publish the report", "error", err)
		}
	}, readInterval)
	return nil
}

// earlierFaults recovers the Xids that an earlier agent saw, since NVML tells of each only once.
func (a *Agent) earlierFaults(ctx context.Context) (map[string]string, error) {
	var stored v1.GPUNode
	err := a.Cluster.Get(ctx, client.ObjectKey{Name: a.Node}, &stored)
	faults := map[string]string{}
	for _, card := range stored.Status.Cards {
		if strings.HasPrefix(card.Reason, xidPrefix) && stored.Annotations[bootAnnotation] == a.Boot {
			faults[card.UUID] = card.Reason
		}
	}
	return faults, client.IgnoreNotFound(err)
}

// averaged is the last reading, with each known utilisation replaced by its mean.
func averaged(readings [][]v1.Card) []v1.Card {
	cards := slices.Clone(readings[len(readings)-1])
	for i := range cards {
		var sum, known int32
		for _, reading := range readings {
			if i < len(reading) && reading[i].Utilization != nil {
				sum, known = sum+*reading[i].Utilization, known+1
			}
		}
		if cards[i].Utilization != nil {
			cards[i].Utilization = new(sum / known)
		}
	}
	return cards
}

func summarize(cards []v1.Card) string {
	counts := map[v1.Health]int{}
	for _, card := range cards {
		counts[card.Health]++
	}
	return fmt.Sprintf("%d healthy, %d unhealthy, %d unknown", counts[v1.Healthy], counts[v1.Unhealthy], counts[v1.UnknownHealth])
}

func (a *Agent) publish(ctx context.Context, report v1.GPUNodeStatus) error {
	if report.ReportedAt.Sub(a.published.ReportedAt.Time) < v1.ReportInterval && equality.Semantic.DeepEqual(coarse(report), coarse(a.published)) {
		return nil
	}
	object := &v1.GPUNode{ObjectMeta: metav1.ObjectMeta{Name: a.Node}}
	_, err := controllerutil.CreateOrUpdate(ctx, a.Cluster, object, func() error {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, bootAnnotation, a.Boot)
		if object.Status = report; len(object.OwnerReferences) > 0 {
			return nil
		}
		// The report goes with its node.
		node := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
		err := a.Cluster.Get(ctx, client.ObjectKey{Name: a.Node}, node)
		object.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: a.Node, UID: node.UID}}
		return err
	})
	if err == nil {
		a.published = report
	}
	return err
}

func coarse(report v1.GPUNodeStatus) *v1.GPUNodeStatus {
	rounded := report.DeepCopy()
	rounded.ReportedAt = metav1.Time{}
	for _, card := range rounded.Cards {
		if card.Utilization != nil {
			*card.Utilization /= utilizationStep
		}
		for _, slice := range append(card.Slices, v1.Slice{Device: card.Device}) {
			if slice.FreeBytes != nil {
				*slice.FreeBytes /= freeBytesStep
			}
		}
	}
	return rounded
}
