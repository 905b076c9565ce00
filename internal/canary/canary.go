// Package canary is what the operator and the routers tell each other while a
// new revision gets a share of the requests.
package canary

import (
	"math"
	"time"
)

// Path is where a router answers with its Report.
const Path = "/canary"

// Route tells a router to pass some of its requests to the routers of a new revision.
type Route struct {
	// Step is particular to one step of one rollout.
	Step    string `json:"step"`
	Target  string `json:"target"`
	Percent int32  `json:"percent"`
}

// Report is how the two revisions have fared since a router took a Route.
type Report struct {
	Step string `json:"step"`
	Old  Tally  `json:"old"`
	New  Tally  `json:"new"`
}

// Tally counts requests. Those that the caller got wrong or gave up on say nothing of a revision, and are left out.
type Tally struct {
	Failed int64 `json:"failed"`
	// Answered counts the others by their time, in buckets that grow from 1 ms by bucketsPerDoubling.
	Answered [80]int64 `json:"answered"`
}

const bucketsPerDoubling = 4

// Answer counts a request that succeeded.
func (t *Tally) Answer(took time.Duration) {
	bucket := math.Ceil(bucketsPerDoubling * math.Log2(max(took.Seconds()*1000, 1)))
	t.Answered[min(int(bucket), len(t.Answered)-1)]++
}

// Add counts another's requests too.
func (t *Tally) Add(other Tally) {
	t.Failed += other.Failed
	for i, count := range other.Answered {
		t.Answered[i] += count
	}
}

// Answers is the number of requests that succeeded.
func (t *Tally) Answers() (total int64) {
	for _, count := range t.Answered {
		total += count
	}
	return total
}

// FailedPercent is 0 if there were no requests.
func (t *Tally) FailedPercent() float64 {
	return 100 * float64(t.Failed) / float64(max(t.Failed+t.Answers(), 1))
}

// Percentile is the upper end of the bucket that holds it.
func (t *Tally) Percentile(percent int64) time.Duration {
	bucket, left := 0, (t.Answers()*percent+99)/100
	for ; bucket < len(t.Answered)-1 && left > t.Answered[bucket]; bucket++ {
		left -= t.Answered[bucket]
	}
	return time.Duration(math.Exp2(float64(bucket)/bucketsPerDoubling) * float64(time.Millisecond))
}
