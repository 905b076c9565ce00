package train

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/linkfleet/linkfleet/internal/corpus"
)

var twoCapitalised = regexp.MustCompile(`^\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+$`)

// shortened rewrites documents so that people go by one name, as they do in chats
// and headlines. Linked data seldom has that, and nothing else shows the ranker that
// a famous person who fits the text beats an obscure thing of exactly that name.
func shortened(linked []corpus.Set, seen []choice, random *rand.Rand) corpus.Set {
	const mentions, surnameShare = 5000, 0.75
	short := map[string]string{}
	for _, c := range seen {
		// Two capitalised words that are no place's name are mostly a person's.
		if twoCapitalised.MatchString(c.Text) && c.GetPlace() < 0.1 && c.position() >= 0 && c.Candidates[c.position()].Exact() {
			first, last, _ := strings.Cut(c.Text, " ")
			if short[c.Text] = first; random.Float32() < surnameShare {
				short[c.Text] = last
			}
		}
	}
	pool := corpus.Set{Name: "shortened names"}
	for _, set := range linked {
		for _, d := range set.Documents {
			if rewritten := rewrite(d, short); rewritten.Text != d.Text {
				pool.Documents = append(pool.Documents, rewritten)
			}
		}
	}
	pool, _ = sample(pool, mentions, random)
	return pool
}

// rewrite replaces the text of some mentions. Of those that overlap, it keeps the first.
func rewrite(d corpus.Document, replacements map[string]string) corpus.Document {
	var text strings.Builder
	out, copied := corpus.Document{Document: d.Unmarked()}, 0
	for i, m := range d.Mentions {
		if m.Start < copied {
			continue
		}
		name := d.Text[m.Start:m.End]
		text.WriteString(d.Text[copied:m.Start])
		copied, m.Start = m.End, text.Len()
		text.WriteString(cmp.Or(replacements[name], name))
		m.End = text.Len()
		out.Mentions, out.Entities = append(out.Mentions, m), append(out.Entities, d.Entities[i])
	}
	out.Text = text.String() + d.Text[copied:]
	return out
}
