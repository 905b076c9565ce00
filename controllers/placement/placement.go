// Package placement decides which GPUs workers should get. It is pure: it makes
// no API call, and the same input gives the same plan.
package placement

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Need is the device that one worker must have to itself.
type Need struct {
	// Product is words that the card's name must hold, such as A100, or "" for any.
	Product string `json:"product,omitempty"`
	// Profile is a MIG profile, or "" for a whole card.
	Profile string `json:"profile,omitempty"`
	Bytes   int64  `json:"bytes"`
}

// Pool is the free devices of one profile on one node. A device plugin hands
// out whichever it likes, so a pool promises only what all of them offer.
type Pool struct {
	Node, Zone string
	Profile    string
	Products   []string
	// Bytes is the least memory that any of them has free.
	Bytes int64
	Free  int
}

// Worker is a pod. The replicas of one server have the same Group.
type Worker struct {
	Need
	Group string
	// Node and Zone are set for one that has its device already.
	Node, Zone string
}

// Unplaced marks a worker that is given no pool.
const Unplaced = -1

// IsProduct reports whether a card's name has all the words of a product, so that A10 is no A100.
func IsProduct(name, product string) bool {
	have := Words(name)
	return !slices.ContainsFunc(Words(product), func(word string) bool { return !slices.Contains(have, word) })
}

// Words splits a name, which NVML writes with spaces and node labels with hyphens.
func Words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (p Pool) offers(n Need) bool {
	return p.Profile == n.Profile && !slices.ContainsFunc(p.Products, func(name string) bool { return !IsProduct(name, n.Product) })
}

// Fits reports whether any device of the pool would do.
func (p Pool) Fits(n Need) bool { return p.Bytes >= n.Bytes && p.offers(n) }

// Plan returns the index of a pool for each worker that has no node, or Unplaced.
// It places as many as any plan could. Each goes to the node and then the zone
// with the fewest of its group, then to the smallest device that fits, then to
// the fullest node, so that large cards and whole nodes stay free.
func Plan(pools []Pool, workers []Worker) []int {
	return PlanUrgentFirst(pools, workers, make([]bool, len(workers)))
}

// PlanUrgentFirst is Plan, but leaves out no urgent worker for the sake of one that is not.
func PlanUrgentFirst(pools []Pool, workers []Worker, urgent []bool) []int {
	p := newPlanner(pools, workers)
	order := make([]int, len(workers))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		switch {
		case urgent[a] && !urgent[b]:
			return -1
		case urgent[b] && !urgent[a]:
			return 1
		}
		return cmp.Or(cmp.Compare(workers[b].Bytes, workers[a].Bytes), strings.Compare(workers[a].Group, workers[b].Group))
	})
	hopeless := map[Need]bool{}
	for _, w := range order {
		if need := workers[w].Need; workers[w].Node == "" && !hopeless[need] {
			hopeless[need] = !p.placeBest(w) && !p.displace(w, make([]bool, len(pools)))
		}
	}
	return p.chosen
}

// Left returns the pools that still have a free device after a plan.
func Left(pools []Pool, plan []int) []Pool {
	left := slices.Clone(pools)
	for _, chosen := range plan {
		if chosen != Unplaced {
			left[chosen].Free--
		}
	}
	return slices.DeleteFunc(left, func(pool Pool) bool { return pool.Free <= 0 })
}

type planner struct {
	pools   []Pool
	workers []Worker
	chosen  []int
	// guests lists the workers that each pool has been given.
	guests [][]int
	// places numbers the nodes and zones, and homes has each pool's two numbers.
	places map[string]int
	homes  [][2]int
	groups map[string][]int
	// offering and fitting remember which pools suit a kind of device, and a need.
	offering, fitting map[Need][]int
}

func newPlanner(pools []Pool, workers []Worker) *planner {
	p := &planner{
		pools: pools, workers: workers, chosen: slices.Repeat([]int{Unplaced}, len(workers)), guests: make([][]int, len(pools)),
		places: map[string]int{}, groups: map[string][]int{}, offering: map[Need][]int{}, fitting: map[Need][]int{},
	}
	for _, pool := range pools {
		p.homes = append(p.homes, p.home(pool.Node, pool.Zone))
	}
	for w, worker := range workers {
		p.groups[worker.Group] = append(p.groups[worker.Group], w)
		p.home(worker.Node, worker.Zone)
	}
	return p
}

func (p *planner) home(node, zone string) (numbers [2]int) {
	for i, place := range []string{"node " + node, "zone " + zone} {
		if _, known := p.places[place]; !known {
			p.places[place] = len(p.places)
		}
		numbers[i] = p.places[place]
	}
	return numbers
}

func (p *planner) poolsFor(need Need) []int {
	kind := Need{Product: need.Product, Profile: need.Profile}
	if _, known := p.offering[kind]; !known {
		p.offering[kind] = nil
		for i, pool := range p.pools {
			if pool.offers(kind) {
				p.offering[kind] = append(p.offering[kind], i)
			}
		}
	}
	if _, known := p.fitting[need]; !known {
		p.fitting[need] = slices.DeleteFunc(slices.Clone(p.offering[kind]), func(i int) bool { return p.pools[i].Bytes < need.Bytes })
	}
	return p.fitting[need]
}

func (p *planner) room(pool int) int { return p.pools[pool].Free - len(p.guests[pool]) }

func (p *planner) placeBest(w int) bool {
	replicas := make([]int64, len(p.places))
	for _, sibling := range p.groups[p.workers[w].Group] {
		var home [2]int
		switch other := p.workers[sibling]; {
		case other.Node != "":
			home = p.home(other.Node, other.Zone)
		case sibling != w && p.chosen[sibling] != Unplaced:
			home = p.homes[p.chosen[sibling]]
		default:
			continue
		}
		replicas[home[0]]++
		replicas[home[1]]++
	}
	best, least := Unplaced, [4]int64{}
	for _, i := range p.poolsFor(p.workers[w].Need) {
		if room := p.room(i); room > 0 {
			cost := [4]int64{replicas[p.homes[i][0]], replicas[p.homes[i][1]], p.pools[i].Bytes, int64(room)}
			if best == Unplaced || slices.Compare(cost[:], least[:]) < 0 {
				best, least = i, cost
			}
		}
	}
	if best != Unplaced {
		p.move(w, best)
	}
	return best != Unplaced
}

// displace makes room by moving others of this plan on, along an augmenting path.
func (p *planner) displace(w int, tried []bool) bool {
	for _, i := range p.poolsFor(p.workers[w].Need) {
		if tried[i] {
			continue
		}
		tried[i] = true
		if p.room(i) > 0 || slices.ContainsFunc(slices.Clone(p.guests[i]), func(guest int) bool { return p.displace(guest, tried) }) {
			p.move(w, i)
			return true
		}
	}
	return false
}

func (p *planner) move(w, pool int) {
	if from := p.chosen[w]; from != Unplaced {
		p.guests[from] = slices.DeleteFunc(p.guests[from], func(guest int) bool { return guest == w })
	}
	p.chosen[w], p.guests[pool] = pool, append(p.guests[pool], w)
}
