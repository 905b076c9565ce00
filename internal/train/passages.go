package train

import (
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/router"
)

// passages joins runs of short documents. Span data comes as single sentences,
// and a head that saw only those would lean on where a window starts.
func passages(sets []corpus.Set, random *rand.Rand) []corpus.Document {
	const longestBytes = 900
	var joined []corpus.Document
	for _, set := range sets {
		room := 0
		for _, d := range set.Documents {
			if room -= len(d.Text); room < 0 {
				joined, room = append(joined, corpus.Document{Document: router.Document{Lang: d.Lang}}), random.IntN(longestBytes)-len(d.Text)
			}
			last := &joined[len(joined)-1]
			if last.Text != "" {
				last.Text += " "
			}
			for _, m := range d.Mentions {
				last.Mentions = append(last.Mentions, router.GivenMention{Start: len(last.Text) + m.Start, End: len(last.Text) + m.End, Type: m.Type})
			}
			last.Text, last.Entities = last.Text+d.Text, append(last.Entities, d.Entities...)
		}
	}
	return joined
}

// recase now and then writes a text in one letter case, as chats and headlines
// are, so that the head cannot live on capitals. Byte offsets stay the same.
func recase(text string, random *rand.Rand) string {
	const lowered, raised = 0.07, 0.015
	change := unicode.ToLower
	if draw := random.Float32(); draw > lowered+raised {
		return text
	} else if draw > lowered {
		change = unicode.ToUpper
	}
	return strings.Map(func(r rune) rune {
		if changed := change(r); utf8.RuneLen(changed) == utf8.RuneLen(r) {
			return changed
		}
		return r
	}, text)
}
