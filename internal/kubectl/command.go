// Package kubectl is the `kubectl linkfleet` plugin.
package kubectl

import (
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/linkfleet/linkfleet/internal/version"
)

// Command returns the plugin's root command.
func Command() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-linkfleet",
		Short:         "Inspect, try and upgrade EntityIndexes and Linkers",
		Example:       "  kubectl linkfleet status",
		Version:       version.String(),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl linkfleet"},
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	flags := root.PersistentFlags()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig file to use")
	flags.StringVar(&overrides.CurrentContext, "context", "", "the kubeconfig context to use")
	flags.StringVarP(&overrides.Context.Namespace, "namespace", "n", "", "the namespace to look in")

	var connect connector = func() (*cluster, error) {
		return newCluster(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides))
	}
	root.AddCommand(statusCommand(connect), topCommand(connect), linkCommand(connect), diffCommand(connect), rolloutCommand(connect), batchCommand(connect))
	return root
}

// connector reads the kubeconfig, once the flags are parsed.
type connector func() (*cluster, error)

// run has a command act on the cluster, and completes its first argument with the Linkers' names.
func (connect connector) run(command *cobra.Command, act func(c *cluster, command *cobra.Command, args []string) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		return act(c, command, args)
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		if c, err := connect(); err == nil {
			names = c.linkerNames(command.Context())
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return command
}
