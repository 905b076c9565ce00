// Package servertest runs servers on free ports of the loopback interface.
package servertest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/server"
)

// AnyPort is an address for server.Options.
const AnyPort = "127.0.0.1:0"

// Running has a server's addresses.
type Running struct {
	HTTP, GRPC, Admin, Fleet string
	// Stop is SIGTERM, and waits for the server to end.
	Stop func()
}

// Start runs a server with that many listeners until the test ends.
func Start(t testing.TB, s *server.Server, listeners int) Running {
	t.Helper()
	log, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(progress.To(context.WithoutCancel(t.Context()), w))
	var group sync.WaitGroup
	group.Go(func() {
		defer w.Close()
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	addresses := map[string]string{}
	for lines := bufio.NewScanner(log); len(addresses) < listeners && lines.Scan(); {
		name, address, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "Serving "), " on ")
		addresses[name] = address
	}
	group.Go(func() {
		defer log.Close()
		_, _ = io.Copy(io.Discard, log)
	})
	r := Running{addresses["HTTP"], addresses["gRPC"], addresses["admin"], addresses["the fleet"], func() { cancel(); group.Wait() }}
	t.Cleanup(r.Stop)
	if len(addresses) < listeners {
		t.FailNow()
	}
	return r
}

// Get returns the status and the body of a page.
func Get(t testing.TB, client *http.Client, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(content)
}
