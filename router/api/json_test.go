package api

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/router"
)

// summary has "start-end entity" for each link, and a | after each document.
func summary(answer Answer) string {
	var parts []string
	for _, d := range answer.Documents {
		for _, link := range d.Mentions {
			entity := "none"
			if link.Entity != nil {
				entity = *link.Entity
			}
			parts = append(parts, fmt.Sprintf("%d-%d %s", link.Start, link.End, entity))
		}
		parts = append(parts, "|")
	}
	return strings.Join(parts, " ")
}

func TestLinking(t *testing.T) {
	s := serve(t, realLinker(t), Access{})
	const curie, paris = `{"text":"Marie Curie was born in Warsaw."}`, `{"text":"Paris is the capital of France.","mentions":[{"start":0,"end":5}]}`
	for name, c := range map[string]struct{ request, want string }{
		"blank documents keep their places": {`{"documents":[{"text":""},{"text":"\n\t "},{"text":"Lima"}]}`, "| | 0-4 Q2868 |"},
		"offsets count code points":         {`{"documents":[{"text":"🎉🎉 Lagos 👍 Accra"}]}`, "3-8 Q8673 11-16 Q3761 |"},
		"or UTF-16 units":                   {`{"documents":[{"text":"🎉🎉 Lagos 👍 Accra"}],"offsets":"utf16"}`, "5-10 Q8673 14-19 Q3761 |"},
		"no given spans, no links":          {`{"documents":[{"text":"Lima","mentions":[]}]}`, "|"},
		"a byte-order mark":                 {"\ufeff" + `{"documents":[` + curie + `]}`, "0-11 Q7186 24-30 Q270 |"},
		"types drop links":                  {`{"documents":[` + curie + `],"types":["person"]}`, "0-11 Q7186 |"},
		"types promote no worse candidate":  {`{"documents":[` + paris + `,` + curie + `],"types":["Person"]}`, "0-5 none | 0-11 Q7186 |"},
		"bare names":                        {`{"documents":[{"text":"Warschau","lang":"de"},{"text":""},{"text":"Acra"}],"bareNames":true}`, "0-8 Q270 | 0-0 none | 0-4 Q3761 |"},
		"nothing is missing":                {`{"documents":[{"text":"Lima"}],"partial":true}`, "0-4 Q2868 |"},
	} {
		answer := decode[Answer](t, s.do("POST /v1/link", c.request))
		if got := summary(answer); got != c.want || answer.Revision == "" || answer.Threshold == 0 || answer.MissingShards != nil {
			t.Errorf("%s: got %s in %+v, want %s", name, got, answer, c.want)
		}
	}
	link := decode[Answer](t, s.do("POST /v1/link", `{"documents":[`+curie+`],"candidates":1.0}`)).Documents[0].Mentions[0]
	if !slices.Equal(link.Types, []string{"Person"}) || link.URL == "" || link.Candidates[0].Description != "physicist and chemist" {
		t.Errorf("link = %+v", link)
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := serve(t, wholeText, Access{})
	long := `{"text":"` + strings.Repeat("a", 2000) + `","mentions":[` + strings.Repeat(`{"start":0,"end":2000},`, 20_000) + `{"start":0,"end":1}]}`
	for body, want := range map[string]string{
		``:                                      `one JSON object with "documents"`,
		`{"documents":[}`:                       "malformed JSON at byte 15",
		`{"documents":[]}}`:                     "one JSON object",
		`{"text":"Lima"}`:                       `unknown field "text"`,
		`{"documents":["Lima"]}`:                "documents[0]: the value cannot be a JSON string",
		`{"documents":[{"txt":"Lima"}]}`:        `documents[0]: the document has no "text"`,
		`{"documents":[],"threshold":50}`:       "from 0 to 1",
		`{"documents":[],"candidates":1001}`:    "0 to 1000",
		`{"documents":[],"candidates":1.5}`:     "whole number",
		`{"documents":[],"types":[null]}`:       "has a null",
		`{"documents":[],"offsets":"words"}`:    "choose codepoints",
		"{\"documents\":[{\"text\":\"\xf6\"}]}": "not valid UTF-8",
		`{"documents":[{"text":"Lima","mentions":[{"start":0}]}]}`:                          `needs a "start" and an "end"`,
		`{"documents":[{"text":"Lima","mentions":[{"start":0,"end":5}]}]}`:                  "documents[0]: mentions[0] runs from 0 to 5, outside the text",
		`{"documents":[{"text":"[\"[","extra":` + strings.Repeat("[", maxNesting):           "nested more than 64 deep at byte 98",
		`{"documents":[` + strings.Repeat("{},", router.MaxDocuments) + `{}]}`:              "10001 documents",
		`{"documents":[` + long + `]}`:                                                      "mentions together are over the limit",
		`{"candidates":1000,"documents":[{"text":"` + strings.Repeat("a", 200_000) + `"}]}`: "ask for fewer",
	} {
		s.do("POST /v1/link", body).wantProblem(t, badRequest, want)
	}
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	must(t, err)
	must(t, w.Close())
	return packed.String()
}

func TestSizesAreLimitedBeforeAndAfterDecompression(t *testing.T) {
	s := serve(t, wholeText, Access{})
	const request, encoding = `{"documents":[{"text":"Lima"}]}`, "Content-Encoding: gzip"
	fits := request + strings.Repeat(" ", router.MaxRequestBytes-len(request))
	decode[Answer](t, s.do("POST /v1/link", gzipped(t, fits), encoding))
	s.do("POST /v1/link", gzipped(t, fits+" "), encoding).wantProblem(t, tooLarge, "32 MiB")
	s.do("POST /v1/link", gzipped(t, "["+strings.Repeat("0,", maxJSONValues)), encoding).wantProblem(t, tooLarge, "values")
	s.do("POST /v1/link", gzipped(t, request)[:20], encoding).wantProblem(t, badRequest, "unexpected EOF")
	s.do("POST /v1/link", request, encoding).wantProblem(t, badRequest, "gzip")
	s.do("POST /v1/link", request, "Content-Encoding: br").wantProblem(t, wrongEncoding, "gzip")

	// Over a connection, the refusal could race with the rest of the body.
	recorder := httptest.NewRecorder()
	s.routes().ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), "POST", "/v1/link", strings.NewReader(fits+" ")))
	response{recorder.Code, recorder.Header(), recorder.Body.String()}.wantProblem(t, tooLarge, "32 MiB")
}

// FuzzFaces checks that no body crashes a face or passes for the server's fault.
func FuzzFaces(f *testing.F) {
	for i, request := range oneOfEach {
		f.Add(uint8(i), request.body)
	}
	f.Add(uint8(1), "text=Lima&confidence=0.2&support=3&types=a:b,c&policy=blacklist")
	f.Add(uint8(2), nifHead+`[] nif:beginIndex 0; nif:endIndex 4; nif:referenceContext [ nif:isString "Lima"@es ] .`)
	a, err := New(wholeText, Access{})
	must(f, err)
	routes := a.routes()
	f.Fuzz(func(t *testing.T, face uint8, body string) {
		_, path, _ := strings.Cut(oneOfEach[int(face)%len(oneOfEach)].target, " ")
		recorder := httptest.NewRecorder()
		if routes.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), "POST", path, strings.NewReader(body))); recorder.Code >= 500 {
			t.Errorf("got %d %s", recorder.Code, recorder.Body)
		}
	})
}
