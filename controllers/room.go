package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/rollout"
	"github.com/linkfleet/linkfleet/controllers/workload"
)

// replicaSet is what one replica of a revision takes.
type replicaSet struct {
	rollout.Member
	// gpu is nil for pods on CPUs.
	gpu  *workload.GPU
	pods int32
}

// allot shares the devices that an owner has or could get among its revisions.
// It gives each a number of sets, and for each that must wait, what it lacks.
func (g gpus) allot(c children, sets []replicaSet, want int32, downtime bool, p *plan) (counts []int32, shortfalls map[int]string) {
	if len(sets) == 1 && sets[0].Role == rollout.Serving {
		return []int32{want}, nil // The usual case needs no look at the cluster.
	}
	if len(sets) > 0 && len(g.nodes) > 0 {
		p.recheckWithin(recheckInterval)
	}
	room := g.roomFor(c)
	fleet := rollout.Fleet{Want: want, Downtime: downtime, Short: func(counts []int32) int {
		_, short := room.leftBy(sets, counts)
		return short
	}}
	for _, set := range sets {
		fleet.Members = append(fleet.Members, set.Member)
	}
	allotment, shortfalls := fleet.Allot(), map[int]string{}
	for i, unmet := range allotment.Unmet {
		if sets[i].gpu == nil {
			continue
		}
		others := slices.Clone(unmet)
		others[i] = 0
		left, _ := room.leftBy(sets, others)
		shortfalls[i] = placement.Shortfall(left[sets[i].gpu.Claimed], sets[i].gpu.Need, int(unmet[i]*sets[i].pods))
		if slices.Max(others) > 0 {
			shortfalls[i] = "cannot start beside the revisions in use: it " + shortfalls[i] +
				". With two replicas or more they are replaced one at a time, and the EntityIndex's allowDowntime lets the only one be stopped"
		}
	}
	return allotment.Sets, shortfalls
}

// room has the pools for pods that use the device plugin, under false, and DRA, under true, unless nothing is known of those.
type room map[bool][]placement.Pool

// roomFor counts the devices of an owner's own pods, and those that are or are
// about to be free and that no other pod waits for. The placer still keeps a
// pod off a device until the one before it has really gone.
func (g gpus) roomFor(c children) room {
	own := func(pod *corev1.Pod) bool {
		return pod.Namespace == c.owner.GetNamespace() && pod.Labels[c.owner.Label] == c.owner.GetName()
	}
	g = g.without(func(pod *corev1.Pod) bool { return !own(pod) && pod.DeletionTimestamp != nil })
	var waiting []placement.Worker
	for _, pod := range g.pods {
		if !own(pod) && pod.DeletionTimestamp == nil && nodeOf(pod) == "" && isGated(pod) {
			need, _ := workload.NeedOf(pod)
			waiting = append(waiting, placement.Worker{Need: need})
		}
	}
	free, taken := g.pools(), map[[2]string]int{}
	for _, chosen := range placement.Plan(free, waiting) {
		if chosen != placement.Unplaced {
			taken[[2]string{free[chosen].Node, free[chosen].Profile}]++
		}
	}

	// An agent goes on naming a pod for a few seconds after it has gone. Taken
	// for a stranger's, its card would seem lost in the middle of each swap.
	g = g.without(own).freeing(c.couldHaveRun)
	r := room{false: g.pools()}
	for i := range r[false] {
		pool := &r[false][i]
		pool.Free -= taken[[2]string{pool.Node, pool.Profile}]
	}
	if pools, known := g.claimablePools(); known {
		r[true] = pools
	}
	return r
}

// leftBy places so many of each set. It returns what room is left, and how many pods got none.
func (r room) leftBy(sets []replicaSet, counts []int32) (left room, short int) {
	workers := map[bool][]placement.Worker{}
	for i, set := range sets {
		if set.gpu != nil {
			workers[set.gpu.Claimed] = append(workers[set.gpu.Claimed], slices.Repeat([]placement.Worker{{Need: set.gpu.Need}}, int(counts[i]*set.pods))...)
		}
	}
	left = room{}
	for claimed, pools := range r {
		plan := placement.Plan(pools, workers[claimed])
		left[claimed] = placement.Left(pools, plan)
		short += len(slices.DeleteFunc(plan, func(pool int) bool { return pool != placement.Unplaced }))
	}
	return left, short
}
