package controllers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSamplesAreAdmitted(t *testing.T) {
	s := newSpace(t)
	samples, err := filepath.Glob("../config/samples/linkfleet_*.yaml")
	if err != nil || len(samples) != 2 {
		t.Fatalf("samples %v, error %v", samples, err)
	}
	for _, sample := range samples {
		content, err := os.ReadFile(sample)
		s.check(err)
		s.check(create(t.Context(), s.name, string(content)))
	}
}

func TestMistakesAreRefusedWithTheRemedy(t *testing.T) {
	s := newSpace(t)
	index := func(spec string) string { return manifest("EntityIndex", "kb", spec) }
	linker := func(spec string) string { return manifest("Linker", "news", "{indexRef: {name: kb}, "+spec+"}") }
	for _, test := range []struct{ manifest, want string }{
		{index(`{source: {}}`), "exactly one of kb and index"},
		{index(`{source: {kb: "s3://a"}}`), "needs storage"},
		{index(`{source: {index: "s3://a"}, shards: 2}`), "remove model, shards and storage"},
		{index(`{source: {index: "s3://a", links: "s3://b"}}`), "are read with kb"},
		{index(`{source: {index: "/etc"}}`), "must be s3://bucket/path"},
		{index(`{source: {index: "s3://key:secret@a/b"}}`), "credentials belong in secretRef"},
		{index(`{source: {index: "pvc://a/../b"}}`), "'..' segment"},
		{index(`{source: {kb: "s3://a"}, storage: "s3://b", model: large}`), "must be small, base"},
		{index(`{source: {index: "s3://a"}, resources: {limits: {memory: "1e1.5"}}}`), "must be an amount"},
		{manifest("Linker", "2nd", `{indexRef: {name: kb}}`), "must begin with a letter"},
		{linker(`threshold: "1.5"`), "decimal from 0 to 1"},
		{linker(`sources: [google]`), "supported values"},
		{linker(`services: [{kind: places, url: "https://a"}]`), "needs keyRef"},
		{linker(`services: [{kind: wikidata, url: "https://a"}]`), "set contact"},
		{linker(`services: [{kind: searxng, url: "https://me:secret@a"}]`), "no password"},
	} {
		if err := create(t.Context(), s.name, test.manifest); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: error %v, want %q", test.manifest, err, test.want)
		}
	}
}
