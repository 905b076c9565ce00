package placement

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Shortfall says why so many workers with one need cannot all be placed, or is "" if they can.
func Shortfall(pools []Pool, need Need, workers int) string {
	var largest int64
	offered, fitting := 0, 0
	for _, pool := range pools {
		if pool.offers(need) {
			offered, largest = offered+pool.Free, max(largest, pool.Bytes)
			if pool.Fits(need) {
				fitting += pool.Free
			}
		}
	}
	kind := strings.TrimSpace(need.Product + " GPU")
	if need.Profile != "" {
		kind = strings.TrimSpace(need.Product + " MIG slice " + need.Profile)
	}
	switch {
	case fitting >= workers:
		return ""
	case offered == 0:
		return fmt.Sprintf("needs %d × %s on a healthy, free %s, and 0 bytes are available; add or free such a device, or ask for another",
			workers, size(need.Bytes), kind)
	case fitting == 0:
		return fmt.Sprintf("needs %s on one %s, and the most available is %s; ask for a larger device or, for an index, more shards",
			size(need.Bytes), kind, size(largest))
	}
	return fmt.Sprintf("needs %d × %s, each on a %s of its own, and %d are available, with up to %s; add or free %d, or ask for fewer replicas",
		workers, size(need.Bytes), kind, fitting, size(largest), workers-fitting)
}

func size(bytes int64) string {
	return fmt.Sprintf("%d bytes (%s)", bytes, humanize.IBytes(uint64(bytes)))
}

// CardBytes is the most memory that so many devices of a kind each have, or 0. Shards are cut to that size.
func CardBytes(pools []Pool, kind Need, devices int) (most int64) {
	free := map[int64]int{}
	for _, pool := range pools {
		if pool.offers(kind) {
			free[pool.Bytes] += pool.Free
		}
	}
	for bytes := range free {
		enough := 0
		for other, count := range free {
			if other >= bytes {
				enough += count
			}
		}
		if enough >= devices {
			most = max(most, bytes)
		}
	}
	return most
}
