// Package docs tests the README, the manual and the commands' help. `make test-docs` runs it.
//
// A page's sh blocks are run in order. Its shell and console blocks need a
// cluster, a GPU or large files, so their commands and flags are only checked.
package docs

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const root = "../.."

var (
	fenced     = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	prompted   = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)`)
	inline     = regexp.MustCompile("`((?:linkfleet|kubectl linkfleet|make) [\\w ./=-]+)`")
	background = regexp.MustCompile(`(?m) &( +#.*)?$`)
	// A command that would change the machine, reach another, or never end.
	unfit     = regexp.MustCompile(`(?m)^ *(sudo|apt-get|pip|go|git|kubectl|helm) .*|--service .*|curl .*https://.*|linkfleet serve [^&\\\n]*$`)
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range paths {
			t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) { test(t, path, read(t, path)) })
		}
	}
}

func TestCommandsAndFlagsExist(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
			place, script := fmt.Sprint("line ", 1+strings.Count(text[:at[0]], "\n")), text[at[4]:at[5]]
			switch text[at[2]:at[3]] {
			case "sh", "shell":
				checkScript(t, place, script)
			case "console":
				for _, line := range prompted.FindAllStringSubmatch(script, -1) {
					checkScript(t, place, line[1])
				}
			}
		}
		for _, span := range inline.FindAllStringSubmatch(text, -1) {
			if _, err := check(strings.Fields(span[1])); err != nil && !strings.Contains(err.Error(), "needs an argument") {
				t.Errorf("%s: %v", span[0], err)
			}
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, l := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !hasHeading(read(t, target), l[2]) {
				t.Errorf("%s leads nowhere", l[0][1:])
			}
		}
	})
}

func hasHeading(text, slug string) bool {
	for _, h := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == slug {
			return true
		}
	}
	return false
}

// prelude stands in for the reader, who has run make already, waits for a server to start, and stops it at the end.
const prelude = `make() { :; }
await() { until curl --silent --fail --output /dev/null localhost:8080/readyz; do kill -0 $!; sleep 0.2; done; }
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
`

// bash runs a script with the built programs on its path.
func bash(t *testing.T, dir, script string) string {
	t.Helper()
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) } // with any server that it started
	command.Env = append(os.Environ(), "CHECKOUT="+checkout, "PATH="+filepath.Join(checkout, "bin")+":"+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v, after this output:\n%s", err, output[max(0, len(output)-3000):])
	}
	return string(output)
}

func TestLaptopCommandsRun(t *testing.T) {
	shared := t.TempDir()
	bash(t, shared, `linkfleet index build --kb "$CHECKOUT/examples/kb" --out index`)
	eachPage(t, func(t *testing.T, _, text string) {
		var script strings.Builder
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" {
				script.WriteString(background.ReplaceAllString(block[2], " & await"))
			}
		}
		if script.Len() == 0 {
			return
		}
		if found := unfit.FindString(script.String()); found != "" {
			t.Fatalf("an sh block has %q, which cannot run here; fence it as shell, or end a server's line with &", found)
		}
		if strings.Contains(script.String(), "& await") {
			port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "localhost:8080")
			if err != nil {
				t.Fatalf("the page needs port 8080: %v", err)
			}
			port.Close()
		}
		dir := t.TempDir()
		// A build never writes into a file that exists, so the index can be shared through hard links.
		bash(t, dir, fmt.Sprintf(`cp -r "$CHECKOUT/examples" .; ln -s "$CHECKOUT/bin" bin; cp -rl %q/index .`, shared))
		bash(t, dir, prelude+"set -x\n"+script.String())
	})
}
