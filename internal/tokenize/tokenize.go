// Package tokenize cuts text into the pieces that a transformer reads, and says
// where in the text each piece came from.
package tokenize

// Token is one piece. Start and End are byte offsets into the text as given, on
// rune boundaries, and leave out the space before the piece. Tokens come in
// order and never overlap, so two kinds are empty: a piece that only marks the
// start of a word, and all but the last of the pieces that one character
// expands to.
type Token struct {
	ID         int32
	Start, End int
}

// Tokenizer is safe for concurrent use until Close.
type Tokenizer interface {
	// Tokenize takes time linear in the text. It adds no special tokens, and
	// reads their names, such as "[CLS]" or "<s>", as ordinary text.
	Tokenize(text string) []Token
	Close()
}
