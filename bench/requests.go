package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/model"
)

// alone times one document on an idle server, in seconds.
func alone(ctx context.Context, front server, d document) (float64, error) {
	result, err := send(ctx, overHTTP(front.url), []document{d}, 1)
	return result.seconds, err
}

func (b *bench) latency(ctx context.Context) ([]chart, error) {
	w, err := b.workload(b.presetIndex(ctx, model.Default))
	if err != nil {
		return nil, err
	}
	all, err := sentences(w.timed)
	if err != nil {
		return nil, err
	}
	w.timed = evenly(all, 200)
	var ours []float64
	if err := w.serving(ctx, w.embedded, func(front server, _ *servers) error {
		for _, d := range w.timed {
			seconds, err := alone(ctx, front, d)
			if ours = append(ours, 1000*seconds); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	file := filepath.Join(b.work, "sentences.jsonl")
	if err := os.WriteFile(file, jsonLines(w.timed), 0o644); err != nil {
		return nil, err
	}
	peer, err := b.timePeer(ctx, file, w.Entities, "--latency")
	if err != nil {
		return nil, err
	}
	c := chart{name: "latency", title: "One sentence on an idle server", unit: "median milliseconds", bars: []bar{
		{"linkfleet serve, over HTTP", median(ours), false}, {"PyTorch, tuned", peer.Tuned, true}, {"PyTorch, released", peer.Released, true},
	}}
	c.note("%d sentences of %d characters on average; linkfleet's p99 is %s", len(ours), characters(w.timed)/len(ours), figure(quantile(ours, 0.99)))
	c.atMost("share of tuned", median(ours)/peer.Tuned, 0.5)
	return []chart{c}, nil
}

func (b *bench) start(ctx context.Context) ([]chart, error) {
	w, err := b.workload(b.presetIndex(ctx, model.Default))
	if err != nil {
		return nil, err
	}
	values, err := inTurn(closeRounds, func() (float64, error) {
		cmd := command(ctx, b.linkfleet, w.onDevice("link")...)
		cmd.Stdin = strings.NewReader("Marie Curie was born in Warsaw.\n")
		used, err := run(cmd)
		return used.seconds, err
	})
	if err != nil {
		return nil, err
	}
	c := chart{name: "start", title: "link on one sentence", unit: "seconds", bars: []bar{{label: "from the process's start to its end", value: median(values[0])}}}
	c.atMost("seconds", median(values[0]), 1.5)
	return []chart{c}, nil
}

// length compares one document with ten of a tenth its length, which together have the same text.
func (b *bench) length(ctx context.Context) ([]chart, error) {
	const article, times = 50_000, 10
	w, err := b.workload(b.presetIndex(ctx, model.Default))
	if err != nil {
		return nil, err
	}
	var prose, names []rune
	for i := 0; len(prose) < times*article; i++ {
		prose = append(prose, []rune(w.timed[i%len(w.timed)].Text+"\n")...)
	}
	enough := errors.New("enough names")
	if err := kb.Read(ctx, []string{b.kb()}, func(entity kb.Entity, _ kb.Place) error {
		if names = append(names, []rune(entity.Label()+", ")...); len(names) >= times*article {
			return enough
		}
		return nil
	}); !errors.Is(err, enough) {
		return nil, errors.Join(err, fmt.Errorf("the KB's labels do not fill %d characters", times*article))
	}
	c := chart{name: "length", title: "One long document", unit: "processor seconds"}
	for i, text := range [][]rune{prose, names} {
		kind := []string{"prose", "names"}[i]
		var costs [2]float64
		for j, size := range []int{article, times * article} {
			w.timed = nil
			for piece := range slices.Chunk(text[:times*article], size) {
				w.timed = append(w.timed, document{Text: string(piece)})
			}
			if _, costs[j], err = w.pass(ctx, w.embedded, 1); err != nil {
				return nil, err
			}
			costs[j] /= float64(len(w.timed))
			c.bars = append(c.bars, bar{label: fmt.Sprintf("%s, %d characters", kind, size), value: costs[j]})
		}
		c.atMost("cost of ten times the "+kind, costs[1]/costs[0], 11)
	}
	return []chart{c}, nil
}

// memory streams sentences through a server. Each also has another entity's name, so that the whole index is read.
func (b *bench) memory(ctx context.Context) ([]chart, error) {
	const total, steps = 100_000, 5
	w, err := b.workload(b.presetIndex(ctx, model.Default))
	if err != nil {
		return nil, err
	}
	all, err := sentences(w.timed)
	var labels []string
	if err := errors.Join(err, kb.Read(ctx, []string{b.kb()}, func(entity kb.Entity, _ kb.Place) error {
		labels = append(labels, entity.Label())
		return nil
	})); err != nil {
		return nil, err
	}
	stream := make([]document, total)
	for i := range stream {
		stream[i] = all[i%len(all)]
		stream[i].Text = labels[i*7919%len(labels)] + ": " + stream[i].Text
	}
	c := chart{name: "memory", title: fmt.Sprintf("Serving %d entities", w.Entities), unit: "resident MiB"}
	if err := w.serving(ctx, w.embedded, func(front server, running *servers) error {
		for part := range slices.Chunk(stream, total/steps) {
			_, err := send(ctx, overHTTP(front.url), part, usualClients())
			held, readErr := running.memory(resident)
			if err := errors.Join(err, readErr); err != nil {
				return err
			}
			c.bars = append(c.bars, bar{label: fmt.Sprintf("after %d documents", (len(c.bars)+1)*len(part)), value: held})
		}
		peak, peakErr := running.memory(peakResident)
		own, err := running.memory(unshared)
		c.note("not in mapped files: %s MiB", figure(own))
		c.atMost("peak GiB", peak/1024, 1)
		c.atMost("growth after the first step", c.bars[steps-1].value/c.bars[0].value, 1.05)
		return errors.Join(err, peakErr)
	}); err != nil {
		return nil, err
	}
	return []chart{c}, nil
}
