package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/rollout"
	"github.com/linkfleet/linkfleet/internal/canary"
)

var defaults = v1.RolloutSpec{Canary: v1.CanarySpec{Steps: []int32{10, 50, 100}, StepSeconds: 60, MaxErrorPercent: new(int32(1)), MaxLatencyRatio: 3}}

func TestStagesOfARollout(t *testing.T) {
	paused := defaults
	paused.Paused = true
	for name, test := range map[string]struct {
		spec  v1.RolloutSpec
		facts rollout.Facts
		want  string
	}{
		"an upgrade":            {defaults, rollout.Facts{Ready: true, Heard: true}, "Gating 0, Canary 0, Canary 10, Canary 50, Canary 100, Complete 0"},
		"with no pods":          {defaults, rollout.Facts{}, "Starting 0"},
		"with silent routers":   {defaults, rollout.Facts{Ready: true}, "Gating 0, Canary 0, Canary 10"},
		"paused":                {paused, rollout.Facts{Ready: true, Heard: true}, "Gating 0, Canary 0"},
		"going back, even then": {paused, rollout.Facts{Ready: true, Trusted: true}, "Canary 0, Complete 0"},
		"after downtime":        {defaults, rollout.Facts{Ready: true, Unopposed: true}, "Gating 0, Canary 0, Complete 0"},
		"with broken pods":      {defaults, rollout.Facts{Broken: "damaged"}, "Rejected 0"},
	} {
		r, facts := v1.RolloutStatus{Phase: v1.PhaseStarting}, test.facts
		facts.Gate = &v1.GateResult{}
		var stages []string
		for ; facts.Now.Minute() < 30 && r.Phase != v1.PhaseComplete; facts.Now = facts.Now.Add(20 * time.Second) {
			r = rollout.Advance(r, test.spec, facts)
			stages = append(stages, fmt.Sprint(r.Phase, " ", r.TrafficPercent))
		}
		if got := strings.Join(slices.Compact(stages), ", "); got != test.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestCanaryIsJudgedAgainstTheServingRevision(t *testing.T) {
	tally := func(failed int64, answers int, milliseconds int64) canary.Tally {
		tally := canary.Tally{Failed: failed}
		for range answers {
			tally.Answer(time.Duration(milliseconds) * time.Millisecond)
		}
		return tally
	}
	for name, test := range map[string]struct {
		before, after canary.Tally
		want          string
	}{
		"no traffic":          {},
		"two failures":        {tally(0, 100, 10), tally(2, 10, 10), ""},
		"many":                {tally(0, 100, 10), tally(3, 97, 10), "failed 3 requests, 3.0% against the serving revision's 0.0%"},
		"as many as before":   {tally(30, 970, 10), tally(3, 97, 10), ""},
		"a few ms slower":     {tally(0, 100, 2), tally(0, 100, 50), ""},
		"much slower":         {tally(0, 100, 64), tally(0, 100, 512), "90th percentile was 512ms against the serving revision's 64ms"},
		"but on few requests": {tally(0, 100, 64), tally(0, 5, 512), ""},
	} {
		r := rollout.Advance(v1.RolloutStatus{Phase: v1.PhaseCanary, TrafficPercent: 10}, defaults, rollout.Facts{Canary: canary.Report{Old: test.before, New: test.after}})
		if rejected := r.Phase == v1.PhaseRejected && r.TrafficPercent == 0; rejected != (test.want != "") || !strings.Contains(r.Message, test.want) {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}
