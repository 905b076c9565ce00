package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/controllers/rollout"
)

// world is one fleet on a few cards. The planner is told only what it has stored and what it could observe.
type world struct {
	*rand.Rand
	now      time.Time
	cards    int
	want     int32
	downtime bool
	spec     v1.RolloutSpec
	// revisions has those that have pods or are wanted. target is what the spec asks for.
	revisions []*revision
	target    *revision
	status    v1.RolloutStatus
	log       []string
}

type revision struct {
	name string
	// size is the pods in a set.
	size              int
	worse, failing    bool
	role              rollout.Role
	sets              int32
	pods              []*pod
	gateIn, drainedIn int
}

type pod struct {
	shard int
	// A pod holds a card from when it is placed until it has ended.
	placed, ending bool
	wait           int
}

func (p *pod) ready() bool { return p.placed && !p.ending && p.wait == 0 }

func (r *revision) ready() int32 {
	counts := make([]int32, r.size)
	for _, p := range r.pods {
		if p.ready() {
			counts[p.shard]++
		}
	}
	return slices.Min(counts)
}

func (w *world) inRole(role rollout.Role) *revision {
	if at := slices.IndexFunc(w.revisions, func(r *revision) bool { return r.role == role }); at >= 0 {
		return w.revisions[at]
	}
	return nil
}

func (w *world) note(format string, args ...any) { w.log = append(w.log, fmt.Sprintf(format, args...)) }

func (w *world) held() (pods []*pod) {
	for _, r := range w.revisions {
		pods = append(pods, r.pods...)
	}
	return slices.DeleteFunc(pods, func(p *pod) bool { return !p.placed })
}

// disturb makes an edit, or has something fail.
func (w *world) disturb() {
	held := w.held()
	switch event := w.IntN(9); {
	case event <= 1:
		w.target = &revision{name: fmt.Sprint("r", len(w.log)), size: 1 + w.IntN(3), worse: w.IntN(5) == 0, failing: w.IntN(5) == 0}
		w.note("edit to sets of %d", w.target.size)
	case event == 2:
		w.target = w.inRole(rollout.Serving)
		w.note("undo")
	case event == 3:
		w.want = 1 + w.Int32N(4)
		w.note("scale to %d", w.want)
	case event == 4:
		w.spec.Paused = !w.spec.Paused
		w.note("paused %v", w.spec.Paused)
	case event == 5:
		w.cards++
		w.note("a card comes")
	case event == 6 && len(held) > 0:
		held[w.IntN(len(held))].wait = 1 + w.IntN(4)
		w.note("a pod crashes")
	case event == 7 && w.cards > 0:
		if card := w.IntN(w.cards); card < len(held) {
			*held[card] = pod{shard: held[card].shard, ending: held[card].ending}
		}
		w.cards--
		w.note("a card is lost")
	}
}

// tick plays the Deployments, the placer and the kubelets.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	var waiting []*pod
	for _, r := range w.revisions {
		r.gateIn, r.drainedIn = max(r.gateIn-1, 0), max(r.drainedIn-1, 0)
		r.pods = slices.DeleteFunc(r.pods, func(p *pod) bool {
			p.wait = max(p.wait-1, 0)
			return p.ending && p.wait == 0
		})
		for shard := range r.size {
			var ready, others []*pod
			for _, p := range r.pods {
				if p.shard == shard && p.ready() {
					ready = append(ready, p)
				} else if p.shard == shard && !p.ending {
					others = append(others, p)
				}
			}
			live := slices.Concat(ready, others) // A Deployment that shrinks keeps its ready pods.
			for _, p := range live[min(len(live), int(r.sets)):] {
				p.ending, p.wait = true, w.IntN(4)
			}
			for range int(r.sets) - len(live) {
				r.pods = append(r.pods, &pod{shard: shard})
			}
		}
		for _, p := range r.pods {
			if !p.placed && !p.ending {
				waiting = append(waiting, p)
			}
		}
	}
	if len(waiting) == 0 {
		return
	}
	pools := []placement.Pool{{Bytes: 1, Free: w.cards - len(w.held())}}
	for i, pool := range placement.Plan(pools, make([]placement.Worker, len(waiting))) {
		if pool != placement.Unplaced {
			waiting[i].placed, waiting[i].wait = true, 1+w.IntN(4)
		}
	}
}

func (w *world) short(sets []int32) (pods int) {
	for i, r := range w.revisions {
		pods += int(sets[i]) * r.size
	}
	return max(pods-w.cards, 0)
}

// reconcile is one pass of the operator. It returns what the pass did wrong, and whether the target waits for GPUs.
func (w *world) reconcile() (fault string, waits bool) {
	w.revisions = slices.DeleteFunc(w.revisions, func(r *revision) bool { return r.role == rollout.Leaving && r.drainedIn == 0 && len(r.pods) == 0 })
	serving, arriving := w.inRole(rollout.Serving), w.inRole(rollout.Arriving)
	if arriving != nil && arriving != w.target {
		arriving.role, arriving.drainedIn, arriving = rollout.Leaving, 3, nil
	}
	if w.target != serving && w.status.Revision != w.target.name {
		arriving, w.status = w.target, v1.RolloutStatus{Revision: w.target.name, Phase: v1.PhaseStarting}
		arriving.role, w.revisions = rollout.Arriving, append(w.revisions, arriving)
	}
	if arriving == nil {
		w.status.PlannedPercent = 0
	}

	fleet := rollout.Fleet{Want: w.want, Downtime: w.downtime, Short: w.short}
	var before []int32
	for _, r := range w.revisions {
		if r.role == rollout.Leaving && r.drainedIn == 0 {
			r.sets = 0
		}
		share := map[rollout.Role]int32{rollout.Serving: 100 - w.status.PlannedPercent, rollout.Arriving: w.status.PlannedPercent}[r.role]
		fleet.Members, before = append(fleet.Members, rollout.Member{Role: r.role, Share: share, Have: r.sets, Ready: r.ready()}), append(before, r.sets)
	}
	allotment := fleet.Allot()
	if fault = w.judge(before, allotment.Sets); fault != "" || !slices.Equal(before, allotment.Sets) {
		w.note("%v on %d cards get %v", fleet.Members, w.cards, allotment.Sets)
	}
	for i, r := range w.revisions {
		r.sets = allotment.Sets[i]
	}
	if arriving != nil {
		w.advance(serving, arriving)
	}
	return fault, len(allotment.Unmet) > 0
}

func (w *world) advance(serving, arriving *revision) {
	facts := rollout.Facts{Now: w.now, Ready: arriving.sets > 0 && arriving.ready() >= arriving.sets, Unopposed: serving.sets == 0, Heard: true}
	if w.status.Phase == v1.PhaseStarting {
		arriving.gateIn = 2
	} else if arriving.gateIn == 0 {
		facts.Gate = &v1.GateResult{OwnNames: map[bool]v1.Fraction{true: "0.1", false: "1"}[arriving.worse]}
	}
	if arriving.failing && w.status.TrafficPercent > 0 {
		facts.Canary.New.Failed = 10
	}
	switch w.status = rollout.Advance(w.status, w.spec, facts); w.status.Phase {
	case v1.PhaseRejected:
		arriving.role, arriving.drainedIn = rollout.Leaving, 3
	case v1.PhaseComplete:
		arriving.role, serving.role, serving.drainedIn = rollout.Serving, rollout.Leaving, 3
	}
}

// judge holds one step of the allotment to its promises.
func (w *world) judge(before, after []int32) (fault string) {
	var readyBefore, readyAfter, inUse int32
	for i, r := range w.revisions {
		switch {
		case r.role == rollout.Serving && after[i] == 0 && !w.downtime:
			return "the serving revision lost its last set"
		case r.role == rollout.Arriving && after[i] == 0 && (w.short(before) > 0 || int(w.want)*r.size > w.cards):
			// A rollout that has lost its room is withdrawn, which costs what a rollback does.
		case r.role != rollout.Leaving:
			readyBefore, readyAfter = readyBefore+min(r.ready(), before[i]), readyAfter+min(r.ready(), before[i], after[i])
		}
		inUse += min(after[i], 1)
	}
	promised := min(w.want, int32(w.cards/w.inRole(rollout.Serving).size)) - 1
	if readyAfter < min(readyBefore, promised) {
		return fmt.Sprintf("the ready sets fell from %d to %d", readyBefore, readyAfter)
	}
	// A revision that is alone asks for all that the user did. Its pods then wait, and take no card twice.
	if serving := slices.Index(w.revisions, w.inRole(rollout.Serving)); inUse > 1 && before[serving] > 0 && w.short(after) > w.short(before) {
		return "more was allotted than the cards hold"
	}
	return ""
}

func (w *world) run() (fault string) {
	const troubled, calm = 60, 400
	for step := range troubled + calm {
		if step < troubled && w.IntN(5) == 0 {
			w.disturb()
		} else if step == troubled {
			w.spec.Paused = false
		}
		if step >= troubled { // The user makes room for what serves.
			w.cards = max(w.cards, int(w.want)*w.inRole(rollout.Serving).size)
		}
		waits := false
		if step >= troubled || w.IntN(4) > 0 { // Otherwise the operator is down, or dies before it stores its decision.
			if fault, waits = w.reconcile(); fault != "" {
				return fault
			}
		}
		w.tick()
		serving := w.inRole(rollout.Serving)
		switch {
		case len(w.held()) > w.cards:
			return "a card has two pods"
		case serving.worse || w.status.TrafficPercent > 0 && w.inRole(rollout.Arriving) != nil && w.inRole(rollout.Arriving).worse:
			return "a worse revision got traffic"
		case step < troubled || serving.ready() != w.want || len(w.held()) != int(w.want)*serving.size:
		case serving == w.target, w.status.Phase == v1.PhaseRejected && (w.target.worse || w.target.failing), waits && w.cannotFit(serving):
			return ""
		}
	}
	return "it did not converge"
}

// cannotFit reports whether no order of steps could bring the target in.
func (w *world) cannotFit(serving *revision) bool {
	return int(w.want)*w.target.size > w.cards || w.want == 1 && !w.downtime && serving.size+w.target.size > w.cards
}

func TestRandomHistoriesKeepThePromisesAndConverge(t *testing.T) {
	outcomes := map[v1.RolloutPhase]int{}
	for seed := range uint64(10_000) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
		w.want, w.downtime, w.target = 1+w.Int32N(4), w.IntN(3) == 0, &revision{name: "first", size: 1 + w.IntN(3)}
		w.cards, w.revisions = int(w.want)*w.target.size+w.IntN(3)*w.IntN(4), []*revision{w.target}
		w.spec.Canary = v1.CanarySpec{Steps: []int32{10, 50, 100}, StepSeconds: 2}
		if fault := w.run(); fault != "" {
			t.Fatalf("seed %d: %s, with %d cards and %d replicas, after\n%q", seed, fault, w.cards, w.want, w.log)
		}
		outcomes[w.status.Phase]++
	}
	if t.Log(outcomes); outcomes[v1.PhaseComplete] < 1000 || outcomes[v1.PhaseRejected] < 1000 {
		t.Error("too few histories end each way for the test to mean much")
	}
}
