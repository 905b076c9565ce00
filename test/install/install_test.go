// Package install checks Linkfleet as users install it. `make test-install` runs it.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

func run(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return string(output)
}

// publicDir is a temporary folder that any user can write to.
func publicDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "chmod", "a+rwx", ".", "..")
	return dir
}

// checkWorks uses an installation as a user other than root, with an empty environment.
func checkWorks(t *testing.T, prefix string) {
	t.Helper()
	home := publicDir(t)
	// The model comes from this user's cache, so that it is downloaded once.
	run(t, home, filepath.Join(prefix, "bin", "linkfleet"), "model", "export", "--model", "small", "--out", "model")
	script := exec.CommandContext(t.Context(), "/bin/sh", "-euc", `
		case $(linkfleet --version) in *devel* | *unknown*) echo "no version"; exit 1 ;; esac
		kubectl-linkfleet --help
		linkfleet index build --kb "$0/share/linkfleet/examples/kb" --model ./model --out index
		echo "We love Lisbon." | LD_DEBUG=libs LD_DEBUG_OUTPUT=loader linkfleet link --index index`, prefix)
	script.Dir, script.Env = home, []string{"PATH=" + filepath.Join(prefix, "bin"), "HOME=" + home}
	if os.Getuid() == 0 {
		script.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := script.CombinedOutput(); err != nil || !strings.Contains(string(output), `"entity":"lisbon"`) {
		t.Fatalf("%v\n%s", err, output)
	}
	// The loader logs every place that it looks in.
	if log := run(t, home, "sh", "-c", "cat loader.*"); strings.Contains(log, ".toolchain") || !strings.Contains(log, "lib/linkfleet/libonnxruntime") {
		t.Errorf("the libraries are not the package's own:\n%s", log)
	}
	notices := run(t, prefix, "cat", "share/doc/linkfleet/THIRD_PARTY_NOTICES")
	for _, want := range []string{"libfaiss", "onnxruntime-cpp", "github.com/spf13/cobra", "Permission is hereby granted"} {
		if !strings.Contains(notices, want) {
			t.Errorf("the notices lack %q", want)
		}
	}
}

func TestPackageRunsWhereverItIsUnpacked(t *testing.T) {
	dir := publicDir(t)
	run(t, "../..", "tar", "-xzf", "dist/linkfleet-linux-amd64.tar.gz", "-C", dir)
	run(t, dir, "mv", "linkfleet-linux-amd64", "moved here")
	checkWorks(t, filepath.Join(dir, "moved here"))
}

func TestInstallOutlivesItsClone(t *testing.T) {
	if os.Getenv("LINKFLEET_TEST_CLONE") == "" {
		t.Skip("a fresh clone installs the toolchain and compiles everything; pass CLONE=1")
	}
	dir := publicDir(t)
	run(t, dir, "git", "clone", "file://"+strings.TrimSpace(run(t, ".", "git", "rev-parse", "--show-toplevel")), "clone")
	// Without the variables that lead to this checkout's toolchain.
	run(t, dir, "bash", "-c", `unset "${!CGO_@}" MAKEFLAGS; PATH=$(tr : '\n' <<<"$PATH" | grep -v '/\.toolchain/' | paste -sd :)
		make -C clone install PREFIX="$PWD/prefix" && rm -rf clone`)
	checkWorks(t, filepath.Join(dir, "prefix"))
}
