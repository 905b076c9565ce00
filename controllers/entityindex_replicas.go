package controllers

import (
	"slices"
	"strings"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/rollout"
)

// planReplicas allots replicas to the revisions in use, and says what GPUs the target lacks, if it gets none.
func (s indexState) planReplicas(status *v1.EntityIndexStatus, target *v1.IndexRevision, p *plan) (shortfall string) {
	want := s.index.ShardReplicas()
	var inUse []*v1.IndexRevision
	var sets []replicaSet
	for i := range status.Revisions {
		revision := &status.Revisions[i]
		role, used := s.roleOf(status, revision, target)
		// An index that sleeps still tries a new revision, which can then become current.
		if !used || want == 0 && (revision != target || revision.Name == status.CurrentRevision) {
			revision.Replicas, revision.ReadyReplicas = 0, 0
			continue
		}
		set := replicaSet{rollout.Member{Role: role, Have: revision.Replicas, Ready: revision.ReadyReplicas}, shardDevice(revision), revision.Shards}
		for _, pin := range revision.Pins {
			set.Share += pin.TrafficPercent
		}
		inUse, sets = append(inUse, revision), append(sets, set)
	}
	counts, shortfalls := s.gpus.allot(s.children, sets, max(want, 1), s.index.Spec.AllowDowntime, p)
	for i, revision := range inUse {
		revision.Replicas, revision.ReadyReplicas = counts[i], min(revision.ReadyReplicas, counts[i])
		if revision == target {
			shortfall = shortfalls[i]
		}
	}
	return shortfall
}

// roleOf says what a revision's shards are needed for, if anything.
func (s indexState) roleOf(status *v1.EntityIndexStatus, revision, target *v1.IndexRevision) (role rollout.Role, used bool) {
	if !revision.Built() || revision.Deleting {
		return role, false
	}
	role, used = rollout.Leaving, len(revision.Pins) > 0
	othersServe := false
	for i := range s.linkers {
		for _, r := range s.linkers[i].Status.Revisions {
			if r.Index == s.index.Name && r.IndexRevision == revision.Name {
				role = min(role, rolloutRoles[r.Role])
			} else if r.Index == s.index.Name && r.Role == v1.RoleServing {
				othersServe = true
			}
		}
	}
	switch current := revision.Name == status.CurrentRevision; {
	case current && s.isDeclined(revision):
	case current && !othersServe:
		return rollout.Serving, true
	case current, revision == target && revision.Failure == "":
		return min(role, rollout.Arriving), true
	}
	return role, used
}

var rolloutRoles = map[v1.RevisionRole]rollout.Role{v1.RoleServing: rollout.Serving, v1.RoleStarting: rollout.Arriving, v1.RoleDraining: rollout.Leaving}

// isDeclined reports whether the index has Linkers, and each has rejected a revision or is held on another.
func (s indexState) isDeclined(revision *v1.IndexRevision) (declined bool) {
	for i := range s.linkers {
		linker := &s.linkers[i]
		ref, last, serving := linker.Spec.IndexRef, linker.Status.Rollout, linker.Status.Serving()
		switch {
		case serving != nil && serving.IndexRevision == revision.Name:
			return false
		case ref.Name != s.index.Name:
		case ref.Revision != "" && ref.Revision != revision.Name, last != nil && last.Phase == v1.PhaseRejected && last.IndexRevision == revision.Name:
			declined = true
		default:
			return false
		}
	}
	return declined
}

// pins are the Linkers' claims on a revision, by name.
func (s indexState) pins(revision string) (pins []v1.Pin) {
	for i := range s.linkers {
		if pin, pinned := s.linkers[i].Pin(s.index.Name, revision); pinned {
			pins = append(pins, pin)
		}
	}
	slices.SortFunc(pins, func(a, b v1.Pin) int { return strings.Compare(a.Linker, b.Linker) })
	return pins
}
