package router_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func TestGivenCandidatesAllGetScores(t *testing.T) {
	given := router.GivenMention{Start: 0, End: 7, Candidates: []string{"mercury-planet", "absent", "mercury-element", "lisbon"}}
	linked, err := example(t).Link(t.Context(), router.Document{Text: "Mercury is toxic", Mentions: []router.GivenMention{given}}, router.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range linked.Mentions[0].Candidates {
		got = append(got, fmt.Sprint(c.Entity, " ", c.Score > 0.001))
	}
	if diff := cmp.Diff([]string{"mercury-element true", "mercury-planet true", "lisbon false"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOptionsAddToTheAnswerAndChangeNoLink(t *testing.T) {
	p, d := example(t), router.Document{Text: "Zorvath Quillon flew from Paris to Nairobi."}
	for name, test := range map[string]struct {
		router.Options
		want []string
	}{
		"default":     {want: []string{"26-31 paris", "35-42 nairobi"}},
		"candidates":  {router.Options{Candidates: 2}, []string{"26-31 paris", "35-42 nairobi"}},
		"nil":         {router.Options{NIL: true}, []string{"0-15 null", "26-31 paris", "35-42 nairobi"}},
		"detect only": {router.Options{DetectOnly: true}, []string{"0-15 null", "26-31 null", "35-42 null"}},
	} {
		if diff := cmp.Diff(test.want, links(t, p, d, test.Options)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	linked, err := p.Link(t.Context(), d, router.Options{Candidates: 2})
	if paris := linked.Mentions[0]; err != nil || len(paris.Candidates) != 2 || paris.Candidates[0].Score != paris.Score || paris.MentionScore < paris.Score {
		t.Errorf("got %+v and error %v", paris, err)
	}
}

func TestATeamsOwnTable(t *testing.T) {
	rows := []string{"id,label,description", "apple,Apple,maker of phones and computers", "nyu,New York University,", "nyc,New York,", "stl,St. Louis,",
		"wrench,torque wrench,tool that tightens bolts", "glue,Epoxy Resin,two-part glue"}
	before := testindex.Build(t, indexer.Options{KB: testindex.File(t, "kb.csv", rows...)})
	after := testindex.Build(t, indexer.Options{Base: before, KB: testindex.File(t, "kb.csv",
		append(rows, "quillon,Quillon Robotics,a drone maker in Tartu", "cup,2026 Zorvath Cup,football tournament")...)})
	old, updated := testindex.Open(t, before, router.Settings{}), testindex.Open(t, after, router.Settings{})
	for text, want := range map[string][]string{
		"Quillon Robotics hired ten people.":      {"0-16 quillon"},
		"Fans loved the 2026 Zorvath Cup.":        {"15-31 cup"},
		"She joined New York University.":         {"11-30 nyu"},
		"He left St. Louis today.":                {"8-17 stl"},
		"I peeled an apple.":                      nil,
		"Apple sells phones.":                     {"0-5 apple"},
		"Bring a torque wrench and epoxy resin.":  {"8-21 wrench", "26-37 glue"},
		"Samsung opened an office in Louisville.": nil,
	} {
		if got := links(t, updated, router.Document{Text: text}, router.Options{}); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
	if got := links(t, old, router.Document{Text: "Fans loved the 2026 Zorvath Cup."}, router.Options{}); got != nil {
		t.Errorf("before the update: %v", got)
	}
}

// Nothing may be tuned on these tables: they stand for tables that nobody has seen.
func TestNineInTenSentencesAreExactlyRightOnCompanyTables(t *testing.T) {
	right, all := 0, 0
	for _, table := range []string{"products", "people", "drugs"} {
		path := testindex.ExamplePath("tables/" + table)
		p := testindex.Open(t, testindex.Build(t, indexer.Options{KB: []string{path + ".csv"}}), router.Settings{})
		sets, err := corpus.ReadAll(t.Context(), []string{path + ".jsonl"}, corpus.Parse)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range sets[0].Documents {
			var want []string
			for i, m := range d.Mentions {
				want = append(want, fmt.Sprintf("%d-%d %s", m.Start, m.End, d.Entities[i]))
			}
			if all++; slices.Equal(links(t, p, d.Unmarked(), router.Options{Offsets: router.UTF8}), want) {
				right++
			}
		}
	}
	if t.Logf("%d of %d", right, all); all != 120 || right < all*9/10 {
		t.Error("too few sentences are right")
	}
}
