package train

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/router"
)

// smallKBMentions sizes the small KBs, by the mentions that each is cut out for.
var smallKBMentions = []int{40, 60, 100, 200, 500, 1500, 4000}

// examineSmallKBs links samples of the documents against small parts of the KB.
// In a team's own table the nearest entity is usually far away and wrong, and an
// exact name usually right. A ranker that knew only a large KB would misjudge both.
func (r *run) examineSmallKBs(ctx context.Context, linked []corpus.Set, seen []choice,
	examine func(context.Context, *router.Pipeline, corpus.Set) ([]choice, error),
) (all []choice, err error) {
	const keptEntities, keptNamesakes, leastExamples = 0.7, 0.25, 1000
	pool := corpus.Set{Name: "a small KB"}
	for _, set := range linked {
		// A long document would make even the smallest KB a large one.
		pool.Documents = append(pool.Documents, slices.DeleteFunc(slices.Clone(set.Documents), func(d corpus.Document) bool {
			return len(d.Mentions) > smallKBMentions[0]
		})...)
	}
	namesakes := map[string][]string{}
	for _, c := range seen {
		if namesakes[c.entity] == nil {
			for _, rival := range c.Candidates {
				if rival.Exact() && r.random.Float32() < keptNamesakes {
					namesakes[c.entity] = append(namesakes[c.entity], rival.Entity)
				}
			}
		}
	}
	samples, members := make([]corpus.Set, len(smallKBMentions)), make([]map[string]bool, len(smallKBMentions))
	for i, mentions := range smallKBMentions {
		samples[i], _ = sample(pool, mentions, r.random)
		members[i] = map[string]bool{}
		for _, d := range samples[i].Documents {
			for _, entity := range d.Entities {
				if entity != "" && r.random.Float32() < keptEntities {
					for _, id := range append([]string{entity}, namesakes[entity]...) {
						members[i][id] = true
					}
				}
			}
		}
	}
	parts := make([][]kb.Entity, len(members))
	if err := kb.Read(ctx, r.KB, func(entity kb.Entity, _ kb.Place) error {
		for i := range members {
			if members[i][entity.ID] {
				parts[i] = append(parts[i], entity)
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for i, part := range parts {
		if len(part) == 0 {
			continue
		}
		choices, err := r.examineIn(ctx, part, func(p *router.Pipeline) ([]choice, error) { return examine(ctx, p, samples[i]) })
		if err != nil {
			return nil, err
		}
		for j := 0; j < len(choices); j += 2 {
			choices[j].kb.MaxPopularity = 0
		}
		all = append(all, slices.Repeat(choices, min(4, 1+leastExamples/(len(choices)+1)))...)
	}
	return all, nil
}

// examineIn indexes some entities, for as long as examine runs.
func (r *run) examineIn(ctx context.Context, entities []kb.Entity, examine func(*router.Pipeline) ([]choice, error)) ([]choice, error) {
	file, dir := filepath.Join(r.scratch, "small.json"), filepath.Join(r.scratch, "small")
	content, err := json.Marshal(entities)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return nil, err
	}
	if _, err := indexer.Build(ctx, dir, indexer.Options{KB: []string{file}, Model: r.Out, Base: r.index}); err != nil {
		return nil, err
	}
	small, err := r.openBench(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer small.close()
	return examine(small.Pipeline)
}
