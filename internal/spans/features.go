package spans

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/tokenize"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// ShapeWidth is how many values describe a token's spelling.
const ShapeWidth = 10

// Features has a row for each token of a window: the transformer's states,
// then ShapeWidth values for what the tokenizer hides, such as case and spacing.
type Features struct {
	Rows       []float32
	StateWidth int
}

// IDs lists the ids of tokens.
func IDs(tokens []tokenize.Token) []int32 {
	ids := make([]int32, len(tokens))
	for i, token := range tokens {
		ids[i] = token.ID
	}
	return ids
}

// Read runs the transformer on one window's tokens, which point into text.
func Read(reader *transformer.Reader, text string, tokens []tokenize.Token) (Features, error) {
	states, err := reader.States(IDs(tokens))
	if err != nil {
		return Features{}, err
	}
	f := Features{Rows: make([]float32, len(states)+len(tokens)*ShapeWidth), StateWidth: len(states) / len(tokens)}
	capitalWord := false
	for i, token := range tokens {
		row := linalg.Row(f.Rows, f.StateWidth+ShapeWidth, i)
		copy(row, linalg.Row(states, f.StateWidth, i))
		piece := text[token.Start:token.End]
		previous, _ := utf8.DecodeLastRuneInString(text[:token.Start])
		first, _ := utf8.DecodeRuneInString(piece)
		next, _ := utf8.DecodeRuneInString(text[token.End:])
		if !lexicon.InWord(previous) {
			capitalWord = unicode.IsUpper(first)
		}
		for j, holds := range [ShapeWidth]bool{
			unicode.IsUpper(first),
			unicode.IsLower(first),
			capitalWord,
			len(piece) > utf8.RuneLen(first) && unicode.IsUpper(first) && !strings.ContainsFunc(piece, unicode.IsLower),
			unicode.IsDigit(first),
			!lexicon.InWord(first),
			lexicon.InWord(previous),
			lexicon.InWord(next),
			token.Start == 0 || unicode.IsSpace(previous),
			token.End == len(text) || unicode.IsSpace(next),
		} {
			if holds {
				row[f.StateWidth+j] = 1
			}
		}
	}
	return f, nil
}

// Pooler takes means of the states of runs of tokens, each in constant time.
type Pooler struct {
	// Row t sums the states of the tokens before t.
	sums  []float32
	width int
}

// Pooler prepares to pool the window's states.
func (f Features) Pooler() Pooler {
	tokens := len(f.Rows) / (f.StateWidth + ShapeWidth)
	p := Pooler{make([]float32, (tokens+1)*f.StateWidth), f.StateWidth}
	for t := range tokens {
		sum := p.sum(t + 1)
		copy(sum, p.sum(t))
		linalg.AddScaled(sum, 1, linalg.Row(f.Rows, f.StateWidth+ShapeWidth, t))
	}
	return p
}

// Span sets out to the mean state of a span.
func (p Pooler) Span(r Range, out []float32) {
	from, to, scale := p.sum(r.Start), p.sum(r.End), 1/float32(r.End-r.Start)
	for i := range out {
		out[i] = (to[i] - from[i]) * scale
	}
}

// Context sets out to the mean state of the tokens around a span, and reports whether there are any.
func (p Pooler) Context(r Range, out []float32) bool {
	around := Around(r, len(p.sums)/p.width-1)
	if around == r {
		return false
	}
	scale := 1 / float32(around.End-around.Start-(r.End-r.Start))
	a, b, c, d := p.sum(around.Start), p.sum(r.Start), p.sum(r.End), p.sum(around.End)
	for i := range out {
		out[i] = (b[i] - a[i] + d[i] - c[i]) * scale
	}
	return true
}

func (p Pooler) sum(t int) []float32 { return linalg.Row(p.sums, p.width, t) }
