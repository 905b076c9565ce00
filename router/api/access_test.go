package api

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router/api/auth"
)

func tokenFile(t *testing.T) (string, auth.Verifiers) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokens")
	must(t, os.WriteFile(path, []byte("sesame\n"), 0o600))
	file, err := auth.OpenFile(path)
	must(t, err)
	return path, auth.Verifiers{file}
}

func TestOnlyAnOpenedFaceNeedsNoToken(t *testing.T) {
	_, tokens := tokenFile(t)
	for _, opened := range []string{spotlightFace, nifFace, reconcileFace} {
		s := serve(t, wholeText, Access{Tokens: tokens, Open: []string{opened}})
		for _, request := range oneOfEach {
			if got := s.do(request.target, request.body, "Authorization: Bearer sesame"); got.status != http.StatusOK {
				t.Errorf("%s with a token: %+v", request.target, got)
			}
			got := s.do(request.target, request.body, "Authorization: Bearer barley")
			if request.face != opened {
				got.wantProblem(t, unauthenticated, "Bearer")
			} else if got.status != http.StatusOK {
				t.Errorf("%s, opened: %+v", request.target, got)
			}
		}
		if _, err := rpc.NewLinkerClient(s.connection).Link(t.Context(), &rpc.LinkRequest{}); status.Code(err) != codes.Unauthenticated {
			t.Errorf("gRPC without a token: %v", err)
		}
	}
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	path, tokens := tokenFile(t)
	s := serve(t, wholeText, Access{Tokens: tokens})
	stream, err := rpc.NewLinkerClient(s.connection).LinkStream(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer sesame"))
	must(t, err)
	exchange := func() error {
		_ = stream.Send(&rpc.LinkRequest{}) // Recv has the reason for a failure.
		_, err := stream.Recv()
		return err
	}
	must(t, exchange())
	must(t, os.WriteFile(path, []byte("barley\n"), 0o600))
	if err := exchange(); status.Code(err) != codes.Unauthenticated {
		t.Errorf("after the token was replaced: %v", err)
	}
	must(t, os.Remove(path))
	s.do("POST /v1/link", "", "Authorization: Bearer barley").wantProblem(t, unavailable, "cannot be checked")
}

func TestPagesOfOtherOriginsAreKeptOut(t *testing.T) {
	const refine = "http://127.0.0.1:3333"
	s := serve(t, wholeText, Access{Origins: []string{refine + "/", "HTTPS://Tools.example:443"}})
	for name, c := range map[string]struct {
		headers  []string
		served   bool
		readable string
	}{
		"a program":             {nil, true, ""},
		"the playground":        {[]string{"Origin: " + s.web.URL, "Sec-Fetch-Site: same-origin"}, true, ""},
		"the address bar":       {[]string{"Host: localhost:8080", "Sec-Fetch-Site: none"}, true, ""},
		"an allowed page":       {[]string{"Origin: " + refine, "Sec-Fetch-Site: same-site"}, true, refine},
		"another allowed page":  {[]string{"Origin: https://tools.example", "Sec-Fetch-Site: cross-site"}, true, "https://tools.example"},
		"a proxy's name":        {[]string{"Host: tools.example"}, true, ""},
		"a form":                {[]string{"Origin: https://other.example"}, false, ""},
		"a sandboxed frame":     {[]string{"Origin: null"}, false, ""},
		"a script tag":          {[]string{"Sec-Fetch-Site: cross-site"}, false, ""},
		"another local port":    {[]string{"Origin: http://127.0.0.1:1", "Sec-Fetch-Site: same-site"}, false, ""},
		"a rebound name":        {[]string{"Host: other.example:8080", "Origin: http://other.example:8080"}, false, ""},
		"a name like localhost": {[]string{"Host: localhost.other.example"}, false, ""},
	} {
		for _, request := range oneOfEach {
			got := s.do(request.target, request.body, c.headers...)
			if !c.served {
				got.wantProblem(t, foreignOrigin, "--allow-origin")
			}
			if (got.status == http.StatusOK) != c.served || got.header.Get("Access-Control-Allow-Origin") != c.readable {
				t.Errorf("%s, %s: %+v", name, request.target, got)
			}
		}
	}
	preflight := s.do("OPTIONS /v1/link", "", "Origin: "+refine, "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization,content-type")
	if preflight.header.Get("Access-Control-Allow-Origin") != refine {
		t.Errorf("preflight: %+v", preflight)
	}
	decode[map[string]any](t, s.do("GET /reconcile?callback=steal", "")) // JSONP would not parse.
}

func TestMistakenRulesAreRefused(t *testing.T) {
	for _, access := range []Access{{Open: []string{""}}, {Open: []string{"link"}}, {Origins: []string{"localhost:3333"}}, {Origins: []string{"http://a.example/page"}}, {Origins: []string{"http://*.example"}}} {
		if _, err := New(wholeText, access); !fault.IsInput(err) {
			t.Errorf("%+v: error %v", access, err)
		}
	}
}

func TestStaticFilesNeedNoToken(t *testing.T) {
	_, tokens := tokenFile(t)
	s := serve(t, wholeText, Access{Tokens: tokens})
	for _, static := range staticRoutes {
		got := s.do("GET "+strings.TrimSuffix(static.path, "{$}"), "")
		if got.status != http.StatusOK || got.body == "" || !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d %v", static.path, got.status, got.header)
		}
	}
}
