// Command kubectl-linkfleet is the plugin behind `kubectl linkfleet`.
package main

import (
	"fmt"
	"os"

	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/internal/kubectl"
)

func main() {
	if err := kubectl.Command().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", inert.Lines(err.Error()))
		os.Exit(1)
	}
}
