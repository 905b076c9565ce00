package encoder

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sort"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/spans"
	"github.com/linkfleet/linkfleet/internal/tokenize"
)

// detectionFloor is the least probability of a span that the encoder reports
// unasked. Less likely ones matter only if they are known names, which come as hints.
const detectionFloor = 0.08

// Read implements worker.Encoder. Each window is one inference of its own, so
// an answer never depends on what else is being read.
func (e *Encoder) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	if err := e.check(request.GetModelDigest()); err != nil {
		return nil, err
	}
	tokens := e.transformer.Tokenize(request.GetText())
	windows := spans.Windows(len(tokens))
	found := make([][]*rpc.Span, len(windows))
	group, ctx := errgroup.WithContext(ctx)
	// Queueing no more than this lets a short text in between the windows of a long one.
	group.SetLimit(runtime.GOMAXPROCS(0))
	hints := request.GetHints()
	for i, window := range windows {
		own := sort.Search(len(hints), func(h int) bool { return int(hints[h].GetStart()) >= tokens[window.Core.End-1].End })
		reading := reading{request.GetText(), tokens[window.Start:window.End], window, hints[:own], request.GetDetect()}
		hints = hints[own:]
		if len(reading.hints) == 0 && !reading.detect {
			continue
		}
		group.Go(func() (err error) {
			if err := e.cores.Acquire(ctx, 1); err != nil {
				return err
			}
			defer e.cores.Release(1)
			found[i], err = e.readWindow(reading)
			return err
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
	features, err := spans.Read(reader, r.text, r.tokens)
	if err != nil {
		return nil, err
	}
	lattice := spans.New(e.heads.Spans.Apply(features.Rows))
	findings := r.choose(lattice)
	if len(findings) == 0 {
		return nil, nil
	}

	width, pooler := features.StateWidth, features.Pooler()
	pooled, around := make([]float32, len(findings)*width), make([]float32, len(findings)*width)
	hasContext := make([]bool, len(findings))
	for i, f := range findings {
		pooler.Span(f.tokens, linalg.Row(pooled, width, i))
		hasContext[i] = pooler.Context(f.tokens, linalg.Row(around, width, i))
	}
	vectors, contexts := e.heads.Mention.Apply(pooled), e.heads.Context.Apply(around)
	found := make([]*rpc.Span, len(findings))
	for i, f := range findings {
		f.Coverage, f.Place = lattice.Coverage(f.tokens), lattice.Place(f.tokens)
		f.Vector, f.Context = linalg.Row(vectors, e.transformer.Width(), i), linalg.Row(contexts, e.transformer.Width(), i)
		if !hasContext[i] {
			clear(f.Context)
		}
		linalg.Normalize(f.Vector)
		linalg.Normalize(f.Context)
		found[i] = f.Span
	}
	return found, nil
}

// choose lists the hints that are likely enough and the spans that the head found, in order.
func (r reading) choose(lattice *spans.Lattice) []finding {
	var findings []finding
	add := func(start, end int, tokens spans.Range, floor float32) {
		if probability := lattice.Probability(tokens); probability >= floor {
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
		for _, tokens := range lattice.Likely(detectionFloor) {
			first, last := r.tokens[tokens.Start], r.tokens[tokens.End-1]
			if at := r.window.Start + tokens.Start; at >= r.window.Core.Start && at < r.window.Core.End &&
				first.Start < first.End && last.Start < last.End {
				add(first.Start, pastMarks(r.text, last.End), tokens, 0)
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	return slices.CompactFunc(findings, func(a, b finding) bool { return a.Start == b.Start && a.End == b.End })
}

// pastMarks moves the end of a span past combining marks, which a tokenizer may split from their letter.
func pastMarks(text string, end int) int {
	return len(text) - len(strings.TrimLeftFunc(text[end:], unicode.IsMark))
}
