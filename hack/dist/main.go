// Command dist lays out a folder from which the programs run wherever it is moved.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/linkfleet/linkfleet/hack/bundle"
)

// libraryFolder is the package's own, so that installing it under /usr/local replaces no library of another program.
const libraryFolder = "lib/linkfleet"

// completions has the place where each shell looks for a program's.
var completions = map[string]string{
	"bash": "share/bash-completion/completions/linkfleet",
	"fish": "share/fish/vendor_completions.d/linkfleet.fish",
	"zsh":  "share/zsh/site-functions/_linkfleet",
}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "", "the folder to make")
	toolchain := flag.String("toolchain", ".toolchain/env", "the conda environment that the programs were built with")
	flag.Parse()
	if *out == "" || flag.NArg() == 0 {
		log.Fatal("usage: dist -out FOLDER LINKFLEET [PROGRAM...]")
	}
	if err := run(*out, bundle.Toolchain(*toolchain), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(out string, toolchain bundle.Toolchain, programs []string) error {
	libraries, err := bundle.FindLibraries([]string{toolchain.Libraries(), toolchain.Glibc()}, programs, nil)
	if err != nil {
		return err
	}
	// The C library must be the machine's own, which its loader and name services belong to.
	maps.DeleteFunc(libraries, func(_, file string) bool { return strings.Contains(file, "/sysroot/") })
	if err := libraries.Install(toolchain, filepath.Join(out, libraryFolder)); err != nil {
		return err
	}
	for _, program := range programs {
		if err := toolchain.InstallStripped(program, filepath.Join(out, "bin", filepath.Base(program))); err != nil {
			return err
		}
	}
	// The build's own search path leads into the checkout.
	linkfleet := filepath.Join(out, "bin", filepath.Base(programs[0]))
	if err := toolchain.Run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../"+libraryFolder, linkfleet); err != nil {
		return err
	}
	for shell, path := range completions {
		script, err := exec.CommandContext(context.Background(), linkfleet, "completion", shell).Output()
		if err := errors.Join(err, bundle.WriteFile(filepath.Join(out, path), script)); err != nil {
			return err
		}
	}
	return errors.Join(
		// kubectl asks a program of this name to complete a plugin's arguments.
		os.WriteFile(filepath.Join(out, "bin", "kubectl_complete-linkfleet"), []byte("#!/bin/sh\nexec kubectl-linkfleet __complete \"$@\"\n"), 0o755),
		os.CopyFS(filepath.Join(out, "share/linkfleet/examples"), os.DirFS("examples")),
		bundle.WriteNotices(filepath.Join(out, "share/doc/linkfleet"), programs, libraries, toolchain))
}
