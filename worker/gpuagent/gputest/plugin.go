package gputest

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	plugin "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
)

// Offer is a device plugin. It hands the node's cards and slices to the kubelet
// whose device-plugins folder is dir, until ctx ends, and withdraws a card that is lost.
func (n *Node) Offer(ctx context.Context, dir string) error {
	kubelet, err := grpc.NewClient("unix://"+filepath.Join(dir, "kubelet.sock"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer kubelet.Close()
	for _, resource := range []string{"gpu", "mig-3g.20gb"} {
		socket := resource + ".sock"
		listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(dir, socket))
		if err != nil {
			return err
		}
		server := grpc.NewServer()
		plugin.RegisterDevicePluginServer(server, offer{node: n, sliced: strings.HasPrefix(resource, "mig")})
		go func() { _ = server.Serve(listener) }()
		context.AfterFunc(ctx, server.Stop)
		request := &plugin.RegisterRequest{Version: plugin.Version, Endpoint: socket, ResourceName: "nvidia.com/" + resource}
		if _, err := plugin.NewRegistrationClient(kubelet).Register(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

type offer struct {
	plugin.UnimplementedDevicePluginServer
	node   *Node
	sliced bool
}

func (offer) GetDevicePluginOptions(context.Context, *plugin.Empty) (*plugin.DevicePluginOptions, error) {
	return &plugin.DevicePluginOptions{}, nil
}

func (o offer) ListAndWatch(_ *plugin.Empty, stream grpc.ServerStreamingServer[plugin.ListAndWatchResponse]) error {
	for ; ; time.Sleep(time.Second) {
		var devices []*plugin.Device
		for card := range o.node.Devices {
			state, health := o.node.State(card), plugin.Healthy
			if state.Failure == nvml.ERROR_GPU_IS_LOST {
				health = plugin.Unhealthy
			}
			if !o.sliced && state.Slices == 0 {
				devices = append(devices, &plugin.Device{ID: o.node.Card(card).UUID, Health: health})
			}
			for slice := 0; o.sliced && slice < state.Slices; slice++ {
				devices = append(devices, &plugin.Device{ID: o.node.SliceUUID(card, slice), Health: health})
			}
		}
		if err := stream.Send(&plugin.ListAndWatchResponse{Devices: devices}); err != nil {
			return err
		}
	}
}

func (offer) Allocate(_ context.Context, request *plugin.AllocateRequest) (*plugin.AllocateResponse, error) {
	response := &plugin.AllocateResponse{}
	for _, container := range request.GetContainerRequests() {
		response.ContainerResponses = append(response.ContainerResponses,
			&plugin.ContainerAllocateResponse{Envs: map[string]string{"NVIDIA_VISIBLE_DEVICES": strings.Join(container.GetDevicesIds(), ",")}})
	}
	return response, nil
}
