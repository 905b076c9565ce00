package names

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

func TestFoldJoinsWhatWritersInterchange(t *testing.T) {
	for want, spellings := range map[string][]string{
		"sao paulo":   {"São Paulo", "SA\u0303O-PAULO", " Ｓａｏ\u00a0Paulo."},
		"strasse":     {"Straße", "STRASSE"},
		"istanbul":    {"İstanbul", "ıstanbul"},
		"οδοσ":        {"Οδός", "ΟΔΟΣ"},
		"королев":     {"Королёв", "Коро\u0301лев"},
		"القاهره":     {"القَاهِرَة", "القـاهرة"},
		"apollo 11":   {"Apollo ११", "Apollo ١١"},
		"c++":         {"C++"},
		"a b":         {"a+b"},
		"hamburg":     {"Ham\u00adburg"},
		"":            {"", " ", "?!", "\u200d"},
		"йошкар ола":  {"Йошкар-Ола"},
		"ガス":          {"ｶﾞｽ"},
		"new york 95": {"#New_York '95"},
	} {
		for _, spelling := range spellings {
			if got := Fold(spelling); got != want {
				t.Errorf("Fold(%q) = %q, want %q", spelling, got, want)
			}
		}
	}
}

// londons are the city's name in scripts that are read by rule, by ICU and by Unicode's names.
var londons = strings.Fields("Лондон Λονδίνο Լոնդոն ლონდონი לונדון لندن लंदन লন্ডন ਲੰਡਨ લંડન ଲଣ୍ଡନ இலண்டன் లండన్ ಲಂಡನ್ ലണ്ടൻ ලන්ඩන් လန်ဒန် ลอนดอน ລອນດອນ ለንደን ロンドン 런던 伦敦 ލަންޑަން")

func TestEveryScriptComesOutNearTheSound(t *testing.T) {
	encoder, err := ParseEncoder(Shipped())
	if err != nil {
		t.Fatal(err)
	}
	cosine := func(a, b string) float32 {
		x, y := make([]float32, Dim), make([]float32, Dim)
		encoder.Encode(a, x)
		encoder.Encode(b, y)
		return linalg.Dot(x, y)
	}
	for _, name := range londons {
		romanized := Romanize(name)
		if SoundSimilarity(romanized, "london") < 0.6 {
			t.Errorf("%s is read as %q", name, romanized)
		}
		for _, other := range []string{"lisbon", "linz", "dundee"} {
			if cosine(romanized, "london") <= cosine(romanized, other) {
				t.Errorf("%s, read as %q, is encoded nearer to %s", name, romanized, other)
			}
		}
	}
}

func TestEncoderSurvivesItsFile(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 1)), make([]float32, 500*Dim)
	for i := range table {
		table[i] = float32(random.NormFloat64())
	}
	var file bytes.Buffer
	if _, err := NewEncoder(table).WriteTo(&file); err != nil {
		t.Fatal(err)
	}
	encoder, err := ParseEncoder(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	name, got, want := strings.Repeat("a long name ", 9), make([]float32, Dim), make([]float32, Dim)
	for _, row := range AppendFeatures(nil, name, 500) {
		linalg.AddScaled(want, 1, linalg.Row(table, Dim, int(row)))
	}
	linalg.Normalize(want)
	if encoder.Encode(name, got); linalg.Dot(got, want) < 0.98 {
		t.Errorf("the cosine with the table's own sum is %v", linalg.Dot(got, want))
	}
}

func TestLevenshteinAgreesWithTheTextbook(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	word := func() (w string) {
		for range 1 + random.IntN(maxCompared) {
			w += string(rune('a' + random.IntN(3)))
		}
		return w
	}
	for range 300 {
		a, b := word(), word()
		row := make([]int, len(b)+1)
		for j := range row {
			row[j] = j
		}
		for i := range len(a) {
			diagonal := row[0]
			row[0]++
			for j := range len(b) {
				if a[i] != b[j] {
					diagonal++
				}
				diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
			}
		}
		if got := levenshtein(a, b); got != row[len(b)] {
			t.Fatalf("%s and %s are %d apart, not %d", a, b, row[len(b)], got)
		}
	}
}

var romanForm = regexp.MustCompile(`^([a-z0-9]+( [a-z0-9]+)*)?$`)

func TestEveryCharacterIsRomanised(t *testing.T) {
	for r := range rune(0x20000) {
		if got := Romanize(string(r) + string(r)); unicode.IsGraphic(r) && !romanForm.MatchString(got) {
			t.Errorf("%U is read as %q", r, got)
		}
	}
}

func FuzzForms(f *testing.F) {
	for _, name := range append(londons, "\xff", "C#1 ™", "เ", "ྐ", "ャ") {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if folded := Fold(name); folded != strings.Join(strings.Fields(folded), " ") {
			t.Errorf("%q folds to %q", name, folded)
		}
		romanized := Romanize(name)
		if s := SoundSimilarity(romanized, "london"); !romanForm.MatchString(romanized) || s < 0 || s > 1 {
			t.Errorf("%q is read as %q, with a similarity of %v", name, romanized, s)
		}
	})
}
