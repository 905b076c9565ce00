// Package gpu_test drives the CUDA variant of the command, which `make test-gpu` builds.
package gpu_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

const (
	root = "../.."
	// Half precision is not the CPU's 8 bits, so scores differ a little.
	scoreTolerance = 0.1
	// A link with this score or more on one side must be on the other too.
	clearScore = 0.5
)

func linkfleet(t *testing.T, input string, environment []string, args ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), root+"/bin/cuda/linkfleet", args...)
	var problems bytes.Buffer
	command.Stdin, command.Stderr, command.Env = strings.NewReader(input), &problems, append(os.Environ(), environment...)
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, &problems)
	}
	return string(output), nil
}

func must(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, err := linkfleet(t, input, nil, args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func build(t *testing.T, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, "", append([]string{"index", "build", "--kb", root + "/examples/kb", "--shards", "2", "--out", dir}, flags...)...)
	return dir
}

func TestVariantRunsOnTheCPUAndNeverFallsBackToIt(t *testing.T) {
	const text = "Marie Curie was born in Warsaw."
	index := build(t)
	if got := must(t, text, "link", "--index", index); !strings.Contains(got, `"entity":"warsaw"`) {
		t.Errorf("on the CPU: %s", got)
	}
	for _, args := range [][]string{
		{"link", "--index", index}, {"serve", "encoder", "--index", index}, {"serve", "shard", "--shard=0", "--index", index},
		{"index", "build", "--kb", root + "/examples/kb", "--out", t.TempDir()},
	} {
		_, err := linkfleet(t, text, []string{"CUDA_VISIBLE_DEVICES="}, append(args, "--gpu")...)
		if err == nil || !strings.Contains(err.Error(), "a GPU was asked for and none can be used") {
			t.Errorf("%v with no card: %v", args, err)
		}
	}
}

func scores(t *testing.T, output string) map[string]float64 {
	t.Helper()
	found := map[string]float64{}
	for line := range strings.Lines(output) {
		var document struct {
			ID       string
			Mentions []struct {
				Start, End int
				Entity     string
				Score      float64
			}
		}
		if err := json.Unmarshal([]byte(line), &document); err != nil {
			t.Fatal(err)
		}
		for _, m := range document.Mentions {
			found[fmt.Sprintln(document.ID, m.Start, m.End, m.Entity)] = m.Score
		}
	}
	return found
}

func TestGPULinksAsTheCPUDoes(t *testing.T) {
	sentences, err := os.ReadFile(root + "/examples/sentences.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var found [2]map[string]float64
	for i, device := range []string{"--gpu=false", "--gpu"} {
		link := []string{"link", "--threshold=0", "--index", build(t, device), device}
		began := time.Now()
		found[i] = scores(t, must(t, string(sentences), link...))
		start, many := time.Since(began), strings.Repeat(string(sentences), 1000)
		began = time.Now()
		must(t, many, link...)
		t.Logf("%s: %.0f characters of JSON a second", device, float64(utf8.RuneCountInString(many))/(time.Since(began)-start).Seconds())
	}
	for i := range found {
		for link, score := range found[i] {
			if other := found[1-i][link]; score >= clearScore && math.Abs(score-other) > scoreTolerance {
				t.Errorf("the CPU gives %v and the GPU %v to %s", found[0][link], found[1][link], link)
			}
		}
	}
	if len(found[1]) < 50 {
		t.Errorf("only %d links were compared", len(found[1]))
	}
}
