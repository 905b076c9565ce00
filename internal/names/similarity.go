package names

// maxCompared bounds the work of a comparison: longer names are compared by
// their first maxCompared bytes, and the rest counts as different.
const maxCompared = 64

// Similarity returns one minus the Levenshtein distance between two romanised
// names as a share of the longer: 1 if they are equal, 0 if one is empty.
func Similarity(a, b string) float32 {
	if a == "" || b == "" {
		return 0
	}
	if a == b {
		return 1
	}
	longer := max(len(a), len(b))
	beyond := max(longer-maxCompared, 0)
	distance := levenshtein(a[:min(len(a), maxCompared)], b[:min(len(b), maxCompared)])
	return 1 - float32(distance+beyond)/float32(longer)
}

// levenshtein is Myers's bit-parallel algorithm, for an a of 1 to 64 bytes.
func levenshtein(a, b string) int {
	var places [256]uint64
	for i := range len(a) {
		places[a[i]] |= 1 << i
	}
	distance, last := len(a), uint64(1)<<(len(a)-1)
	up, down := ^uint64(0), uint64(0)
	for i := range len(b) {
		x := places[b[i]] | down
		same := ((x&up + up) ^ up) | x
		rises, falls := down|^(same|up), up&same
		if rises&last != 0 {
			distance++
		} else if falls&last != 0 {
			distance--
		}
		rises = rises<<1 | 1
		up, down = falls<<1|^(same|rises), rises&same
	}
	return distance
}

// The costs of the edits that SoundSimilarity counts.
const (
	costFull    = 10
	costRelated = 5 // between consonants that some scripts merge
	costWeak    = 4 // adding or dropping a vowel
	costVowel   = 3 // between any vowels
	costFamily  = 2 // within a family of phones
	costSpace   = 1
)

var gapCosts, swapCosts = func() (gaps [128]int16, swaps [128][128]uint8) {
	for a := range byte(128) {
		switch {
		case a == ' ':
			gaps[a] = costSpace
		case isWeak(a), a == 'w':
			gaps[a] = costWeak
		default:
			gaps[a] = costFull
		}
		for b := range byte(128) {
			switch {
			case a == b:
			case families[a] == families[b]:
				swaps[a][b] = costFamily
			case isWeak(a) && isWeak(b):
				swaps[a][b] = costVowel
			default:
				swaps[a][b] = costFull
			}
		}
	}
	for _, pair := range []string{"lr", "mn", "bv", "fv", "bw", "uw", "ow", "uv", "jy", "ji", "jg", "jh", "kh", "gh", "fh", "kC", "ks", "tC", "ts", "tS", "dz", "dr"} {
		swaps[pair[0]][pair[1]], swaps[pair[1]][pair[0]] = costRelated, costRelated
	}
	return gaps, swaps
}()

// SoundSimilarity is like Similarity, but forgives what transliteration
// changes: vowels, voicing, aspiration, doubling, c for k, and spaces.
func SoundSimilarity(a, b string) float32 {
	if a == "" || b == "" {
		return 0
	}
	if a == b {
		return 1
	}
	var bufA, bufB [2 * maxCompared]byte // an x is two phones
	x := appendPhones(bufA[:0], a[:min(len(a), maxCompared)])
	y := appendPhones(bufB[:0], b[:min(len(b), maxCompared)])

	var bufRow, bufGaps [2 * maxCompared]int32
	row, gaps := bufRow[:len(y)], bufGaps[:len(y)]
	var weightX, weightY int32
	for j, c := range y {
		gaps[j] = int32(gapCosts[c&0x7f])
		weightY += gaps[j]
		row[j] = weightY
	}
	for _, c := range x {
		gap, swaps := int32(gapCosts[c&0x7f]), &swapCosts[c&0x7f]
		diagonal := weightX
		weightX += gap
		left := weightX
		for j, d := range y {
			above := row[j]
			left = min(diagonal+int32(swaps[d&0x7f]), above+gap, left+gaps[j])
			diagonal, row[j] = above, left
		}
	}
	longer := max(len(a), len(b))
	compared := float32(min(longer, maxCompared)) / float32(longer)
	return compared * max(0, 1-float32(row[len(y)-1])/float32(max(weightX, weightY)))
}
