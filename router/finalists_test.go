package router_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func TestLinksAndCandidatesCarryTheirEntitysDetails(t *testing.T) {
	p := testindex.Open(t, testindex.Build(t, indexer.Options{Shards: 3, KB: testindex.File(t, "kb.jsonl",
		`{"id":"lima","labels":{"en":"Lima"},"descriptions":{"en":"capital of Peru"},"types":["city","port"],`+
			`"url":"https://example.org/lima","sitelinks":{"en":"Lima, Peru"},"popularity":7}`,
		`{"id":"oslo","labels":{"en":"Oslo"}}`)}), router.Settings{})
	lima := router.Candidate{Entity: "lima", Label: "Lima", Description: "capital of Peru", Types: []string{"city", "port"}, URL: "https://example.org/lima"}
	evidence := cmp.Options{
		cmpopts.IgnoreFields(router.Link{}, "Start", "End", "Text", "Score", "MentionScore", "Sources"),
		cmpopts.IgnoreFields(router.Candidate{}, "Score", "Sources"),
	}

	linked, err := p.Link(t.Context(), router.Document{Text: "We flew from Lima to Oslo."}, router.Options{Candidates: 1})
	if diff := cmp.Diff([]router.Link{
		{Entity: new("lima"), Label: "Lima", Types: lima.Types, URL: lima.URL, Title: "Lima, Peru", Popularity: 7, Candidates: []router.Candidate{lima}},
		{Entity: new("oslo"), Label: "Oslo", Candidates: []router.Candidate{{Entity: "oslo", Label: "Oslo"}}},
	}, linked.Mentions, evidence); err != nil || diff != "" {
		t.Error(err, diff)
	}
	listings, err := p.Candidates(t.Context(), []string{"Lima"}, router.NameOptions{K: 1})
	if diff := cmp.Diff([]router.Listing{{Name: "Lima", Candidates: []router.Candidate{lima}}}, listings, evidence); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
