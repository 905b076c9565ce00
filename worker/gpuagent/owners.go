package gpuagent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// markOwners notes the pod that the kubelet has given each device to, through the device plugin.
func markOwners(ctx context.Context, kubelet podresources.PodResourcesListerClient, cards []v1.Card) error {
	response, err := kubelet.List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return fmt.Errorf("the kubelet does not say which pod has which GPU: %w", err)
	}
	owners := map[string]string{}
	for _, pod := range response.GetPodResources() {
		for _, container := range pod.GetContainers() {
			for _, devices := range container.GetDevices() {
				for _, id := range devices.GetDeviceIds() {
					uuid, _, _ := strings.Cut(id, "::") // A time-sliced card is offered as UUID::0, UUID::1 and so on.
					owners[uuid] = pod.GetNamespace() + "/" + pod.GetName()
				}
			}
		}
	}
	for i := range cards {
		card := &cards[i]
		card.Pod, card.Slices = owners[card.UUID], slices.Clone(card.Slices)
		for s := range card.Slices {
			card.Slices[s].Pod = owners[card.Slices[s].UUID]
		}
	}
	return nil
}
