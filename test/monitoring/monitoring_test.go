// Package monitoring checks the chart's rules and dashboard. `make check-monitoring` runs it.
package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

type rule struct {
	Record string `json:"record,omitempty"`
	Alert  string `json:"alert,omitempty"`
	Expr   string `json:"expr"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

// chart is what the rendered chart asks of Prometheus.
type chart struct {
	rules  []rule
	panels []string
	// targetLabels are those that scraping adds.
	targetLabels []string
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func render(t *testing.T) chart {
	t.Helper()
	c := chart{targetLabels: []string{"namespace", "pod", "job"}}
	rendered := run(t, "helm", "template", "../../charts/linkfleet", "--kube-version=1.34.0", "--show-only=templates/monitoring.yaml",
		"--set=monitoring.rules=true,monitoring.dashboard=true,monitoring.podMonitor=true")
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object struct {
			Data map[string]string
			Spec struct {
				Groups              []group
				PodMetricsEndpoints []struct {
					Relabelings []struct{ TargetLabel string }
				}
			}
		}
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			t.Fatal(err)
		}
		for _, g := range object.Spec.Groups {
			c.rules = append(c.rules, g.Rules...)
		}
		for _, endpoint := range object.Spec.PodMetricsEndpoints {
			for _, relabeling := range endpoint.Relabelings {
				c.targetLabels = append(c.targetLabels, relabeling.TargetLabel)
			}
		}
		for _, dashboard := range object.Data {
			c.panels = append(c.panels, queriesOf(t, dashboard)...)
		}
	}
	if len(c.rules) == 0 || len(c.panels) == 0 {
		t.Fatalf("the chart has %d rules and %d queries", len(c.rules), len(c.panels))
	}
	return c
}

func queriesOf(t *testing.T, dashboard string) (queries []string) {
	t.Helper()
	var parsed struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(dashboard), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, panel := range parsed.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	return queries
}

func TestPromtoolAcceptsEveryQueryAndEveryAlertFires(t *testing.T) {
	c, promtool := render(t), os.Getenv("PROMTOOL")
	tests, err := os.ReadFile("alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range c.rules {
		if r.Alert != "" && !strings.Contains(string(tests), fmt.Sprintf("{alertname=%q}", r.Alert)) {
			t.Errorf("alerts.yaml does not make %s fire", r.Alert)
		}
	}
	for i, query := range c.panels {
		c.rules = append(c.rules, rule{Record: fmt.Sprint("panel", i), Expr: query})
	}
	file := filepath.Join(t.TempDir(), "rules.yaml")
	data, _ := json.Marshal(map[string][]group{"groups": {{"all", c.rules}}})
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, promtool, "check", "rules", file)
	run(t, promtool, "test", "rules", "alerts.yaml")
}

var (
	selector = regexp.MustCompile(`\b((?:linkfleet|process)[_:][\w:]+|up\b)(\{[^}]*\})?`)
	matcher  = regexp.MustCompile(`(\w+)[=!]~?=?"`)
	grouping = regexp.MustCompile(`by \(([^)]*)\)`)
	added    = regexp.MustCompile(`\), "(\w+)", "\w+", "", ""\)`)
)

func TestQueriesUseOnlyMetricsAndLabelsThatExist(t *testing.T) {
	c, exported := render(t), exportedMetrics(t)
	exported["up"] = []string{}
	for _, query := range c.panels {
		c.rules = append(c.rules, rule{Expr: query})
	}
	for _, r := range c.rules {
		available := slices.Clone(c.targetLabels)
		for _, use := range selector.FindAllStringSubmatch(r.Expr, -1) {
			labels, exists := exported[use[1]]
			if available = append(available, labels...); !exists {
				t.Errorf("nothing exports %s, in %s", use[1], r.Expr)
			}
			for _, m := range matcher.FindAllStringSubmatch(use[2], -1) {
				if !slices.Contains(labels, m[1]) && !slices.Contains(c.targetLabels, m[1]) {
					t.Errorf("%s has no label %s, in %s", use[1], m[1], r.Expr)
				}
			}
		}
		for _, m := range added.FindAllStringSubmatch(r.Expr, -1) {
			available = append(available, m[1])
		}
		for _, by := range grouping.FindAllStringSubmatch(r.Expr, -1) {
			exported[r.Record] = strings.Split(by[1], ", ")
			for _, label := range exported[r.Record] {
				if !slices.Contains(available, label) {
					t.Errorf("there is no label %s to group by, in %s", label, r.Expr)
				}
			}
		}
	}
}
