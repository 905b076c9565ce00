// Command bench measures what docs/performance.md reports, each figure beside
// its peer on the same cores. `make bench` runs it from the checkout's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// bench has the options that all rows share.
type bench struct {
	linkfleet, data, peer, python string
	// index and documents replace those of the data.
	index, documents string
	work, plots      string
	rounds, vectors  int
	gpu              bool
}

// row is one measurement. Those that are not usual take many minutes, or a GPU.
type row struct {
	name    string
	usual   bool
	measure func(*bench, context.Context) ([]chart, error)
}

var rows = []row{
	{"build", true, (*bench).build},
	{"pipeline", true, (*bench).pipeline},
	{"faces", true, (*bench).faces},
	{"processes", true, (*bench).processes},
	{"latency", true, (*bench).latency},
	{"fanout", true, fleetBenchmarks("FanOut")},
	{"knn", true, (*bench).knn},
	{"start", true, (*bench).start},
	{"length", true, (*bench).length},
	{"memory", true, (*bench).memory},
	{"base", false, (*bench).base},
	{"import", false, (*bench).imported},
	{"lexicon", false, (*bench).lexicon},
	{"simulated", false, fleetBenchmarks("Simulated")},
	{"texts", false, (*bench).texts},
}

func main() {
	var b bench
	chosen := flag.String("rows", "", "rows to measure, with commas between, or usual (the default) for those up to memory: "+rowNames())
	flag.StringVar(&b.linkfleet, "linkfleet", "bin/linkfleet", "the binary to measure")
	flag.StringVar(&b.data, "data", "", "folder with kb/ and bench.jsonl")
	flag.StringVar(&b.peer, "peer", "", "path of peer.py")
	flag.StringVar(&b.python, "python", "", "Python with the packages of bench/requirements.txt (default one under .toolchain/)")
	flag.StringVar(&b.index, "index", "", "index to serve, built from the data's kb/ if it is missing (default under -work)")
	flag.StringVar(&b.documents, "documents", "", "JSON Lines to link in place of the data's bench.jsonl")
	flag.StringVar(&b.work, "work", ".bench", "folder for indexes and scratch files")
	flag.StringVar(&b.plots, "plots", "", "folder to write an SVG of each chart to")
	flag.IntVar(&b.rounds, "rounds", 1, "how often to race the peer; medians are reported")
	flag.IntVar(&b.vectors, "vectors", 16_470_000, "how many vectors the import row makes")
	flag.BoolVar(&b.gpu, "gpu", false, "serve from the first visible GPU")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, *chosen)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, names string) error {
	chosen, err := chooseRows(names)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(chosen, func(r row) bool { return r.name == "pipeline" }) { // Before any index is built.
		if err := errors.Join(b.needData(), b.needPeer()); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(b.work, 0o755); err != nil {
		return err
	}
	fmt.Printf("%d cores\n", runtime.GOMAXPROCS(0))
	for _, r := range chosen {
		charts, err := r.measure(b, ctx)
		for _, c := range charts {
			c.print(os.Stdout)
			if b.plots != "" {
				err = errors.Join(err, os.WriteFile(filepath.Join(b.plots, c.name+".svg"), c.svg(), 0o644))
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	return nil
}

func chooseRows(names string) (chosen []row, err error) {
	for name := range strings.SplitSeq(names, ",") {
		name, before := strings.TrimSpace(name), len(chosen)
		for _, r := range rows {
			if r.name == name || r.usual && (name == "usual" || names == "") {
				chosen = append(chosen, r)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("there is no row %q; choose from usual, %s", name, rowNames())
		}
	}
	return chosen, nil
}

func rowNames() string {
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.name
	}
	return strings.Join(names, ", ")
}

// fleetBenchmarks is a row that the benchmarks in the fleet folder measure, and print themselves.
func fleetBenchmarks(pattern string) func(*bench, context.Context) ([]chart, error) {
	return func(_ *bench, ctx context.Context) ([]chart, error) {
		cmd := command(ctx, "go", "test", "./bench/fleet", "-run", "^$", "-bench", pattern, "-benchtime", "1x")
		cmd.Stdout = os.Stdout
		_, err := run(cmd)
		return nil, err
	}
}

func (b *bench) kb() string { return filepath.Join(b.data, "kb") }

func (b *bench) needData() error {
	return need("DATA", b.data, "a folder with kb/ and bench.jsonl", b.kb(), filepath.Join(b.data, "bench.jsonl"))
}

func (b *bench) needPeer() error { return need("PEER", b.peer, "the path of peer.py", b.peer) }

// need explains a make variable that is unset, or whose paths are missing.
func need(variable, value, meaning string, paths ...string) error {
	if value == "" {
		return fmt.Errorf("set %s to %s, or BENCH_ROOT to a folder with data/ and tools/peer.py", variable, meaning)
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%s must be %s: %w", variable, meaning, err)
		}
	}
	return nil
}

// scratch makes a folder for one row, which the caller removes.
func (b *bench) scratch() (string, error) { return os.MkdirTemp(b.work, "scratch-") }
