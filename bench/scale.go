package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/worker"
)

// imported imports and serves synthetic vectors of BELA's width. As many as BELA has need 23 GB of disk.
func (b *bench) imported(ctx context.Context) ([]chart, error) {
	const dim, shards, queryCount = 300, 8, 256
	count := b.vectors
	scratch, err := b.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	files, source := release{scratch}, newClusters(count, dim)
	queries := source.draw(queryCount)
	exact := newExactSearch(queries, dim)
	if err := files.write(ctx, source, count, exact.see); err != nil {
		return nil, err
	}
	used, err := run(command(ctx, b.linkfleet, files.importArgs("--shards", strconv.Itoa(shards))...))
	if err := errors.Join(err, os.Remove(files.embeddings())); err != nil {
		return nil, err
	}
	x, err := readIndex(ctx, files.index())
	if err != nil {
		return nil, err
	}
	var running servers
	defer running.stop()
	all := router.FanOut{IndexDigest: x.Digest()}
	for i := range shards {
		shard, err := running.start(ctx, b.linkfleet, "shard", "--index", x.dir, "--shard", strconv.Itoa(i))
		if err != nil {
			return nil, err
		}
		remote, err := worker.Dial(shard.grpc, 0, "")
		if err != nil {
			return nil, err
		}
		defer remote.Close()
		all.Shards = append(all.Shards, remote)
	}
	c := chart{name: "import", title: fmt.Sprintf("%d × %d in %d shards", count, dim, shards), unit: "share of the exact answer"}
	c.note("import: %s s, %s processor seconds, %s MiB at the peak", figure(used.seconds), figure(used.cpuSeconds), figure(used.peakMiB))
	for _, proposed := range []int{neighbours, candidates.DenseModelEntities} {
		if err := measureRecall(ctx, &c, all, &running, queries, exact, proposed); err != nil {
			return nil, err
		}
	}
	own, ownErr := running.memory(unshared)
	held, err := running.memory(resident)
	c.note("all shards: %s MiB, and %s MiB with the mapped files that they read", figure(own), figure(held))
	return []chart{c}, errors.Join(err, ownErr)
}

// measureRecall asks for each query alone as a router does: a search, and then exact scores of what that proposed.
func measureRecall(ctx context.Context, c *chart, all worker.Searcher, running *servers, queries []float32, exact exactSearch, proposed int) error {
	var first, ten float64
	var milliseconds []float64
	before, beforeErr := running.cpuSeconds()
	for q, best := range exact.best {
		query, start := linalg.Row(queries, exact.queries.Inputs, q), time.Now()
		found, err := all.Search(ctx, &rpc.SearchRequest{Space: rpc.Space_SPACE_ENTITIES, Queries: query, K: int32(proposed)})
		if err != nil {
			return err
		}
		probe := &rpc.Probe{Vector: query, NameVector: make([]float32, names.Dim), Entities: found.GetResults()[0].GetEntities()}
		compared, err := all.Compare(ctx, &rpc.CompareRequest{Probes: []*rpc.Probe{probe}})
		if err != nil {
			return err
		}
		milliseconds = append(milliseconds, 1000*time.Since(start).Seconds())
		matches := compared.GetResults()[0].GetMatches()
		slices.SortFunc(matches, func(a, b *rpc.Match) int { return cmp.Compare(b.GetCosine(), a.GetCosine()) })
		for i, match := range matches[:min(len(matches), neighbours)] {
			switch at := slices.IndexFunc(best, func(s scored) bool { return syntheticID(s.row) == match.GetEntity() }); {
			case at == 0 && i == 0:
				first++
				fallthrough
			case at >= 0:
				ten++
			}
		}
	}
	after, err := running.cpuSeconds()
	count := float64(len(exact.best))
	c.bars = append(c.bars,
		bar{label: fmt.Sprintf("recall@1 of %d proposed", proposed), value: first / count},
		bar{label: fmt.Sprintf("recall@10 of %d proposed", proposed), value: ten / count / neighbours})
	c.note("one query, %d proposed: median %s ms, p99 %s ms, %s ms of the shards' processors",
		proposed, figure(median(milliseconds)), figure(quantile(milliseconds, 0.99)), figure(1000*(after-before)/count))
	return errors.Join(err, beforeErr)
}

// lexicon builds the lexicon and the name index of the KB, and of ten times the KB in ten times the
// shards. It imports narrow entity vectors, so that the transformer's time does not hide theirs.
func (b *bench) lexicon(ctx context.Context) ([]chart, error) {
	const times = 10
	if err := b.needData(); err != nil {
		return nil, err
	}
	c := chart{name: "lexicon", title: "Building the lexicon and the name index", unit: "processor seconds"}
	var entities [2]int
	var peaks [2]float64
	var lexicons [2]int64
	measure := func(i, copies int) func() (float64, error) {
		return func() (float64, error) {
			x, used, err := b.importNames(ctx, copies)
			entities[i], peaks[i], lexicons[i] = x.Entities, used.peakMiB, x.Files.Under(index.LexiconFolder).Size()
			return used.cpuSeconds, err
		}
	}
	// The short job is timed on both sides of the long one, as a shared machine's speed drifts.
	once := measure(0, 1)
	values, err := inTurn(b.rounds, once, once, measure(1, times), once, once)
	if err != nil {
		return nil, err
	}
	runs := [2][]float64{slices.Concat(values[0], values[1], values[3], values[4]), values[2]}
	for i, seconds := range runs {
		c.bars = append(c.bars, bar{label: fmt.Sprintf("%d entities", entities[i]), value: median(seconds)})
		c.note("%d entities: each run %.1f; %s MiB at the peak; a lexicon of %d MiB", entities[i], seconds, figure(peaks[i]), lexicons[i]/mebibyte)
	}
	c.atMost("growth in time", median(runs[1])/median(runs[0]), times)
	c.atMost("growth in memory", peaks[1]/peaks[0], times)
	return []chart{c}, nil
}

func (b *bench) importNames(ctx context.Context, copies int) (built, cost, error) {
	const dim = 8
	scratch, err := b.scratch()
	if err != nil {
		return built{}, cost{}, err
	}
	defer os.RemoveAll(scratch)
	files, path, count := release{scratch}, filepath.Join(scratch, "kb.jsonl"), 0
	if err := b.rewriteKB(ctx, path, func(entity kb.Entity) (all []kb.Entity) {
		for shift := range copies {
			all, count = append(all, respelt(entity, syntheticID(count), rune(shift))), count+1
		}
		return all
	}); err != nil {
		return built{}, cost{}, err
	}
	if err := files.write(ctx, newClusters(count, dim), count, func(int, []float32) {}); err != nil {
		return built{}, cost{}, err
	}
	used, err := run(command(ctx, b.linkfleet, files.importArgs("--kb", path, "--exact", "--shards", strconv.Itoa(copies))...))
	if err != nil {
		return built{}, cost{}, err
	}
	x, err := readIndex(ctx, files.index())
	return x, used, err
}

// respelt shifts the letters of an entity's names, so that each copy of a KB has other names of the same lengths and scripts.
func respelt(entity kb.Entity, id string, shift rune) kb.Entity {
	respell := func(name string) string {
		return strings.Map(func(r rune) rune {
			for _, letters := range [][2]rune{{'a', 'z'}, {'а', 'я'}, {'ا', 'غ'}, {'א', 'ת'}, {'क', 'ह'}, {'ァ', 'ヶ'}, {'一', '龥'}} {
				if r >= letters[0] && r <= letters[1] {
					return letters[0] + (r-letters[0]+shift)%(letters[1]-letters[0]+1)
				}
			}
			return r
		}, name)
	}
	entity.ID, entity.Labels, entity.Aliases = id, maps.Clone(entity.Labels), maps.Clone(entity.Aliases)
	for lang, label := range entity.Labels {
		entity.Labels[lang] = respell(label)
	}
	for lang, aliases := range entity.Aliases {
		entity.Aliases[lang] = nil
		for _, alias := range aliases {
			entity.Aliases[lang] = append(entity.Aliases[lang], respell(alias))
		}
	}
	return entity
}
