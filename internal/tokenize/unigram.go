package tokenize

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers and values of sentencepiece_model.proto.
const (
	modelPieces, modelTrainer        = 1, 2
	pieceText, pieceScore, pieceKind = 1, 2, 3
	trainerAlgorithm                 = 3
	kindNormal, algorithmUnigram     = 1, 1
)

const (
	// XLM-R starts with <s>, <pad>, </s> and <unk>, where SentencePiece has <unk>,
	// <s> and </s>, so every ordinary piece moves up by one.
	xlmrUnknown, xlmrShift = 3, 1
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
	// maxPieceRunes bounds the work for each character. Trainers stop at 16 by default.
	maxPieceRunes = 512
)

type piece struct {
	id    int32
	score float32 // a log probability
	// start and end place its text in unigram.texts.
	start, end uint32
}

// unigram cuts words into their most probable pieces.
//
// The SentencePiece library can do that too, but it takes most of a second to
// index XLM-R's pieces, and it sums a whole text's scores in float32, which
// stops telling good cuts from bad ones in a long text.
type unigram struct {
	// pieces are found by the hash of their text. With no pointers, the map costs the collector nothing.
	pieces  map[uint64]piece
	texts   []byte
	unknown piece
	longest int // in runes
}

// parseUnigram reads a SentencePiece model. It also returns the model with a
// single ordinary piece left, from which the library loads a normaliser at once.
func parseUnigram(model []byte) (u *unigram, slim []byte, err error) {
	const usualPieceBytes = 20
	u = &unigram{pieces: make(map[uint64]piece, len(model)/usualPieceBytes), unknown: piece{id: xlmrUnknown}}
	id := int32(xlmrShift)
	err = eachField(model, func(f field) error {
		if f.number != modelPieces || len(u.pieces) == 0 {
			slim = append(slim, f.whole...)
		}
		switch f.number {
		case modelPieces:
			id++
			return u.add(id-1, f.bytes)
		case modelTrainer:
			return eachField(f.bytes, requireUnigram)
		}
		return nil
	})
	return u, slim, err
}

func requireUnigram(f field) error {
	if f.number == trainerAlgorithm && f.integer != algorithmUnigram {
		return errors.New("it uses another algorithm")
	}
	return nil
}

func (u *unigram) add(id int32, message []byte) error {
	var text []byte
	p, kind := piece{id: id}, uint64(kindNormal)
	err := eachField(message, func(f field) error {
		switch f.number {
		case pieceText:
			text = f.bytes
		case pieceScore:
			p.score = math.Float32frombits(uint32(f.integer))
		case pieceKind:
			kind = f.integer
		}
		return nil
	})
	if err != nil || kind != kindNormal {
		return err
	}
	p.start, p.end = uint32(len(u.texts)), uint32(len(u.texts)+len(text))
	u.pieces[xxhash.Sum64(text)], u.texts = p, append(u.texts, text...)
	u.longest = min(max(u.longest, utf8.RuneCount(text)), maxPieceRunes)
	u.unknown.score = min(u.unknown.score, p.score-unknownPenalty)
	return nil
}

// cut is the best way found to reach a rune boundary in a word.
type cut struct {
	offset   int // in the word
	score    float64
	previous int   // the cut where the last piece starts
	id       int32 // of that piece
}

// segmenter holds the buffers that one goroutine reuses from word to word.
type segmenter struct {
	*unigram
	cuts   []cut
	tokens []Token
}

// segment returns tokens with offsets into word, valid until the next call.
// Neighbouring unknown characters make one token.
func (s *segmenter) segment(word []byte) []Token {
	cuts := s.cuts[:0]
	cuts = append(cuts, cut{})
	for end := 0; end < len(word); {
		_, size := utf8.DecodeRune(word[end:])
		end += size
		last := len(cuts) - 1
		best := cut{end, cuts[last].score + float64(s.unknown.score), last, s.unknown.id}
		for from := max(0, len(cuts)-s.longest); from <= last; from++ {
			text := word[cuts[from].offset:end]
			p, ok := s.pieces[xxhash.Sum64(text)]
			if score := cuts[from].score + float64(p.score); ok && score > best.score && bytes.Equal(text, s.texts[p.start:p.end]) {
				best = cut{end, score, from, p.id}
			}
		}
		cuts = append(cuts, best)
	}
	tokens := s.tokens[:0]
	for c := cuts[len(cuts)-1]; c.offset > 0; c = cuts[c.previous] {
		start := cuts[c.previous].offset
		if n := len(tokens); n > 0 && c.id == s.unknown.id && tokens[n-1].ID == c.id {
			tokens[n-1].Start = start
		} else {
			tokens = append(tokens, Token{c.id, start, c.offset})
		}
	}
	slices.Reverse(tokens)
	s.cuts, s.tokens = cuts, tokens
	return tokens
}

// field is one field of a protobuf message, with its value in bytes or integer.
type field struct {
	number       protowire.Number
	whole, bytes []byte
	integer      uint64
}

func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		f, value := field{number: number, whole: message[:size]}, message[tagSize:size]
		switch kind {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(value)
		case protowire.VarintType:
			f.integer, _ = protowire.ConsumeVarint(value)
		case protowire.Fixed32Type:
			bits, _ := protowire.ConsumeFixed32(value)
			f.integer = uint64(bits)
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}
