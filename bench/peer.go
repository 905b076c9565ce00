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

// peerSpeeds are characters a second.
type peerSpeeds struct{ Released, Tuned float64 }

func preparePython(ctx context.Context) (string, error) {
	python := venv + "/bin/python"
	if _, err := os.Stat(venv + "/bin/pip"); err != nil {
		if err := run(ctx, "python3", "-m", "venv", "--clear", venv); err != nil {
			return "", fmt.Errorf("%w; install Python 3.11 or later with its venv module, or set PYTHON to one with the packages of bench/requirements.txt", err)
		}
	}
	return python, run(ctx, python, "-m", "pip", "install", "--disable-pip-version-check", "--requirement", "bench/requirements.txt")
}

func timePeer(ctx context.Context, python, script, documents string, entities int) (peerSpeeds, error) {
	fmt.Fprintln(os.Stderr, "Timing the peer, which takes some minutes")
	var out bytes.Buffer
	cmd := command(ctx, python, script, documents, "--entities", strconv.Itoa(entities))
	cmd.Stdout = &out
	if err := cmd.Run(); err != nil {
		return peerSpeeds{}, fmt.Errorf("%s: %w", cmd, err)
	}
	return parsePeer(out.Bytes())
}

func parsePeer(output []byte) (peerSpeeds, error) {
	output = bytes.TrimSpace(output)
	last := output[bytes.LastIndexByte(output, '\n')+1:]
	var speeds peerSpeeds
	if err := json.Unmarshal(last, &speeds); err != nil || speeds.Released <= 0 || speeds.Tuned <= 0 {
		return speeds, fmt.Errorf("the peer's last line does not give its released and tuned speeds: %q", last)
	}
	return speeds, nil
}
