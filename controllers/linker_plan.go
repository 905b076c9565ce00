package controllers

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/rollout"
	"github.com/linkfleet/linkfleet/controllers/workload"
	"github.com/linkfleet/linkfleet/internal/canary"
)

// linkerState is all that a Linker's plan depends on.
type linkerState struct {
	linker *v1.Linker
	// indexes holds those that the Linker refers to or pins, if they exist.
	indexes  map[string]*v1.EntityIndex
	children children
	gpus     gpus
	image    workload.Image
	// canary is what the serving routers report of the present step, and heard is set if they all do.
	canary canary.Report
	heard  bool
}

// plan rolls out the revision that the spec asks for beside the serving one, and retires the old one after its last request.
func (s linkerState) plan() (v1.LinkerStatus, plan) {
	var p plan
	s.planObjects(&p)

	status := s.linker.Status.DeepCopy()
	status.ObservedGeneration = s.linker.Generation
	status.URL, status.Audience = workload.URL(s.linker), s.linker.Audience()
	s.planRetirement(status, &p)
	shortfalls := s.planEncoders(status, &p)

	target, blocked := s.target()
	if starting := status.InRole(v1.RoleStarting); starting != nil && (target == nil || starting.Name != target.Name) {
		starting.Role = v1.RoleDraining
	}
	if last := status.Rollout; last != nil && last.Phase != v1.PhaseComplete && (target == nil || last.Revision != target.Name) {
		status.Rollout = nil
	}
	p.ready, p.rollout = blocked, &verdict{ok: true, reason: v1.ReasonNotRejected}
	if target != nil {
		s.planRollout(status, *target, &p)
		if shortfall := shortfalls[target.Name]; shortfall != "" && p.rollout.ok {
			p.ready = stalled(v1.ReasonGPUsDoNotFit, "the encoder of revision %s %s", target.Name, shortfall)
		}
	}

	s.countServing(status)
	p.available = s.check(status.Serving()).available
	return *status, p
}

// planObjects gives each recorded revision its pods.
func (s linkerState) planObjects(p *plan) {
	// The Services come first, so that no failure further on can leave them on
	// a revision that the status calls draining.
	owner, front := workload.OfLinker(s.linker), s.frontSelector(s.linker.Status.Serving())
	p.apply = append(p.apply, workload.PublicService(owner, s.linker.Name, front),
		workload.FleetService(owner, workload.ServingRouters(s.linker.Name), front), workload.NetworkPolicy(owner))
	if slices.ContainsFunc(s.linker.Status.Revisions, func(r v1.LinkerRevision) bool { return len(r.Services) > 0 }) {
		p.apply = append(p.apply, s.peers())
	}
	hasEncoder := map[string]bool{}
	for i := range s.linker.Status.Revisions {
		revision := &s.linker.Status.Revisions[i]
		if s.pinned(revision) == nil || revision.Role != v1.RoleServing && s.lacksEncoders(revision) {
			continue
		}
		for _, encoder := range s.encoders(revision) {
			if !hasEncoder[encoder.Name] {
				hasEncoder[encoder.Name] = true
				p.addServer(s.children, s.gpus, encoder)
			}
		}
		if revision.Role != v1.RoleDraining {
			p.addServer(s.children, s.gpus, s.router(revision))
		}
	}
}

func (s linkerState) lacksEncoders(revision *v1.LinkerRevision) bool {
	return revision.Encoders == 0 && len(s.encoders(revision)) > 0
}

// planRetirement drops the revisions whose index is gone, and the draining
// ones whose routers are. Until then those routers need encoders and shards.
func (s linkerState) planRetirement(status *v1.LinkerStatus, p *plan) {
	status.Revisions = slices.DeleteFunc(status.Revisions, func(revision v1.LinkerRevision) bool {
		routers := routerName(s.linker.Name, revision.Name)
		drained := revision.Role == v1.RoleDraining && s.children.deployment(routers) == nil && !s.children.hasLivePods(routers)
		if !drained && s.pinned(&revision) != nil {
			return false
		}
		p.announce(v1.EventRevisionRetired, "revision %s no longer pins revision %s of EntityIndex %s",
			revision.Name, revision.IndexRevision, revision.Index)
		return true
	})
}

// planEncoders allots encoders to the revisions, and says by name what GPUs those lack that get none.
func (s linkerState) planEncoders(status *v1.LinkerStatus, p *plan) map[string]string {
	var sets []replicaSet
	setOf, downtime := map[string]int{}, false
	for i := range status.Revisions {
		revision := &status.Revisions[i]
		for _, encoder := range s.encoders(revision) {
			if _, shared := setOf[encoder.Name]; !shared {
				setOf[encoder.Name], sets = len(sets), append(sets, replicaSet{rollout.Member{Role: rollout.Leaving}, encoder.GPU, 1})
			}
			set := &sets[setOf[encoder.Name]]
			set.Role, set.Share = min(set.Role, rolloutRoles[revision.Role]), set.Share+status.PlannedPercent(revision)
			set.Have, set.Ready = max(set.Have, revision.Encoders), s.children.checkServer(encoder).Ready
			downtime = downtime || revision.Role == v1.RoleStarting && encoder.Downtime
		}
	}
	counts, shortfalls := s.gpus.allot(s.children, sets, s.wantedEncoders(), downtime, p)
	byRevision := map[string]string{}
	for i := range status.Revisions {
		revision := &status.Revisions[i]
		if set, has := setOf[s.encoderName(revision)]; has {
			revision.Encoders, byRevision[revision.Name] = counts[set], shortfalls[set]
		}
	}
	return byRevision
}

// wantedEncoders wakes a Linker that sleeps for the length of a rollout.
func (s linkerState) wantedEncoders() int32 {
	if isStarting(s.linker) {
		return max(s.linker.EncoderReplicas(), 1)
	}
	return s.linker.EncoderReplicas()
}

// target returns the revision that the spec asks for, or why there is none.
func (s linkerState) target() (*v1.RevisionInputs, verdict) {
	ref := s.linker.Spec.IndexRef
	index := s.indexes[ref.Name]
	if index == nil {
		return nil, stalled(v1.ReasonIndexNotFound, "namespace %s has no EntityIndex %s; create it or correct indexRef", s.linker.Namespace, ref.Name)
	}
	revision := index.Status.Revision(cmp.Or(ref.Revision, index.Status.CurrentRevision))
	if ref.Revision != "" && (revision == nil || !revision.Built()) {
		return nil, stalled(v1.ReasonIndexNotFound, "EntityIndex %s has no built revision %s; name one in its status, or remove indexRef.revision", ref.Name, ref.Revision)
	}
	if revision == nil {
		why := waiting(v1.ReasonWaitingForIndex, "EntityIndex %s has no revision yet", ref.Name)
		if ready := meta.FindStatusCondition(index.Status.Conditions, v1.ConditionReady); ready != nil {
			why.message += ": " + ready.Message
		}
		why.stalled = meta.IsStatusConditionTrue(index.Status.Conditions, v1.ConditionStalled)
		return nil, why
	}
	target := &v1.RevisionInputs{Index: ref.Name, IndexRevision: revision.Name, LinkSettings: *s.linker.Spec.LinkSettings.DeepCopy()}
	slices.Sort(target.Sources)
	slices.SortFunc(target.Services, func(a, b v1.OutsideService) int { return strings.Compare(a.Kind, b.Kind) })
	// Settings that are not set have no JSON form, so adding one to the API
	// renames no revision and restarts no pod.
	target.Name = workload.Hash([]any{target.Index, target.IndexRevision, target.LinkSettings})
	return target, verdict{}
}

// check returns the health of a revision's whole path: routers, encoders and shards.
func (s linkerState) check(revision *v1.LinkerRevision) fleetHealth {
	if revision == nil {
		return noFleet
	}
	index, pinned := s.indexes[revision.Index], s.pinned(revision)
	fleet := s.children.checkFleet(revision.Name, append(s.encoders(revision), s.router(revision))...)
	lacks := func(why verdict, available bool) {
		if !available {
			fleet.available = why
		}
		if fleet.complete.ok || !available && !fleet.complete.stalled {
			fleet.complete = why
		}
	}
	if s.lacksEncoders(revision) && s.wantedEncoders() > 0 {
		lacks(waiting(v1.ReasonSwitching, "revision %s has no encoder", revision.Name), false)
	}
	wanted, _ := s.linker.Pin(revision.Index, revision.IndexRevision)
	switch at := slices.IndexFunc(pinned.Pins, func(pin v1.Pin) bool { return pin.Linker == s.linker.Name }); {
	case at < 0 || pinned.Pins[at] != wanted:
		// Until it has seen the pin, the index could still retire the shards, or have too few for the traffic.
		lacks(waiting(v1.ReasonWaitingForIndex, "EntityIndex %s has not yet acknowledged the pin", index.Name), at >= 0 && pinned.ReadyReplicas > 0)
	case index.ShardReplicas() == 0 && revision.Role == v1.RoleServing: // A request will wake the shards.
	case pinned.ReadyReplicas < max(pinned.Replicas, 1):
		lacks(waiting(v1.ReasonWaitingForIndex, "a shard of EntityIndex %s has %d of %d pods ready",
			index.Name, pinned.ReadyReplicas, cmp.Or(pinned.Replicas, index.ShardReplicas())), pinned.ReadyReplicas > 0)
	}
	return fleet
}

func (s linkerState) countServing(status *v1.LinkerStatus) {
	status.Replicas, status.ReadyReplicas, status.ReadyRouters, status.Selector = 0, 0, 0, ""
	if revision := status.Serving(); revision != nil {
		for _, encoder := range s.encoders(revision) {
			health := s.children.checkServer(encoder)
			status.Replicas, status.ReadyReplicas = health.Replicas, health.Ready
			status.Selector = labels.FormatLabels(workload.Selector(encoder.Name))
		}
		status.ReadyRouters = s.children.checkServer(s.router(revision)).Ready
	}
}

// pinned returns the index revision behind a revision, or nil if it is gone.
func (s linkerState) pinned(revision *v1.LinkerRevision) *v1.IndexRevision {
	if index := s.indexes[revision.Index]; index != nil {
		return index.Status.Revision(revision.IndexRevision)
	}
	return nil
}
