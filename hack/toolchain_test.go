// Package hack tests the scripts that set a checkout up.
package hack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// installer stands in for micromamba, mamba and conda: it notes its arguments
// and makes the prefix.
const installer = `#!/bin/sh
[ "$1" = --version ] && exit
echo "${0##*/} $*" >>"$HOME/calls"
mkdir -p "$4"
[ -z "$FAIL" ]
`

// machine is a checkout on a machine that has the usual programs, but no installer.
type machine struct {
	t              *testing.T
	home, checkout string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{t: t, home: home, checkout: "checkout"}
	script, err := os.ReadFile("toolchain.sh")
	if err != nil {
		t.Fatal(err)
	}
	m.write("checkout/hack/toolchain.sh", string(script))
	m.write("checkout/environment.yml", "channels:\n  - conda-forge\ndependencies:\n  # why\n  - go=1=a\n")
	for program := range strings.FieldsSeq("awk cat chmod curl dirname flock grep mkdir mv rm sha256sum uname wget") {
		if path, err := exec.LookPath(program); err == nil {
			m.write("bin/"+program, "#!/bin/sh\nexec '"+path+"' \"$@\"\n")
		}
	}
	return m
}

func (m *machine) write(name, content string) {
	m.t.Helper()
	path := filepath.Join(m.home, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) moveCheckout(name string) {
	m.t.Helper()
	if err := os.Rename(filepath.Join(m.home, m.checkout), filepath.Join(m.home, name)); err != nil {
		m.t.Fatal(err)
	}
	m.checkout = name
}

// setUp runs the script. It must succeed if refusal is empty, and else fail saying that.
func (m *machine) setUp(refusal string, env ...string) {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), "bash", "hack/toolchain.sh", "env", "environment.yml")
	cmd.Dir = filepath.Join(m.home, m.checkout)
	cmd.Env = append([]string{"HOME=" + m.home, "PATH=" + m.home + "/bin", "MICROMAMBA_URL=file:///nonexistent"}, env...)
	out, err := cmd.CombinedOutput()
	if (err == nil) != (refusal == "") || !strings.Contains(string(out), refusal) {
		m.t.Errorf("%v, want refusal %q:\n%s", err, refusal, out)
	}
}

func (m *machine) wantCalls(want ...string) {
	m.t.Helper()
	calls, _ := os.ReadFile(filepath.Join(m.home, "calls"))
	got := strings.NewReplacer(" --yes --prefix "+m.home+"/", " ", "/.toolchain/env --override-channels --channel conda-forge", "").Replace(string(calls))
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.TrimSpace(got)); diff != "" {
		m.t.Error(diff)
	}
}

func TestDownloadsMicromamba(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/release":
			http.Redirect(w, r, "/asset", http.StatusFound)
		case "/asset":
			_, _ = io.WriteString(w, installer)
		case "/page":
			_, _ = io.WriteString(w, "<html>")
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	from := "MICROMAMBA_URL=" + server.URL
	m := newMachine(t)
	m.setUp("could not download", from+"/missing")
	m.setUp("does not run", from+"/page")
	m.setUp("does not have the SHA-256", from+"/release", "MICROMAMBA_SHA256=00")
	m.setUp("", from+"/release")
	m.wantCalls("micromamba create checkout go=1=a")
}

func TestInstallsOnlyWhenNeeded(t *testing.T) {
	m := newMachine(t)
	m.write("bin/conda", installer)
	m.setUp("Installing", "FAIL=1")
	m.setUp("")
	m.setUp("")
	m.write("bin/mamba", installer)
	m.write("checkout/environment.yml", "dependencies:\n  - go=2=b\n  - icu=3=c\n")
	m.setUp("")
	m.moveCheckout("moved")
	m.setUp("")
	m.wantCalls(
		"conda create checkout go=1=a",
		"conda create checkout go=1=a",
		"mamba install checkout go=2=b icu=3=c",
		"mamba create moved go=2=b icu=3=c",
	)
}

func TestRefusesWhatCannotWork(t *testing.T) {
	m := newMachine(t)
	m.write("bin/micromamba", installer)
	m.moveCheckout("my checkout")
	m.setUp("a path without spaces")
	m.write("bin/grep", "#!/bin/sh\nexit 1\n")
	m.setUp("does not offer AVX2")
	m.write("bin/uname", "#!/bin/sh\necho Darwin arm64\n")
	m.setUp("this is Darwin arm64")
	m.wantCalls()
}
