package pivot

import (
	"testing"

	"github.com/linkfleet/linkfleet/internal/names"
)

func TestNearestSpelling(t *testing.T) {
	for _, test := range []struct{ lang, name, wantLang, want string }{
		{"or", "କଟକ", "hi", "कटक"},
		{"", "ଜଳେଶ୍ୱର", "hi", "जलेश्वर"},
		{"te", "నేపాల్", "hi", "नेपाल"},
		{"pa", "ਪੰਜਾਬ", "hi", "पंजाब"},
		{"ne", "नेपाल", "hi", "नेपाल"},
		{"ky", "Өзгөн", "ru", "Озгон"},
		{"ps", "ګرجستان", "fa", "گرجستان"},
		{"ti", "ኣስመራ", "am", "ኣስመራ"},
	} {
		got := Respell(test.lang, names.Fold(test.name))
		if want := (Spelling{test.wantLang, names.Fold(test.want)}); len(got) == 0 || got[0] != want {
			t.Errorf("%s gives %v, want %v first", test.name, got, want)
		}
	}
	if got := Respell("en", "london"); len(got) > 0 {
		t.Errorf("English gives %v", got)
	}
}
