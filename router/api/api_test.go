package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func testService(t *testing.T) *service {
	t.Helper()
	return &service{Local(testindex.Open(t, testindex.Example(t, 1), router.Settings{})), make(chan struct{}, 1), load.NewMeter(1)}
}

func post(t *testing.T, s *service, body string) *httptest.ResponseRecorder {
	t.Helper()
	response := httptest.NewRecorder()
	s.serveLink(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/link", strings.NewReader(body)))
	return response
}

func TestBothFacesGiveTheSameAlignedAnswers(t *testing.T) {
	s := testService(t)
	response := post(t, s, `{"offsets":"utf16","documents":[{"text":""},{"id":"b","text":"🎉 We love Lisbon."},{"text":"Lisbon","mentions":[]}]}`)
	var overHTTP struct {
		Revision  string
		Documents []router.Linked
	}
	if err := json.Unmarshal(response.Body.Bytes(), &overHTTP); err != nil || !strings.Contains(response.Body.String(), `[{"mentions":[]},`) {
		t.Fatalf("error %v in %s", err, response.Body)
	}
	overGRPC, err := grpcFace{service: s}.Link(t.Context(), &rpc.LinkRequest{Offsets: rpc.OffsetUnit_OFFSET_UNIT_UTF16, Documents: []*rpc.Document{
		{}, {Id: "b", Text: "🎉 We love Lisbon."}, {Text: "Lisbon", Given: &rpc.GivenMentions{}},
	}})
	if err != nil || overGRPC.GetRevision() != overHTTP.Revision || overHTTP.Revision == "" {
		t.Fatalf("error %v; revisions %q and %q", err, overGRPC.GetRevision(), overHTTP.Revision)
	}
	for i, d := range overHTTP.Documents {
		if want := overGRPC.GetDocuments()[i].String(); linkedToProto(d).String() != want || len(d.Mentions) != i%2 {
			t.Errorf("document %d: HTTP gave %+v and gRPC %s", i, d, want)
		}
	}
	if link := overHTTP.Documents[1].Mentions[0]; link.Start != 11 || link.End != 17 || *link.Entity != "lisbon" {
		t.Errorf("link = %+v", link)
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := testService(t)
	for body, want := range map[string]string{
		``:                                      `one JSON object with \"documents\"`,
		`{"documents":[}`:                       "malformed JSON at byte 15",
		`{"documents":[]}{}`:                    "one JSON object",
		`{"text":"Lima"}`:                       `unknown field \"text\"`,
		`{"documents":["Lima"]}`:                "documents[0]: the value cannot be a JSON string",
		`{"documents":[{"txt":"Lima"}]}`:        `documents[0]: the document has no \"text\"`,
		`{"documents":[],"threshold":50}`:       "from 0 to 1",
		`{"documents":[],"offsets":"words"}`:    "choose codepoints",
		"{\"documents\":[{\"text\":\"\xf6\"}]}": "not valid UTF-8",
		`{"documents":[{"text":"Lima","mentions":[{"start":0}]}]}`:         `needs a \"start\" and an \"end\"`,
		`{"documents":[{"text":"Lima","mentions":[{"start":0,"end":5}]}]}`: "documents[0]: mentions[0] runs from 0 to 5, outside the text",
	} {
		response := post(t, s, body)
		if response.Code != http.StatusBadRequest || response.Header().Get("Content-Type") != "application/problem+json" ||
			!strings.Contains(response.Body.String(), want) {
			t.Errorf("%s: got %d %s, want 400 with %s", body, response.Code, response.Body, want)
		}
	}
	if response := post(t, s, strings.Repeat(" ", router.MaxRequestBytes+1)); response.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized request got %d", response.Code)
	}
	for _, request := range []*rpc.LinkRequest{{Offsets: 9}, {Threshold: new(-1.0)}} {
		if _, err := (grpcFace{service: s}).Link(t.Context(), request); status.Code(err) != codes.InvalidArgument {
			t.Errorf("%v: error %v, want InvalidArgument", request, err)
		}
	}
}

func TestOverloadIsRefusedAtOnce(t *testing.T) {
	s := testService(t)
	s.slots <- struct{}{}
	if response := post(t, s, `{"documents":[]}`); response.Code != http.StatusTooManyRequests || response.Header().Get("Retry-After") == "" {
		t.Errorf("got %d %v, want 429 with Retry-After", response.Code, response.Header())
	}
}
