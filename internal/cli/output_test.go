package cli

import (
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/router"
)

func TestPrettyLinksAreColouredAndInert(t *testing.T) {
	var got strings.Builder
	out := output{w: &got, pretty: true, colour: true}
	err := out.linked("Lima\x1b[2J\u202e\nand\u200f Zed", router.Linked{Mentions: []router.Link{
		{End: 4, Text: "Lima", Entity: new("Q\a1"), Label: "Lima\nforged", Types: []string{"city\u009b"}, Score: 0.9, Candidates: []router.Candidate{
			{Entity: "Q1", Label: "Lima", Score: 0.9, Sources: []string{"name"}, Description: "\x1b]0;title"},
		}},
		{Start: 15, End: 18, Text: "Zed"},
	}}, router.CodePoints)
	want := strings.NewReplacer("<", "\x1b[", ">", "m").Replace("<1;36>[Lima]<0> [2J \nand\u200f <4;33>[Zed]<0>\n" +
		"  Lima → Lima forged <2>(Q 1, 0.90)<0>  <2>city <0>\n" +
		"    Lima <2>(Q1, 0.90)<0>  <2>name ·  ]0;title<0>\n" +
		"  Zed → no entity\n\n")
	if err != nil || got.String() != want {
		t.Errorf("error %v\n got %q\nwant %q", err, &got, want)
	}
}
