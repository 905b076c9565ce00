package gate

import (
	"cmp"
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
	"github.com/linkfleet/linkfleet/router/candidates"
)

const mostNames = 512

// ownNames is the share of a sample of the index's labels that link to their entity or a namesake.
// The lexicon would find them whatever the vectors are, so both kinds of kNN must find them too.
func ownNames(ctx context.Context, options Options) (v1.Fraction, error) {
	from, searches := options.Index, cmp.Or(options.Sources, candidates.All)&(candidates.Transliteration|candidates.Dense)
	if from.Imported { // Its vectors are those of whole articles, which a bare name need not come near.
		searches &^= candidates.Dense
	}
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
			linked, err := link(ctx, options.New, documents, router.Options{Offsets: router.UTF8, Threshold: new(0.0)})
			if err != nil {
				return "", fmt.Errorf("linking the new revision's own names: %w", err)
			}
			for i, d := range linked {
				if isRight(d.Mentions[0], some[i], searches) {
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

func isRight(got router.Link, want index.Sampled, searches candidates.Sources) bool {
	missed := slices.ContainsFunc(searches.Names(), func(source string) bool { return !slices.Contains(got.Sources, source) })
	return !missed && got.Entity != nil && (*got.Entity == want.ID || strings.EqualFold(got.Label, want.Label))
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
