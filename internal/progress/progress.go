// Package progress reports on long work: a live bar on a terminal, a plain
// line every few seconds in a log. The destination travels in the context, so
// libraries report freely and stay silent unless a command calls To.
package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cheggaaa/pb/v3"
	"golang.org/x/term"
)

const (
	// Work that ends sooner than this is not worth a line.
	quietPeriod  = time.Second
	liveInterval = 200 * time.Millisecond
	logInterval  = 5 * time.Second

	clearLine = "\r\x1b[K"
	maxWidth  = 100

	counted   = `{{string . "what"}}: {{counters .}}`
	estimated = ` {{percent . "%.0f%%"}}, {{rtime . "%s left" "%s" "estimating"}}`
	openEnded = counted + `, {{etime .}}`
	logged    = counted + `,` + estimated
	drawn     = counted + ` {{bar . "[" "=" ">" " " "]"}}` + estimated
	finished  = `{{string . "what"}}: {{counters .}} in {{etime .}}`
)

// display serialises everything that is written to one destination.
type display struct {
	out   io.Writer
	width func() int // nil unless out is a terminal

	mu   sync.Mutex
	bars []*Bar // those past the quiet period, oldest first
}

type displayKey struct{}

// To returns a context under which progress and notes are written to w.
func To(ctx context.Context, w *os.File) context.Context {
	d := &display{out: w}
	if fd := int(w.Fd()); term.IsTerminal(fd) && os.Getenv("TERM") != "dumb" {
		d.width = func() int {
			// One cell is left free, since some terminals wrap on the last.
			if width, _, err := term.GetSize(fd); err == nil && width > 1 {
				return min(width-1, maxWidth)
			}
			return maxWidth
		}
	}
	return context.WithValue(ctx, displayKey{}, d)
}

// Printf writes a one-line note, above any live bar. It adds the newline.
func Printf(ctx context.Context, format string, args ...any) {
	if d, ok := ctx.Value(displayKey{}).(*display); ok {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.write(fmt.Sprintf(format, args...) + "\n")
	}
}

// write replaces the live line. A destination that fails must not fail the work.
func (d *display) write(text string) {
	if d.width != nil {
		text = clearLine + text
	}
	_, _ = io.WriteString(d.out, text)
}

func (d *display) show(b *Bar) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.bars, b) {
		d.bars = append(d.bars, b)
	}
	switch {
	case d.width == nil:
		d.write(b.meter.String() + "\n")
	case b == d.bars[len(d.bars)-1]: // a terminal has one live line, and the newest bar gets it
		d.write(b.meter.SetWidth(d.width()).String())
	}
}

func (d *display) finish(b *Bar) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := slices.Index(d.bars, b); i >= 0 {
		d.bars = slices.Delete(d.bars, i, i+1)
		d.write(b.meter.SetTemplate(finished).String() + "\n")
	}
}

// Bar counts one piece of work. Its methods are safe for concurrent use.
type Bar struct {
	meter *pb.ProgressBar
	stop  func()
}

// Start begins to report on total items of work, or on an unknown number if
// total is not positive. The caller must call Done, whether or not it succeeds.
func Start(ctx context.Context, what string, total int64) *Bar {
	return start(ctx, pb.New64(total).Set("what", what))
}

// StartBytes is Start for work that is counted in bytes.
func StartBytes(ctx context.Context, what string, total int64) *Bar {
	return start(ctx, pb.New64(total).Set("what", what).Set(pb.Bytes, true).Set(pb.SIBytesPrefix, true))
}

func start(ctx context.Context, meter *pb.ProgressBar) *Bar {
	b := &Bar{meter: meter, stop: func() {}}
	d, ok := ctx.Value(displayKey{}).(*display)
	if !ok {
		return b
	}
	template, interval := pb.ProgressBarTemplate(logged), logInterval
	if d.width != nil {
		template, interval = drawn, liveInterval
	} else {
		meter.SetWidth(1 << 16) // a log line is never cut
	}
	if meter.Total() <= 0 {
		template = openEnded
	}
	// The meter only renders. Its first rendering is the baseline of its estimate.
	_ = meter.SetTemplate(template).Set(pb.Static, true).Start().String()

	ctx, cancel := context.WithCancel(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() {
		defer d.finish(b)
		for wait := quietPeriod; ; wait = interval {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
				d.show(b)
			}
		}
	})
	b.stop = func() {
		cancel()
		reporting.Wait()
	}
	return b
}

// Add counts n more items or bytes.
func (b *Bar) Add(n int) { b.meter.Add(n) }

// Write counts the bytes of p, for use with io.TeeReader and io.MultiWriter.
func (b *Bar) Write(p []byte) (int, error) {
	b.Add(len(p))
	return len(p), nil
}

// Done ends the report with the count reached. It may be called more than once.
func (b *Bar) Done() { b.stop() }
