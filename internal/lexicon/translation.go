package lexicon

import (
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Names are translated word by word, into the words of main labels. Word order
// and the small words between differ from language to language, so a label is
// filed as the sorted list of its other words.

const (
	// longestPhrase, in words, bounds what is aligned and translated.
	longestPhrase = 5
	// Two words that sound this much alike are one word in two spellings.
	leastLikeness = 0.65
	// With more words than this left on either side, an alignment says too little.
	mostUnaligned = 2
	// maxReadings bounds the look-ups for one name.
	maxReadings = 64
	// smallWord stands for any of smallWords in Translations.
	smallWord = "of"
)

var smallWords = []string{smallWord, "the", "s"}

func bagOf(words []string) string {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(smallWords, word) })
	slices.Sort(words)
	return strings.Join(words, "_")
}

// Phrase is a name of a few words, prepared for alignment.
type Phrase struct{ words, sounds []string }

// NewPhrase takes a folded name. One that is too long to align has no words.
func NewPhrase(folded string) (t Phrase) {
	if t.words = strings.Fields(folded); len(t.words) > longestPhrase {
		return Phrase{}
	}
	for _, word := range t.words {
		t.sounds = append(t.sounds, names.Romanize(word))
	}
	return t
}

// AddAlignment files the words of a name under those of its entity's label.
// Words that sound alike pair off first. The rest share a count evenly, as in
// the first pass of IBM Model 1, and the counts of the whole KB add up in Merge.
func (r *Run) AddAlignment(name, label Phrase) {
	var unaligned []string
	free := slices.Clone(label.words)
	for i, word := range name.words {
		best, likeness := -1, float32(leastLikeness)
		for j, sound := range label.sounds {
			if free[j] == "" {
				continue
			}
			if l := names.SoundSimilarity(name.sounds[i], sound); l >= likeness {
				best, likeness = j, l
			}
		}
		if best < 0 {
			unaligned = append(unaligned, word)
			continue
		}
		if free[best] = ""; word != label.words[best] {
			r.Add(Translations, word, Posting{Entity: label.words[best], Weight: 1})
		}
	}
	free = slices.DeleteFunc(free, func(word string) bool { return word == "" })
	if len(free) == 0 && len(label.words) > 0 {
		free = []string{smallWord}
	}
	if len(unaligned) > mostUnaligned || len(free) > mostUnaligned {
		return
	}
	for _, word := range unaligned {
		for _, other := range free {
			r.Add(Translations, word, Posting{Entity: other, Weight: 1 / float32(len(unaligned)*len(free))})
		}
	}
}

// Translate returns the entities whose label is a word-by-word translation of a folded name, likeliest first.
func (l *Lexicon) Translate(folded string) []Posting {
	words := strings.Fields(folded)
	if len(words) > longestPhrase {
		return nil
	}
	readings := [][]string{nil}
	for _, word := range words {
		var longer [][]string
		choices := []string{word}
		for _, p := range l.Lookup(Translations, word) {
			choices = append(choices, p.Entity)
		}
		for _, reading := range readings {
			for _, choice := range choices {
				longer = append(longer, append(slices.Clip(reading), choice))
			}
		}
		readings = longer[:min(len(longer), maxReadings)]
	}
	var postings []Posting
	for _, reading := range readings {
		postings = append(postings, l.Lookup(Bags, bagOf(reading))...)
	}
	return postings
}
