package nametrain

import (
	"context"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// An example is a romanised name as it may be met, and as the knowledge base has it.
type example struct {
	names  [2]string
	target uint32 // equal for examples of one entity or word
	order  uint64 // scratch space of groupLookalikes
}

func newExample(met, known, target string) example {
	return example{names: [2]string{met, known}, target: crc32.ChecksumIEEE([]byte(target))}
}

// maxSample bounds each kind of example, and with it memory and time.
const maxSample = 1_500_000

// A sample keeps a uniform choice of what is added to it.
type sample struct {
	examples []example
	offered  int
}

func (s *sample) add(e example, random *rand.Rand) {
	if s.offered++; len(s.examples) < maxSample {
		s.examples = append(s.examples, e)
	} else if i := random.IntN(s.offered); i < maxSample {
		s.examples[i] = e
	}
}

// A corpus holds the examples of each kind.
type corpus struct {
	mined  sample // two names of an entity that sound related
	given  sample // from the files of pairs
	words  sample // two words of such names that sound alike
	labels sample // an entity's label twice, to be disguised
}

// How often an epoch shows each example of a kind.
const (
	minedShare = 1
	givenShare = 3
	wordShare  = 0.5
	labelShare = 0.5
	// The share of the other examples that are disguised.
	disguiseRate = 0.25
)

type share struct {
	from     []example
	count    int
	disguise float32
}

func (c *corpus) shares() []share {
	of := func(s sample, times, disguise float32) share {
		return share{s.examples, int(times*float32(len(s.examples)) + 0.5), disguise}
	}
	return []share{
		of(c.mined, minedShare, disguiseRate), of(c.given, givenShare, disguiseRate),
		of(c.words, wordShare, disguiseRate), of(c.labels, labelShare, 1),
	}
}

// size is the number of examples in an epoch.
func (c *corpus) size() (n int) {
	for _, s := range c.shares() {
		n += s.count
	}
	return n
}

func (c *corpus) epoch(random *rand.Rand) []example {
	examples := make([]example, 0, c.size())
	for _, s := range c.shares() {
		shuffle(s.from, random)
		for i := range s.count {
			e := s.from[i%len(s.from)]
			if random.Float32() < s.disguise {
				e.names = disguise(e.names, random)
			}
			examples = append(examples, e)
		}
	}
	return examples
}

func readCorpus(ctx context.Context, options Options, random *rand.Rand) (*corpus, error) {
	c := &corpus{}
	bar := progress.Start(ctx, "Collecting name pairs", 0)
	defer bar.Done()
	if len(options.KB) > 0 {
		err := kb.Read(ctx, options.KB, func(e kb.Entity, _ kb.Place) error {
			c.addEntity(e, random)
			bar.Add(1)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	err := readPairs(ctx, options.Pairs, func(name, other string) {
		met, known := names.Romanize(name), names.Romanize(other)
		if met != "" && known != "" && met != known {
			c.given.add(newExample(met, known, known), random)
			c.addWords(met, known, random)
		}
	})
	slices.SortFunc(c.words.examples, func(a, b example) int { return slices.Compare(a.names[:], b.names[:]) })
	c.words.examples = slices.Compact(c.words.examples)
	return c, err
}

func readPairs(ctx context.Context, locations []string, visit func(name, other string)) error {
	return textfile.Walk(ctx, locations, func(file string, r io.Reader) error {
		return table.Pairs(file, r, "a name and its other spelling", func(cells []string) { visit(cells[0], cells[len(cells)-1]) })
	})
}

const (
	// Pairs that sound less alike than this are translations or nicknames. The
	// table could only memorise them, at the cost of what carries over.
	minNameSimilarity = 0.45
	minWordSimilarity = 0.65
)

const (
	minWordLength = 4
	// These bound the comparisons for one entity.
	maxKnownNames = 8
	maxWords      = 12
)

// addEntity pairs each name with the English name, or label, that it is most like.
func (c *corpus) addEntity(entity kb.Entity, random *rand.Rand) {
	label := names.Romanize(entity.Label())
	if label == "" {
		return
	}
	c.labels.add(newExample(label, label, label), random)
	known := []string{label}
	seen := map[string]bool{label: true, "": true}
	all := entity.Names()
	for _, english := range []bool{true, false} {
		for _, name := range all {
			if (name.Lang == "en") != english {
				continue
			}
			met := names.Romanize(name.Text)
			if seen[met] {
				continue
			}
			seen[met] = true
			best, similarity := mostAlike(met, known)
			if sharesWord := c.addWords(met, best, random); sharesWord || similarity >= minNameSimilarity {
				c.mined.add(newExample(met, best, label), random)
			}
			if english && len(known) < maxKnownNames {
				known = append(known, met)
			}
		}
	}
}

// addWords adds the words of two names that sound alike, and reports whether there are any.
func (c *corpus) addWords(met, known string, random *rand.Rand) (found bool) {
	metWords, knownWords := strings.Fields(met), strings.Fields(known)
	if len(metWords)+len(knownWords) == 2 || max(len(metWords), len(knownWords)) > maxWords {
		return false
	}
	for _, word := range metWords {
		best, similarity := mostAlike(word, knownWords)
		if len(best) < minWordLength || similarity < minWordSimilarity {
			continue
		}
		found = true
		if word != best {
			c.words.add(newExample(word, best, best), random)
		}
	}
	return found
}

func mostAlike(name string, others []string) (best string, similarity float32) {
	similarity = -1
	for _, other := range others {
		if s := names.SoundSimilarity(name, other); s > similarity {
			best, similarity = other, s
		}
	}
	return best, similarity
}
