package e2e_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestUpgradingAndRemovingTheOperatorKeepsTheFleet(t *testing.T) {
	// An earlier chart is this one without a field.
	earlier := t.TempDir()
	tm := newTeam(t)
	tm.check(os.CopyFS(earlier, os.DirFS(root+"/charts/linkfleet")))
	const crd = "/templates/generated/linkfleet.dev_entityindexes.yaml"
	tm.check(os.WriteFile(earlier+crd, regexp.MustCompile(`(?s) +allowDowntime:.*?type: boolean\n`).ReplaceAll([]byte(tm.read("charts/linkfleet"+crd)), nil), 0o600))
	upgrade := func(chart string, flags ...string) {
		mustRun(t, "", "helm", append([]string{"upgrade", "linkfleet", chart, "--namespace", operatorNamespace, "--reuse-values", "--wait"}, flags...)...)
	}
	fieldIsKept := func() bool {
		tm.patch("entityindex/example", `{"allowDowntime":true}`)
		return tm.get("entityindex/example", ".spec.allowDowntime") == "true"
	}
	upgrade(earlier)
	tm.declare("", "")
	tm.await("Ready", "linker/example")
	pods, load, want := tm.get("pods", "..metadata.uid"), tm.startTraffic(twoRevisions, 1, 10*pace), tm.expect(tm.folder+"/index")
	if fieldIsKept() {
		t.Fatal("the earlier chart has the field")
	}
	upgrade(root+"/charts/linkfleet", "--set", "resources.requests.cpu=51m")
	tm.within(time.Minute, "the new field is kept", fieldIsKept)

	mustRun(t, "", "helm", "uninstall", "linkfleet", "--namespace", operatorNamespace, "--wait")
	defer func() { tm.check(install()) }()

	// The CRDs are the chart's very files, and stay its own.
	manifests := slices.DeleteFunc(strings.Split(mustRun(t, "", "kubectl", "kustomize", root+"/config/default"), "\n---\n"),
		func(manifest string) bool { return strings.Contains(manifest, "\nkind: CustomResourceDefinition") })
	plain := strings.ReplaceAll(strings.Join(manifests, "\n---\n"), "localhost/linkfleet:dev", os.Getenv("E2E_IMAGE"))
	mustRun(t, plain, "kubectl", "apply", "--filename=-")
	defer mustRun(t, plain, "kubectl", "delete", "--filename=-")
	tm.patch("linker/example", `{"rollout":{"attempt":"seen"}}`)
	tm.mustPlugin("", "rollout", "status", "example", "--timeout=2m")

	load.finish(10, want)
	if now := tm.get("pods", "..metadata.uid"); now != pods {
		t.Errorf("the pods were %s, and are %s", pods, now)
	}
}
