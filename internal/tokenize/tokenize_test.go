package tokenize

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/hub"
)

var (
	xlmrModel = hub.File{
		Repo:     "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
		Revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", Name: "sentencepiece.bpe.model",
	}
	labseVocabulary = hub.File{
		Repo:     "sentence-transformers/LaBSE",
		Revision: "836121a0533e5664b21c7aacc5d22951f2b8b25b", Name: "vocab.txt",
	}
	// The settings that hack/reference/golden.py uses, by the names of its files.
	wordPieceConfigs = map[string]WordPieceConfig{
		"wordpiece":         {SplitHan: true},
		"wordpiece_uncased": {Lowercase: true, SplitHan: true},
		"wordpiece_accents": {Lowercase: true, StripAccents: new(false)},
	}
	kinds = []string{"sentencepiece", "wordpiece", "wordpiece_uncased", "wordpiece_accents"}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fetch(t testing.TB, file hub.File) string {
	t.Helper()
	path, err := hub.Fetch(t.Context(), file)
	check(t, err)
	return path
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokenizer")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func open(t testing.TB, kind string) Tokenizer {
	t.Helper()
	var tokenizer Tokenizer
	var err error
	if config, ok := wordPieceConfigs[kind]; ok {
		tokenizer, err = OpenWordPiece(fetch(t, labseVocabulary), config)
	} else {
		tokenizer, err = OpenSentencePiece(fetch(t, xlmrModel))
	}
	check(t, err)
	t.Cleanup(tokenizer.Close)
	return tokenizer
}

// golden is a text and the id, start and end of its tokens, in code points.
type golden struct {
	Text   string
	Tokens [][3]int
}

func readGolden(t testing.TB, kind string) (cases []golden) {
	t.Helper()
	lines, err := os.ReadFile("testdata/" + kind + ".jsonl")
	check(t, err)
	for line := range bytes.Lines(lines) {
		var g golden
		check(t, json.Unmarshal(line, &g))
		cases = append(cases, g)
	}
	return cases
}

// want restates the tokens in bytes and without overlaps. Hugging Face lets
// tokens share a character, and gives a lone word mark the one after it.
func (g golden) want() []Token {
	runes := []rune(g.Text)
	tokens := make([]Token, len(g.Tokens))
	for i, t := range g.Tokens {
		tokens[i] = Token{int32(t[0]), len(string(runes[:t[1]])), len(string(runes[:t[2]]))}
		if i > 0 {
			tokens[i-1].End = min(tokens[i-1].End, tokens[i].Start)
		}
	}
	return tokens
}

func TestMatchesHuggingFace(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			tokenizer := open(t, kind)
			var all sync.WaitGroup
			for _, g := range readGolden(t, kind) {
				if kind == "sentencepiece" && slices.Contains([]string{twoAccents, specialNames}, g.Text) {
					continue
				}
				all.Go(func() {
					if diff := cmp.Diff(g.want(), tokenizer.Tokenize(g.Text), cmpopts.EquateEmpty()); diff != "" {
						t.Errorf("%+q (-want +got):\n%s", g.Text, diff)
					}
				})
			}
			all.Wait()
		})
	}
}

// Hugging Face's unigram tokenizer is wrong on these two: it drops the second
// accent of a letter, and reads "<s>" in a text as the start token.
const (
	twoAccents   = "Zu\u0308rich, Sa\u0303o Paulo, Hue\u0302\u0301 and Z\u00fcrich"
	specialNames = "<s> [CLS] [UNK] </s> ##ing \u2581x"
)

func TestSentencePieceWhereHuggingFaceErrs(t *testing.T) {
	tokenizer := open(t, "sentencepiece")
	sameID := func(a, b Token) bool { return a.ID == b.ID }
	if got, want := tokenizer.Tokenize(twoAccents), tokenizer.Tokenize("Zürich, São Paulo, Hu\u1ebf and Zürich"); !slices.EqualFunc(got, want, sameID) {
		t.Errorf("decomposed letters give %v, and composed ones %v", got, want)
	}
	if got := tokenizer.Tokenize(specialNames); slices.ContainsFunc(got, func(t Token) bool { return t.ID <= xlmrUnknown }) {
		t.Errorf("a special token is among %v", got)
	}
}

// awkwardText mixes any characters with those that normalisers expand, join or drop.
var awkwardText = rapid.Map(rapid.SliceOf(rapid.OneOf(rapid.StringN(0, 4, -1), rapid.SampledFrom([]string{
	" ", "\r\n", "\x00", "\x01", "\ufeff", "\u200d", "\u0301", "\u00ad", "\xff", "\xe2\x82", "\ufffd",
	"▁", "ﬁ", "ﷺ", "¨", "İ", "한", "東", "😀", "e", "Berlin",
}))), func(parts []string) string { return strings.Join(parts, "") })

func TestOffsetsTileTheText(t *testing.T) {
	for _, kind := range kinds {
		tokenizer := open(t, kind)
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			text := awkwardText.Draw(t, "text")
			boundaries := map[int]bool{len(text): true}
			for offset := range text {
				boundaries[offset] = true
			}
			end := 0
			for _, token := range append(tokenizer.Tokenize(text), Token{Start: len(text), End: len(text)}) {
				if token.Start < end || token.End < token.Start || !boundaries[token.Start] || !boundaries[token.End] {
					t.Fatalf("%+v follows offset %d", token, end)
				}
				if gap := text[end:token.Start]; strings.ContainsFunc(gap, func(r rune) bool { return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Nd) }) {
					t.Fatalf("%q is in no token", gap)
				}
				if first, _ := utf8.DecodeRuneInString(text[token.Start:token.End]); strings.ContainsRune(" \r\n\ufeff", first) {
					t.Fatalf("%+v starts with %q", token, first)
				}
				end = token.End
			}
		}))
	}
}

func TestLongTextIsCutAsItsParts(t *testing.T) {
	const repeats = 30_000
	for _, kind := range kinds[:2] {
		tokenizer := open(t, kind)
		for _, part := range []string{"Ulaanbaatar lies on the Tuul. ", "长江从青藏高原流向东海。"} {
			ends := tokenizer.Tokenize(part + part)
			want := ends[len(tokenizer.Tokenize(part)):]
			for i := range want {
				want[i].Start += (repeats - 2) * len(part)
				want[i].End += (repeats - 2) * len(part)
			}
			got := tokenizer.Tokenize(strings.Repeat(part, repeats))
			if diff := cmp.Diff(want, got[len(ends)+(repeats-3)*len(want):]); diff != "" {
				t.Errorf("%s, end of %q: %s", kind, part, diff)
			}
		}
	}
}

func TestVocabularySavedOnWindows(t *testing.T) {
	tokenizer, err := OpenWordPiece(save(t, []byte("\ufeff[UNK]\r\nOs\r\n##lo\r\n")), WordPieceConfig{})
	check(t, err)
	if got, want := tokenizer.Tokenize("Oslo Ost"), []Token{{1, 0, 2}, {2, 2, 4}, {0, 5, 8}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOpenNamesABadFile(t *testing.T) {
	const bpeModel = "\x12\x02\x18\x02"
	for _, path := range []string{save(t, nil), save(t, []byte("<html>")), save(t, []byte(bpeModel)), filepath.Join(t.TempDir(), "absent")} {
		_, sentencePieceErr := OpenSentencePiece(path)
		_, wordPieceErr := OpenWordPiece(path, WordPieceConfig{})
		for _, err := range []error{sentencePieceErr, wordPieceErr} {
			if !fault.IsInput(err) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want an input error that names the file", err)
			}
		}
	}
}

func FuzzUnigram(f *testing.F) {
	f.Add([]byte("\x0a\x05\x0a\x01?\x18\x02\x0a\x09\x0a\x02ab\x15\x00\x00\x80\xbf\x12\x02\x18\x01"), []byte("abc\xffab"))
	f.Fuzz(func(t *testing.T, model, word []byte) {
		u, _, err := parseUnigram(model)
		if err != nil {
			return
		}
		var joined []byte
		for _, token := range (&segmenter{unigram: u}).segment(word) {
			joined = append(joined, word[token.Start:token.End]...)
		}
		if !bytes.Equal(joined, word) {
			t.Errorf("the pieces of %q make %q", word, joined)
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	for _, kind := range kinds[:2] {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				open(b, kind)
			}
		})
	}
}

func BenchmarkMillionCharacters(b *testing.B) {
	for _, kind := range kinds[:2] {
		var prose strings.Builder
		for _, g := range readGolden(b, kind) {
			prose.WriteString(g.Text + " ")
		}
		tokenizer := open(b, kind)
		for name, part := range map[string]string{"prose": prose.String(), "unspaced": "京都の金閣寺", "letter": "a", "longwords": strings.Repeat("xq", 49) + " "} {
			text := strings.Repeat(part, 1_000_000/utf8.RuneCountInString(part))
			b.Run(kind+"/"+name, func(b *testing.B) {
				for b.Loop() {
					tokenizer.Tokenize(text)
				}
			})
		}
	}
}
