package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/index"
)

// unlisted spells names as the example KB does not, so that no look-up finds them.
const unlisted = `{"id":"knn-1","lang":"ru","text":"Он прилетел в Амстердам утром."}
{"id":"knn-2","lang":"en","text":"The conference moved from Nairobbi to Lisbonne this year."}
{"id":"knn-3","lang":"uk","text":"Джефф Безос живе у Сіетлі."}
{"id":"knn-4","lang":"hi","text":"अल्बर्ट आइन्स्टीन ने शिकागो की यात्रा की।"}
{"id":"knn-5","lang":"ru","text":"Алан Тьюринг никогда не бывал в Монтевидео."}
{"id":"knn-6","lang":"en","text":"We read Anton Tchekhov on the train to Warsawa."}
`

func linkOnLaptop(tm team, lines string, buildFlags ...string) (documents []document) {
	tm.Helper()
	dir := tm.TempDir()
	mustRun(tm.T, "", root+"/bin/linkfleet", append([]string{"index", "build", "--kb", root + "/examples/kb", "--out", dir}, buildFlags...)...)
	for line := range strings.Lines(mustRun(tm.T, lines, root+"/bin/linkfleet", "link", "--index", dir)) {
		var d document
		tm.check(json.Unmarshal([]byte(line), &d))
		documents = append(documents, d)
	}
	return documents
}

func TestDeclareAndLink(t *testing.T) {
	tm := newTeam(t)
	tm.applySamples()
	tm.await("Ready", "entityindex/example", "linker/example")
	t.Log("\n" + tm.kubectl("get", "linkfleet") + mustRun(t, "", root+"/bin/kubectl-linkfleet", "status", "--namespace", tm.namespace))

	nodes := strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", "--output=jsonpath={..nodeName}"))
	if len(nodes) != 2 || nodes[0] == nodes[1] {
		t.Errorf("the shards run on %v, want two nodes", nodes)
	}

	lines := tm.read("examples/sentences.jsonl") + unlisted
	got := tm.link(lines)
	if diff := cmp.Diff(linkOnLaptop(tm, lines), got.Documents); diff != "" || got.Revision == "" {
		t.Errorf("revision %q differs from one process with one shard:\n%s", got.Revision, diff)
	}

	var byKNN [2][]string
	for _, d := range got.Documents {
		for _, m := range d.Mentions {
			if !slices.ContainsFunc(m.Sources, func(source string) bool { return source != "transliteration" && source != "dense" }) {
				shard := index.ShardOf(m.Entity, len(byKNN))
				byKNN[shard] = append(byKNN[shard], m.Text+" → "+m.Entity)
			}
		}
	}
	right := []string{
		"Амстердам → amsterdam", "Nairobbi → nairobi", "Джефф Безос → jeff-bezos", "अल्बर्ट आइन्स्टीन → albert-einstein",
		"शिकागो → chicago", "Anton Tchekhov → anton-chekhov", "Warsawa → warsaw", "Алан Тьюринг → alan-turing", "Монтевидео → montevideo",
	}
	for shard, found := range byKNN {
		t.Logf("only kNN in shard %d found %q", shard, found)
		if !slices.ContainsFunc(right, func(link string) bool { return slices.Contains(found, link) }) {
			t.Errorf("kNN in shard %d found none of %q", shard, right)
		}
	}
}

func TestNewKnowledgeBaseTakesOverWithNoFailedRequest(t *testing.T) {
	const line = `{"text":"Quillon Robotics hired ten people in Madrid."}`
	tm := newTeam(t)
	tm.applySamples()
	tm.await("Ready", "linker/example")
	before, send := tm.link(line), tm.client()

	var stop atomic.Bool
	var load sync.WaitGroup
	answers := map[string][]answer{}
	load.Go(func() {
		for ; !stop.Load(); time.Sleep(20 * time.Millisecond) {
			a, err := send(line)
			if err != nil {
				t.Errorf("a request failed: %v", err)
				return
			}
			answers[a.Revision] = append(answers[a.Revision], a)
		}
	})
	defer load.Wait()
	defer stop.Store(true)

	tm.upload("kb/new.jsonl", `{"id":"quillon","label":"Quillon Robotics","description":"a drone maker in Tartu"}`)
	tm.patch("entityindex/example", `{"shards":3,"source":{"version":"2"}}`)
	tm.await("Ready", "entityindex/example")
	current := tm.get("entityindex/example", ".status.currentRevision")
	tm.kubectl("wait", "entityindex/example", "--for=jsonpath={.status.revisions[0].name}="+current, "--timeout", patience.String())
	stop.Store(true)
	load.Wait()

	after := tm.link(line)
	if len(before.Documents[0].Mentions) != 1 || len(after.Documents[0].Mentions) != 2 || after.Documents[0].Mentions[0].Entity != "quillon" {
		t.Errorf("before: %+v, after: %+v; want the new entity linked only after", before, after)
	}
	t.Logf("%d answers from the old revision, %d from the new", len(answers[before.Revision]), len(answers[after.Revision]))
	for _, want := range []answer{before, after} {
		if got := answers[want.Revision]; len(answers) != 2 || slices.ContainsFunc(got, func(a answer) bool { return !cmp.Equal(a, want) }) {
			t.Errorf("%d revisions answered, and %s not always alike", len(answers), want.Revision)
		}
	}
}

func TestBadKnowledgeBaseIsNamedInTheStatus(t *testing.T) {
	tm := newTeam(t)
	tm.upload("kb/twice.jsonl", `{"id":"berlin","label":"Berlin"}`)
	tm.applySamples()
	tm.await("Stalled", "entityindex/example", "linker/example")
	for _, resource := range []string{"entityindex/example", "linker/example"} {
		if message := tm.get(resource, `.status.conditions[?(@.type=="Ready")].message`); !strings.Contains(message, `twice.jsonl:1: duplicate id "berlin"`) {
			t.Errorf("%s says %q", resource, message)
		}
	}
}

func TestIndexOnAVolumeWithASearchLog(t *testing.T) {
	needsLocalCluster(t, "make a volume")
	tm := newTeam(t)
	disk := filepath.Join(os.Getenv("E2E_LOCAL_CLUSTER"), "node-2/lib", tm.namespace)
	tm.check(os.CopyFS(disk+"/kb", os.DirFS(root+"/examples/kb")))
	tm.check(os.WriteFile(disk+"/searches.csv", []byte("query,entity,count\nspree city,berlin,40\n"), 0o644))
	tm.apply(fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  capacity: {storage: 2Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/%[1]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-2]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk}
spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
---
apiVersion: linkfleet.dev/v1
kind: EntityIndex
metadata: {name: example}
spec:
  source: {kb: "pvc://disk/kb", queryLog: "pvc://disk/searches.csv"}
  storage: pvc://disk/indexes
  secretRef: {name: linkfleet-store}
`, tm.namespace))
	tm.apply(tm.read("config/samples/linkfleet_v1_linker.yaml"))
	tm.await("Ready", "linker/example")

	const line = `{"text":"We flew to Spree City from Madrid."}`
	got := tm.link(line).Documents
	if diff := cmp.Diff(linkOnLaptop(tm, line, "--query-log", disk+"/searches.csv"), got); diff != "" || got[0].Mentions[0].Entity != "berlin" {
		t.Errorf("%+v differs from one process, or lacks the logged name:\n%s", got, diff)
	}
}
