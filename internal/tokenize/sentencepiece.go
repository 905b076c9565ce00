package tokenize

import (
	"bytes"
	"os"
	"strings"
	"unicode"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// wordMark starts each word of a normalised text. No piece has it further in.
const wordMark = "▁"

type sentencePiece struct {
	normaliser *normaliser
	unigram    *unigram
}

// OpenSentencePiece loads a SentencePiece unigram model, and numbers its pieces
// as XLM-R does.
func OpenSentencePiece(path string) (Tokenizer, error) {
	model, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Input("reading the tokenizer: %w", err)
	}
	s := new(sentencePiece)
	if s.unigram, model, err = parseUnigram(model); err == nil {
		s.normaliser, err = newNormaliser(model)
	}
	if err != nil {
		return nil, fault.Input("%s is not a SentencePiece unigram model: %w; download or copy it again", path, err)
	}
	return s, nil
}

func (s *sentencePiece) Close() { s.normaliser.close() }

func (s *sentencePiece) Tokenize(text string) []Token {
	normalised, origins := s.normaliser.apply(text)
	tokens := make([]Token, 0, len(text)/4+1)
	words := segmenter{unigram: s.unigram}
	for offset := 0; offset < len(normalised); {
		word := firstWord(normalised[offset:])
		for _, t := range words.segment(word) {
			if bytes.HasPrefix(word[t.Start:t.End], []byte(wordMark)) {
				t.Start += len(wordMark)
			}
			start, end := int(origins[offset+t.Start]), int(origins[offset+t.End])
			// Up to the next piece there may be control characters that were dropped.
			if kept := strings.TrimRightFunc(text[start:end], isDropped); kept != "" {
				end = start + len(kept)
			}
			tokens = append(tokens, Token{t.ID, start, end})
		}
		offset += len(word)
	}
	return tokens
}

func firstWord(normalised []byte) []byte {
	if next := bytes.Index(normalised[1:], []byte(wordMark)); next >= 0 {
		return normalised[:1+next]
	}
	return normalised
}

func isDropped(r rune) bool { return r != 0 && unicode.IsControl(r) }
