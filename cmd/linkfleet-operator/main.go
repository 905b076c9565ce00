// Command linkfleet-operator runs the controllers for EntityIndexes and Linkers.
package main

import (
	"cmp"
	"errors"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/linkfleet/linkfleet/controllers"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/version"
)

func main() {
	options := ctrl.Options{LeaderElectionID: "linkfleet-operator", LeaderElectionReleaseOnCancel: true}
	var image workload.Image
	command := &cobra.Command{
		Use:          "linkfleet-operator --worker-image IMAGE",
		Short:        "Run the controllers for EntityIndexes and Linkers",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		Version:      version.String(),
		RunE:         func(*cobra.Command, []string) error { return run(options, image) },
	}
	flags := command.Flags()
	flags.StringVar(&image.Name, "worker-image", "", "image of the build, shard, encoder and router pods")
	flags.StringVar(&image.GPUName, "gpu-image", "", "the CUDA variant of that image, for pods with a GPU (default: the same, which then stops with an error)")
	flags.StringVar(&image.GPURuntimeClass, "gpu-runtime-class", "", "runtime class of pods with a GPU, if the cluster needs one")
	flags.StringVar((*string)(&image.PullPolicy), "worker-pull-policy", "IfNotPresent", "pull policy of that image")
	flags.StringSliceVar(&image.PullSecrets, "worker-pull-secret", nil, "pull secret for that image, in each resource's namespace")
	flags.StringVar(&image.TraceEndpoint, "trace-endpoint", "", "the OTLP collector that routers and workers send traces to")
	flags.BoolVar(&options.LeaderElection, "leader-elect", true, "hold a lease, so that only one operator acts; needs to run in a pod")
	flags.StringVar(&options.Metrics.BindAddress, "metrics-address", ":8080", "address of /metrics")
	flags.StringVar(&options.HealthProbeBindAddress, "probe-address", ":8081", "address of /healthz and /readyz")
	cobra.CheckErr(command.MarkFlagRequired("worker-image"))
	if command.Execute() != nil {
		os.Exit(1)
	}
}

func run(options ctrl.Options, image workload.Image) error {
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	image.GPUName = cmp.Or(image.GPUName, image.Name)
	manager, err := controllers.NewManager(config, options, image)
	if err != nil {
		return err
	}
	if err := errors.Join(manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
