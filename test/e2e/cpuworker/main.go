// Command cpuworker stands in for linkfleet on simulated GPUs: asked for one, it computes on the CPU.
package main

import (
	"os"
	"slices"

	"github.com/linkfleet/linkfleet/internal/cli"
)

func main() {
	os.Args = slices.DeleteFunc(os.Args, func(arg string) bool { return arg == "--gpu" })
	os.Exit(cli.Main())
}
