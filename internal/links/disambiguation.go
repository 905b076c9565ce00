package links

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A dump does not expand templates, so a disambiguation page is known by the name of its template in the larger editions.
var disambiguationTemplates = strings.Split("disambig|disambiguation|disamb|dab|hndis|geodis|surname|given name|set index article|"+
	"begriffsklärung|homonymie|desambiguación|desambiguação|desambiguació|disambigua|dp|dpintro|ujednoznacznienie|rozcestník|rozlišovacia stránka|"+
	"förgrening|gren|flertydig|peker|täsmennyssivu|egyért|dezambiguizare|anlam ayrımı|disambiguasi|nyahkekaburan|định hướng|trang định hướng|maana|"+
	"неоднозначность|многозначность|неоднозначність|пояснение|вишезначна одредница|αποσαφήνιση|פירושונים|توضيح|ابهام\u200cزدایی|"+
	"बहुविकल्पी शब्द|แก้ความกำกวม|aimai|曖昧さ回避|동음이의|消歧义|消歧義", "|")

func isDisambiguation(title, wikitext string) bool {
	if strings.HasSuffix(title, "(disambiguation)") || strings.Contains(wikitext, "__DISAMBIG__") {
		return true
	}
	const longestName = 80
	_, wikitext, _ = strings.Cut(wikitext, "{{")
	for call := range strings.SplitSeq(wikitext, "{{") {
		if end := strings.IndexAny(call[:min(len(call), longestName)], "|}"); end >= 0 {
			name := strings.ToLower(strings.TrimSpace(norm.NFC.String(call[:end])))
			if slices.Contains(disambiguationTemplates, name) || strings.HasSuffix(name, " disambiguation") && !strings.HasPrefix(name, "r ") {
				return true
			}
		}
	}
	return false
}
