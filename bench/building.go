package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/model"
)

// built is an index on disk.
type built struct {
	dir string
	index.Manifest
}

// indexPath is where the index of the data's KB is kept from run to run.
func (b *bench) indexPath(variant string) string {
	absolute, _ := filepath.Abs(b.kb()) // Without it, the name is still a name.
	return filepath.Join(b.work, fmt.Sprintf("%s-%.4x", variant, sha256.Sum256([]byte(absolute))))
}

// presetIndex is the index that was named, or else the KB's with a preset and the default settings.
func (b *bench) presetIndex(ctx context.Context, preset string) (built, error) {
	if b.index != "" {
		return b.buildOnce(ctx, b.index, "--model", preset)
	}
	return b.buildOnce(ctx, b.indexPath(preset), "--model", preset)
}

func (b *bench) shardedIndex(ctx context.Context, shards int) (built, error) {
	whole, err := b.presetIndex(ctx, model.Default)
	if err != nil || len(whole.Shards) == shards {
		return whole, err
	}
	return b.buildOnce(ctx, b.indexPath(fmt.Sprint("shards", shards)), "--base", whole.dir, "--shards", strconv.Itoa(shards))
}

func (b *bench) buildOnce(ctx context.Context, dir string, args ...string) (built, error) {
	if _, err := os.Stat(filepath.Join(dir, index.ManifestName)); err == nil {
		fmt.Fprintf(os.Stderr, "Using the index in %s; delete it to build it again\n", dir)
	} else if _, err := b.buildKB(ctx, dir, args...); err != nil {
		return built{}, err
	}
	return readIndex(ctx, dir)
}

func (b *bench) buildKB(ctx context.Context, dir string, args ...string) (cost, error) {
	if err := b.needData(); err != nil {
		return cost{}, err
	}
	return run(command(ctx, b.linkfleet, append([]string{"index", "build", "--kb", b.kb(), "--out", dir}, args...)...))
}

func readIndex(ctx context.Context, dir string) (built, error) {
	opened, err := index.Open(ctx, dir)
	if err != nil {
		return built{}, err
	}
	return built{dir, opened.Manifest}, opened.Close()
}

// build times a full build, and one on its base after a dozen changes.
func (b *bench) build(ctx context.Context) ([]chart, error) {
	dir := b.indexPath(model.Default)
	full, err := b.buildKB(ctx, dir)
	if err != nil {
		return nil, err
	}
	scratch, err := b.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	changed, count := filepath.Join(scratch, "kb.jsonl"), 0
	const each, apart = 4, 1000
	if err := b.rewriteKB(ctx, changed, func(entity kb.Entity) []kb.Entity {
		other := kb.Entity{ID: entity.ID, Labels: map[string]string{"en": fmt.Sprint("Quillon Robotics ", count)}}
		if count++; count%apart != 0 || count > 3*each*apart {
			return []kb.Entity{entity}
		}
		added := kb.Entity{ID: other.ID + "-new", Labels: other.Labels}
		return [][]kb.Entity{nil, {other}, {entity, added}}[count/apart%3]
	}); err != nil {
		return nil, err
	}
	again, err := run(command(ctx, b.linkfleet, "index", "build", "--kb", changed, "--base", dir, "--out", filepath.Join(scratch, "index")))
	if err != nil {
		return nil, err
	}
	c := chart{name: "build", title: fmt.Sprintf("Building the index of %d entities", count), unit: "seconds", bars: []bar{
		{label: "in full", value: full.seconds}, {label: "with --base, after a dozen changes", value: again.seconds},
	}}
	c.note("processor seconds: %s and %s", figure(full.cpuSeconds), figure(again.cpuSeconds))
	c.atMost("minutes in full", full.seconds/60, 6)
	c.atMost("peak GiB in full", full.peakMiB/1024, 2)
	c.atMost("share of the time with --base", again.seconds/full.seconds, 0.1)
	return []chart{c}, nil
}

// rewriteKB writes, as JSON Lines, what each entity of the data's KB becomes.
func (b *bench) rewriteKB(ctx context.Context, path string, change func(kb.Entity) []kb.Entity) error {
	return writeFile(path, func(w *bufio.Writer) error {
		encoder := json.NewEncoder(w)
		return kb.Read(ctx, []string{b.kb()}, func(entity kb.Entity, _ kb.Place) (err error) {
			for _, changed := range change(entity) {
				err = errors.Join(err, encoder.Encode(changed))
			}
			return err
		})
	})
}

func writeFile(path string, write func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, mebibyte)
	return errors.Join(write(buffer), buffer.Flush(), file.Close())
}
