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
)

// smallKBMentions sizes the small KBs, by the mentions that each is cut out for.
var smallKBMentions = []int{40, 60, 100, 200, 500, 1500, 4000}

// examineSmallKBs links samples of the documents against small parts of the KB.
// In a team's own table the nearest entity is usually far away and wrong, and an
// exact name usually right. A ranker that knew only a large KB would misjudge both.
func (r *run) examineSmallKBs(ctx context.Context, linked []corpus.Set, seen []choice) (inText, bare []choice, err error) {
	const keptEntities, keptNamesakes = 0.7, 0.25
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
		return nil, nil, err
	}
	for i, part := range parts {
		if len(part) == 0 {
			continue
		}
		choices, names, err := r.examineSmallKB(ctx, part, samples[i])
		if err != nil {
			return nil, nil, err
		}
		inText, bare = append(inText, choices...), append(bare, names...)
	}
	return inText, bare, nil
}

func (r *run) examineSmallKB(ctx context.Context, entities []kb.Entity, documents corpus.Set) (inText, bare []choice, err error) {
	const leastExamples = 1000
	file := filepath.Join(r.scratch, "small.json")
	content, err := json.Marshal(entities)
	if err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(file, content, 0o600); err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(r.scratch, "small")
	if _, err := indexer.Build(ctx, dir, indexer.Options{KB: []string{file}, Model: r.Out, Base: r.index}); err != nil {
		return nil, nil, err
	}
	small, err := r.openBench(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	defer small.close()
	pipeline := small.Pipeline
	if inText, err = examineGiven(ctx, pipeline, documents); err != nil {
		return nil, nil, err
	}
	for i := range inText {
		if i%2 == 0 {
			inText[i].kb.MaxPopularity = 0
		}
	}
	bare, err = r.examineNames(ctx, pipeline, []corpus.Set{documents}, nil)
	return slices.Repeat(inText, min(4, 1+leastExamples/len(inText))), bare, err
}
