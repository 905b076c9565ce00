package router_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func example(t *testing.T) *router.Pipeline {
	t.Helper()
	return testindex.Open(t, testindex.Example(t, 1), router.Settings{})
}

// links words each link as "start-end entity".
func links(t *testing.T, p *router.Pipeline, d router.Document, options router.Options) []string {
	t.Helper()
	linked, err := p.Link(t.Context(), d, options)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, link := range linked.Mentions {
		entity := "null"
		if link.Entity != nil {
			entity = *link.Entity
		}
		found = append(found, fmt.Sprintf("%d-%d %s", link.Start, link.End, entity))
	}
	return found
}

func TestLinks(t *testing.T) {
	p := example(t)
	for name, test := range map[string]struct {
		text string
		want []string
	}{
		"opening the text":          {"Kyoto is old.", []string{"0-5 kyoto"}},
		"after a byte-order mark":   {"\ufeffKyoto is old.", []string{"1-6 kyoto"}},
		"between emoji":             {"🎉🎉 Nairobi 👍 Lisbon", []string{"3-10 nairobi", "13-19 lisbon"}},
		"with combining marks":      {"Cafe\u0301s in Ha\u0300 No\u0323\u0302i open early.", []string{"10-19 hanoi"}},
		"without spaces":            {"我明天从北京飞往上海。", []string{"4-6 beijing", "8-10 shanghai"}},
		"in lower case":             {"we flew from berlin to madrid yesterday", []string{"13-19 berlin", "23-29 madrid"}},
		"not by capitals alone":     {"Nice weather today. Please Close The Door.", nil},
		"not a common noun":         {"I peeled an apple.", nil},
		"not an unknown name":       {"Zorvath Quillon met Pellam Oakhurst.", nil},
		"the longer of two":         {"She studied at the University of Cambridge.", []string{"19-42 university-of-cambridge"}},
		"inflected":                 {"Он долго жил в Москве.", []string{"15-21 moscow"}},
		"in a script the KB lacks":  {"Он прилетел в Амстердам утром.", []string{"14-23 amsterdam"}},
		"a surname after full name": {"Takashi Murakami is here. Murakami smiled.", []string{"0-16 takashi-murakami", "26-34 takashi-murakami"}},
		"empty":                     {"", nil},
		"white space":               {"\n\t ", nil},
	} {
		if diff := cmp.Diff(test.want, links(t, p, router.Document{Text: test.text}, router.Options{})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestGivenSpansComeBackInOrder(t *testing.T) {
	p := example(t)
	d := router.Document{Text: "Zorvath Quillon  saw Berlin.", Mentions: []router.GivenMention{
		{Start: 21, End: 27}, {Start: 0, End: 15}, {Start: 15, End: 17}, {Start: 21, End: 27},
	}}
	if diff := cmp.Diff([]string{"21-27 berlin", "0-15 null", "15-17 null", "21-27 berlin"}, links(t, p, d, router.Options{})); diff != "" {
		t.Error(diff)
	}
	if got := links(t, p, d, router.Options{Threshold: new(0.0)}); got[1] == "0-15 null" {
		t.Errorf("a threshold of 0 gave %v, want the best entity kept", got)
	}
	if got := links(t, p, router.Document{Text: d.Text, Mentions: []router.GivenMention{}}, router.Options{}); got != nil {
		t.Errorf("no spans were given, yet %v came back", got)
	}
}

func TestOffsetsSelectTheTextInEveryUnit(t *testing.T) {
	p := example(t)
	random := rand.New(rand.NewPCG(7, 7))
	pieces := []string{"Berlin", " ", " in ", "👩‍👩‍👧", "é", "e\u0301", "東京", "\r\n", "\x00", "\u200b", "ﬁ", "Москва", "القاهرة", ". ", "\ufffd", "𝒜"}
	slicers := map[router.Unit]func(string, int, int) string{
		router.CodePoints: func(s string, i, j int) string { return string([]rune(s)[i:j]) },
		router.UTF8:       func(s string, i, j int) string { return s[i:j] },
		router.UTF16:      func(s string, i, j int) string { return string(utf16.Decode(utf16.Encode([]rune(s))[i:j])) },
	}
	checked := 0
	for range 30 {
		var written strings.Builder
		for range random.IntN(200) {
			written.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := written.String()
		for unit, slice := range slicers {
			linked, err := p.Link(t.Context(), router.Document{Text: text}, router.Options{Offsets: unit, Threshold: new(0.0)})
			if err != nil {
				t.Fatal(err)
			}
			end := 0
			for _, link := range linked.Mentions {
				if link.Start < end || link.Text == "" || slice(text, link.Start, link.End) != link.Text {
					t.Fatalf("unit %d: %+v overlaps, or is not that part of %q", unit, link, text)
				}
				end = link.End
				checked++
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d links were checked", checked)
	}
}

func TestANameIsFoundWholeWhereverWindowsAreCut(t *testing.T) {
	p := example(t)
	const filler, sentence = "it rained all day. ", "Then we left for St. Petersburg by train. "
	for before := 8; before < 30; before++ {
		text := strings.Repeat(filler, before) + sentence + strings.Repeat(filler, 38-before)
		start := strings.Index(text, "St.")
		if got := links(t, p, router.Document{Text: text}, router.Options{}); len(got) != 1 || !strings.HasPrefix(got[0], fmt.Sprintf("%d-%d ", start, start+14)) {
			t.Errorf("after %d sentences: %v, want one link at %d", before, got, start)
		}
	}
	text := strings.Repeat(filler, 800) + "We reached Nairobi."
	if diff := cmp.Diff([]string{"15211-15218 nairobi"}, links(t, p, router.Document{Text: text}, router.Options{})); diff != "" {
		t.Errorf("after 3,200 words: %s", diff)
	}
}

func TestAnswersDependOnNeitherShardsNorNeighbours(t *testing.T) {
	data, err := os.ReadFile(testindex.ExamplePath("sentences.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var documents []router.Document
	var alone []router.Linked
	one, options := example(t), router.Options{Threshold: new(0.0)}
	for line := range strings.Lines(string(data)) {
		document, err := router.ParseDocument([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		linked, err := one.Link(t.Context(), document, options)
		if err != nil || !slices.ContainsFunc(linked.Mentions, func(link router.Link) bool { return link.Score > 0.5 }) {
			t.Errorf("example %s has no confident link: error %v", document.ID, err)
		}
		documents, alone = append(documents, document), append(alone, linked)
	}
	together, err := api.Local(testindex.Open(t, testindex.Example(t, 4), router.Settings{})).Link(t.Context(), documents, options)
	if diff := cmp.Diff(alone, together.Documents); diff != "" || err != nil {
		t.Errorf("error %v, difference %s", err, diff)
	}
}

func TestBadDocumentsAreRefusedWithPlaceAndCause(t *testing.T) {
	p := example(t)
	span := func(text string, start, end int) router.Document {
		return router.Document{Text: text, Mentions: []router.GivenMention{{Start: start, End: end}}}
	}
	for want, test := range map[string]struct {
		router.Document
		router.Unit
	}{
		"mentions[0] runs from 2 to 9, outside the text, which has 4 code points": {span("Köln", 2, 9), router.CodePoints},
		"from -1 to 2, outside the text":                                          {span("Köln", -1, 2), router.CodePoints},
		"from 3 to 3, which is empty":                                             {span("Köln", 3, 3), router.CodePoints},
		"splits a character; offsets here count UTF-8 bytes":                      {span("Köln", 0, 2), router.UTF8},
		"splits a character; offsets here count UTF-16 units":                     {span("🎉", 0, 1), router.UTF16},
		"longer than the limit":                                                   {span(strings.Repeat("a", 3000), 0, 3000), router.CodePoints},
		"not valid UTF-8":                                                         {Document: router.Document{Text: "K\xf6ln"}},
		"1000001 characters":                                                      {Document: router.Document{Text: strings.Repeat("a", router.MaxTextCharacters+1)}},
	} {
		_, err := api.Local(p).Link(t.Context(), []router.Document{{Text: "fine"}, test.Document}, router.Options{Offsets: test.Unit})
		if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "documents[1]: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestRevisionFollowsSettings(t *testing.T) {
	strict := testindex.Open(t, testindex.Example(t, 1), router.Settings{Threshold: new(0.9)})
	if first, second := example(t).Revision(), example(t).Revision(); first != second || first == strict.Revision() {
		t.Errorf("revisions %s, %s and, with another threshold, %s", first, second, strict.Revision())
	}
}

func TestResolveOverlapsKeepsEveryCompatibleLink(t *testing.T) {
	link := func(start, end int, score float64) router.Link {
		return router.Link{Start: start, End: end, Score: score, Entity: new("e")}
	}
	unlinked := func(start, end int) router.Link { return router.Link{Start: start, End: end, MentionScore: 1} }
	got := router.ResolveOverlaps([]router.Link{link(10, 15, 0.8), link(3, 12, 0.3), unlinked(14, 18), link(0, 5, 0.9), link(11, 13, 0.5), unlinked(5, 9)})
	if diff := cmp.Diff([]router.Link{link(0, 5, 0.9), unlinked(5, 9), link(10, 15, 0.8)}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParseDocument(f *testing.F) {
	f.Add(`{"id":7,"text":"Köln 🎉","mentions":[{"start":0,"end":4}]}`, uint8(2))
	f.Add(`{"text":"\ud800","mentions":[{"start":-1,"end":99999999999}]}`, uint8(1))
	f.Fuzz(func(t *testing.T, line string, unit uint8) {
		document, err := router.ParseDocument([]byte(line))
		var given []router.GivenMention
		if err == nil {
			given, err = document.GivenInBytes(router.Unit(unit % 3))
		}
		if err != nil && !fault.IsInput(err) {
			t.Fatalf("error %v is not marked as the caller's", err)
		}
		for _, m := range given {
			if m.Start < 0 || m.Start >= m.End || m.End > len(document.Text) {
				t.Fatalf("span %+v is outside %q", m, document.Text)
			}
		}
	})
}
