package e2e_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/linkfleet/linkfleet/internal/store"
)

// team is one test's namespace, and its folder in the bucket.
type team struct {
	*testing.T
	namespace, folder string
}

func newTeam(t *testing.T) team {
	t.Helper()
	namespace := "linkfleet-e2e-" + strings.ToLower(rand.Text()[:6])
	tm := team{t, namespace, bucket + "/" + namespace}
	mustRun(t, restrictedNamespace(namespace), "kubectl", "apply", "--filename=-")
	t.Cleanup(func() {
		if t.Failed() {
			tm.diagnose()
		}
		mustRun(t, "", "kubectl", "delete", "namespace", namespace)
	})

	values := map[string]string{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			values[name] = value
		}
	}
	if hubMirror != "" {
		values["HF_ENDPOINT"] = hubMirror
	}
	tm.secret("linkfleet-store", values)
	return tm
}

func (tm team) diagnose() {
	for _, args := range [][]string{
		{"get", "linkfleet,pods,events", "--output=wide", "--namespace", tm.namespace},
		{"logs", "--selector=linkfleet.dev/workload", "--prefix", "--namespace", tm.namespace},
		{"logs", "deployment/linkfleet-operator", "--tail=30", "--namespace", operatorNamespace},
	} {
		tm.Log(run("", "kubectl", args...))
	}
}

func (tm team) check(err error) {
	tm.Helper()
	if err != nil {
		tm.Fatal(err)
	}
}

func (tm team) kubectl(args ...string) string {
	tm.Helper()
	return mustRun(tm.T, "", "kubectl", append(args, "--namespace", tm.namespace)...)
}

func (tm team) apply(manifest string) {
	tm.Helper()
	mustRun(tm.T, manifest, "kubectl", "apply", "--filename=-", "--namespace", tm.namespace)
}

func (tm team) secret(name string, values map[string]string) {
	tm.Helper()
	data, err := json.Marshal(values)
	tm.check(err)
	tm.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: %s}`, name, data))
}

func (tm team) read(name string) string {
	tm.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	tm.check(err)
	return string(content)
}

// upload writes a file below the team's folder.
func (tm team) upload(name, content string) {
	tm.Helper()
	to, err := store.Open(tm.Context(), tm.folder)
	tm.check(err)
	defer to.Close()
	tm.check(to.Write(tm.Context(), name, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}))
}

func (tm team) download(name string) string {
	tm.Helper()
	from, err := store.Open(tm.Context(), tm.folder)
	tm.check(err)
	defer from.Close()
	r, err := from.Read(tm.Context(), name)
	tm.check(err)
	defer r.Close()
	content, err := io.ReadAll(r)
	tm.check(err)
	return string(content)
}

// list names the files below a folder of the team's, as upload and download take them.
func (tm team) list(folder string) []string {
	tm.Helper()
	from, err := store.Open(tm.Context(), tm.folder)
	tm.check(err)
	defer from.Close()
	names, err := from.List(tm.Context(), folder+"/")
	tm.check(err)
	return names
}

// applySamples uploads the example KB, and applies the samples with their bucket changed to the team's folder.
func (tm team) applySamples() {
	tm.Helper()
	files, err := os.ReadDir(root + "/examples/kb")
	tm.check(err)
	for _, file := range files {
		tm.upload("kb/"+file.Name(), tm.read("examples/kb/"+file.Name()))
	}
	for _, kind := range []string{"entityindex", "linker"} {
		tm.apply(strings.ReplaceAll(tm.read("config/samples/linkfleet_v1_"+kind+".yaml"), "s3://linkfleet/", tm.folder+"/"))
	}
}

func (tm team) patch(resource, spec string) {
	tm.Helper()
	tm.kubectl("patch", resource, "--type=merge", "--patch", `{"spec":`+spec+`}`)
}

func (tm team) await(condition string, resources ...string) {
	tm.Helper()
	for _, resource := range resources {
		tm.kubectl("wait", resource, "--for=condition="+condition, "--timeout", patience.String())
	}
}

func (tm team) get(resource, path string) string {
	tm.Helper()
	return tm.kubectl("get", resource, "--output=jsonpath={"+path+"}")
}

// build makes an index on this machine, at a location in the team's folder that it returns.
func (tm team) build(name string, flags ...string) string {
	tm.Helper()
	mustRun(tm.T, "", root+"/bin/linkfleet", append([]string{"index", "build", "--out", tm.folder + "/" + name}, flags...)...)
	return tm.folder + "/" + name
}

// linkWith links in one process on this machine.
func (tm team) linkWith(location, lines string) []document {
	tm.Helper()
	return tm.documents(mustRun(tm.T, lines, root+"/bin/linkfleet", "link", "--index", location))
}

// declare serves an index of the example KB that is built here, with more fields in each spec.
func (tm team) declare(index, linker string, buildFlags ...string) {
	tm.Helper()
	tm.apply(fmt.Sprintf(`{apiVersion: linkfleet.dev/v1, kind: EntityIndex, metadata: {name: example},
  spec: {source: {index: %q}, secretRef: {name: linkfleet-store}, %s}}`, tm.build("index", append(buildFlags, "--kb", root+"/examples/kb")...), index))
	tm.apply(`{apiVersion: linkfleet.dev/v1, kind: Linker, metadata: {name: example}, spec: {indexRef: {name: example}, ` + linker + `}}`)
}

// within returns how long something took to hold.
func (tm team) within(limit time.Duration, what string, holds func() bool) time.Duration {
	tm.Helper()
	began := time.Now()
	for !holds() {
		if time.Sleep(300 * time.Millisecond); time.Since(began) > limit || tm.Failed() {
			tm.Fatalf("not after %v: %s", time.Since(began).Round(time.Second), what)
		}
	}
	return time.Since(began).Round(time.Second)
}
