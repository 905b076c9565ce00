// Package autoscale decides how many replicas a server should have. It is pure:
// time comes in with the observations.
//
// Utilisation stops at 100%, so it cannot tell a little too much load from ten
// times too much. The growth of the queue can, which is why one step suffices.
package autoscale

import (
	"math"
	"slices"
	"time"
)

const (
	// smoothing is the time constant of the demand's moving average.
	smoothing = 15 * time.Second
	// A backlog should be worked off in this long. It adds at most mostCatchUp of the
	// demand, as it goes on growing until the replicas that were asked for have started.
	catchUpSeconds, mostCatchUp = 30, 0.3
	// queuedSeconds of work for each replica show overload, and not a chance cluster of requests.
	queuedSeconds = 0.5
	// Between these factors of the need, the count is left as it is.
	upTolerance, downTolerance = 0.95, 1.05
)

// Policy is what a user asks for.
type Policy struct {
	Min, Max int32
	// Target is the share of its time that a replica should be busy.
	Target float64
	// Window is how long the need must stay lower before replicas are removed.
	Window time.Duration
}

// Observation sums over the ready replicas, for the time since the last one.
type Observation struct {
	At time.Time
	// Busy is in replicas: by their own meters, or by their GPUs' utilisation if that is higher.
	Busy float64
	// Backlog is the seconds that one replica would need for the work that waits.
	Backlog float64
	// Wanted is set if any request has come, whether or not a replica took it.
	Wanted bool
	// Unknown is set if some replica's load could not be read.
	Unknown bool
}

// Scaler remembers recent observations of one server. A new one removes no replica for a whole window.
type Scaler struct {
	last   Observation
	demand float64
	// needs has the count that each observation in the window called for, less those that a later one matches.
	needs []need
}

type need struct {
	at       time.Time
	replicas int32
}

// Next returns the count to go to from the current one.
func (s *Scaler) Next(policy Policy, current int32, o Observation) int32 {
	replicas := s.replicasFor(policy, current, o)
	up, down := int32(math.Ceil(replicas*upTolerance)), int32(math.Ceil(replicas*downTolerance))
	if o.Wanted {
		up, down = max(up, 1), max(down, 1)
	} else if replicas < 0.5 { // A GPU's utilisation is seldom quite nothing.
		up, down = 0, 0
	}
	if o.Unknown || s.last.At.IsZero() {
		down = max(down, current)
	}
	s.last = o
	s.needs = slices.DeleteFunc(s.needs, func(n need) bool { return o.At.Sub(n.at) > policy.Window || n.replicas <= down })
	s.needs = append(s.needs, need{o.At, down})
	return min(max(up, min(current, s.needs[0].replicas), policy.Min), policy.Max)
}

func (s *Scaler) replicasFor(policy Policy, current int32, o Observation) float64 {
	if s.last.At.IsZero() {
		s.demand = o.Busy
		return s.demand / policy.Target
	}
	elapsed := max(o.At.Sub(s.last.At), time.Millisecond)
	arriving := max(0, o.Busy+(o.Backlog-s.last.Backlog)/elapsed.Seconds())
	s.demand += (arriving - s.demand) * (1 - math.Exp(-float64(elapsed)/float64(smoothing)))
	if o.Backlog < queuedSeconds*float64(current) {
		return s.demand / policy.Target
	}
	s.demand = max(s.demand, arriving)
	return max(s.demand/policy.Target, s.demand+min(o.Backlog/catchUpSeconds, mostCatchUp*s.demand))
}
