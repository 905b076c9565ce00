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
	index    *v1.EntityIndex
	linkers  []v1.Linker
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
	refusals := map[string]verdict{}
	for i := range status.Revisions {
		recorded := &s.index.Status.Revisions[i]
		if refusal, admitted := s.children.admit(s.gpus, "revision "+recorded.Name, s.shards(recorded)...); admitted {
			s.addShards(recorded, &p)
		} else {
			refusals[recorded.Name] = refusal
		}
		status.Revisions[i].ReadyReplicas = s.checkShards(recorded).leastReady
	}

	target := s.planTarget(status, &p)
	if target.Built() {
		fleet := s.checkShards(target)
		p.ready = cmp.Or(refusals[target.Name], fleet.complete)
		if status.CurrentRevision != target.Name && fleet.canReplace(s.checkShards(status.Revision(status.CurrentRevision))) {
			status.CurrentRevision = target.Name
			p.announce(v1.EventRevisionPromoted, "revision %s is now current", target.Name)
		}
	}
	s.planRetirement(status, target.Name, &p)

	current := status.Revision(status.CurrentRevision)
	p.available = s.checkShards(current).available
	if current != nil {
		status.Entities, status.Shards, status.ReadyReplicas = current.Entities, current.Shards, current.ReadyReplicas
	}
	return *status, p
}

func (s indexState) addShards(revision *v1.IndexRevision, p *plan) {
	for _, shard := range s.shards(revision) {
		p.addLeaf(s.children, s.gpus, shard)
	}
	if revision.Built() && sharesWithEncoder(revision) {
		p.apply = append(p.apply, s.sharedEncoders(revision))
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
		if target := &status.Revisions[i]; equality.Semantic.DeepEqual(target.Inputs, inputs) {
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
		v1.IndexRevision{Name: name, Inputs: inputs, SecretRef: s.index.Spec.SecretRef, Location: location})
	p.announce(v1.EventRevisionCreated, "revision %s is at %s", name, location)
	p.ready = waiting(v1.ReasonBuilding, "starting revision %s", name)
	return status.Revision(name)
}

// planRetirement acknowledges the Linkers' pins, and drops each revision that
// is neither pinned, current nor the target.
func (s indexState) planRetirement(status *v1.EntityIndexStatus, target string, p *plan) {
	var kept []v1.IndexRevision
	for _, revision := range status.Revisions {
		revision.Linkers = s.pinning(revision.Name)
		if revision.Name == target || revision.Name == status.CurrentRevision || len(revision.Linkers) > 0 {
			kept = append(kept, revision)
		} else {
			p.announce(v1.EventRevisionRetired, "revision %s is no longer used; its files remain at %s", revision.Name, revision.Location)
		}
	}
	status.Revisions = kept
}

func (s indexState) pinning(revision string) []string {
	pins := func(r v1.LinkerRevision) bool { return r.Index == s.index.Name && r.IndexRevision == revision }
	var names []string
	for i := range s.linkers {
		if slices.ContainsFunc(s.linkers[i].Status.Revisions, pins) {
			names = append(names, s.linkers[i].Name)
		}
	}
	slices.Sort(names)
	return names
}

func (s indexState) checkShards(revision *v1.IndexRevision) fleetHealth {
	if revision == nil {
		return noFleet
	}
	return s.children.checkFleet(revision.Name, s.shards(revision)...)
}
