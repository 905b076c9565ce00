// Package kubectl is the `kubectl linkfleet` plugin.
package kubectl

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

// Command returns the plugin's root command.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:          "kubectl-linkfleet",
		Short:        "Inspect EntityIndexes and Linkers",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl linkfleet"},
		SilenceUsage: true,
	}
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	flags := root.PersistentFlags()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig file to use")
	flags.StringVar(&overrides.CurrentContext, "context", "", "the kubeconfig context to use")
	flags.StringVarP(&overrides.Context.Namespace, "namespace", "n", "", "the namespace to look in")

	root.AddCommand(&cobra.Command{
		Use:   "status [NAME]",
		Short: "Show revisions, shards and pods as a tree, with the reason for each that is not ready",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			found, err := read(command.Context(), clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
			if err != nil {
				return err
			}
			name := ""
			if len(args) > 0 {
				name = args[0]
			}
			return found.print(command.OutOrStdout(), name)
		},
	})
	return root
}

func read(ctx context.Context, kubeconfig clientcmd.ClientConfig) (fleet, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return fleet{}, err
	}
	var found fleet
	if found.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return fleet{}, err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(v1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return fleet{}, err
	}
	cluster, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return fleet{}, err
	}

	inNamespace := client.InNamespace(found.namespace)
	for _, list := range []client.ObjectList{&found.indexes, &found.linkers} {
		if err := cluster.List(ctx, list, inNamespace); meta.IsNoMatchError(err) {
			return fleet{}, fmt.Errorf("this cluster lacks Linkfleet's CRDs; install the Helm chart: %w", err)
		} else if err != nil {
			return fleet{}, err
		}
	}
	err = cluster.List(ctx, &found.pods, inNamespace, client.MatchingLabels{v1.LabelManagedBy: v1.ManagedBy})
	return found, err
}
