package tokenize

// #cgo CXXFLAGS: -std=c++20
// #cgo LDFLAGS: -lsentencepiece
// #include "sentencepiece_shim.h"
import "C"

import (
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// SentencePiece sums the scores of a whole input in float32, so far into a long
// text it can no longer tell a good cut from a bad one. Text is therefore
// encoded a stretch at a time, with enough context on both sides that the cuts
// are those of the whole.
const (
	stretchBytes = 2048
	contextBytes = 128
)

// XLM-R puts <s>, <pad>, </s> and <unk> first, where SentencePiece has <unk>,
// <s> and </s>: every ordinary piece moves up by one.
const xlmrUnknown = 3

type sentencePiece struct{ model *C.lf_spm }

// OpenSentencePiece loads a SentencePiece model, and numbers its pieces as
// XLM-R does.
func OpenSentencePiece(path string) (Tokenizer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Input("reading the tokenizer: %w", err)
	}
	model := C.lf_spm_load((*C.char)(unsafe.Pointer(unsafe.SliceData(data))), C.size_t(len(data)))
	if model == nil {
		return nil, fault.Input("%s is not a SentencePiece model: download or copy it again", path)
	}
	return &sentencePiece{model}, nil
}

func (s *sentencePiece) Close() {
	C.lf_spm_free(s.model)
	s.model = nil
}

func (s *sentencePiece) Tokenize(text string) []Token {
	tokens := make([]Token, 0, len(text)/4+1)
	pieces := make([]C.lf_spm_piece, min(len(text), stretchBytes)+1)
	for done := 0; done < len(text); {
		first, limit := done, runeBoundary(text, done+stretchBytes)
		from := runeBoundary(text, first-contextBytes)
		pieces = s.encode(text[from:runeBoundary(text, limit+contextBytes)], pieces)
		for _, piece := range pieces {
			start, end := from+int(piece.begin), from+int(piece.end)
			if start >= limit {
				break
			}
			if start < first && end <= first {
				continue
			}
			tokens = append(tokens, trimmed(text, Token{xlmrID(piece.id), max(start, first), end}, piece.starts_word != 0))
			done = end
		}
		done = max(done, limit)
	}
	return tokens
}

// encode reuses buffer unless the text expands to more pieces than it holds.
func (s *sentencePiece) encode(text string, buffer []C.lf_spm_piece) []C.lf_spm_piece {
	count := int(C.lf_spm_encode(s.model, (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.size_t(len(text)),
		unsafe.SliceData(buffer), C.size_t(cap(buffer))))
	if count > cap(buffer) {
		return s.encode(text, make([]C.lf_spm_piece, count))
	}
	return buffer[:count]
}

func xlmrID(id C.uint32_t) int32 {
	if id == 0 {
		return xlmrUnknown
	}
	return int32(id) + 1
}

// runeBoundary moves an offset into the text, and forward out of any rune.
func runeBoundary(text string, offset int) int {
	if offset <= 0 {
		return 0
	}
	for end := offset + utf8.UTFMax - 1; offset < min(end, len(text)) && !utf8.RuneStart(text[offset]); {
		offset++
	}
	return min(offset, len(text))
}

// trimmed takes off the characters that SentencePiece counts into a piece
// although they are no part of it: the gap before a word, and dropped controls.
func trimmed(text string, t Token, startsWord bool) Token {
	if startsWord {
		t.Start = t.End - len(strings.TrimLeftFunc(text[t.Start:t.End], isGap))
	}
	if rest := strings.TrimRightFunc(text[t.Start:t.End], unicode.IsControl); rest != "" {
		t.End = t.Start + len(rest)
	}
	return t
}

// isGap covers all that SentencePiece's normalisation turns into a space or drops.
func isGap(r rune) bool {
	return unicode.IsSpace(r) || r == '▁' || r == utf8.RuneError || (!unicode.IsLetter(r) && unicode.In(r, unicode.Cc, unicode.Cf))
}
