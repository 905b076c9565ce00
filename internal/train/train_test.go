package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/linkfleet/linkfleet/internal/eval"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tinyBERT writes a random encoder of letters, in Hugging Face's layout and with its old tensor names.
func tinyBERT(t *testing.T) string {
	t.Helper()
	const width = 64
	vocabulary := []string{"[UNK]", "[CLS]", "[SEP]", "."}
	for letter := 'a'; letter <= 'z'; letter++ {
		vocabulary = append(vocabulary, string(letter), "##"+string(letter))
	}
	random, tensors := rand.New(rand.NewPCG(1, 1)), map[string]tensorfile.Tensor{}
	add := func(name string, mean, spread float64, shape ...int) {
		values := make([]float32, shape[0]*append(shape, 1)[1])
		for i := range values {
			values[i] = float32(mean + spread*random.NormFloat64())
		}
		tensors["bert."+name] = tensorfile.F32(values, shape...)
	}
	add("embeddings.word_embeddings.weight", 0, 1, len(vocabulary), width)
	add("embeddings.position_embeddings.weight", 0, 0.1, 512, width)
	add("embeddings.token_type_embeddings.weight", 0, 0.1, 2, width)
	const layer = "encoder.layer.0."
	for _, name := range []string{"attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense", "intermediate.dense", "output.dense"} {
		add(layer+name+".weight", 0, 0.05, width, width)
		add(layer+name+".bias", 0, 0, width)
	}
	for _, name := range []string{"embeddings", layer + "attention.output", layer + "output"} {
		add(name+".LayerNorm.gamma", 1, 0, width)
		add(name+".LayerNorm.beta", 0, 0, width)
	}
	var weights bytes.Buffer
	check(t, tensorfile.Write(&weights, tensors))
	dir := t.TempDir()
	for name, content := range map[string]string{
		"config.json":           `{"model_type":"bert","hidden_size":64,"intermediate_size":64,"num_hidden_layers":1,"num_attention_heads":2}`,
		"tokenizer_config.json": `{"do_lower_case":true}`,
		"vocab.txt":             strings.Join(vocabulary, "\n"),
		"model.safetensors":     weights.String(),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

// world is a made-up language: names follow "ka", and a fifth of them are not in the KB.
type world struct {
	random *rand.Rand
	names  []string
}

func (w world) word(syllables int) (word string) {
	for range syllables {
		word += string("bdglmnprstv"[w.random.IntN(11)]) + string("aeiou"[w.random.IntN(5)])
	}
	return word
}

func (w world) documents(t *testing.T, n int) []string {
	t.Helper()
	var lines []string
	for range n {
		before, id := w.word(2)+" ka ", w.random.IntN(len(w.names))
		name, entity := w.names[id], fmt.Sprintf(`"e%d"`, id)
		if id%5 == 0 {
			name, entity = w.word(4), "null"
		}
		lines = append(lines, fmt.Sprintf(`{"text":"%s%s %s.","mentions":[{"start":%d,"end":%d,"entity":%s}]}`,
			before, name, w.word(3), len(before), len(before)+len(name), entity))
	}
	return testindex.File(t, "documents.jsonl", lines...)
}

func TestANewEncoderLearnsToLinkAndResumesToTheSameModel(t *testing.T) {
	w, kb := world{random: rand.New(rand.NewPCG(2, 2))}, []string{"id,label"}
	for i := range 100 {
		w.names = append(w.names, w.word(4))
		kb = append(kb, fmt.Sprintf("e%d,%s", i, w.names[i]))
	}
	options := Options{
		Encoder: tinyBERT(t), Out: t.TempDir(), Seed: 7, KB: testindex.File(t, "kb.csv", kb...),
		Spans: w.documents(t, 150), Linked: w.documents(t, 200), Dev: w.documents(t, 100),
	}
	check(t, Train(t.Context(), options))
	pipeline := testindex.Open(t, testindex.Build(t, indexer.Options{KB: options.KB, Model: options.Out}), router.Settings{})
	report, err := eval.Run(t.Context(), pipeline, eval.Options{Files: w.documents(t, 100), K: 1})
	check(t, err)
	if row := report.Rows[0]; row.Accuracy < 95 || row.Linking.F1 < 90 {
		t.Errorf("on new documents, the accuracy is %v and F1 %v", row.Accuracy, row.Linking.F1)
	}

	again := options
	again.Out = t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for journal := []byte(nil); ctx.Err() == nil && !bytes.Contains(journal, []byte("reading")); time.Sleep(time.Millisecond) {
			journal, _ = os.ReadFile(filepath.Join(again.Out, journalFile))
		}
	}()
	if err := Train(ctx, again); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted training ended with %v", err)
	}
	check(t, os.RemoveAll(again.Encoder)) // Starting over would now fail.
	check(t, Train(t.Context(), again))
	for _, name := range []string{model.HeadsFile, model.ConfigFile} {
		first, errFirst := os.ReadFile(filepath.Join(options.Out, name))
		second, errSecond := os.ReadFile(filepath.Join(again.Out, name))
		if check(t, errors.Join(errFirst, errSecond)); !bytes.Equal(first, second) {
			t.Errorf("%s differs after an interruption", name)
		}
	}
}

func TestNameEncoderLearnsACipherFromPairs(t *testing.T) {
	w, cipher := world{random: rand.New(rand.NewPCG(3, 3))}, strings.NewReplacer(strings.Fields("b m m t t l l s s b d n n r r g g v v p p d")...)
	var pairs, unseen []string
	kb := []string{"id,label"}
	for i := range 4000 {
		name := w.word(3)
		if pairs = append(pairs, cipher.Replace(name)+"\t"+name); i%40 == 0 {
			pairs, kb, unseen = pairs[:len(pairs)-1], append(kb, fmt.Sprintf("e%d,%s", i, name)), append(unseen, fmt.Sprintf("%s\te%d", cipher.Replace(name), i))
		}
	}
	options := Options{Model: model.Default, Out: t.TempDir(), Pairs: testindex.File(t, "pairs.tsv", pairs...)}
	check(t, Train(t.Context(), options))
	pipeline := testindex.Open(t, testindex.Build(t, indexer.Options{KB: testindex.File(t, "kb.csv", kb...), Model: options.Out}), router.Settings{})
	report, err := eval.Run(t.Context(), pipeline, eval.Options{Files: testindex.File(t, "xx.tsv", unseen...), K: 5})
	check(t, err)
	if row := report.Rows[0]; row.RecallAtK < 80 {
		t.Errorf("%v%% of the unseen names are in the top five", row.RecallAtK)
	}
}

func TestContrastiveGradientMatchesFiniteDifferences(t *testing.T) {
	const rows, dim, step = 3, 4, 1e-3
	random := rand.New(rand.NewPCG(4, 4))
	matrix := func(rows int) []float32 {
		values := make([]float32, rows*dim)
		for i := range values {
			values[i] = float32(random.NormFloat64()) / 2
		}
		return values
	}
	output, targets, anchors := matrix(rows), matrix(rows+2), matrix(rows)
	lossAt := func(i int, shift float32) float64 {
		moved := append([]float32(nil), output...)
		moved[i] += shift
		return rows * float64(contrastiveLoss(moved, targets, anchors, 10, dim))
	}
	gradient := append([]float32(nil), output...)
	contrastiveLoss(gradient, targets, anchors, 10, dim)
	for i, got := range gradient {
		if want := (lossAt(i, step) - lossAt(i, -step)) / (2 * step); math.Abs(float64(got)-want) > 0.05 {
			t.Errorf("gradient %d is %v, want %v", i, got, want)
		}
	}
}
