package nametrain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// Lookalikes are sought among this many examples. With more, most of them
	// would be names of one entity, which teach nothing as negatives.
	poolSize  = 200_000
	groupSize = 32
)

// groupLookalikes orders the examples so that each batch holds runs of names
// that are spelt alike. Random neighbours are too easy to tell apart, while a
// search must beat the nearest of a million names.
func groupLookalikes(examples []example, random *rand.Rand) []example {
	shuffle(examples, random)
	for pool := range slices.Chunk(examples, poolSize) {
		first, second := random.Uint64()|1, random.Uint64()|1
		for i, e := range pool {
			pool[i].order = minHash(e.names[1], first)<<32 | minHash(e.names[1], second)
		}
		slices.SortStableFunc(pool, func(a, b example) int { return cmp.Compare(a.order, b.order) })
	}
	groups := slices.Collect(slices.Chunk(examples, groupSize))
	shuffle(groups, random)
	return slices.Concat(groups...)
}

func shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// minHash returns 32 bits on which two names agree as often as their trigrams do.
func minHash(name string, multiplier uint64) uint64 {
	least, trigram := uint64(math.MaxUint32), uint64(' ')
	for i := range len(name) {
		trigram = trigram<<8&0xffffff | uint64(name[i])
		if i > 0 {
			least = min(least, trigram*multiplier>>32)
		}
	}
	return least
}
