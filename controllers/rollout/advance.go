package rollout

import (
	"cmp"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/canary"
)

const (
	defaultMaxF1Drop, defaultMinOwnNames v1.Fraction = "0.01", "0.7"
	// A canary is not judged by fewer failures, nor its latency by fewer answers: one slow or lost request is chance.
	minFailures, minAnswers = 3, 30
	// latencySlack keeps a few milliseconds, such as the extra hop, from counting as a multiple.
	latencySlack = 100 * time.Millisecond
)

// Facts are what is known of a new revision.
type Facts struct {
	Now time.Time
	// Ready is set if it has all its pods for the planned share.
	Ready bool
	// Broken says why its pods will not start, if that is so.
	Broken string
	// Trusted is set if there is nothing to judge: it is the first revision, or the user rolls back to it.
	Trusted bool
	// Unopposed is set if the serving revision cannot answer, and so can neither be compared nor share the traffic.
	Unopposed bool
	// Gate is nil until the gate has run.
	Gate *v1.GateResult
	// Canary sums the reports for the present step, and Heard is set if each serving router gave one.
	Canary canary.Report
	Heard  bool
}

// Advance takes a rollout that is under way one step further, if the facts allow.
func Advance(r v1.RolloutStatus, spec v1.RolloutSpec, facts Facts) v1.RolloutStatus {
	reject := func(reason, message string) v1.RolloutStatus {
		r.Phase, r.Reason, r.Message = v1.PhaseRejected, reason, message
		r.PlannedPercent, r.TrafficPercent, r.WatchedSince = 0, 0, nil
		return r
	}
	if fault := judgeCanary(spec.Canary, facts.Canary); r.Phase == v1.PhaseCanary && fault != "" {
		return reject(v1.ReasonCanaryFailed, fmt.Sprintf("with %d%% of the traffic, %s", r.TrafficPercent, fault))
	}
	switch {
	case facts.Broken != "":
		return reject(v1.ReasonPodsFailed, facts.Broken)
	case r.Phase == v1.PhaseCanary:
		return advanceCanary(r, spec, facts)
	case r.Phase == v1.PhaseGating && facts.Gate != nil:
		r.Gate, r.Phase = facts.Gate, v1.PhaseCanary
		if fault := judgeGate(spec.Gate, facts.Gate); fault != "" {
			return reject(v1.ReasonGateFailed, fault)
		}
	case r.Phase == v1.PhaseStarting && facts.Ready && facts.Trusted:
		r.Phase = v1.PhaseCanary
	case r.Phase == v1.PhaseStarting && facts.Ready:
		r.Phase = v1.PhaseGating
	}
	return r
}

// advanceCanary asks for the pods of a step's share, moves the traffic once they are there, and watches it for a time.
func advanceCanary(r v1.RolloutStatus, spec v1.RolloutSpec, facts Facts) v1.RolloutStatus {
	share, last := int32(100), facts.Trusted || facts.Unopposed || int(r.Step) >= len(spec.Canary.Steps)
	if !last {
		share = spec.Canary.Steps[r.Step]
	}
	switch {
	case spec.Paused && !facts.Trusted:
	case r.PlannedPercent != share:
		r.PlannedPercent = share
	case !facts.Ready:
	case last:
		r.Phase, r.PlannedPercent, r.TrafficPercent, r.WatchedSince = v1.PhaseComplete, 0, 0, nil
	case r.TrafficPercent != share || r.WatchedSince == nil:
		r.TrafficPercent, r.WatchedSince = share, new(metav1.NewTime(facts.Now))
	case facts.Heard && facts.Now.Sub(r.WatchedSince.Time) >= time.Duration(spec.Canary.StepSeconds)*time.Second:
		r.Step, r.WatchedSince = r.Step+1, nil
	}
	return r
}

func judgeGate(spec v1.GateSpec, result *v1.GateResult) (fault string) {
	if least := cmp.Or(spec.MinOwnNames, defaultMinOwnNames); result.OwnNames != "" && result.OwnNames.Value() < least.Value() {
		return fmt.Sprintf("it links %s of a sample of its own names rightly, and rollout.gate.minOwnNames is %s", result.OwnNames, least)
	}
	// Rounding keeps a drop of exactly the limit from failing by a float's last bit.
	drop := math.Round((result.OldF1.Value()-result.NewF1.Value())*1e4) / 1e4
	if most := cmp.Or(spec.MaxF1Drop, defaultMaxF1Drop); drop > most.Value() {
		return fmt.Sprintf("F1 on the golden documents falls from %s to %s, and rollout.gate.maxF1Drop is %s; %d mentions changed, of which status.rollout.gate lists some",
			result.OldF1, result.NewF1, most, result.Changed)
	}
	return ""
}

func judgeCanary(spec v1.CanarySpec, report canary.Report) (fault string) {
	before, after := &report.Old, &report.New
	if most := ptr.Deref(spec.MaxErrorPercent, 0); after.Failed >= minFailures && after.FailedPercent() > before.FailedPercent()+float64(most) {
		return fmt.Sprintf("it failed %d requests, %.1f%% against the serving revision's %.1f%%, and rollout.canary.maxErrorPercent is %d",
			after.Failed, after.FailedPercent(), before.FailedPercent(), most)
	}
	slow, usual := after.Percentile(90), before.Percentile(90)
	if min(before.Answers(), after.Answers()) >= minAnswers && slow > usual*time.Duration(spec.MaxLatencyRatio)+latencySlack {
		return fmt.Sprintf("its 90th percentile was %v against the serving revision's %v, and rollout.canary.maxLatencyRatio is %d",
			slow.Round(time.Millisecond), usual.Round(time.Millisecond), spec.MaxLatencyRatio)
	}
	return ""
}
