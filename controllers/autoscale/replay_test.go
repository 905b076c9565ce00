package autoscale

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	daySeconds   = 24 * 60 * 60
	startSeconds = 30
	// A request is late if it waits this long, and routers refuse work beyond refusedSeconds of one replica's.
	lateSeconds, refusedSeconds = 1, 300
	target                      = 0.7
	mostReplicas                = 64
)

// day returns the work that arrives in each second, in replicas: a daily wave,
// noise, and 24 bursts of 1.5 to 4 times the load that last 2 to 15 minutes.
func day(seed uint64) []float64 {
	random, load := rand.New(rand.NewPCG(seed, seed)), make([]float64, daySeconds)
	factors := slices.Repeat([]float64{1}, daySeconds)
	for range 24 {
		from, factor := random.IntN(daySeconds), 1.5+2.5*random.Float64()
		for s := range 120 + random.IntN(780) {
			factors[(from+s)%daySeconds] = factor
		}
	}
	for s := range load {
		load[s] = (4.5 - 3.5*math.Cos(2*math.Pi*float64(s)/daySeconds)) * factors[s] * max(0, 1+0.1*random.NormFloat64())
	}
	return load
}

// controller sees the busy replicas of each second so far, and returns the count to have.
type controller func(busy []float64, backlog float64, current, ready int) int

// replay runs a fluid queue. Replicas are paid for from when they are asked for.
func replay(load []float64, control controller) (gpuHours, lateMinutes float64) {
	readyAt, backlog := []int{0, 0}, 0.0
	var busy []float64
	for now, arriving := range load {
		ready, _ := slices.BinarySearch(readyAt, now+1)
		done := min(backlog+arriving, float64(ready))
		busy, backlog = append(busy, done), min(backlog+arriving-done, refusedSeconds)
		if backlog > lateSeconds*float64(ready) {
			lateMinutes += 1.0 / 60
		}
		gpuHours += float64(len(readyAt)) / 3600
		count := control(busy, backlog, len(readyAt), ready)
		readyAt = append(readyAt[:min(count, len(readyAt))], slices.Repeat([]int{now + startSeconds}, max(0, count-len(readyAt)))...)
	}
	return gpuHours, lateMinutes
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v / float64(len(values))
	}
	return sum
}

func builtIn() controller {
	var s Scaler
	policy, period := Policy{Min: 1, Max: mostReplicas, Target: target, Window: 3 * time.Minute}, int(tick.Seconds())
	return func(busy []float64, backlog float64, current, _ int) int {
		if len(busy)%period != 0 {
			return current
		}
		o := Observation{At: start.Add(time.Duration(len(busy)) * time.Second), Busy: mean(busy[len(busy)-period:]), Backlog: backlog, Wanted: true}
		return int(s.Next(policy, int32(current), o))
	}
}

// hpa has Kubernetes' defaults: every 15 seconds, a tolerance of a tenth, up by
// at most double or four pods, down to the highest wish of five minutes. Its metric
// is the mean of the last 15 seconds, and reaches it with no delay.
func hpa() controller {
	const period, window = 15, 20
	var wishes []int
	return func(busy []float64, _ float64, current, ready int) int {
		if len(busy)%period != 0 {
			return current
		}
		used, wish := mean(busy[len(busy)-period:]), current
		if ratio := used / float64(ready) / target; ratio < 0.9 || used/float64(current)/target > 1.1 {
			wish = int(math.Ceil(used / target))
		}
		wishes = append(wishes[max(0, len(wishes)-window+1):], wish)
		return min(max(1, wish, min(current, slices.Max(wishes))), max(2*current, current+4), mostReplicas)
	}
}

func TestADayOfBurstsHasHalfTheLateTimeOfAnHPAForNoMoreGPUHours(t *testing.T) {
	const days = 5
	var hours, late [3]float64
	for seed := range uint64(days) {
		load := day(seed)
		peak := int(math.Ceil(slices.Max(load)))
		for i, control := range []controller{builtIn(), hpa(), func([]float64, float64, int, int) int { return peak }} {
			h, l := replay(load, control)
			hours[i], late[i] = hours[i]+h/days, late[i]+l/days
		}
	}
	for i, name := range []string{"built in", "HPA", "fixed at the peak"} {
		t.Logf("%-18s %4.0f GPU hours, %4.1f minutes late", name, hours[i], late[i])
	}
	if hours[0] > hours[1] || late[0] > late[1]/2 {
		t.Error("the aim is missed")
	}
}
