package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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

func linkOnLaptop(tm team, lines string, buildFlags ...string) []document {
	tm.Helper()
	return tm.linkWith(tm.build("laptop", append(buildFlags, "--kb", root+"/examples/kb")...), lines)
}

func TestDeclareAndLink(t *testing.T) {
	tm := newTeam(t)
	tm.applySamples()
	tm.await("Ready", "entityindex/example", "linker/example")
	t.Log("\n" + tm.kubectl("get", "linkfleet") + tm.mustPlugin("", "status"))

	nodes := strings.Fields(tm.kubectl("get", "pods", "--selector=app.kubernetes.io/component=shard", "--output=jsonpath={..nodeName}"))
	if len(nodes) != 2 || nodes[0] == nodes[1] {
		t.Errorf("the shards run on %v, want two nodes", nodes)
	}

	lines := tm.read("examples/sentences.jsonl") + unlisted
	got := tm.documents(tm.mustPlugin(lines, "link", "example"))
	if diff := cmp.Diff(linkOnLaptop(tm, lines), got); diff != "" {
		t.Errorf("the fleet differs from one process with one shard:\n%s", diff)
	}

	var byKNN [2][]string
	for _, d := range got {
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
