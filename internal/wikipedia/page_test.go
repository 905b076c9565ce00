package wikipedia

import "testing"

func TestPageAt(t *testing.T) {
	for address, want := range map[string]Page{
		"https://en.wikipedia.org/wiki/AC/DC#History":          {"en", "AC/DC"},
		"http://DE.m.wikipedia.org/wiki/K%C3%B6ln_Hbf?oldid=1": {"de", "Köln Hbf"},
		"https://zh.wikipedia.org/zh-tw/柏林":                    {"zh", "柏林"},
		"https://nb.wikipedia.org/wiki/C%2B%2B":                {"no", "C++"},
		"https://www.wikipedia.org/wiki/Berlin":                {},
		"https://en.wikipedia.org/w/index.php":                 {},
		"https://en.wikipedia.org/wiki/":                       {},
		"https://en.wikipedia.org.example/wiki/Berlin":         {},
		"https://en/wiki/Berlin":                               {},
		"://":                                                  {},
	} {
		if got, ok := PageAt(address); got != want || ok != (want != Page{}) {
			t.Errorf("%s: %v, %v", address, got, ok)
		}
	}
}
