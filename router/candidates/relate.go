package candidates

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
)

// Relate tells each mention of a document about the others: its repeats, and
// the longer names that it may stand for.
func Relate(text string, mentions []*Mention) {
	const leastCertain, mostLonger = 0.4, 4
	likeliest := map[string][2]*Mention{}
	longer := map[string][]*Mention{}
	for _, m := range mentions {
		switch top := likeliest[m.Text]; {
		case top[0] == nil || m.GetProbability() > top[0].GetProbability():
			likeliest[m.Text] = [2]*Mention{m, top[0]}
		case top[1] == nil || m.GetProbability() > top[1].GetProbability():
			likeliest[m.Text] = [2]*Mention{top[0], m}
		}
		if m.Certainty() < leastCertain {
			continue
		}
		for _, short := range shortForms(m) {
			sameName := func(other *Mention) bool { return other.Folded == m.Folded }
			if len(longer[short]) < mostLonger && !slices.ContainsFunc(longer[short], sameName) {
				longer[short] = append(longer[short], m)
			}
		}
	}
	for _, m := range mentions {
		for _, other := range likeliest[m.Text] {
			if other != nil && other != m {
				m.Repeated = max(m.Repeated, other.GetProbability())
			}
		}
		m.StandsOut = standsOut(text, int(m.GetStart()), int(m.GetEnd()))
		form := stem(m.Folded)
		if lexicon.CaseOf(m.Text) == lexicon.Upper && len(longer[initialsMark+m.Folded]) > 0 {
			form = initialsMark + m.Folded
		}
		for _, other := range longer[form] {
			if !m.overlaps(other) {
				m.longer, m.Shortens = append(m.longer, other), max(m.Shortens, other.Certainty())
			}
		}
	}
}

func standsOut(text string, start, end int) bool {
	const reach, articleLetters = 40, 3
	capitalised := func(word string) bool { first, _ := utf8.DecodeRuneInString(word); return unicode.IsUpper(first) }
	before := strings.Fields(text[max(0, start-reach):start])
	if !capitalised(text[start:end]) || len(before) == 0 || capitalised(strings.TrimPrefix(text[end:], " ")) {
		return false
	}
	previous := before[len(before)-1]
	last, _ := utf8.DecodeLastRuneInString(previous)
	return (lexicon.InWord(last) || last == ',') && (!capitalised(previous) || utf8.RuneCountInString(previous) <= articleLetters) &&
		!strings.HasSuffix(text[:start], "\n")
}

// longerNames proposes the entities of the longer names that a mention may stand for.
type longerNames struct{ *lexicon.Lexicon }

func (l longerNames) propose(_ context.Context, batch Batch) error {
	const perGuessedName = 2
	for _, m := range batch.Mentions {
		for _, longer := range m.longer {
			postings := l.Lookup(lexicon.Names, longer.Folded)
			for _, p := range postings[:min(len(postings), perSpelling)] {
				m.propose(p.Entity, Document)
			}
			// Another batch may be searching for its own mentions at this moment.
			if len(postings) == 0 && slices.Contains(batch.Mentions, longer) {
				for _, entity := range longer.soundsLike[:min(len(longer.soundsLike), perGuessedName)] {
					m.propose(entity, Document)
				}
			}
		}
	}
	return nil
}

// initialsMark keeps initials apart from words. No folded text has it.
const initialsMark = "."

// shortForms lists the ways in which a document may go on to refer to a name of several words.
func shortForms(m *Mention) []string {
	words := strings.Fields(m.Folded)
	if len(words) < 2 {
		return nil
	}
	var initials []rune
	for word := range strings.FieldsSeq(m.Text) {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsUpper(first) {
			initials = append(initials, first)
		}
	}
	return []string{stem(words[0]), stem(words[len(words)-1]), initialsMark + names.Fold(string(initials))}
}

// stem cuts a single word short, so that its inflected forms meet.
func stem(folded string) string {
	const letters = 6
	if strings.Contains(folded, " ") {
		return folded
	}
	runes := []rune(folded)
	return string(runes[:min(len(runes), letters)])
}
