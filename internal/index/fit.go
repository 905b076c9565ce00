package index

// ShardsToFit is the fewest shards, up to most, that each fit in room bytes of a GPU. It is 0 if no number does.
func ShardsToFit(entities, names, dim int, room int64, most int) int {
	for shards := 1; shards <= most; shards++ {
		if GPUBytes(ShareOf(entities, shards), ShareOf(names, shards), dim) <= room {
			return shards
		}
	}
	return 0
}

// ShareOf is about the most of n things that one shard gets. Hashing is not quite even.
func ShareOf(n, shards int) int { return n/shards + n/shards/50 }
