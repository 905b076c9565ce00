// Package load measures how busy a server is, for the autoscaler to read.
package load

import (
	"sync"
	"time"
)

// Path is where a server answers with its Report.
const Path = "/load"

// Report has totals since the server started, so that any number of readers can take differences.
type Report struct {
	// BusySeconds is the time at work, where a second with half the slots in use counts half.
	BusySeconds float64 `json:"busySeconds"`
	Finished    int64   `json:"finished"`
	// Running and Waiting count the pieces of work that have a slot, and that have none.
	Running int `json:"running"`
	Waiting int `json:"waiting"`
}

// Meter follows the work on a number of slots. It is safe for concurrent use.
type Meter struct {
	lock        sync.Mutex
	slots, open int
	report      Report
	changed     time.Time
}

// NewMeter starts a meter.
func NewMeter(slots int) *Meter { return &Meter{slots: slots, changed: time.Now()} }

// Begin notes the arrival of a piece of work, and returns the function that notes its end.
func (m *Meter) Begin() (end func()) {
	m.advance(1, 0)
	return func() { m.advance(-1, 1) }
}

// Report reads the meter.
func (m *Meter) Report() Report { return m.advance(0, 0) }

func (m *Meter) advance(opened int, finished int64) Report {
	m.lock.Lock()
	defer m.lock.Unlock()
	now := time.Now()
	m.report.BusySeconds += now.Sub(m.changed).Seconds() * float64(m.report.Running) / float64(m.slots)
	m.report.Finished += finished
	m.open, m.changed = m.open+opened, now
	m.report.Running, m.report.Waiting = min(m.open, m.slots), max(m.open-m.slots, 0)
	return m.report
}
