package kubectl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	v1 "github.com/linkfleet/linkfleet/api/v1"
)

func parse[T any](t *testing.T, document string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestUndoAbandonsARolloutOrGoesBack(t *testing.T) {
	for phase, want := range map[string]string{"Canary": "kb 2-a 0.2", "Rejected": "kb 2-a 0.2", "Complete": "old 1-b "} {
		linker := parse[v1.Linker](t, `
spec: {indexRef: {name: next}, threshold: "0.3"}
status:
  rollout: {phase: `+phase+`}
  revisions: [{role: Serving, index: kb, indexRevision: 2-a, threshold: "0.2"}]
  history: [{index: old, indexRevision: 1-b}]`)
		_, err := undo(linker, "")
		if got := fmt.Sprintf("%s %s %s", linker.Spec.IndexRef.Name, linker.Spec.IndexRef.Revision, linker.Spec.Threshold); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", phase, got, err, want)
		}
	}
	if _, err := undo(&v1.Linker{}, ""); err == nil {
		t.Error("a Linker with no past went back")
	}
}

func TestRolloutStatusEndsOnlyWithTheLatestChange(t *testing.T) {
	conditions := map[string]string{
		"ready": `[{type: Ready, status: "True"}]`, "busy": `[{type: Ready, status: "False"}]`,
		"stalled": `[{type: Ready, status: "False"}, {type: Stalled, status: "True"}]`, "declined": `[{type: Ready, status: "False", reason: Rejected}, {type: Stalled, status: "True"}]`,
	}
	for _, test := range []struct {
		linker, index, current string
		want                   progress
	}{
		{"ready", "ready", "a", finished},
		{"ready", "busy", "a", underWay},
		{"ready", "ready", "b", underWay},
		{"ready", "stalled", "a", failed},
		{"stalled", "declined", "b", failed},
		{"stalled", "busy", "b", underWay},
		{"stalled", "ready", "c", underWay},
		{"busy", "declined", "b", underWay},
	} {
		linker := parse[v1.Linker](t, `status: {revisions: [{role: Serving, indexRevision: a}], rollout: {phase: Rejected, indexRevision: b}, conditions: `+conditions[test.linker]+`}`)
		index := parse[v1.EntityIndex](t, `{metadata: {name: kb}, status: {currentRevision: `+test.current+`, conditions: `+conditions[test.index]+`}}`)
		if line, got := progressOf(linker, index); got != test.want {
			t.Errorf("%+v: got %v, %q", test, got, line)
		}
	}
}

func TestInputIsTextOrJSON(t *testing.T) {
	for input, want := range map[string]string{
		"\ufeff{{cite}} \"Lima\"\r\n\r\n{}\n":        `[{"text":"{{cite}} \"Lima\""} {"text":""} {"text":"{}"}] <nil>`,
		"\r\n { \"text\":\"Accra\"}\n\n{\"text\":\n": `[{ "text":"Accra"}] standard input:4: the input starts as JSON`,
		`[{"text":"Accra"}]`:                         `[] standard input:1: the input starts as JSON`,
	} {
		command := &cobra.Command{}
		command.SetIn(strings.NewReader(input))
		var documents []string
		err := eachDocument(command, nil, func(_ string, document []byte) error {
			documents = append(documents, string(document))
			return nil
		})
		if got := fmt.Sprint(documents, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s, want %s", input, got, want)
		}
	}
}

func TestQuotedTextCannotCommandTheTerminal(t *testing.T) {
	if got := entityCell("Q1\x1b[2J\u202e\n"); got != "Q1 [2J  " {
		t.Errorf("got %q", got)
	}
}
