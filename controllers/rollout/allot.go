// Package rollout decides how an upgrade goes on: how many replicas each
// revision gets, and when traffic moves. It is pure: it makes no API call, and
// the same input gives the same plan.
package rollout

import (
	"cmp"
	"slices"
	"sort"
)

// Role says what a revision's replicas are needed for.
type Role int

// The roles, in the order of their claim on scarce GPUs.
const (
	// Serving answers requests, and always keeps a set.
	Serving Role = iota
	// Arriving is to take over.
	Arriving
	// Leaving only finishes its requests.
	Leaving
)

// Member is one revision's replica sets. A set is a pod of each shard, or one encoder.
type Member struct {
	Role Role
	// Share is the traffic that it should have sets for, relative to the others'.
	Share int32
	// Have is the number of sets that it was last allotted, and Ready those whose every pod is.
	Have, Ready int32
}

// Fleet is the revisions in use of one EntityIndex's shards, or of one Linker's encoders.
type Fleet struct {
	Members []Member
	// Want is the number of sets that the user asked for.
	Want int32
	// Short counts the pods that would get no GPU, with so many sets of each member at once.
	Short func(sets []int32) int
	// Downtime lets an arriving member take the GPUs of the last serving set.
	Downtime bool

	// unavoidable is how short the serving members are with one set each. That is not held against the others.
	unavoidable int
}

// Allotment is the next step.
type Allotment struct {
	Sets []int32
	// Unmet, for each arriving member that must wait, has the sets of all members that it would take to start it.
	Unmet map[int][]int32
}

// Allot runs the members side by side if there is room. If not, it shares out
// what room there is by their traffic, and moves towards that one set at a
// time: it gives up a ready set only while Want-1 others stay ready.
func (f Fleet) Allot() Allotment {
	a := Allotment{Sets: make([]int32, len(f.Members)), Unmet: map[int][]int32{}}
	if f.Want == 0 {
		return a
	}
	asked := f.Want
	f.Want = f.reach()
	goal := f.firstSets(a.Unmet)
	f.unavoidable = f.Short(goal)
	f.shareOut(goal)
	for i, m := range f.Members {
		switch {
		case goal[i] == 0:
		case m.Role == Serving:
			a.Sets[i] = min(max(m.Have, 1), f.Want)
		default:
			a.Sets[i] = min(m.Have, f.Want)
		}
	}
	f.makeRoom(a.Sets, goal) // A GPU may have been lost.
	for _, i := range f.byClaim() {
		for a.Sets[i] < goal[i] {
			grown := slices.Clone(a.Sets)
			if grown[i]++; !f.makeRoom(grown, goal) {
				if a.Sets[i] == 0 {
					a.Unmet[i] = grown
				}
				break
			}
			a.Sets = grown
		}
	}
	// With no other member to make room for, pods that do not fit yet may as well wait for their GPUs.
	if first := slices.IndexFunc(a.Sets, isPositive); first >= 0 && !slices.ContainsFunc(a.Sets[first+1:], isPositive) && f.Members[first].Role == Serving {
		a.Sets[first] = asked
	}
	return a
}

// reach is Want, or the fewer sets that the serving member has room for. A fleet
// that has outgrown its cluster can still be upgraded, to as many as it runs.
func (f Fleet) reach() int32 {
	serving := slices.IndexFunc(f.Members, func(m Member) bool { return m.Role == Serving })
	if serving < 0 || f.Short(f.alone(serving, f.Want)) == 0 {
		return f.Want
	}
	return max(int32(sort.Search(int(f.Want), func(n int) bool { return f.Short(f.alone(serving, int32(n+1))) > 0 })), 1)
}

func (f Fleet) alone(member int, count int32) []int32 {
	sets := make([]int32, len(f.Members))
	sets[member] = count
	return sets
}

func (f Fleet) fits(sets []int32) bool { return f.Short(sets) <= f.unavoidable }

func isPositive(sets int32) bool { return sets > 0 }

// byClaim lists the members, from the one that has most right to a GPU.
func (f Fleet) byClaim() []int {
	order := make([]int, len(f.Members))
	for i := range order {
		order[i] = i
	}
	rank := func(m Member) Role {
		if m.Role == Arriving && m.Have == 0 { // It displaces nothing that runs already.
			return Leaving + 1
		}
		return m.Role
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(rank(f.Members[i]), rank(f.Members[j])), cmp.Compare(f.Members[j].Share, f.Members[i].Share))
	})
	return order
}

// firstSets gives one set to each member that can have one.
func (f Fleet) firstSets(unmet map[int][]int32) []int32 {
	sets := make([]int32, len(f.Members))
	for _, i := range f.byClaim() {
		m, alone := f.Members[i], f.alone(i, f.Want)
		sets[i] = 1
		switch {
		case m.Role == Serving:
			f.unavoidable = f.Short(sets)
		case m.Role == Leaving:
			if m.Have == 0 || !f.fits(sets) {
				sets[i] = 0
			}
		case f.Short(alone) > 0: // It would end with fewer sets than serve now.
			sets[i], unmet[i] = 0, alone
		case f.fits(sets):
		case f.Downtime && f.Want == 1 && !f.hasArrival(sets, i):
			sets, f.unavoidable = alone, 0
		default:
			unmet[i] = slices.Clone(sets)
			sets[i] = 0
		}
	}
	return sets
}

func (f Fleet) hasArrival(sets []int32, besides int) bool {
	for i, m := range f.Members {
		if i != besides && m.Role == Arriving && sets[i] > 0 {
			return true
		}
	}
	return false
}

// shareOut adds sets while they fit, each to the member with the most traffic for each set that it would then have.
func (f Fleet) shareOut(sets []int32) {
	most := make([]int32, len(sets))
	for i, m := range f.Members {
		if most[i] = sets[i] * f.Want; m.Role == Leaving {
			most[i] = min(most[i], m.Have)
		}
	}
	if f.fits(most) {
		copy(sets, most)
	}
	for order := f.byClaim(); !slices.Equal(sets, most); {
		open := slices.DeleteFunc(slices.Clone(order), func(i int) bool { return sets[i] == most[i] })
		next := slices.MaxFunc(open, func(i, j int) int {
			return cmp.Compare(int64(f.Members[i].Share)*int64(sets[j]+1), int64(f.Members[j].Share)*int64(sets[i]+1))
		})
		if sets[next]++; !f.fits(sets) {
			sets[next]--
			most[next] = sets[next]
		}
	}
}

// makeRoom takes sets from members that have more than their goal, until all fit or no more can be spared.
func (f Fleet) makeRoom(sets, goal []int32) (fits bool) {
	for _, i := range slices.Backward(f.byClaim()) {
		for sets[i] > goal[i] && f.canSpare(sets, i) && !f.fits(sets) {
			sets[i]--
		}
	}
	return f.fits(sets)
}

func (f Fleet) canSpare(sets []int32, member int) bool {
	var ready int32
	for i, m := range f.Members {
		if m.Role != Leaving {
			ready += min(m.Ready, m.Have, sets[i])
		}
	}
	m := f.Members[member]
	return m.Role == Leaving || sets[member] > m.Ready || ready >= f.Want
}
