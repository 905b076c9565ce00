package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// closeRounds is how often figures that should be near each other are taken. Each is of a new process.
const closeRounds = 5

// workload is an index and the documents to link with it.
type workload struct {
	*bench
	built
	warmUp, timed []document
}

func (b *bench) workload(x built, err error) (workload, error) {
	if err != nil {
		return workload{}, err
	}
	warmUp, warmUpErr := readDocuments(warmUpFile)
	timed, err := readDocuments(b.documentsFile())
	return workload{b, x, warmUp, timed}, errors.Join(warmUpErr, err)
}

// onDevice adds the flags of a process that computes.
func (w workload) onDevice(args ...string) []string {
	return append(args, "--index", w.dir, "--gpu="+strconv.FormatBool(w.gpu))
}

// layout starts the servers of a pipeline, and returns the one that links.
type layout func(context.Context, *servers) (server, error)

func (w workload) embedded(ctx context.Context, running *servers) (server, error) {
	return running.start(ctx, w.linkfleet, w.onDevice()...)
}

func (w workload) separate(ctx context.Context, running *servers) (server, error) {
	encoder, err := running.start(ctx, w.linkfleet, w.onDevice("encoder")...)
	args := []string{"router", "--index", w.dir, "--encoder", encoder.grpc}
	for i := 0; err == nil && i < len(w.Shards); i++ {
		var shard server
		shard, err = running.start(ctx, w.linkfleet, w.onDevice("shard", "--shard", strconv.Itoa(i))...)
		args = append(args, "--shard", shard.grpc)
	}
	if err != nil {
		return server{}, err
	}
	return running.start(ctx, w.linkfleet, args...)
}

// serving calls use with a pipeline that is new, and warm.
func (w workload) serving(ctx context.Context, start layout, use func(server, *servers) error) error {
	var running servers
	defer running.stop()
	front, err := start(ctx, &running)
	if err != nil {
		return err
	}
	if _, err := send(ctx, overHTTP(front.url), w.warmUp, usualClients()); err != nil {
		return err
	}
	return use(front, &running)
}

// pass is one timing of the documents over HTTP, and the servers' processor time for it.
func (w workload) pass(ctx context.Context, start layout, clients int) (result timing, cpuSeconds float64, err error) {
	err = w.serving(ctx, start, func(front server, running *servers) (err error) {
		before, beforeErr := running.cpuSeconds()
		result, err = send(ctx, overHTTP(front.url), w.timed, clients)
		after, afterErr := running.cpuSeconds()
		cpuSeconds = after - before
		return errors.Join(err, beforeErr, afterErr)
	})
	return result, cpuSeconds, err
}

func (w workload) speedOverGRPC(ctx context.Context) (speed float64, err error) {
	err = w.serving(ctx, w.embedded, func(front server, _ *servers) error {
		connection, err := grpc.NewClient(front.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
		if err != nil {
			return err
		}
		defer connection.Close()
		result, err := send(ctx, overGRPC(rpc.NewLinkerClient(connection)), w.timed, usualClients())
		speed = result.speed()
		return err
	})
	return speed, err
}

func (w workload) speedOfLink(ctx context.Context) (float64, error) {
	cmd := command(ctx, w.linkfleet, w.onDevice("link")...)
	cmd.Stdout = nil
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	answers := bufio.NewReader(out)
	result, err := pipe(in, answers, w.warmUp)
	if err == nil {
		result, err = pipe(in, answers, w.timed)
	}
	return result.speed(), errors.Join(err, in.Close(), cmd.Wait())
}

// floorRatio is a speed against the peer's released form below which something is broken, and the run fails.
const floorRatio = 4

func (b *bench) pipeline(ctx context.Context) ([]chart, error) {
	c, overReleased, err := b.race(ctx, model.Default, transformer.Small)
	if err != nil {
		return nil, err
	}
	if c.atLeast("times released", overReleased, 10); overReleased < floorRatio {
		err = fmt.Errorf("linkfleet is under %d times the speed of the peer's released form", floorRatio)
	}
	return []chart{c}, err
}

func (b *bench) base(ctx context.Context) ([]chart, error) {
	c, overReleased, err := b.race(ctx, "base", transformer.Base)
	if err != nil {
		return nil, err
	}
	c.note("times released: %s", figure(overReleased))
	return []chart{c}, nil
}

// race runs Linkfleet before and after each run of the peer, never beside it.
func (b *bench) race(ctx context.Context, preset string, encoder transformer.Source) (c chart, overReleased float64, err error) {
	w, err := b.workload(b.presetIndex(ctx, preset))
	if err != nil {
		return c, 0, err
	}
	var last timing
	var released []float64
	ours := func() (_ float64, err error) {
		last, _, err = w.pass(ctx, w.embedded, usualClients())
		return last.speed(), err
	}
	values, err := inTurn(b.rounds, ours, func() (float64, error) {
		peer, err := b.timePeer(ctx, b.documentsFile(), w.Entities, "--encoder", encoder.Repo)
		released = append(released, peer.Released)
		return peer.Tuned, err
	}, ours, ours)
	if err != nil {
		return c, 0, err
	}
	speeds, tuned := slices.Concat(values[0], values[2], values[3]), values[1]
	c = chart{name: preset, title: "The whole pipeline with " + preset, unit: "characters a second", bars: []bar{
		{"linkfleet serve", median(speeds), false}, {"PyTorch, tuned", median(tuned), true}, {"PyTorch, released", median(released), true},
	}}
	c.note("%d documents, %d characters, %d entities; linkfleet found %d mentions", len(w.timed), last.characters, w.Entities, last.mentions)
	c.note("each run: linkfleet %.0f, tuned %.0f, released %.0f", speeds, tuned, released)
	c.atLeast("times tuned", median(speeds)/median(tuned), 2)
	return c, median(speeds) / median(released), nil
}

func (b *bench) faces(ctx context.Context) ([]chart, error) {
	w, err := b.workload(b.presetIndex(ctx, model.Default))
	if err != nil {
		return nil, err
	}
	values, err := inTurn(closeRounds,
		func() (float64, error) {
			result, _, err := w.pass(ctx, w.embedded, usualClients())
			return result.speed(), err
		},
		func() (float64, error) { return w.speedOverGRPC(ctx) },
		func() (float64, error) { return w.speedOfLink(ctx) })
	if err != nil {
		return nil, err
	}
	speeds := []float64{median(values[0]), median(values[1]), median(values[2])}
	c := chart{name: "faces", title: "Three ways in", unit: "characters a second", bars: []bar{
		{label: "HTTP", value: speeds[0]}, {label: "gRPC", value: speeds[1]}, {label: "linkfleet link", value: speeds[2]},
	}}
	c.atLeast("the slowest's share of the fastest", slices.Min(speeds)/slices.Max(speeds), 0.9)
	return []chart{c}, nil
}

func (b *bench) processes(ctx context.Context) ([]chart, error) {
	w, err := b.workload(b.shardedIndex(ctx, 4))
	if err != nil {
		return nil, err
	}
	var used [2][]float64
	measure := func(i int, start layout) func() (float64, error) {
		return func() (float64, error) {
			result, cpuSeconds, err := w.pass(ctx, start, usualClients())
			used[i] = append(used[i], cpuSeconds)
			return result.speed(), err
		}
	}
	values, err := inTurn(closeRounds, measure(0, w.embedded), measure(1, w.separate))
	if err != nil {
		return nil, err
	}
	c := chart{name: "processes", title: "A router, an encoder and 4 shards", unit: "characters a second", bars: []bar{
		{label: "in one process", value: median(values[0])}, {label: "in six", value: median(values[1])},
	}}
	c.note("processor seconds: %s and %s", figure(median(used[0])), figure(median(used[1])))
	c.atLeast("share of the embedded speed", median(values[1])/median(values[0]), 0.8)
	return []chart{c}, nil
}

// texts is the figure that BELA's authors give for their model on an A100. It needs an index of that model.
func (b *bench) texts(ctx context.Context) ([]chart, error) {
	const published, gpuClients = 53, 64
	if b.index == "" {
		return nil, errors.New("set INDEX to the index to serve, such as one imported from BELA's files")
	}
	w, err := b.workload(readIndex(ctx, b.index))
	if err != nil {
		return nil, err
	}
	clients, device := usualClients(), "the CPU"
	if b.gpu {
		clients, device = gpuClients, "a GPU"
	}
	result, _, err := w.pass(ctx, w.embedded, clients)
	if err != nil {
		return nil, err
	}
	rate := float64(len(w.timed)) / result.seconds
	c := chart{name: "texts", title: "Linking on " + device, unit: "texts a second", bars: []bar{{"linkfleet serve", rate, false}}}
	if w.Imported { // Any other model does other work.
		c.bars = append(c.bars, bar{"BELA on an A100, as published", published, true})
	}
	c.note("%d texts of %d characters on average, %d entities", len(w.timed), result.characters/len(w.timed), w.Entities)
	if b.gpu && w.Imported {
		c.atLeast("times the published figure", rate/published, 10)
	}
	return []chart{c}, nil
}
