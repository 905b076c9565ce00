package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/router"
)

// BenchmarkFaces times what each face adds to the pipeline's work, with answers that cost nothing to find.
func BenchmarkFaces(b *testing.B) {
	const sentence, mostSentences = "Lima is the capital of Peru, and its largest city. ", 19_000
	candidate := router.Candidate{Entity: "Q2868", Label: "Lima", Score: 0.9, Sources: []string{"name"}, Types: []string{"Q515"}}
	links := make([]router.Link, mostSentences)
	for i := range links {
		at := i * len(sentence)
		links[i] = router.Link{Start: at, End: at + 4, Text: "Lima", Entity: &candidate.Entity, Label: "Lima", Title: "Lima", Score: 0.9, Types: candidate.Types}
	}
	links[0].Candidates = []router.Candidate{candidate, candidate, candidate, candidate, candidate}
	linker := linkerFunc(func(_ context.Context, documents []router.Document, options router.Options) (Answer, error) {
		return Answer{Documents: each(documents, func(d router.Document) router.Linked {
			return router.Linked{ID: d.ID, Mentions: links[:max(1, len(d.Text)/len(sentence))]}
		})}, router.CheckRequest(documents, options)
	})
	a, err := New(linker, Access{})
	must(b, err)
	routes := a.routes()
	for _, sentences := range []int{1, mostSentences} {
		text, names := strings.Repeat(sentence, sentences), map[int]any{}
		for i := range min(sentences, maxQueries) {
			names[i] = map[string]string{"query": "Lima"}
		}
		queries, err := json.Marshal(names)
		must(b, err)
		for _, face := range [][2]string{
			{"/v1/link", `{"documents":[{"text":"` + text + `"}]}`},
			{"/annotate", "text=" + url.QueryEscape(text)},
			{"/nif", nifHead + `<http://example.org/1> nif:isString "` + text + `" .`},
			{"/reconcile", "queries=" + url.QueryEscape(string(queries))},
		} {
			b.Run(fmt.Sprint(sentences, face[0]), func(b *testing.B) {
				for b.Loop() {
					recorder := httptest.NewRecorder()
					if routes.ServeHTTP(recorder, httptest.NewRequestWithContext(b.Context(), http.MethodPost, face[0], strings.NewReader(face[1]))); recorder.Code != http.StatusOK {
						b.Fatal(recorder.Body)
					}
				}
			})
		}
		message, err := proto.Marshal(requestToProto([]router.Document{{Text: text}}, router.Options{}))
		must(b, err)
		b.Run(fmt.Sprint(sentences, "/gRPC"), func(b *testing.B) {
			for b.Loop() {
				var request rpc.LinkRequest
				must(b, proto.Unmarshal(message, &request))
				documents, options, err := requestFromProto(&request)
				must(b, err)
				answer, err := linker.Link(b.Context(), documents, options)
				must(b, err)
				_, err = proto.Marshal(answerToProto(answer))
				must(b, err)
			}
		})
	}
}
