package index

import (
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/fault"
)

func TestTooLittleMemoryIsExplainedBeforeLoading(t *testing.T) {
	const gib = 1 << 30
	shard := Shard{MemoryBytes: 4*gib + ProcessBytes}
	m := &Manifest{
		Shards: []Shard{shard, shard}, EncoderMemoryBytes: gib, RouterMemoryBytes: gib + ProcessBytes,
		Files: Files{{Name: "shards/0/" + EntityIndex, Size: gib}, {Name: "shards/0/" + EntityTable, Size: 3 * gib}, {Name: "shards/1/" + NameIndex, Size: gib}},
	}
	for _, test := range []struct {
		roles   Roles
		limit   int64
		refused bool
		want    string
	}{
		{Embedded(false), 10 * gib, false, ""},
		{Embedded(false), 3 * gib, false, "may use 3.0 GiB of memory, and needs about 10 GiB"},
		{Embedded(false), gib, true, "may use 1.0 GiB of memory, and needs about 10 GiB, of which 2.0 GiB"},
		{Embedded(true), gib, false, "needs about 10 GiB"},
		{Roles{Shard: func(number int) bool { return number == 1 }}, 5 * gib, false, ""},
		{Roles{Router: true}, 2 * gib, false, ""},
	} {
		said, err := m.shortfall(test.roles, test.limit)
		if err != nil {
			said = err.Error()
		}
		if fault.IsInput(err) != test.refused || (said == "") != (test.want == "") || !strings.Contains(said, test.want) {
			t.Errorf("with %d bytes: %q, refused %t; want %q", test.limit, said, err != nil, test.want)
		}
	}
}
