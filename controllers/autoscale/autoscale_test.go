package autoscale

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const tick = 3 * time.Second

var start = time.Unix(1e9, 0)

// run returns each change of the count, and its time in seconds.
func run(policy Policy, current int32, span time.Duration, observe func(seconds float64, replicas int32) Observation) (counts []int32, times []float64) {
	var s Scaler
	for at := time.Duration(0); at < span; at += tick {
		o := observe(at.Seconds(), current)
		o.At = start.Add(at)
		if next := s.Next(policy, current, o); next != current {
			current, counts, times = next, append(counts, next), append(times, at.Seconds())
		}
	}
	return counts, times
}

func TestChanges(t *testing.T) {
	policy := Policy{Min: 0, Max: 20, Target: 0.7, Window: 2 * time.Minute}
	for name, test := range map[string]struct {
		from    int32
		observe func(seconds float64, replicas int32) Observation
		want    []int32
		// The last change comes between these times.
		after, by float64
	}{
		"a step to five times the load takes one move": {2, func(s float64, replicas int32) Observation {
			if s <= 60 {
				return Observation{Busy: 1.3, Wanted: true}
			} else if replicas == 2 {
				return Observation{Busy: 2, Backlog: 4.5 * (s - 60), Wanted: true}
			}
			return Observation{Busy: 6.5, Wanted: true}
		}, []int32{9}, 60, 66},
		"high utilisation with no queue": {1, func(s float64, _ int32) Observation {
			return Observation{Busy: min(0.1+s, 0.95), Wanted: true}
		}, []int32{2}, 0, 30},
		"load that wavers around a boundary does not flap": {3, func(s float64, _ int32) Observation {
			return Observation{Busy: 1.4 + 0.3*float64(int(s/20)%2*2-1), Wanted: true}
		}, nil, 0, 0},
		"down only after the window":     {5, func(float64, int32) Observation { return Observation{Busy: 0.5, Wanted: true} }, []int32{1}, 120, 126},
		"unknown load never scales down": {5, func(s float64, _ int32) Observation { return Observation{Unknown: int(s)%90 == 0} }, nil, 0, 0},
		"unknown load still scales up": {1, func(float64, int32) Observation {
			return Observation{Busy: 1, Wanted: true, Unknown: true}
		}, []int32{2}, 0, 0},
		"to zero when idle, and back for one request": {1, func(s float64, _ int32) Observation {
			return Observation{Busy: 0.01, Wanted: s >= 540}
		}, []int32{0, 1}, 540, 540},
	} {
		counts, times := run(policy, test.from, 10*time.Minute, test.observe)
		if !slices.Equal(counts, test.want) || len(times) > 0 && (times[len(times)-1] < test.after || times[len(times)-1] > test.by) {
			t.Errorf("%s: went to %v at %v seconds", name, counts, times)
		}
	}
}

func TestBoundsAndTheWindowHoldForAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := Policy{Min: rapid.Int32Range(0, 3).Draw(t, "min"), Max: rapid.Int32Range(3, 30).Draw(t, "max"), Target: 0.7, Window: time.Minute}
		var s Scaler
		current, heldUntil := max(policy.Min, 1), start.Add(policy.Window)
		for step := range 100 {
			o := Observation{
				At: start.Add(time.Duration(step) * tick), Busy: rapid.Float64Range(0, float64(current)).Draw(t, "busy"),
				Backlog: rapid.SampledFrom([]float64{0, 0, 0, 0, 5, 500}).Draw(t, "backlog"),
				Wanted:  rapid.Bool().Draw(t, "wanted"), Unknown: rapid.IntRange(0, 30).Draw(t, "unknown") == 30,
			}
			next := s.Next(policy, current, o)
			if o.Unknown || next > current {
				heldUntil = o.At.Add(policy.Window)
			}
			if next < policy.Min || next > policy.Max || o.Wanted && next == 0 || next < current && !o.At.After(heldUntil) {
				t.Fatalf("step %d went from %d to %d on %+v", step, current, next, o)
			}
			current = next
		}
	})
}
