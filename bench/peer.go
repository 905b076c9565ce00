package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
)

const venv = ".toolchain/peer"

// peerFigures are characters a second or, with --latency, milliseconds.
type peerFigures struct{ Released, Tuned float64 }

func (b *bench) preparePython(ctx context.Context) error {
	if b.python != "" {
		return nil
	}
	if _, err := os.Stat(venv + "/bin/pip"); err != nil {
		if _, err := run(command(ctx, "python3", "-m", "venv", "--clear", venv)); err != nil {
			return fmt.Errorf("%w; install Python 3.11 or later with its venv module, or set PYTHON to one with the packages of bench/requirements.txt", err)
		}
	}
	b.python = venv + "/bin/python"
	_, err := run(command(ctx, b.python, "-m", "pip", "install", "--disable-pip-version-check", "--requirement", "bench/requirements.txt"))
	return err
}

// runPython decodes the last line of a script's output.
func (b *bench) runPython(ctx context.Context, result any, args ...string) error {
	if err := b.preparePython(ctx); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Timing the peer, which takes some minutes")
	var out bytes.Buffer
	cmd := command(ctx, b.python, args...)
	cmd.Stdout = &out
	if _, err := run(cmd); err != nil {
		return err
	}
	return lastLine(out.Bytes(), result)
}

func lastLine(output []byte, result any) error {
	output = bytes.TrimSpace(output)
	last := output[bytes.LastIndexByte(output, '\n')+1:]
	if err := json.Unmarshal(last, result); err != nil {
		return fmt.Errorf("the peer's last line does not give its figures: %q", last)
	}
	return nil
}

func (b *bench) timePeer(ctx context.Context, documents string, entities int, args ...string) (figures peerFigures, err error) {
	if err := b.needPeer(); err != nil {
		return figures, err
	}
	err = b.runPython(ctx, &figures, append([]string{b.peer, documents, "--entities", strconv.Itoa(entities)}, args...)...)
	if err == nil && (figures.Released <= 0 || figures.Tuned <= 0) {
		err = fmt.Errorf("%s gave no released and tuned figures", b.peer)
	}
	return figures, err
}
