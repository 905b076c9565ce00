package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

// With this variable set, the test binary is the command, so that tests see its real streams and exit status.
const asCommand = "LINKFLEET_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(Main())
	}
	testindex.Main(m)
}

func command(ctx context.Context, args ...string) *exec.Cmd {
	c := exec.CommandContext(ctx, os.Args[0], args...)
	c.Env = append(os.Environ(), asCommand+"=1")
	return c
}

func run(t *testing.T, input string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, problems strings.Builder
	c := command(t.Context(), args...)
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader(input), &out, &problems
	if err := c.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), problems.String(), c.ProcessState.ExitCode()
}

func decodeLines[T any](t *testing.T, lines string) (values []T) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		values = append(values, value)
	}
	return values
}

func TestLinkReadsEitherFormAndKeepsLinesAligned(t *testing.T) {
	for input, want := range map[string][]string{
		"\nWe love Lisbon.\r\n\n{curly} Nairobi is far.":                                    {"", "lisbon", "", "nairobi"},
		"\ufeff\n" + `{"id":1,"text":"We love Lisbon.","more":[]}` + "\n\n" + `{"text":""}`: {"lisbon", ""},
	} {
		stdout, stderr, status := run(t, input, "link", "--index", testindex.Example(t, 1))
		var got []string
		for _, linked := range decodeLines[router.Linked](t, stdout) {
			got = append(got, *append(linked.Mentions, router.Link{Entity: new("")})[0].Entity)
		}
		if status != 0 || !slices.Equal(got, want) {
			t.Errorf("%q gives %q and status %d, want %q: %s", input, got, status, want, stderr)
		}
	}
}

func TestCandidatesAnswersEachLine(t *testing.T) {
	stdout, stderr, _ := run(t, "ናይሮቢ\n\nLisabon\n", "candidates", "--index", testindex.Example(t, 1), "--lang", "am", "-k", "2")
	got := decodeLines[router.Listing](t, stdout)
	if len(got) != 3 || len(got[0].Candidates) != 2 || got[0].Candidates[0].Entity != "nairobi" || len(got[1].Candidates) > 0 || got[2].Candidates[0].Entity != "lisbon" {
		t.Errorf("got %s%s", stdout, stderr)
	}
}

func TestPrettyOutputCannotCommandTheTerminal(t *testing.T) {
	stdout, _, _ := run(t, `{"text":"\u001b[2J We love Lisbon."}`, "link", "--index", testindex.Example(t, 1), "--format", "pretty")
	if !strings.Contains(stdout, "[Lisbon]") || strings.Contains(stdout, "\x1b") {
		t.Errorf("got %q", stdout)
	}
}

func TestBadInputNamesPlaceAndCause(t *testing.T) {
	index, out := testindex.Example(t, 1), filepath.Join(t.TempDir(), "out")
	build := []string{"index", "build", "--out", out, "--kb"}
	for _, test := range []struct {
		input string
		args  []string
		want  string
	}{
		{`{"text":"a"}` + "\n" + `{"text":`, []string{"link", "--index", index}, "standard input:2: malformed JSON"},
		{`{"text":"a","mentions":[{"start":0,"end":4}]}`, []string{"link", "--index", index}, "standard input:1: mentions[0] runs from 0 to 4, outside the text"},
		{"", []string{"link", "--index", index, "absent.txt"}, "absent.txt"},
		{"", []string{"link", "--index", out}, "is not an index"},
		{"", []string{"link", "--index", index, "--threshold", "2"}, "from 0 to 1"},
		{"", []string{"link", "--index", index, "--sources", "bing"}, `"bing" is not a candidate source`},
		{"", []string{"link", "--index", index, "--service", "kind=places,url=http://127.0.0.1"}, "set LINKFLEET_PLACES_KEY"},
		{"", []string{"link"}, `"index" not set`},
		{"", []string{"candidates", "--index", index, "-k", "0"}, "ask for 1 to 1000"},
		{"", append(build, testindex.File(t, "kb.jsonl")...), "is empty"},
		{"", append(build, testindex.ExamplePath("kb"), "--model", "large"), "neither a preset"},
		{"", append(build, testindex.ExamplePath("kb"), "--query-log", testindex.File(t, "log.csv", "query,entity", "a,Q1")[0]), "log.csv leads to an entity"},
		{"", []string{"train", "--out", out}, "nothing to train on"},
	} {
		if _, stderr, status := run(t, test.input, test.args...); status != exitBadInput || !strings.Contains(stderr, test.want) {
			t.Errorf("%v: status %d and %q, want %q", test.args, status, stderr, test.want)
		}
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a refused command left its output folder behind")
	}
}

// startServer runs a server until the test ends, and checks that it then stops cleanly.
func startServer(t *testing.T, args ...string) (httpAddress, grpcAddress string) {
	t.Helper()
	c := command(context.WithoutCancel(t.Context()), append(args, "--http=127.0.0.1:0", "--grpc=127.0.0.1:0")...)
	log, err := c.StderrPipe()
	if err := errors.Join(err, c.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(c.Process.Signal(syscall.SIGTERM), c.Wait()); err != nil {
			t.Errorf("%v: %v", args, err)
		}
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "Serving HTTP on "); found {
			httpAddress = address
		} else if address, found := strings.CutPrefix(lines.Text(), "Serving gRPC on "); found {
			return httpAddress, address
		}
	}
	t.Fatalf("%v ended before it listened", args)
	return "", ""
}

func call(t *testing.T, method, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s %s %v", url, response.Status, reply, err)
	}
	return string(reply)
}

func TestOneProcessAndAFleetServeTheSame(t *testing.T) {
	index := "--index=" + testindex.Example(t, 2)
	alone, _ := startServer(t, "serve", index)
	_, encoder := startServer(t, "serve", "encoder", index)
	_, first := startServer(t, "serve", "shard", index, "--shard=0")
	_, second := startServer(t, "serve", "shard", index, "--shard=1")
	fleet, _ := startServer(t, "serve", "router", index, "--encoder", encoder, "--shard", first, "--shard", second)

	const request = `{"documents":[{"text":"Marie Curie left Warsaw for Амстердам."}]}`
	want := call(t, http.MethodPost, alone+"/v1/link", request)
	if got := call(t, http.MethodPost, fleet+"/v1/link", request); got != want || !strings.Contains(want, `"entity":"amsterdam"`) {
		t.Errorf("one process gives %s and the fleet %s", want, got)
	}
	call(t, http.MethodGet, fleet+"/readyz", "")
	if metrics := call(t, http.MethodGet, fleet+"/metrics", ""); !strings.Contains(metrics, `linkfleet_http_request_duration_seconds_count{code="200",method="post"} 1`) {
		t.Errorf("the request is not counted in %s", metrics)
	}
	if _, stderr, status := run(t, "", "serve", "router", index, "--encoder", encoder, "--shard", second, "--shard", first); status != exitBadInput || !strings.Contains(stderr, "order of its shards") {
		t.Errorf("shards in the wrong order: status %d, %s", status, stderr)
	}
}
