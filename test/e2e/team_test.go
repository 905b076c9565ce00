package e2e_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

// answer is a reply of POST /v1/link, in the form that the documentation promises.
type answer struct {
	Revision  string
	Documents []document
}

type document struct {
	ID       string
	Degraded []string
	Mentions []mention
}

type mention struct {
	Start, End          int
	Text, Entity, Label string
	Score               float64
	Sources             []string
}

// client returns a function that sends documents, as JSON Lines, to the example Linker's Service.
func (tm team) client() func(lines string) (answer, error) {
	tm.Helper()
	// From outside a cluster, the API server is the one way to a Service that is always there.
	post := func(body string) (string, error) {
		return run(body, "kubectl", "create", "--filename=-", "--raw", "/api/v1/namespaces/"+tm.namespace+"/services/example:http/proxy/v1/link")
	}
	if localIP != "" {
		url := "http://" + tm.get("service/example", ".spec.clusterIP") + ":8080/v1/link"
		post = func(body string) (string, error) { return tm.post(url, body) }
	}
	return func(lines string) (a answer, err error) {
		reply, err := post(`{"documents":[` + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + `]}`)
		if err != nil {
			return a, err
		}
		return a, json.Unmarshal([]byte(reply), &a)
	}
}

// post uses a new connection, so that the Service picks a router each time.
func (tm team) post(url, body string) (string, error) {
	request, err := http.NewRequestWithContext(tm.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, reply)
	}
	return string(reply), err
}

func (tm team) link(lines string) answer {
	tm.Helper()
	a, err := tm.client()(lines)
	tm.check(err)
	return a
}
