package tokenize

import (
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const (
	unknownPiece       = "[UNK]"
	continuationPrefix = "##"
	maxWordRunes       = 100 // BERT reads a longer word as one unknown piece
)

// WordPieceConfig holds the settings of a BERT tokenizer_config.json.
type WordPieceConfig struct {
	Lowercase    bool  `json:"do_lower_case"`
	StripAccents *bool `json:"strip_accents"` // nil follows Lowercase
	SplitHan     bool  `json:"tokenize_chinese_chars"`
}

type wordPiece struct {
	initial, continuing               map[string]int32
	unknown                           int32
	lowercase, stripAccents, splitHan bool
}

// OpenWordPiece loads a BERT vocab.txt: one piece a line, in the order of their ids.
func OpenWordPiece(path string, config WordPieceConfig) (Tokenizer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Input("reading the tokenizer: %w", err)
	}
	vocabulary := strings.TrimPrefix(string(data), "\ufeff")
	continuations := strings.Count(vocabulary, "\n"+continuationPrefix)
	w := &wordPiece{
		initial:      make(map[string]int32, strings.Count(vocabulary, "\n")-continuations),
		continuing:   make(map[string]int32, continuations),
		lowercase:    config.Lowercase,
		stripAccents: config.Lowercase,
		splitHan:     config.SplitHan,
	}
	if config.StripAccents != nil {
		w.stripAccents = *config.StripAccents
	}
	var id int32
	for line := range strings.Lines(vocabulary) {
		if piece, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), continuationPrefix); ok {
			w.continuing[piece] = id
		} else {
			w.initial[piece] = id
		}
		id++
	}
	var ok bool
	if w.unknown, ok = w.initial[unknownPiece]; !ok {
		return nil, fault.Input("%s is not a WordPiece vocabulary, as no line reads %s: download or copy it again", path, unknownPiece)
	}
	return w, nil
}

func (*wordPiece) Close() {}

// word is a normalised word that remembers where each of its runes came from.
type word struct {
	text  []byte
	runes []origin
}

type origin struct {
	offset     int // in the normalised word
	start, end int // in the text
}

func (w *wordPiece) Tokenize(text string) []Token {
	tokens := make([]Token, 0, len(text)/4+1)
	var current word
	flush := func() {
		tokens = w.appendPieces(tokens, current)
		current = word{current.text[:0], current.runes[:0]}
	}
	for start, original := range text {
		for _, r := range w.normalise(original) {
			if unicode.IsSpace(r) {
				flush()
				continue
			}
			alone := isPunctuation(r) || (w.splitHan && unicode.Is(bertHan, r))
			if alone {
				flush()
			}
			current.runes = append(current.runes, origin{len(current.text), start, start + utf8.RuneLen(original)})
			current.text = utf8.AppendRune(current.text, r)
			if alone {
				flush()
			}
		}
	}
	flush()
	for i := 1; i < len(tokens); i++ {
		tokens[i-1].End = min(tokens[i-1].End, tokens[i].Start)
	}
	return tokens
}

// normalise returns what the vocabulary has in place of r, which may be nothing.
func (w *wordPiece) normalise(r rune) string {
	if r == utf8.RuneError || (unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && r != '\t' && r != '\n' && r != '\r') {
		return ""
	}
	s := string(r)
	if w.stripAccents {
		s = strings.Map(dropAccent, norm.NFD.String(s))
	}
	if w.lowercase {
		// The one letter whose lower case is two runes, which ToLower does not know.
		s = strings.ToLower(strings.ReplaceAll(s, "İ", "i\u0307"))
	}
	return s
}

// appendPieces covers a word with the longest pieces that fit, from the left.
// A word that cannot be covered is unknown as a whole.
func (w *wordPiece) appendPieces(tokens []Token, wd word) []Token {
	before, pieces := len(tokens), w.initial
	for first := 0; first < len(wd.runes); pieces = w.continuing {
		id, next := longestPiece(pieces, wd, first)
		if next == first {
			return append(tokens[:before], Token{w.unknown, wd.runes[0].start, wd.runes[len(wd.runes)-1].end})
		}
		tokens = append(tokens, Token{id, wd.runes[first].start, wd.runes[next-1].end})
		first = next
	}
	return tokens
}

// longestPiece returns the piece at rune first and the rune after it, or first
// again if there is none.
func longestPiece(pieces map[string]int32, wd word, first int) (id int32, next int) {
	if len(wd.runes) > maxWordRunes {
		return 0, first
	}
	end := len(wd.text)
	for next = len(wd.runes); next > first; next-- {
		if id, ok := pieces[string(wd.text[wd.runes[first].offset:end])]; ok {
			return id, next
		}
		end = wd.runes[next-1].offset
	}
	return 0, first
}

func dropAccent(r rune) rune {
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	return r
}

// isPunctuation follows BERT in counting ASCII symbols, such as $ and +, too.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || (r < utf8.RuneSelf && unicode.IsSymbol(r))
}

// bertHan holds the ideographs that BERT reads one at a time.
var bertHan = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4dbf, Stride: 1},
		{Lo: 0x4e00, Hi: 0x9fff, Stride: 1},
		{Lo: 0xf900, Hi: 0xfaff, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2a6df, Stride: 1},
		{Lo: 0x2a700, Hi: 0x2b81f, Stride: 1},
		{Lo: 0x2b920, Hi: 0x2ceaf, Stride: 1},
		{Lo: 0x2f800, Hi: 0x2fa1f, Stride: 1},
	},
}
