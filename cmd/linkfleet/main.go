// Command linkfleet builds indexes, links text and serves the pipeline or any part of it.
package main

import (
	"os"

	"github.com/linkfleet/linkfleet/internal/cli"
)

func main() { os.Exit(cli.Main()) }
