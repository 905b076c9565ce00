package spans

import (
	"sort"

	"github.com/linkfleet/linkfleet/internal/tokenize"
)

const (
	// WindowTokens keeps attention, whose cost is quadratic, a small part of a pass.
	WindowTokens = 160
	// A window sees this many tokens before and after those it answers for. A name
	// may run on into the tokens after, so no edge cuts one of up to that length.
	tokensBefore, tokensAfter = 6, 18
	// contextTokens is how far a span's context reaches on either side.
	contextTokens = 24
)

// Window is one pass of the transformer. It answers for the spans that start in Core.
type Window struct {
	Range
	Core Range
}

// Windows covers n tokens with windows of about one size, at most longest, whose cores do not overlap.
func Windows(n, longest int) []Window {
	const margins = tokensBefore + tokensAfter
	stride := longest - margins
	if n <= longest {
		return []Window{{Range{0, n}, Range{0, n}}}[:min(n, 1)]
	}
	windows := make([]Window, (n-margins+stride-1)/stride)
	for i := range windows {
		from, to := i*(n-margins)/len(windows), (i+1)*(n-margins)/len(windows)+margins
		windows[i] = Window{Range{from, to}, Range{from + tokensBefore, to - tokensAfter}}
	}
	windows[0].Core.Start, windows[len(windows)-1].Core.End = 0, n
	return windows
}

// Covering is the run of tokens that the bytes from start to end touch. It may be empty.
func Covering(tokens []tokenize.Token, start, end int) Range {
	first := sort.Search(len(tokens), func(i int) bool { return tokens[i].End > start })
	// An expanded character, such as a ligature, yields empty tokens before the one that holds it.
	return Range{first, max(first, sort.Search(len(tokens), func(i int) bool { return tokens[i].Start >= end }))}
}

// Around is a span with its context, within a window of n tokens.
func Around(r Range, n int) Range {
	return Range{max(0, r.Start-contextTokens), min(n, r.End+contextTokens)}
}
