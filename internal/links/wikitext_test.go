package links

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var wikitexts = map[string]string{
	"[[Berlin]], [[Bonn|die Stadt]]": "Berlin>Berlin; die Stadt>Bonn",
	"[[bus]]es [[Москва|Москв]]ой. [[A]]B [[C]]'s [[भारत]]ीय":          "buses>Bus; Москвой>Москва; A>A; C>C; भारतीय>भारत",
	"[[苹果]]iPhone [[IBM]]公司 [[서울]]은":                                   "苹果>苹果; IBM>IBM; 서울>서울",
	"[[A]]<nowiki/>b [[C]]<!-- x -->d":                                 "A>A; Cd>C",
	"[[ new_york  City #History|NYC]] [[#Notes]] [[Rom#Name]]":         "NYC>New york City; Rom>Rom",
	"[[AT&amp;T]] [[K%C3%B6ln]] [[100% Wolf]] [[Q&notes]]":             "AT&T>AT&T; Köln>Köln; 100% Wolf>100% Wolf; Q&notes>Q&notes",
	"[[St.&nbsp;Gallen]] [[Caf&#233;]] [[Ko\u0308ln\u200e]]":           "St. Gallen>St. Gallen; Café>Café; Köln>Köln",
	"[[Faust|''Faust''<br />I]] [[CO2|CO<sub>2</sub>]] [[X|{{a|b}}]]":  "Faust I>Faust; CO2>CO2",
	"[[Datei:A.jpg|mini|Der [[Rhein]] bei [[Köln|Cöln]]]] [[Bonn]]":    "Rhein>Rhein; Cöln>Köln; Bonn>Bonn",
	"[[image:A.jpg|Dom]] [[ Kategorie : A]] [[:Kategorie:A|a]]":        "",
	"[[wikt: rose]] [[:en:Category:A|a]] [[en:Rome]] [[:en:Rome]]":     "",
	"[[:en:rome|Rom]] [[de:Rom|Roma]] [[:Rom]] [[CSI: Miami]]":         "Rom>en:Rome; Roma>Rom; Rom>Rom; CSI: Miami>CSI: Miami",
	"[[:tr:istanbul|a]] [[თბილისი]]":                                   "a>tr:İstanbul; თბილისი>თბილისი",
	"<!-- [[A]] --><NoWiki >[[B]]</b></nowiki><math a=b>[[C]]</math>":  "",
	"<nowiki><!--</nowiki>[[A]]<!--<pre>-->[[B]]<pre>[[C]]<!-- [[D]]":  "A>A; B>B; C>C",
	"{{Box|Ort=[[Ulm]]}}<ref>[[Der Spiegel]]</ref><center>[[Inn]]":     "Ulm>Ulm; Der Spiegel>Der Spiegel; Inn>Inn",
	"[[]] [[|a]] [[A|]] [[A\nB]] [[{{PAGENAME}}]] [[A<nowiki/>]] [[Z]": "",
}

// parse leaves out the anchor that is the page's own title.
func parse(text string) []anchor {
	p := dumpPage{title: "Page"}
	p.revision.Text = text
	a, _ := newWiki("de", siteInfo{Namespaces: []string{"Datei", "Kategorie"}}).article(p)
	return a.Anchors[1:]
}

func TestWikitext(t *testing.T) {
	for text, want := range wikitexts {
		var got []string
		for _, a := range parse(text) {
			got = append(got, a.Text+">"+strings.TrimPrefix(a.Target.Lang+":", "de:")+a.Target.Title)
		}
		if diff := cmp.Diff(want, strings.Join(got, "; ")); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

// Quadratic work on any of these would outlast the test's time limit.
func TestLongRunsOfMarkup(t *testing.T) {
	for _, markup := range []string{"[[", "<", "<pre ", "<pre></b>"} {
		if got := parse(strings.Repeat(markup, 100_000) + " [[A]]"); len(got) != 1 {
			t.Errorf("%s: %v", markup, got)
		}
	}
}

// Any text gives anchors and titles without markup, and hides all its links when put in a comment.
func FuzzWikitext(f *testing.F) {
	for text := range wikitexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "") // as the XML decoder ensures
		for _, a := range parse(text) {
			title := a.Target.Title
			if a.Text == "" || title == "" || !utf8.ValidString(a.Text+title) || strings.ContainsAny(a.Text, "{}|"+hidden) ||
				strings.ContainsAny(title, "<>[]{}|#_\n") || title != strings.TrimSpace(title) {
				t.Errorf("%q > %q", a.Text, title)
			}
		}
		if got := parse("<!--" + strings.ReplaceAll(text, "-->", "x") + "-->"); len(got) > 0 {
			t.Errorf("in a comment: %v", got)
		}
	})
}
