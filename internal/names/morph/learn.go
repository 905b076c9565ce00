package morph

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A rule is kept once it has been seen on this many stems.
	leastStems       = 3
	rulesPerLanguage = 150
	// In letters.
	longestAffix, longestReplacement = 7, 3
)

// Learner finds rules in the differences between the texts of links and the names of their targets.
type Learner map[string]map[Rule]map[string]bool // stems, by language and rule

// Add compares a folded link text with its entity's folded names.
func (l Learner) Add(lang, anchor string, names []string) {
	if lang == "" || slices.Contains(names, anchor) {
		return
	}
	words := strings.Fields(anchor)
	var best map[string]Rule
	for _, name := range names {
		if rules := explain(words, strings.Fields(name)); rules != nil && (best == nil || cost(rules) < cost(best)) {
			best = rules
		}
	}
	for stem, rule := range best {
		if l[lang] == nil {
			l[lang] = map[Rule]map[string]bool{}
		}
		if l[lang][rule] == nil {
			l[lang][rule] = map[string]bool{}
		}
		l[lang][rule][stem] = true
	}
}

// explain returns, by dictionary form, the rules that turn words into a name's. It is nil if there are none.
func explain(words, name []string) map[string]Rule {
	if len(words) != len(name) {
		return nil
	}
	rules := map[string]Rule{}
	for i, word := range words {
		if word == name[i] {
			continue
		}
		rule, found := difference(word, name[i])
		if !found {
			return nil
		}
		rules[name[i]] = rule
	}
	return rules
}

func difference(word, plain string) (Rule, bool) {
	letters := utf8.RuneCountInString
	if prefix, found := strings.CutSuffix(word, plain); found {
		return Rule{Prefix: prefix}, isStem(plain) && letters(prefix) <= longestAffix
	}
	shared := 0
	for _, r := range word {
		if !strings.HasPrefix(plain[shared:], string(r)) {
			break
		}
		shared += utf8.RuneLen(r)
	}
	if shared == len(word) { // The word is the shorter, so its last letter stands for the ending.
		_, size := utf8.DecodeLastRuneInString(word)
		shared -= size
	}
	rule := Rule{Suffix: word[shared:], Replacement: plain[shared:]}
	return rule, isStem(word[:shared]) && letters(rule.Suffix) <= longestAffix && letters(rule.Replacement) <= longestReplacement
}

func cost(rules map[string]Rule) (bytes int) {
	for _, r := range rules {
		bytes += len(r.Prefix) + len(r.Suffix) + len(r.Replacement)
	}
	return bytes
}

// Rules returns each language's most productive rules.
func (l Learner) Rules() Rules {
	learnt := Rules{}
	for lang, stems := range l {
		ordered := Rules{}
		ordered.Merge(Rules{lang: slices.Collect(maps.Keys(stems))})
		rules := slices.DeleteFunc(ordered[lang], func(r Rule) bool { return len(stems[r]) < leastStems })
		slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(len(stems[b]), len(stems[a])) })
		learnt.Merge(Rules{lang: rules[:min(len(rules), rulesPerLanguage)]})
	}
	return learnt
}
