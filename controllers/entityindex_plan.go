package controllers

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

const defaultModel = "small"

// indexState is all that an EntityIndex's plan depends on.
type indexState struct {
	index   *v1.EntityIndex
	linkers []v1.Linker
	// indexes are all those of the cluster, any of which may read a folder of this one's.
	indexes  []v1.EntityIndex
	children children
	gpus     gpus
	image    workload.Image
}

// plan builds the revision that the spec asks for beside the ones in use, makes
// it current once its shards are ready, and retires the ones that nothing uses.
func (s indexState) plan() (v1.EntityIndexStatus, plan) {
	var p plan
	status := s.index.Status.DeepCopy()
	status.ObservedGeneration = s.index.Generation
	p.apply = append(p.apply, workload.NetworkPolicy(workload.OfIndex(s.index)))
	for i := range status.Revisions {
		revision := &status.Revisions[i]
		s.addShards(revision, &p)
		revision.ReadyReplicas = min(s.checkShards(revision).leastReady, revision.Replicas)
		if revision.Pins = nil; !revision.Deleting {
			revision.Pins = s.pins(revision.Name)
		}
		if s.index.Generation != s.index.Status.ObservedGeneration {
			revision.Failure = ""
		}
	}

	target := s.planTarget(status, &p)
	if target.Built() {
		s.planPromotion(status, target, &p)
	}
	if shortfall := s.planReplicas(status, target, &p); shortfall != "" {
		p.ready = stalled(v1.ReasonGPUsDoNotFit, "revision %s %s", target.Name, shortfall)
	}
	s.summarize(status, &p)
	s.planHistory(status, target.Name, &p)
	if s.index.DeletionTimestamp != nil {
		p.ready = stalled(v1.ReasonInUse, "it is deleted once no Linker uses it; delete them or change their indexRef")
	}
	return *status, p
}

// addShards makes no objects for a revision that is idle or must wait, but keeps those of one that sleeps.
func (s indexState) addShards(revision *v1.IndexRevision, p *plan) {
	sleeps := revision.Name == s.index.Status.CurrentRevision && s.index.ShardReplicas() == 0
	if revision.Replicas == 0 && len(revision.Pins) == 0 && !sleeps {
		return
	}
	for _, shard := range s.shards(revision) {
		p.addServer(s.children, s.gpus, shard)
	}
	if sharesWithEncoder(revision) {
		p.apply = append(p.apply, s.sharedEncoders(revision))
	}
}

// planPromotion makes a built target current once it has its pods, and says how far it is from serving with them all.
func (s indexState) planPromotion(status *v1.EntityIndexStatus, target *v1.IndexRevision, p *plan) {
	fleet, current := s.checkShards(target), status.Revision(status.CurrentRevision)
	if current != nil && current != target && len(target.Pins) == 0 {
		target.Failure = cmp.Or(target.Failure, fleet.broken())
	}
	switch p.ready = fleet.complete; {
	case target.Failure != "":
		p.ready = stalled(v1.ReasonPodsFailed, "%s; remove the cause, then change source.version or any other field", target.Failure)
	case current == target && s.isDeclined(target):
		p.ready = stalled(v1.ReasonRejected, "no Linker takes revision %s, so its shards are stopped; the Linkers' conditions say why", target.Name)
	case current != target && target.Replicas > 0 && (fleet.complete.ok || fleet.available.ok && !s.checkShards(current).available.ok):
		status.CurrentRevision = target.Name
		p.announce(v1.EventRevisionPromoted, "revision %s is now current", target.Name)
		fallthrough
	case fleet.complete.ok && (current != target || target.Replicas != s.index.ShardReplicas()):
		p.ready = waiting(v1.ReasonSwitching, "revision %s has %d of %d replicas, and gets the rest as the Linkers move to it",
			target.Name, target.Replicas, s.index.ShardReplicas())
	}
}

// summarize describes the current revision or, while that cannot answer, one that a Linker still uses.
func (s indexState) summarize(status *v1.EntityIndexStatus, p *plan) {
	shown := status.Revision(status.CurrentRevision)
	for i := range status.Revisions {
		if r := &status.Revisions[i]; shown != nil && shown.ReadyReplicas == 0 && len(r.Pins) > 0 && r.Replicas > 0 {
			shown = r
		}
	}
	p.available = s.checkShards(shown).available
	if shown != nil {
		status.Entities, status.Shards, status.ReadyReplicas = shown.Entities, shown.Shards, shown.ReadyReplicas
	}
}

// planTarget returns status's revision for the spec, adding it if it is new
// and advancing its build if it is not.
func (s indexState) planTarget(status *v1.EntityIndexStatus, p *plan) *v1.IndexRevision {
	inputs := s.index.Spec.IndexInputs
	if inputs.Source.KB != "" {
		inputs.Model = cmp.Or(inputs.Model, defaultModel)
	}
	for i := range status.Revisions {
		if target := &status.Revisions[i]; !target.Deleting && equality.Semantic.DeepEqual(target.Inputs, inputs) {
			target.SecretRef = s.index.Spec.SecretRef
			if !target.Built() {
				s.planBuild(target, p)
			}
			return target
		}
	}

	// The name is not a hash of the inputs, because the same locations may hold
	// other data later. No two builds ever write to one folder.
	name := fmt.Sprintf("%d-%s", s.index.Generation, workload.Hash(s.index.UID))
	location := string(inputs.Source.Index)
	if location == "" {
		location = workload.Subfolder(string(inputs.Storage), name)
	}
	status.Revisions = append(status.Revisions,
		v1.IndexRevision{Name: name, Inputs: inputs, SecretRef: s.index.Spec.SecretRef, Location: location, Base: s.base(inputs)})
	p.announce(v1.EventRevisionCreated, "revision %s is at %s", name, location)
	p.ready = waiting(v1.ReasonBuilding, "starting revision %s", name)
	return status.Revision(name)
}

// base is the folder of the latest revision whose vectors a build could read and use, or "".
func (s indexState) base(inputs v1.IndexInputs) string {
	for _, r := range slices.Backward(s.index.Status.Revisions) {
		if inputs.Source.KB != "" && r.Built() && !r.Deleting && r.Failure == "" && r.Inputs.Model == inputs.Model && r.Inputs.Storage == inputs.Storage {
			return r.Location
		}
	}
	return ""
}

func (s indexState) checkShards(revision *v1.IndexRevision) fleetHealth {
	if revision == nil {
		return noFleet
	}
	if revision.Replicas == 0 && s.index.ShardReplicas() > 0 {
		none := waiting(v1.ReasonSwitching, "revision %s has no pods", revision.Name)
		return fleetHealth{available: none, complete: none}
	}
	return s.children.checkFleet(revision.Name, s.shards(revision)...)
}
