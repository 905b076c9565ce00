package e2e_test

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	recovery = 5 * time.Second
	// sample is how long latency is measured for.
	sample = 5 * time.Second
)

// kill ends a pod's process with no warning, which no call to the API server can. It is found by the pod's cgroup.
func (tm team) kill(pod string) {
	tm.Helper()
	uid := tm.get(pod, ".metadata.uid")
	processes, err := filepath.Glob("/proc/[0-9]*")
	tm.check(err)
	at := slices.IndexFunc(processes, func(process string) bool {
		cgroup, _ := os.ReadFile(process + "/cgroup") // It may have ended.
		name, _ := os.ReadFile(process + "/comm")
		return bytes.Contains(cgroup, []byte("pod"+uid)) && string(name) == "linkfleet\n"
	})
	if at < 0 {
		tm.Fatal(pod, "has no process")
	}
	pid, err := strconv.Atoi(path.Base(processes[at]))
	tm.check(err)
	tm.check(syscall.Kill(pid, syscall.SIGKILL))
}

// survive has a fault happen, and checks that latency is back to normal in time.
func (tr *traffic) survive(what string, fault func()) {
	tr.Helper()
	time.Sleep(sample)
	at := time.Now()
	fault()
	time.Sleep(time.Until(at.Add(recovery + sample + time.Second)))
	normal, during, after := tr.p95(at.Add(-sample), at), tr.p95(at, at.Add(recovery)), tr.p95(at.Add(recovery), at.Add(recovery+sample))
	tr.Logf("%s: p95 %v before, %v in the first %v, then %v", what, normal, during, recovery, after)
	if after > 2*normal+50*time.Millisecond {
		tr.Error("latency is not back to normal")
	}
}

// twoOfEverything starts the traffic of a fleet with two shards.
func twoOfEverything(t *testing.T) (*traffic, map[string][]document) {
	t.Helper()
	needsLocalCluster(t, "kill processes and nodes")
	tm := newTeam(t)
	tm.declare("replicas: 2", twoOfAll, "--shards=2")
	tm.await("Ready", "entityindex/example", "linker/example")
	return tm.startTraffic(twoRevisions, 4, 3*pace), tm.expect(tm.folder + "/index")
}

func TestKillEachPod(t *testing.T) {
	load, want := twoOfEverything(t)
	for _, component := range []string{"shard", "encoder", "router"} {
		load.routersDie.Store(component == "router")
		for pod := range strings.FieldsSeq(load.kubectl("get", "pods", "--selector=app.kubernetes.io/component="+component, "--output=name")) {
			load.survive(pod, func() { load.kill(pod) })
			load.await("Ready", pod)
		}
	}
	time.Sleep(time.Second)
	load.routersDie.Store(false)

	// A graceful stop needs no retry, even of a router.
	load.kubectl("rollout", "restart", "deployments")
	load.kubectl("rollout", "status", "deployments", "--timeout", patience.String())
	time.Sleep(2 * sample)
	load.finish(1000, want)
}

func TestNodeLoss(t *testing.T) {
	load, want := twoOfEverything(t)
	// The test's own route to Services goes through the first node.
	node := slices.Max(strings.Fields(load.kubectl("get", "pods", "--selector=app.kubernetes.io/component=encoder", "--output=jsonpath={..nodeName}")))
	lost := load.kubectl("get", "pods", "--field-selector=spec.nodeName="+node, "--output=name")
	power := func(verb string) {
		mustRun(t, "", root+"/test/e2e/local-cluster.sh", verb, os.Getenv("E2E_LOCAL_CLUSTER"), strings.TrimPrefix(node, "node-"))
	}
	load.routersDie.Store(strings.Contains(lost, "router"))
	load.survive(fmt.Sprintf("%s, with %q", node, strings.Fields(lost)), func() { power("kill-node") })
	defer load.await("Ready", "node/"+node)
	defer power("start-node")
	load.await("Ready=Unknown", "node/"+node)
	time.Sleep(sample)
	load.finish(1000, want)
}

func TestKilledBuildPodRedoesOnlyItsPart(t *testing.T) {
	needsLocalCluster(t, "kill processes")
	const entities = 9000
	tm := newTeam(t)
	var kb strings.Builder
	for i := range entities {
		fmt.Fprintf(&kb, `{"id":"mill-%d","labels":{"en":"Mill %[1]d"},"descriptions":{"en":"a water mill on the upper river, rebuilt after the flood of year %[1]d"}}`+"\n", i)
	}
	tm.upload("kb/mills.jsonl", kb.String())
	tm.apply(fmt.Sprintf(`{apiVersion: linkfleet.dev/v1, kind: EntityIndex, metadata: {name: example},
  spec: {source: {kb: "%s/kb/"}, storage: "%[1]s/indexes/", secretRef: {name: linkfleet-store}, shards: 3, build: {parallelism: 1}}}`, tm.folder))

	const part = "batch.kubernetes.io/job-completion-index"
	var second string
	tm.within(patience, "the second part is being encoded", func() bool {
		second = strings.TrimSpace(tm.kubectl("get", "pods", "--selector="+part+"=1", "--field-selector=status.phase=Running", "--output=name"))
		return second != ""
	})
	job := "job/" + tm.get(second, ".metadata.ownerReferences[0].name")
	tm.kill(second)
	// The operator removes the Job, and its pods, once the index is built.
	tm.await("Complete", job)
	runs := strings.Fields(tm.kubectl("get", "pods", "--selector="+part, `--output=jsonpath={range .items[*]}{.metadata.labels.batch\.kubernetes\.io/job-completion-index}:{.status.phase} {end}`))
	if slices.Sort(runs); !slices.Equal(runs, []string{"0:Succeeded", "1:Failed", "1:Succeeded", "2:Succeeded"}) {
		t.Errorf("the parts ran as %q", runs)
	}
	tm.await("Ready", "entityindex/example")
	if got := tm.get("entityindex/example", ".status.entities"); got != fmt.Sprint(entities) {
		t.Errorf("the index has %s entities", got)
	}
}

func TestBatchJobResumes(t *testing.T) {
	needsLocalCluster(t, "kill processes")
	const documents, chunk = 3000, 50
	tm := newTeam(t)
	tm.declare("", "")
	var corpus strings.Builder
	for i := range documents {
		fmt.Fprintf(&corpus, `{"id":"d%d","text":"Flight %[1]d left Madrid."}`+"\n", i)
	}
	tm.upload("corpus/flights.jsonl", corpus.String())
	tm.await("Ready", "linker/example")

	job := strings.TrimSpace(tm.mustPlugin("", "batch", "example", "--input", tm.folder+"/corpus", "--output", tm.folder+"/linked", "--parts=2", fmt.Sprint("--chunk=", chunk)))
	chunks := func() []string {
		return slices.DeleteFunc(tm.list("linked"), func(name string) bool { return !strings.HasSuffix(name, ".jsonl") })
	}
	tm.within(2*time.Minute, "some chunks are written", func() bool { return len(chunks()) >= 6 })
	tm.kill(strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=batch", "--output=name"))[0])
	t.Log("killed with", len(chunks()), "of", documents/chunk, "chunks written")
	tm.await("Complete", job)

	var linked []document
	for _, name := range chunks() {
		linked = append(linked, tm.documents(tm.download(name))...)
	}
	if failed := tm.get(job, ".status.failed"); failed != "1" || len(linked) != documents {
		t.Fatalf("%q pods failed, and %d documents are written", failed, len(linked))
	}
	for i, d := range linked {
		if d.ID != fmt.Sprint("d", i) || !slices.ContainsFunc(d.Mentions, func(m mention) bool { return m.Entity == "madrid" }) {
			t.Fatalf("document %d is %+v", i, d)
		}
	}
}
