// Command kubectl-linkfleet is the plugin behind `kubectl linkfleet`.
package main

import (
	"os"

	"github.com/linkfleet/linkfleet/internal/kubectl"
)

func main() {
	if kubectl.Command().Execute() != nil {
		os.Exit(1)
	}
}
