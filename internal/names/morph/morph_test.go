package morph

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/names"
)

func read(t *testing.T, table string) (Rules, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "affixes.csv")
	if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), []string{path})
}

func TestVariantsHoldTheDictionaryForm(t *testing.T) {
	rules, err := read(t, "My affixes\n\nLanguage;Suffix;Prefix;Replacement\nQU-pe;-pi -manta;;\nlg;;omu-;bu\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range [][3]string{
		{"or", "ଭୁବନେଶ୍ୱରରେ", "ଭୁବନେଶ୍ୱର"},
		{"si", "කොළඹට", "කොළඹ"},
		{"rw", "y’Amerika", "Amerika"},
		{"tr", "Ankara'dan", "Ankara"},
		{"he", "בירושלים", "ירושלים"},
		{"am", "የኢትዮጵያን", "ኢትዮጵያ"},
		{"uk", "Тараса Шевченка", "Тарас Шевченко"},
		{"ko", "서울에서", "서울"},
		{"qu", "Limamanta", "Lima"},
		{"lg", "Omuganda", "Buganda"},
	} {
		if got := rules.Variants(test[0], names.Fold(test[1])); !slices.Contains(got, names.Fold(test[2])) {
			t.Errorf("%s gives %q, want %s among them", test[1], got, test[2])
		}
	}
	for _, test := range [][2]string{{"en", "us"}, {"xx", "berlins"}, {"de", ""}} {
		if got := rules.Variants(test[0], test[1]); len(got) > 0 {
			t.Errorf("%q gives %q, want none", test, got)
		}
	}
}

func TestBadTablesNameTheLine(t *testing.T) {
	for table, want := range map[string]string{
		"lang,suffix\nfi,ssa\n,sta\n": "affixes.csv:3: the row needs a language",
		"lang,suffix\nfi,-\n":         "affixes.csv:2: the row needs",
		"lang,suffix\nFinnish,ssa\n":  "affixes.csv:2: the row needs a language code",
		"lang,suffix\n":               "has no rules",
		"fi,ssa\n":                    "names the columns lang and prefix or suffix",
	} {
		if _, err := read(t, table); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", table, err, want)
		}
	}
}

func TestRulesAreLearntFromSeveralStems(t *testing.T) {
	l := Learner{}
	for anchor, name := range map[string]string{
		"limapi": "lima", "cuzcopi": "cuzco", "punopi": "puno",
		"kwadurban": "durban", "kwasoweto": "soweto", "kwapretoria": "pretoria",
		"rigoj": "riga", "vienoj": "viena", "nova sofioj": "nova sofia",
		"osloxx": "oslo", "big apple": "new york",
	} {
		l.Add("xx", anchor, []string{"unrelated", name})
		l.Add("xx", anchor, []string{name})
	}
	want := Rules{"xx": {{Prefix: "kwa"}, {Suffix: "oj", Replacement: "a"}, {Suffix: "pi"}}}
	if diff := cmp.Diff(want, l.Rules()); diff != "" {
		t.Error(diff)
	}
}

func FuzzVariants(f *testing.F) {
	rules, err := Read(f.Context(), nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Add("ru", "Нижнего Новгорода на Волге")
	f.Add("he", "ב ב ב")
	f.Fuzz(func(t *testing.T, lang, name string) {
		folded := names.Fold(name)
		Learner{}.Add(lang, folded, []string{names.Fold(lang)})
		if got := rules.Variants(lang, folded); len(got) > maxVariants || slices.Contains(got, "") {
			t.Errorf("%q gives %q", folded, got)
		}
	})
}
