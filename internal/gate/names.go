package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

const (
	mostNames = 512
	// leastScore is far below any model's threshold. An entity whose vectors do not go with its name scores less.
	leastScore = 0.05
)

// ownNames is the share of a sample of the index's labels that link to their entity, or to a namesake.
func ownNames(ctx context.Context, linker api.Linker, from *index.Index) (v1.Fraction, error) {
	var right, all int
	for shard := range from.Shards {
		sample, err := sampleOf(ctx, from, shard, max(mostNames/len(from.Shards), 2))
		if err != nil {
			return "", err
		}
		for some := range slices.Chunk(sample, batch) {
			documents := make([]router.Document, len(some))
			for i, entity := range some {
				documents[i] = router.Document{Text: entity.Label, Mentions: []router.GivenMention{{End: len(entity.Label)}}}
			}
			linked, err := link(ctx, linker, documents, router.Options{Offsets: router.UTF8, Threshold: new(leastScore)})
			if err != nil {
				return "", fmt.Errorf("linking the new revision's own names: %w", err)
			}
			for i, d := range linked {
				if got := d.Mentions[0]; got.Entity != nil && (*got.Entity == some[i].ID || strings.EqualFold(got.Label, some[i].Label)) {
					right++
				}
			}
		}
		all += len(sample)
	}
	if all == 0 {
		return "", nil
	}
	return v1.NewFraction(float64(right) / float64(all)), nil
}

func sampleOf(ctx context.Context, from *index.Index, shard, most int) (sample []index.Sampled, err error) {
	name := index.ShardFolder(shard) + index.NameSample
	root, err := from.Fetch(ctx, from.Files.Under(name))
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(root, name))
	if err == nil {
		err = json.Unmarshal(content, &sample)
	}
	sample = slices.DeleteFunc(sample, func(s index.Sampled) bool { return utf8.RuneCountInString(s.Label) > router.MaxSpanCharacters })
	return sample[:min(len(sample), most)], err
}
