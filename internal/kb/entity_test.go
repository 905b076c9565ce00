package kb

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNames(t *testing.T) {
	e := Entity{Labels: texts{"fr": "Rome", "de": "Rom"}, Aliases: lists{"la": {"Urbs", "Caput Mundi"}, "de": {"Ewige Stadt"}}}
	want := []Name{{"de", "Rom", false}, {"fr", "Rome", false}, {"de", "Ewige Stadt", true}, {"la", "Urbs", true}, {"la", "Caput Mundi", true}}
	if diff := cmp.Diff(want, e.Names()); diff != "" {
		t.Error(diff)
	}
}

func TestLabelAndDescription(t *testing.T) {
	for want, choices := range map[string]texts{
		"Rome":    {"de": "Rom", "en": "Rome", "mul": "Roma"},
		"Roma":    {"de": "Rom", "mul": "Roma"},
		"Hawaiʻi": {"ar": "هاواي", "bg": "Хаваи US", "haw": "Hawaiʻi", "it": "Hawaii"},
		"روما":    {"ru": "Рим", "ar": "روما"},
	} {
		e := Entity{Labels: choices, Descriptions: choices, Aliases: lists{"en": {"alias"}}}
		if e.Label() != want || e.Description() != want {
			t.Errorf("%v: label %q, description %q; want %q", choices, e.Label(), e.Description(), want)
		}
	}
	if e := (Entity{Aliases: lists{"en": {"alias"}}}); e.Label() != "alias" || e.Description() != "" {
		t.Errorf("with only an alias: label %q, description %q", e.Label(), e.Description())
	}
}
