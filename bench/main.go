// Command bench races the served pipeline against a PyTorch linker on the same
// documents and the same cores. `make bench` runs it from the checkout's root.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	linkfleet = "bin/linkfleet"
	// The documents that warm the server up share no text with those that are timed.
	warmUp = "examples/sentences.jsonl"
	// Linkfleet must be this many times as fast as the peer's released form.
	requiredRatio = 4
)

type options struct{ data, peer, index, python string }

func main() {
	var o options
	flag.StringVar(&o.data, "data", "", "folder with kb/ and bench.jsonl")
	flag.StringVar(&o.peer, "peer", "", "path of peer.py")
	flag.StringVar(&o.index, "index", "", "index of the data's kb/, built if it is missing (default under .bench/)")
	flag.StringVar(&o.python, "python", "", "Python with torch, transformers and faiss-cpu (default one under .toolchain/)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := race(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func race(ctx context.Context, o options) error {
	kb, documents := filepath.Join(o.data, "kb"), filepath.Join(o.data, "bench.jsonl")
	if err := errors.Join(
		need("DATA", o.data, "a folder with kb/ and bench.jsonl", kb, documents),
		need("PEER", o.peer, "the path of peer.py", o.peer),
	); err != nil {
		return err
	}
	index, entities, err := prepareIndex(ctx, o.index, kb)
	if err != nil {
		return err
	}
	if o.python == "" {
		if o.python, err = preparePython(ctx); err != nil {
			return err
		}
	}
	// One after the other, so that each has the whole machine.
	ours, err := timeServer(ctx, index, documents)
	if err != nil {
		return err
	}
	theirs, err := timePeer(ctx, o.python, o.peer, documents, entities)
	if err != nil {
		return err
	}
	fmt.Printf("%d documents, %d characters, %d entities, %d cores; linkfleet found %d mentions\n\n",
		ours.documents, ours.characters, entities, runtime.GOMAXPROCS(0), ours.mentions)
	return report(os.Stdout, float64(ours.characters)/ours.elapsed.Seconds(), theirs)
}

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

// prepareIndex builds the index unless it exists, and returns its path and size.
func prepareIndex(ctx context.Context, index, kb string) (path string, entities int, err error) {
	if index == "" {
		absolute, err := filepath.Abs(kb)
		if err != nil {
			return "", 0, err
		}
		index = fmt.Sprintf(".bench/index-%.4x", sha256.Sum256([]byte(absolute)))
	}
	manifestPath := filepath.Join(index, "manifest.json")
	if _, err := os.Stat(manifestPath); err == nil {
		fmt.Fprintf(os.Stderr, "Using the index in %s; delete it to build it again\n", index)
	} else if err := run(ctx, linkfleet, "index", "build", "--kb", kb, "--out", index); err != nil {
		return "", 0, err
	}
	content, err := os.ReadFile(manifestPath)
	if err != nil {
		return "", 0, err
	}
	var manifest struct{ Entities int }
	if err := json.Unmarshal(content, &manifest); err != nil {
		return "", 0, fmt.Errorf("%s: %w", manifestPath, err)
	}
	return index, manifest.Entities, nil
}

func report(w io.Writer, speed float64, peer peerSpeeds) error {
	fmt.Fprintf(w, "%-15s %13s %18s\n", "", "characters/s", "linkfleet's ratio")
	fmt.Fprintf(w, "%-15s %13.0f\n", "linkfleet", speed)
	fmt.Fprintf(w, "%-15s %13.0f %17.2fx\n", "peer, released", peer.Released, speed/peer.Released)
	fmt.Fprintf(w, "%-15s %13.0f %17.2fx\n", "peer, tuned", peer.Tuned, speed/peer.Tuned)
	if speed < requiredRatio*peer.Released {
		return fmt.Errorf("linkfleet is under %d times the speed of the peer's released form", requiredRatio)
	}
	return nil
}

// command keeps a child's output off standard output, which holds the result.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

func run(ctx context.Context, name string, args ...string) error {
	cmd := command(ctx, name, args...)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}
