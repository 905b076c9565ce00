package encoder

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/spans"
	"github.com/linkfleet/linkfleet/internal/tokenize"
)

// Read implements worker.Encoder. On the CPU each window is an inference of its
// own, so an answer never depends on what else is being read.
func (e *Encoder) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if err := e.check(request.GetModelDigest()); err != nil {
		return nil, err
	}
	tokens := e.transformer.Tokenize(request.GetText())
	windows := spans.Windows(len(tokens), e.heads.windowTokens())
	found := make([][]*rpc.Span, len(windows))
	group, ctx := errgroup.WithContext(ctx)
	// Queueing no more than this lets a short text in between the windows of a long one.
	group.SetLimit(e.device.Slots)
	hints := request.GetHints()
	for i, window := range windows {
		own := sort.Search(len(hints), func(h int) bool { return int(hints[h].GetStart()) >= tokens[window.Core.End-1].End })
		reading := reading{request.GetText(), tokens[window.Start:window.End], window, hints[:own], request.GetDetect()}
		hints = hints[own:]
		if len(reading.hints) == 0 && !reading.detect {
			continue
		}
		group.Go(func() error {
			return e.device.Do(ctx, func() (err error) {
				found[i], err = e.readWindow(reading)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &rpc.ReadResponse{Spans: slices.Concat(found...)}, nil
}

// reading is the part of a request that one window answers.
type reading struct {
	text   string
	tokens []tokenize.Token
	window spans.Window
	hints  []*rpc.Hint
	detect bool
}

// finding is a span, and its tokens within the window.
type finding struct {
	*rpc.Span
	tokens spans.Range
}

func (e *Encoder) readWindow(r reading) ([]*rpc.Span, error) {
	reader, err := e.reader()
	if err != nil {
		return nil, err
	}
	findings, err := e.heads.read(reader, r)
	found := make([]*rpc.Span, len(findings))
	for i, f := range findings {
		found[i] = f.Span
	}
	return found, err
}

// detector is a span head's view of one window.
type detector interface {
	Probability(spans.Range) float32
	Likely(floor float32) []spans.Range
}

// choose lists the hints that are likely enough and the spans that the head found, in order.
func (r reading) choose(head detector, detectionFloor float32) []finding {
	var findings []finding
	add := func(start, end int, tokens spans.Range, floor float32) {
		if probability := head.Probability(tokens); probability >= floor {
			findings = append(findings, finding{&rpc.Span{Start: int32(start), End: int32(end), Probability: probability}, tokens})
		}
	}
	for _, hint := range r.hints {
		start, end := int(hint.GetStart()), int(hint.GetEnd())
		if tokens := spans.Covering(r.tokens, start, end); tokens.Start < tokens.End {
			add(start, end, tokens, hint.GetMinProbability())
		}
	}
	if r.detect {
		for _, tokens := range head.Likely(detectionFloor) {
			first, last := r.tokens[tokens.Start], r.tokens[tokens.End-1]
			if at := r.window.Start + tokens.Start; at >= r.window.Core.Start && at < r.window.Core.End && first.Start < last.End && last.Start < last.End {
				add(first.Start, pastMarks(r.text, last.End), tokens, 0)
			}
		}
	}
	// A lone word mark has no text, so a span with it and one without may be the same.
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), cmp.Compare(b.Probability, a.Probability))
	})
	return slices.CompactFunc(findings, func(a, b finding) bool { return a.Start == b.Start && a.End == b.End })
}

// pastMarks moves the end of a span past combining marks, which a tokenizer may split from their letter.
func pastMarks(text string, end int) int {
	return len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsMark))
}
