package split_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/canary"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/split"
)

// revision fails, refuses or hangs on the text of that name, if it is the new one.
type revision string

func (r revision) Link(ctx context.Context, documents []router.Document, _ router.Options) (api.Answer, error) {
	switch text := documents[0].Text; {
	case text == "refuse":
		return api.Answer{}, fault.Input("bad span")
	case r == "new" && text == "fail":
		return api.Answer{}, status.Error(codes.Internal, "broken")
	case r == "new" && text == "hang":
		<-ctx.Done()
		return api.Answer{}, ctx.Err()
	}
	return api.Answer{Revision: string(r), Documents: make([]router.Linked, 1)}, nil
}

func serveNew(t *testing.T) (target string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	api.RegisterFleet(server, revision("new"))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func reportOf(t *testing.T, s *split.Splitter) (report canary.Report) {
	t.Helper()
	response := httptest.NewRecorder()
	s.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, canary.Path, http.NoBody))
	if err := json.Unmarshal(response.Body.Bytes(), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func follow(t *testing.T, s *split.Splitter, file, route, step string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(route), 0o600); err != nil {
		t.Fatal(err)
	}
	for reportOf(t, s).Step != step {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestRequestsAreSharedAsTheFileSays(t *testing.T) {
	s, file, target := split.New(revision("old"), ""), filepath.Join(t.TempDir(), "route"), serveNew(t)
	go s.Follow(t.Context(), file)
	byNew := func() (count int64) {
		for range 1000 {
			answer, err := s.Link(t.Context(), make([]router.Document, 1), router.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if answer.Revision == "new" {
				count++
			}
		}
		return count
	}
	follow(t, s, file, fmt.Sprintf(`{"step":"a","target":%q,"percent":30}`, target), "a")
	// The bounds are seven standard deviations off.
	if count, report := byNew(), reportOf(t, s); count < 200 || count > 400 || report.New.Answers() != count || report.Old.Answers() != 1000-count {
		t.Errorf("the canary answered %d of 1000, and is reported with %d", count, report.New.Answers())
	}
	if follow(t, s, file, "", ""); byNew() > 0 {
		t.Error("the canary answers with no route")
	}
}

func TestBadCanaryFailsNoRequest(t *testing.T) {
	s := split.New(revision("old"), "")
	if err := s.Take(canary.Route{Target: serveNew(t), Percent: 100}); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"fail", "hang", "refuse"} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		answer, err := s.Link(ctx, []router.Document{{Text: text}}, router.Options{})
		if cancel(); text == "refuse" && !fault.IsInput(err) || text != "refuse" && answer.Revision != "old" {
			t.Errorf("%s: got %+v and %v", text, answer, err)
		}
	}
	if report := reportOf(t, s); report.New.Failed != 2 || report.Old.Failed != 0 {
		t.Errorf("%d and %d failures are reported; the caller's mistake is neither's", report.Old.Failed, report.New.Failed)
	}
}
