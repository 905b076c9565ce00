package names

import "strings"

// maxEncoded is how many bytes of a name count towards its vector.
const maxEncoded = 256

// The views of a name, whose n-grams are hashed apart.
const (
	viewLetters uint64 = iota + 1
	viewWords
	viewSounds
	viewConsonants
)

// AppendFeatures appends the rows that a romanised name selects in an encoder's
// table of the given size. Each word is seen four ways, from exact to vague:
// whole, as n-grams of letters, of families of sounds, and of consonants. The
// vague views let scripts that the encoder never saw share what it learnt.
func AppendFeatures(features []uint32, romanized string, tableRows int) []uint32 {
	h := hasher{features, uint64(tableRows)}
	var letterBuf, phoneBuf, soundBuf, consonantBuf [64]byte
	for word := range strings.FieldsSeq(romanized[:min(len(romanized), maxEncoded)]) {
		letters := append(append(append(letterBuf[:0], ' '), word...), ' ')
		sounds, consonants := append(soundBuf[:0], ' '), append(consonantBuf[:0], ' ')
		for _, phone := range appendPhones(phoneBuf[:0], word) {
			family := families[phone]
			if family != sounds[len(sounds)-1] {
				sounds = append(sounds, family)
			}
			if !isWeak(phone) {
				consonants = append(consonants, family)
			}
		}
		h.add(hashBytes(viewWords, letters))
		h.addGrams(viewLetters, letters, 2, 3)
		h.addGrams(viewSounds, append(sounds, ' '), 3, 4)
		h.addGrams(viewConsonants, append(consonants, ' '), 2, 4)
	}
	return h.features
}

type hasher struct {
	features  []uint32
	tableRows uint64
}

// hashStep is one step of FNV-1a.
func hashStep(hash uint64, c byte) uint64 { return (hash ^ uint64(c)) * 0x100000001b3 }

func hashBytes(view uint64, text []byte) uint64 {
	hash := view << 8
	for _, c := range text {
		hash = hashStep(hash, c)
	}
	return hash
}

func (h *hasher) add(hash uint64) {
	mixed := (hash ^ hash>>29) * 0x9e3779b97f4a7c15 >> 32
	h.features = append(h.features, uint32(mixed*h.tableRows>>32))
}

func (h *hasher) addGrams(view uint64, text []byte, shortest, longest int) {
	for start := range text {
		hash := view << 8
		for n, c := range text[start:min(start+longest, len(text))] {
			if hash = hashStep(hash, c); n+1 >= shortest {
				h.add(hash)
			}
		}
	}
}
