package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/index"
)

const (
	// twoRevisions has names of both shards, and one that only the newer KB knows.
	twoRevisions = `{"text":"Quillon Robotics hired Marie Curie in Madrid."}`
	quickCanary  = `canary: {stepSeconds: 5}`
	twoOfAll     = `replicas: 2, router: {replicas: 2}, rollout: {` + quickCanary + `}`
	pace         = 10 * time.Millisecond
)

// dozen is twelve entities that the example KB lacks.
func dozen() string {
	var lines strings.Builder
	lines.WriteString(`{"id":"quillon","label":"Quillon Robotics","description":"a drone maker in Tartu"}` + "\n")
	for i := range 11 {
		fmt.Fprintf(&lines, `{"id":"zorvath-%d","label":"%d Zorvath Cup","description":"a football tournament"}`+"\n", i, 2026+i)
	}
	return lines.String()
}

// buildNewer builds the example KB with a dozen entities more, at a location that it returns.
func (tm team) buildNewer() string {
	tm.Helper()
	tm.upload("dozen.jsonl", dozen())
	return tm.build("newer", "--kb", root+"/examples/kb", "--kb", tm.folder+"/dozen.jsonl")
}

func (tm team) moveTo(location string) {
	tm.Helper()
	tm.patch("entityindex/example", fmt.Sprintf(`{"source":{"index":%q}}`, location))
}

func (tm team) serving() string {
	tm.Helper()
	return tm.get("linker/example", `.status.revisions[?(@.role=="Serving")].name`)
}

// expect is the answer that the serving revision must give: that of one process with an index.
func (tm team) expect(location string) map[string][]document {
	tm.Helper()
	return map[string][]document{tm.serving(): tm.linkWith(location, twoRevisions)}
}

// awaitRollout also waits for the old revision's pods to go.
func (tm team) awaitRollout() {
	tm.Helper()
	tm.Log("\n" + tm.mustPlugin("", "rollout", "status", "example", "--timeout", patience.String()))
	tm.within(patience, "one revision is left", func() bool {
		revisions := strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", `--output=jsonpath={..labels.linkfleet\.dev/revision}`))
		return len(slices.Compact(revisions)) == 1
	})
}

func (tm team) awaitRejection(want string) {
	tm.Helper()
	_, err := tm.plugin("", "rollout", "status", "example", "--timeout", patience.String())
	if tm.Log(err); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
		tm.Fatalf("want a failure with %q", want)
	}
}

// uploadGolden marks the example sentences with an index's own links.
func (tm team) uploadGolden(location string) string {
	tm.Helper()
	sentences := tm.read("examples/sentences.jsonl")
	linked, golden := tm.linkWith(location, sentences), ""
	for i, line := range slices.Collect(strings.Lines(sentences)) {
		var d map[string]any
		tm.check(json.Unmarshal([]byte(line), &d))
		mentions := []map[string]any{}
		for _, m := range linked[i].Mentions {
			mentions = append(mentions, map[string]any{"start": m.Start, "end": m.End, "entity": m.Entity})
		}
		d["mentions"] = mentions
		marked, err := json.Marshal(d)
		tm.check(err)
		golden += string(marked) + "\n"
	}
	tm.upload("golden.jsonl", golden)
	return tm.folder + "/golden.jsonl"
}

func TestUpgradeUnderLoad(t *testing.T) {
	tm := newTeam(t)
	tm.applySamples()
	older, newer := tm.build("index", "--kb", root+"/examples/kb"), tm.buildNewer()
	tm.patch("linker/example", fmt.Sprintf(`{"rollout":{"gate":{"documents":%q},"canary":{"stepSeconds":15}}}`, tm.uploadGolden(older)))
	tm.await("Ready", "linker/example")
	want, oldFolder := tm.expect(older), tm.get("entityindex/example", ".status.revisions[0].name")
	tm.upload("indexes/example/"+oldFolder+"/notes.txt", "not the operator's")
	load := tm.startTraffic(twoRevisions, 4, pace)

	tm.upload("kb/dozen.jsonl", dozen())
	tm.patch("entityindex/example", `{"shards":3,"source":{"version":"2"},"revisionHistoryLimit":0}`)
	tm.awaitRollout()
	maps.Copy(want, tm.expect(newer))
	load.finish(10_000, want)
	if got := want[tm.serving()][0].Mentions; len(want) != 2 || got[0].Entity != "quillon" {
		t.Errorf("the new revision links %+v", got)
	}
	t.Log("the gate measured", tm.get("linker/example", ".status.rollout.gate"))

	tm.within(2*time.Minute, "the old revision is forgotten", func() bool { return tm.get("entityindex/example", ".status.revisions[0].name") != oldFolder })
	if left := tm.list("indexes/example/" + oldFolder); len(left) != 1 || path.Base(left[0]) != "notes.txt" {
		t.Errorf("of the old revision's folder, %q is left", left)
	}
}

func TestUpgradeWithNoSpareGPU(t *testing.T) {
	tm := newGPUTeam(t)
	tm.declare(`replicas: 2, gpu: {product: A100}`, `gpu: {product: A100}, `+twoOfAll) // There are four whole A100s.
	newer := tm.buildNewer()
	tm.await("Ready", "entityindex/example", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 4, pace)

	tm.moveTo(newer)
	tm.awaitRollout()
	maps.Copy(want, tm.expect(newer))
	load.finish(10_000, want)
	if shards, encoders := len(tm.readyPods(v1.ComponentShard)), len(tm.readyPods(v1.ComponentEncoder)); len(want) != 2 || shards != 2 || encoders != 2 {
		t.Errorf("%d revisions answered, and %d shards and %d encoders remain", len(want), shards, encoders)
	}
}

func TestOnlyGPUIsGivenUpOnlyByConsent(t *testing.T) {
	tm := newGPUTeam(t)
	tm.declare(`gpu: {product: A30}`, "")
	newer := tm.buildNewer()
	tm.await("Ready", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, pace)
	tm.moveTo(newer)
	tm.awaitRejection(`GPUsDoNotFit.*needs 1 × \d+ bytes.*0 bytes are available.*allowDowntime`)
	load.finish(100, want)

	tm.patch("entityindex/example", `{"allowDowntime":true}`)
	tm.awaitRollout()
	tm.startTraffic(twoRevisions, 1, pace).finish(1, tm.expect(newer))
}

func TestWorseIndexIsRejected(t *testing.T) {
	tm := newTeam(t)
	tm.declare("", fmt.Sprintf(`rollout: {gate: {documents: "%s/golden.jsonl"}}`, tm.folder))
	tm.uploadGolden(tm.folder + "/index")
	worse := tm.build("worse", "--kb", root+"/examples/kb/people.jsonl", "--kb", root+"/examples/kb/things.jsonl")
	tm.await("Ready", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, pace)

	tm.moveTo(worse)
	tm.awaitRejection(`GateFailed.*F1 on the golden documents falls from 1.0000 to 0\.\d+`)
	var gate v1.GateResult
	tm.check(json.Unmarshal([]byte(tm.get("linker/example", ".status.rollout.gate")), &gate))
	if first := gate.Changes[0]; first.Document == "" || first.End <= first.Start || first.Old != first.Golden || first.New == first.Golden {
		t.Errorf("the gate reports %+v", gate)
	}
	if shown := tm.kubectl("get", "linkfleet,events", "--output=yaml") + tm.kubectl("logs", "--selector=linkfleet.dev/workload", "--tail=-1"); strings.Contains(shown, "Paris Hilton") ||
		strings.Contains(shown, "Quillon") || strings.Contains(shown, tm.newCaller().token) {
		t.Error("text or the token is in a status, an event or a log")
	}
	tm.within(2*time.Minute, "its pods are gone", func() bool {
		return len(strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", "--output=name"))) == 1
	})
	load.finish(100, want)
}

func TestCorruptIndexIsRejected(t *testing.T) {
	tm := newTeam(t)
	tm.declare("", "")
	corrupt := tm.buildNewer()
	files := tm.list("newer")
	file := files[slices.IndexFunc(files, func(name string) bool { return path.Base(name) == index.EntityTable })]
	content := []byte(tm.download(file))
	content[len(content)/2] ^= 1
	tm.upload(file, string(content))
	tm.await("Ready", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, pace)

	tm.moveTo(corrupt)
	tm.awaitRejection(`BadInput.*` + index.EntityTable)
	load.finish(100, want)
}

func TestFailingCanaryIsRolledBack(t *testing.T) {
	tm := newTeam(t)
	tm.declare("", `rollout: {paused: true, canary: {steps: [50], stepSeconds: 600}}`)
	newer := tm.buildNewer()
	tm.await("Ready", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, pace)

	tm.moveTo(newer)
	tm.within(patience, "the rollout is held", func() bool { return strings.Contains(tm.get("linker/example", readyMessage), "held at 0%") })
	if diff := tm.mustPlugin(twoRevisions, "diff", "example"); !regexp.MustCompile(`0-16 +Quillon Robotics +- +quillon\n$`).MatchString(diff) {
		t.Errorf("the revisions differ by\n%s", diff)
	}
	tm.mustPlugin("", "rollout", "resume", "example")
	canary := tm.get("linker/example", ".status.rollout.revision")
	want[canary] = tm.linkWith(newer, twoRevisions)
	tm.within(time.Minute, "the canary answers", func() bool { return tm.link(twoRevisions).Revision == canary })
	t.Log("\n" + tm.mustPlugin("", "status") + tm.mustPlugin("", "top"))

	tm.kubectl("delete", "pods", "--force", "--selector=app.kubernetes.io/component=shard,linkfleet.dev/revision="+tm.get("linker/example", ".status.rollout.indexRevision"))
	tm.awaitRejection(`CanaryFailed.*it failed \d+ requests`)
	load.finish(load.answers()+200, want)
}

func TestOperatorRestartMidRollout(t *testing.T) {
	tm := newTeam(t)
	tm.declare("replicas: 2", twoOfAll)
	newer := tm.buildNewer()
	tm.await("Ready", "entityindex/example", "linker/example")
	want, load := tm.expect(tm.folder+"/index"), tm.startTraffic(twoRevisions, 2, 2*pace)
	first, oldShard := tm.serving(), strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", "--output=name"))[0]

	tm.moveTo(newer)
	var steps []string
	tm.within(patience, "the rollout ends", func() bool {
		step := tm.get("entityindex/example", ".status.revisions[*].replicas") + " " + tm.get("linker/example", ".status.rollout['phase','trafficPercent']")
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
			mustRun(t, "", "kubectl", "delete", "pods", "--force", "--selector=app.kubernetes.io/component=operator", "--namespace", operatorNamespace)
			if strings.HasSuffix(step, "Canary 10") { // An old shard must come back as what it was.
				tm.kubectl("delete", oldShard)
			}
		}
		return tm.serving() != first
	})
	t.Logf("the operator was killed at %q", steps)
	tm.awaitRollout()
	maps.Copy(want, tm.expect(newer))

	tm.mustPlugin("", "rollout", "undo", "example")
	if tm.awaitRollout(); tm.serving() != first {
		t.Errorf("after the undo, %s serves in place of %s", tm.serving(), first)
	}
	load.finish(1000, want)
}
