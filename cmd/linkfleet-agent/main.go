// Command linkfleet-agent publishes the GPUs of the node that it runs on.
package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/worker/gpuagent"
)

func main() {
	agent := &gpuagent.Agent{Library: nvml.New()}
	var address string
	command := &cobra.Command{
		Use:          "linkfleet-agent [--node NAME]",
		Short:        "Publish this node's GPUs as a GPUNode and as metrics or, with no --node, print them once",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if agent.Node != "" {
				return run(agent, address)
			}
			cards, err := gpuagent.NewReader(agent.Library, map[string]string{}).Read()
			if err != nil {
				return err
			}
			return json.NewEncoder(command.OutOrStdout()).Encode(cards)
		},
	}
	flags := command.Flags()
	flags.StringVar(&agent.Node, "node", "", "the name of this node")
	flags.StringVar(&agent.KubeletSocket, "kubelet-socket", "/var/lib/kubelet/pod-resources/kubelet.sock", "the kubelet's pod-resources API")
	flags.StringVar(&address, "metrics-address", ":8080", "address of /metrics")
	if command.Execute() != nil {
		os.Exit(1)
	}
}

func run(agent *gpuagent.Agent, address string) error {
	log.SetLogger(logr.Discard())
	scheme, registry := runtime.NewScheme(), prometheus.NewRegistry()
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	cluster, err := config.GetConfig()
	if err := errors.Join(bootErr, err, v1.AddToScheme(scheme), registry.Register(agent)); err != nil {
		return err
	}
	agent.Boot = strings.TrimSpace(string(boot))
	if agent.Cluster, err = client.New(cluster, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	ended := make(chan error, 2)
	metrics := &http.Server{Addr: address, Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), ReadHeaderTimeout: 10 * time.Second}
	go func() { ended <- metrics.ListenAndServe() }()
	go func() { ended <- agent.Run(signals.SetupSignalHandler()) }()
	return <-ended
}
