package nametrain

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Knowledge bases hold names in their dictionary form and in few languages.
// Disguises show the encoder what texts, and other languages, do to them.

// disguise returns the pair with its first name changed in one way.
func disguise(pair [2]string, random *rand.Rand) [2]string {
	switch roll := random.Float32(); {
	case roll < 0.35:
		return addKind(pair, random)
	case roll < 0.57:
		pair[0] = inflect(pair[0], random)
	case roll < 0.84:
		pair[0] = pick(accents, random)(pair[0])
	case roll < 0.95:
		pair[0] = misprint(pair[0], random)
	default:
		pair[0] = strings.ReplaceAll(pair[0], " ", "")
	}
	return pair
}

func pick[T any](items []T, random *rand.Rand) T { return items[random.IntN(len(items))] }

var (
	// Case endings, articles and particles, romanised, of the Slavic, Baltic, Uralic,
	// Turkic, Caucasian, Basque, Indic, Dravidian, Korean and Germanic languages.
	endings = strings.Fields(`a u e i y o s s n om em am oyu oy ey ou ovi ova ovu iv ov ami akh ogo oho omu ego im ym ie ia
		as ai os is us es ja iem oje ssa sta lla lta lle an en in un ban ben ba be bol nak nek ra re val t ot
		da de dan den ta nin nun ya ye ga ge ka li dagi ning um its ov ner ian shi ko ko ren ean tik
		er r te ke ne la che chya cha madhye at il in ukku yil ile ude lo ku ni nalli ui eseo eun neun reul ens ische`)
	// Articles and prepositions that Semitic and Bantu languages join to a name.
	prefixes = strings.Fields(`al al b l w m h be bal lal wal i i e u ki ubu aba wa`)
)

func inflect(name string, random *rand.Rand) string {
	if random.IntN(6) == 0 {
		return pick(prefixes, random) + name
	}
	words := strings.Fields(name)
	for i, word := range words {
		// Adjectives and given names agree with the last word in some languages.
		if i < len(words)-1 && random.IntN(3) > 0 {
			continue
		}
		if len(word) > minWordLength && random.IntN(3) > 0 {
			word = strings.TrimRight(word, "aeiouy")
		}
		words[i] = word + pick(endings, random)
	}
	return strings.Join(words, " ")
}

// accents imitate scripts and languages that lack some sounds.
var accents = []func(string) string{
	replacing("b p d t g k f p z s sh s ch s j s"),
	replacing("k g t d p b c g f b"),
	replacing("v b f p z j w v"),
	replacing("w v z s x ks c k th t ph f y i"),
	replacing("w v z j th t o a ee i oo u c k"),
	replacing("er a ar a or o ur a ir a v b c k ll l st sat"),
	replacing("ch sh j z c k e i o u p b"),
	replacing("ce se ci si ch ch c k ph f qu kw q k x ks ia iya io iyo ea iya au aw"),
	dropCodas,
	openSyllables("i"),
	openSyllables("u"),
	openSyllables("a"),
}

func replacing(pairs string) func(string) string {
	return strings.NewReplacer(strings.Fields(pairs)...).Replace
}

var coda = regexp.MustCompile(`([aeiouy][nm]?)[rlstdkc]+([^aeiouyh]|$)`)

// dropCodas leaves out the consonants that close a syllable.
func dropCodas(name string) string { return coda.ReplaceAllString(name, "$1$2") }

// openSyllables puts a vowel after every consonant that has none.
func openSyllables(vowel string) func(string) string {
	return func(name string) string {
		var out strings.Builder
		for i := range len(name) {
			out.WriteByte(name[i])
			next := (name[i+1:] + " ")[0]
			if strings.IndexByte("bcdfgklprstvz", name[i]) >= 0 && next != name[i] && strings.IndexByte("aeiouyhw", next) < 0 {
				out.WriteString(vowel)
			}
		}
		return out.String()
	}
}

// misreadings are what text recognition takes one shape for.
var misreadings = strings.Fields("s:f f:s e:c c:e n:u u:n m:rn rn:m m:in l:1 l:i i:l t:l l:t h:b b:h o:0 o:e a:o d:cl r:t k:t v:y ch:d s:i")

func misprint(name string, random *rand.Rand) string {
	if len(name) <= minWordLength {
		return name
	}
	at := 1 + random.IntN(len(name)-2)
	letter := string(rune('a' + random.IntN(26)))
	switch random.IntN(8) {
	case 0:
		return name[:at] + name[at+1:]
	case 1:
		return name[:at] + letter + name[at:]
	case 2:
		return name[:at] + letter + name[at+1:]
	case 3:
		return name[:at] + name[at+1:at+2] + name[at:at+1] + name[at+2:]
	case 4: // a word broken at the end of a line
		return name[:at] + " " + name[at:]
	}
	from, to, _ := strings.Cut(pick(misreadings, random), ":")
	return name[:at-1] + strings.Replace(name[at-1:], from, to, 1)
}

//go:embed kinds.txt
var kindsFile string

// A kind is a sort of thing, such as a province, whose word many languages add to a name.
type kind struct {
	english, foreign []string
	essential        bool // the English name cannot do without it
}

// kinds has one entry for each foreign word, so that all are met equally often.
var kinds = sync.OnceValue(func() (all []kind) {
	for line := range strings.Lines(kindsFile) {
		english, foreign, ok := strings.Cut(line, ":")
		if !ok || strings.HasPrefix(line, "#") {
			continue
		}
		english, essential := strings.CutSuffix(english, "!")
		k := kind{english: strings.Split(english, ","), essential: essential}
		for word := range strings.SplitSeq(foreign, ",") {
			k.foreign = append(k.foreign, names.Romanize(word))
		}
		for range k.foreign {
			all = append(all, k)
		}
	}
	return all
})

// addKind turns "Kumi" into "Wilaya ya Kumi", and its partner at times into "Kumi District".
func addKind(pair [2]string, random *rand.Rand) [2]string {
	k := pick(kinds(), random)
	if pair[0] == pair[1] { // One word of a label is more like a place than the whole.
		pair[0] = pick(strings.Fields(pair[0]), random)
		pair[1] = pair[0]
	}
	pair[0] += " " + pick(k.foreign, random)
	if k.essential || random.IntN(2) == 0 {
		pair[1] += " " + strings.TrimSpace(pick(k.english, random))
	}
	return pair
}
