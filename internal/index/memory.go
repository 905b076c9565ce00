package index

import (
	"context"
	"math"
	"path"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// ProcessBytes is the part of each of a manifest's memory needs that any process has, whatever it loads.
const ProcessBytes = 256 << 20

// EncoderMemoryBytes is what an encoder of these files needs: its weights in the page cache, and packed copies of the layers.
func (files Files) EncoderMemoryBytes() int64 {
	return 2*files.Under(ModelFolder).Size() + ProcessBytes
}

// Roles are the parts of an index that one process loads.
type Roles struct {
	Router, Encoder bool
	// Shard reports whether it loads a shard. If nil, it loads none.
	Shard func(number int) bool
	GPU   bool
}

// Embedded are the roles of a process that loads everything.
func Embedded(gpu bool) Roles { return Roles{true, true, func(int) bool { return true }, gpu} }

// CheckMemory explains a shortfall before loading starts, since the kernel kills without a word.
func (m *Manifest) CheckMemory(ctx context.Context, roles Roles) error {
	limit := uint64(math.MaxInt64)
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := source(); err == nil { // Otherwise it sets no limit.
			limit = min(limit, bytes)
		}
	}
	note, err := m.shortfall(roles, int64(limit))
	if note != "" {
		progress.Printf(ctx, "%s", note)
	}
	return err
}

// shortfall refuses only a limit that cannot do. Most files are mapped, and are read again if their pages are evicted.
func (m *Manifest) shortfall(roles Roles, limit int64) (note string, err error) {
	need, resident := int64(ProcessBytes), int64(0)
	add := func(loaded bool, bytes int64) {
		if loaded {
			need += max(0, bytes-ProcessBytes)
		}
	}
	add(roles.Router, m.RouterMemoryBytes)
	add(roles.Encoder, m.EncoderMemoryBytes)
	for number, shard := range m.Shards {
		if roles.Shard == nil || !roles.Shard(number) {
			continue
		}
		add(true, shard.MemoryBytes)
		for _, file := range m.Files.Under(ShardFolder(number)) {
			if name := path.Base(file.Name); !roles.GPU && (name == EntityIndex || name == NameIndex) {
				resident += file.Size
			}
		}
	}
	const remedy = "give it more memory, or spread more shards over more processes"
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	switch {
	case limit < resident:
		return "", fault.Input("this process may use %s of memory, and needs about %s, of which %s are search indexes that must stay in memory; %s",
			size(limit), size(need), size(resident), remedy)
	case limit < need:
		return "This process may use " + size(limit) + " of memory, and needs about " + size(need) + ". If it is slow or is killed, " + remedy + ".", nil
	}
	return "", nil
}
