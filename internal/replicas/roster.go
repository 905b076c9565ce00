package replicas

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/balancer"
)

const (
	// An ejection doubles each time the replica fails the one call that ends it.
	firstEjection, longestEjection = time.Second, 16 * time.Second
	// lostRaces is how many calls in a row a replica must lose to a hedge to be ejected.
	lostRaces = 3
)

// roster knows the replicas of a pool. It blames one only for a call that another
// then answered, so neither a bad request nor an overload of them all ejects any.
type roster struct {
	metrics poolMetrics
	// lock also guards the replicas, and which of them calls have tried.
	lock      sync.Mutex
	byAddress map[string]*replica
	connected []*replica
}

type replica struct {
	connection  balancer.Picker
	outstanding int
	// lastPrompt is when it last answered in the usual time, and lost how many races it has lost since.
	lastPrompt time.Time
	lost       int
	// ejection is 0 for a replica in good standing. Any other gets a trial call at nextTrial.
	ejection  time.Duration
	nextTrial time.Time
}

// update takes each known address's connection, which is nil while there is none.
func (r *roster) update(connections map[string]balancer.Picker) {
	r.lock.Lock()
	defer r.lock.Unlock()
	before := r.byAddress
	r.byAddress, r.connected = map[string]*replica{}, nil
	for address, connection := range connections {
		if connection == nil { // Whoever answers there next starts afresh.
			r.byAddress[address] = nil
			continue
		}
		own := before[address]
		if own == nil {
			own = &replica{}
		}
		own.connection, r.byAddress[address], r.connected = connection, own, append(r.connected, own)
	}
}

// assign gives an attempt the replica with the fewest calls outstanding, preferring those
// that its call has not tried, then those not ejected. It returns nil if none is connected.
func (r *roster) assign(a *attempt) (connection balancer.Picker, done func()) {
	const ejected, tried = 1 << 29, 1 << 30
	r.lock.Lock()
	defer r.lock.Unlock()
	if len(r.connected) == 0 {
		return nil, nil
	}
	var best *replica
	now, least, first := time.Now(), 0, rand.IntN(len(r.connected))
	for i := range r.connected {
		candidate := r.connected[(first+i)%len(r.connected)]
		cost := candidate.outstanding
		if now.Before(candidate.nextTrial) {
			cost += ejected
		}
		if a.call.tried(candidate) {
			cost += tried
		}
		if best == nil || cost < least {
			best, least = candidate, cost
		}
	}
	if best.ejection > 0 && !now.Before(best.nextTrial) {
		best.ejection = min(2*best.ejection, longestEjection)
		best.nextTrial = now.Add(best.ejection)
	}
	if a.replica == nil { // gRPC picks again for an attempt that never left.
		a.call.attempts = append(a.call.attempts, a)
	}
	a.replica, a.began = best, now
	best.outstanding++
	return best.connection, func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		best.outstanding--
	}
}

// hasOther reports whether a replica is connected that the call has not tried.
func (r *roster) hasOther(c *call) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.ContainsFunc(r.connected, func(other *replica) bool { return !c.tried(other) })
}

// standing describes the replica that a call is waiting for: whether it is ejected,
// and whether it has answered another call promptly of late.
func (r *roster) standing(c *call, recently time.Duration) (ejected, lively bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	for _, a := range c.attempts {
		if a.outcome == pending {
			return a.replica.ejection > 0, a.replica.ejection == 0 && time.Since(a.replica.lastPrompt) < recently
		}
	}
	return false, false
}

// settle records how an attempt ended. An answer is the evidence against the call's other replicas.
func (r *roster) settle(a *attempt, result outcome) {
	r.lock.Lock()
	defer r.lock.Unlock()
	// An attempt has no replica if it found a connection just as the roster lost its last.
	if a.outcome = result; a.replica == nil || result != prompt && result != late {
		return
	}
	now := time.Now()
	if result == prompt {
		a.replica.lastPrompt, a.replica.lost, a.replica.ejection, a.replica.nextTrial = now, 0, 0, time.Time{}
	}
	for _, other := range a.call.attempts {
		switch blamed := other.replica; {
		case blamed == a.replica || blamed.ejection > 0:
		case other.outcome == failed:
			r.eject(blamed, now, "failing")
		case other.outcome == pending && other.began.Before(a.began):
			// Slow replicas still do work, so half of all stay, however slow.
			if blamed.lost++; blamed.lost >= lostRaces && 2*(r.ejected()+1) <= len(r.connected) {
				r.eject(blamed, now, "slow")
			}
		}
	}
}

func (r *roster) eject(blamed *replica, now time.Time, reason string) {
	blamed.ejection, blamed.nextTrial = firstEjection, now.Add(firstEjection)
	r.metrics.ejections.WithLabelValues(reason).Inc()
}

func (r *roster) ejected() (count int) {
	for _, replica := range r.connected {
		if replica.ejection > 0 {
			count++
		}
	}
	return count
}

// Census counts a pool's replicas by their state.
type Census struct{ Ready, Ejected, Unreachable int }

func (r *roster) census() Census {
	r.lock.Lock()
	defer r.lock.Unlock()
	return Census{len(r.connected) - r.ejected(), r.ejected(), len(r.byAddress) - len(r.connected)}
}
