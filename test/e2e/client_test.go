package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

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

func (tm team) documents(lines string) (documents []document) {
	tm.Helper()
	for line := range strings.Lines(lines) {
		var d document
		tm.check(json.Unmarshal([]byte(line), &d))
		documents = append(documents, d)
	}
	return documents
}

// caller sends requests to the example Linker's Service.
type caller struct {
	team
	http       *http.Client
	url, token string
}

// newCaller uses a new connection for each request, so that the Service picks a router each time.
func (tm team) newCaller() caller {
	tm.Helper()
	needsLocalCluster(tm.T, "reach a Service")
	token, err := base64.StdEncoding.DecodeString(tm.get("secret/example-token", ".data.token"))
	tm.check(err)
	transport := &http.Transport{DisableKeepAlives: true, DialContext: (&net.Dialer{Timeout: time.Second}).DialContext}
	return caller{tm, &http.Client{Transport: transport}, "http://" + tm.get("service/example", ".spec.clusterIP") + ":8080/v1/link", string(token)}
}

// refusalError is an answer other than 200, as opposed to none.
type refusalError struct{ error }

// send takes documents as JSON Lines.
func (c caller) send(lines string) (a answer, err error) {
	body := `{"documents":[` + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",") + `]}`
	request, err := http.NewRequestWithContext(c.Context(), http.MethodPost, c.url, strings.NewReader(body))
	if err != nil {
		return a, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return a, err
	}
	if response.StatusCode != http.StatusOK {
		return a, refusalError{fmt.Errorf("%s: %s", response.Status, reply)}
	}
	return a, json.Unmarshal(reply, &a)
}

func (tm team) link(lines string) answer {
	tm.Helper()
	a, err := tm.newCaller().send(lines)
	tm.check(err)
	return a
}

// plugin runs kubectl linkfleet.
func (tm team) plugin(input string, args ...string) (string, error) {
	return run(input, root+"/bin/kubectl-linkfleet", append(args, "--namespace", tm.namespace)...)
}

func (tm team) mustPlugin(input string, args ...string) string {
	tm.Helper()
	output, err := tm.plugin(input, args...)
	tm.check(err)
	return output
}
