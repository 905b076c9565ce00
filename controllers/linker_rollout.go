package controllers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/rollout"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

const (
	historyLength  = 10
	canaryInterval = 2 * time.Second
	// outagePatience is how long a rollout waits for a serving revision that is
	// down. Past it the new one is taken to be the repair, and is not compared.
	outagePatience = 5 * time.Minute
)

// planRollout takes the target one step towards serving.
func (s linkerState) planRollout(status *v1.LinkerStatus, target v1.RevisionInputs, p *plan) {
	spec := s.linker.Spec.Rollout
	trial := workload.Hash([]any{spec.Attempt, spec.Gate})
	p.ready = waiting(v1.ReasonSwitching, "switching to revision %s", target.Name)
	at := slices.IndexFunc(status.Revisions, func(r v1.LinkerRevision) bool { return r.Name == target.Name })
	switch last := status.Rollout; {
	case at >= 0 && status.Revisions[at].Role == v1.RoleServing:
		s.checkServing(&status.Revisions[at], p)
	case last == nil || last.Phase == v1.PhaseComplete || last.Trial != trial:
		status.Rollout = &v1.RolloutStatus{Revision: target.Name, IndexRevision: target.IndexRevision, Trial: trial, Phase: v1.PhaseStarting}
	case last.Phase == v1.PhaseRejected:
		p.ready = rejection(last)
		p.rollout = new(p.ready)
	case at < 0:
		status.Revisions = append(status.Revisions, v1.LinkerRevision{RevisionInputs: target, Role: v1.RoleStarting})
		p.announce(v1.EventRevisionCreated, "revision %s pins revision %s of EntityIndex %s", target.Name, target.IndexRevision, target.Index)
	case status.Revisions[at].Role == v1.RoleStarting:
		s.planStep(status, &status.Revisions[at], p)
	case s.children.deployment(routerName(s.linker.Name, target.Name)) == nil: // One that is about to be deleted still counts as ready.
		status.Revisions[at].Role = v1.RoleStarting
	}
}

func rejection(r *v1.RolloutStatus) verdict {
	return stalled(r.Reason, "revision %s is rejected: %s", r.Revision, r.Message)
}

// checkServing leaves the plan saying that it is switching until the Service and all the encoders have come over.
func (s linkerState) checkServing(revision *v1.LinkerRevision, p *plan) {
	service, _ := s.children.objects[objectKey{kindService, s.linker.Name}].(*corev1.Service)
	allotted := len(s.encoders(revision)) == 0 || revision.Encoders >= s.linker.EncoderReplicas()
	if fleet := s.check(revision); !fleet.complete.ok || allotted && service != nil && maps.Equal(service.Spec.Selector, s.frontSelector(revision)) {
		p.ready = fleet.complete
	}
}

// planStep gathers the facts on a revision that is starting, and records what follows from them.
func (s linkerState) planStep(status *v1.LinkerStatus, revision *v1.LinkerRevision, p *plan) {
	spec, before, old, fleet := s.linker.Spec.Rollout, *status.Rollout, status.Serving(), s.check(revision)
	rollsBack := s.linker.Spec.IndexRef.Revision != "" && slices.ContainsFunc(status.History, func(r v1.RevisionInputs) bool { return r.Name == revision.Name })
	facts := rollout.Facts{Now: s.children.at, Trusted: old == nil || rollsBack, Unopposed: s.isOut(old, revision, p), Canary: s.canary, Heard: s.heard}
	facts.Ready = fleet.complete.ok || fleet.available.ok && facts.Unopposed
	if !facts.Trusted {
		facts.Broken = fleet.broken()
	}
	switch {
	case !facts.Ready && (before.TrafficPercent == 0 || fleet.complete.reason != v1.ReasonWaitingForIndex):
		p.ready = fleet.complete
	case before.Phase == v1.PhaseCanary && spec.Paused:
		p.ready = waiting(v1.ReasonPaused, "revision %s is held at %d%% of the traffic; unset rollout.paused to go on", revision.Name, before.TrafficPercent)
	case before.TrafficPercent > 0:
		p.ready = waiting(v1.ReasonCanary, "revision %s has %d%% of the traffic", revision.Name, before.TrafficPercent)
		if !facts.Ready {
			p.ready.message += ", and waits: " + fleet.complete.message
		} else if !s.heard && before.WatchedSince != nil && s.children.at.Sub(before.WatchedSince.Time) > recheckInterval {
			p.ready.message += fmt.Sprintf(", but a router does not report on it; the operator must reach port %d of each", workload.AdminPort)
		}
	}
	if before.Phase == v1.PhaseGating {
		facts.Gate = s.planGate(revision, old, facts.Unopposed, p)
	}
	if before.TrafficPercent > 0 {
		p.recheckWithin(canaryInterval)
	}

	*status.Rollout = rollout.Advance(before, spec, facts)
	switch after := status.Rollout; {
	case after.Phase == v1.PhaseRejected:
		revision.Role, after.Message = v1.RoleDraining, truncate(after.Message)
		p.ready = rejection(after)
		p.rollout = new(p.ready)
	case after.Phase == v1.PhaseComplete:
		status.History = slices.DeleteFunc(status.History, func(r v1.RevisionInputs) bool { return r.Name == revision.Name })
		if old != nil {
			old.Role = v1.RoleDraining
			status.History = append([]v1.RevisionInputs{old.RevisionInputs}, status.History[:min(len(status.History), historyLength-1)]...)
		}
		revision.Role = v1.RoleServing
		p.announce(v1.EventRevisionPromoted, "revision %s now gets the traffic", revision.Name)
	case after.TrafficPercent != before.TrafficPercent:
		p.announce(v1.EventTrafficMoved, "revision %s gets %d%% of the traffic", revision.Name, after.TrafficPercent)
	}
}

// isOut reports whether the serving revision has given its GPUs to the next, or has long been down.
func (s linkerState) isOut(old, next *v1.LinkerRevision, p *plan) bool {
	if old == nil {
		return true
	}
	if s.check(old).available.ok {
		return false
	}
	p.recheckWithin(recheckInterval)
	available := meta.FindStatusCondition(s.linker.Status.Conditions, v1.ConditionAvailable)
	return s.lacksEncoders(old) && next.Encoders > 0 ||
		old.Index == next.Index && s.pinned(old).Replicas == 0 && s.pinned(next).Replicas > 0 ||
		available != nil && available.Status == metav1.ConditionFalse && s.children.at.Sub(available.LastTransitionTime.Time) > outagePatience
}

// planGate runs the gate's Job, and returns its result once there is one.
func (s linkerState) planGate(revision, old *v1.LinkerRevision, alone bool, p *plan) *v1.GateResult {
	if alone {
		old = nil
	}
	task := s.gateTask(revision, old, s.linker.Status.Rollout.Trial)
	health := p.runTask(s.children, task)
	var result v1.GateResult
	switch {
	case health.State == workload.TaskRefused || health.State == workload.TaskFailed:
		p.ready = stalled(v1.ReasonGateError, "the gate could not run: %s; remove the cause, then delete Job %s", health.Trouble, task.Name)
	case !p.awaitReport(s.children, task, health):
		p.ready = waiting(v1.ReasonGating, "waiting for Job %s: %s", task.Name, cmp.Or(health.Trouble, "it is linking"))
	case json.Unmarshal([]byte(*health.Report), &result) != nil:
		p.ready = stalled(v1.ReasonGateError, "the report of Job %s is unreadable; check that the worker image matches the operator", task.Name)
	default:
		return &result
	}
	return nil
}
