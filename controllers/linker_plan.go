package controllers

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// linkerState is all that a Linker's plan depends on.
type linkerState struct {
	linker *v1.Linker
	// indexes holds those that the Linker refers to or pins, if they exist.
	indexes  map[string]*v1.EntityIndex
	children children
	gpus     gpus
	image    workload.Image
}

// plan starts the revision that the spec asks for beside the serving one, moves
// the Service once it is ready, and retires the old one after its last request.
func (s linkerState) plan() (v1.LinkerStatus, plan) {
	var p plan
	s.planObjects(&p)

	status := s.linker.Status.DeepCopy()
	status.ObservedGeneration = s.linker.Generation
	status.URL = workload.HTTPURL(s.linker.Namespace, s.linker.Name)
	s.planRetirement(status, &p)

	target, blocked := s.target()
	for i := range status.Revisions {
		if r := &status.Revisions[i]; r.Role == v1.RoleStarting && (target == nil || r.Name != target.Name) {
			r.Role = v1.RoleDraining
		}
	}
	p.ready = blocked
	if target != nil {
		s.planSwitch(status, *target, &p)
	}

	s.countServing(status)
	p.available = s.check(status.Serving()).available
	return *status, p
}

// planObjects gives each recorded revision its pods.
func (s linkerState) planObjects(p *plan) {
	// The Service comes first, so that no failure further on can leave it on
	// a revision that the status calls draining.
	p.apply = append(p.apply, workload.Service(workload.OfLinker(s.linker), s.linker.Name, s.frontSelector(s.linker.Status.Serving())))
	if slices.ContainsFunc(s.linker.Status.Revisions, func(r v1.LinkerRevision) bool { return len(r.Services) > 0 }) {
		p.apply = append(p.apply, s.peers())
	}
	hasEncoder := map[string]bool{}
	for i := range s.linker.Status.Revisions {
		revision := &s.linker.Status.Revisions[i]
		if s.pinned(revision) == nil {
			continue
		}
		if _, admitted := s.admit(revision); !admitted {
			continue
		}
		for _, encoder := range s.encoders(revision) {
			if !hasEncoder[encoder.Name] {
				hasEncoder[encoder.Name] = true
				p.addLeaf(s.children, s.gpus, encoder)
			}
		}
		if revision.Role != v1.RoleDraining {
			router := s.router(revision)
			p.apply = append(p.apply, router.DisruptionBudget(), router.Deployment())
		}
	}
}

func (s linkerState) admit(revision *v1.LinkerRevision) (refusal verdict, admitted bool) {
	return s.children.admit(s.gpus, "the encoder of revision "+revision.Name, s.encoders(revision)...)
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

// target returns the revision that the spec asks for, or why there is none.
func (s linkerState) target() (*v1.LinkerRevision, verdict) {
	name := s.linker.Spec.IndexRef.Name
	index := s.indexes[name]
	if index == nil {
		return nil, stalled(v1.ReasonIndexNotFound, "namespace %s has no EntityIndex %s; create it or correct indexRef", s.linker.Namespace, name)
	}
	if index.Status.CurrentRevision == "" {
		why := waiting(v1.ReasonWaitingForIndex, "EntityIndex %s has no revision yet", name)
		if ready := meta.FindStatusCondition(index.Status.Conditions, v1.ConditionReady); ready != nil {
			why.message += ": " + ready.Message
		}
		why.stalled = meta.IsStatusConditionTrue(index.Status.Conditions, v1.ConditionStalled)
		return nil, why
	}
	target := &v1.LinkerRevision{Index: name, IndexRevision: index.Status.CurrentRevision, LinkSettings: *s.linker.Spec.LinkSettings.DeepCopy()}
	slices.Sort(target.Sources)
	slices.SortFunc(target.Services, func(a, b v1.OutsideService) int { return strings.Compare(a.Kind, b.Kind) })
	// Settings that are not set have no JSON form, so adding one to the API
	// renames no revision and restarts no pod.
	target.Name = workload.Hash([]any{target.Index, target.IndexRevision, target.LinkSettings})
	target.Role = v1.RoleStarting
	return target, verdict{}
}

// planSwitch takes the target one step towards serving.
func (s linkerState) planSwitch(status *v1.LinkerStatus, target v1.LinkerRevision, p *plan) {
	switching := waiting(v1.ReasonSwitching, "switching to revision %s", target.Name)
	at := slices.IndexFunc(status.Revisions, func(r v1.LinkerRevision) bool { return r.Name == target.Name })
	if at < 0 {
		status.Revisions = append(status.Revisions, target)
		p.announce(v1.EventRevisionCreated, "revision %s pins revision %s of EntityIndex %s", target.Name, target.IndexRevision, target.Index)
		p.ready = switching
		return
	}

	revision := &status.Revisions[at]
	fleet := s.check(revision)
	p.ready = fleet.complete
	if refusal, admitted := s.admit(revision); !admitted {
		p.ready = refusal
	}
	switch revision.Role {
	case v1.RoleDraining:
		// A Deployment that is about to be deleted still counts as ready.
		if s.children.deployment(routerName(s.linker.Name, revision.Name)) == nil {
			revision.Role = v1.RoleStarting
		}
		p.ready = switching
	case v1.RoleStarting:
		old := status.Serving()
		if !fleet.canReplace(s.check(old)) {
			return
		}
		if old != nil {
			old.Role = v1.RoleDraining
		}
		revision.Role = v1.RoleServing
		p.announce(v1.EventRevisionPromoted, "revision %s now gets the traffic", revision.Name)
		p.ready = switching
	case v1.RoleServing:
		service, _ := s.children.objects[objectKey{kindService, s.linker.Name}].(*corev1.Service)
		if service == nil || !maps.Equal(service.Spec.Selector, s.frontSelector(revision)) {
			p.ready = switching
		}
	}
}

// check returns the health of a revision's whole path: routers, encoders and shards.
func (s linkerState) check(revision *v1.LinkerRevision) fleetHealth {
	if revision == nil {
		return noFleet
	}
	index, pinned := s.indexes[revision.Index], s.pinned(revision)
	fleet := s.children.checkFleet(revision.Name, append(s.encoders(revision), s.router(revision))...)
	fewShards := waiting(v1.ReasonWaitingForIndex, "a shard of EntityIndex %s has %d of %d pods ready",
		index.Name, pinned.ReadyReplicas, index.ShardReplicas())
	switch {
	case !slices.Contains(pinned.Linkers, s.linker.Name):
		// Until it has seen the pin, the index could still retire the shards.
		fleet.available = waiting(v1.ReasonWaitingForIndex, "EntityIndex %s has not yet acknowledged the pin", index.Name)
		fleet.complete = fleet.available
	case index.ShardReplicas() == 0 && revision.Role == v1.RoleServing: // A request will wake the shards.
	case pinned.ReadyReplicas == 0:
		fleet.available, fleet.complete = fewShards, fewShards
	case pinned.ReadyReplicas < index.ShardReplicas() && fleet.complete.ok:
		fleet.complete = fewShards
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
