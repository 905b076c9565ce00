package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/spans"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// lesson is a mean of states, and the text whose full embedding it should predict.
type lesson struct {
	pooled halves
	text   string
}

// fitProjections distils the whole transformer into two small heads. One
// predicts, from the states of a span in its window, the vector that the span's
// text would get alone; the other does so for the text around it. Linking then
// needs neither a second pass nor the upper layers. No links are involved, so the
// heads favour no KB.
func (r *run) fitProjections(ctx context.Context, t *transformer.Model, windows []window) (err error) {
	const phrasesPerWindow, longestPhrase = 4, 8
	width := len(r.model.Layers) * t.Width()
	var mentions, contexts []lesson
	pooled := make([]float32, width)
	for i := range windows {
		w := &windows[i]
		pooler := spans.Features{Rows: w.features.appendTo(nil), StateWidth: width}.Pooler()
		w.features = nil
		var chosen []spans.Range
		for _, name := range w.names {
			chosen = append(chosen, name.Range)
		}
		// Titles and terms are made of ordinary words, which names alone would not teach.
		for range phrasesPerWindow {
			first := r.random.IntN(len(w.tokens))
			chosen = append(chosen, w.wholeWords(spans.Range{Start: first, End: min(len(w.tokens), first+1+r.random.IntN(longestPhrase/2))}, longestPhrase))
		}
		for j, span := range chosen {
			pooler.Span(span, pooled)
			mentions = append(mentions, lesson{toHalves(pooled), w.textOf(span)})
			if around := spans.Around(span, len(w.tokens)); j == 0 && pooler.Context(span, pooled) {
				text := w.textOf(spans.Range{Start: around.Start, End: span.Start}) + " " + w.textOf(spans.Range{Start: span.End, End: around.End})
				contexts = append(contexts, lesson{toHalves(pooled), text})
			}
		}
	}
	embedder, err := t.NewEmbedder()
	if err != nil {
		return err
	}
	defer embedder.Close()
	const hidden = 512
	r.model.Mention = nn.New(r.random, nn.Layer{In: width, Out: hidden}, nn.Layer{In: hidden, Out: t.Width()})
	r.model.Context = nn.New(r.random, nn.Layer{In: width, Out: t.Width()})
	if err := r.distil(ctx, "mention projection", r.model.Mention, embedder, mentions); err != nil {
		return err
	}
	return r.distil(ctx, "context projection", r.model.Context, embedder, contexts)
}

func (w *window) textOf(r spans.Range) string {
	if r.Start == r.End {
		return ""
	}
	return w.text[w.tokens[r.Start].Start:w.tokens[r.End-1].End]
}

// wholeWords widens a run of tokens to spaces, but not past a length.
func (w *window) wholeWords(r spans.Range, longest int) spans.Range {
	joined := func(t int) bool { return w.tokens[t-1].End == w.tokens[t].Start }
	for r.Start > 0 && joined(r.Start) && r.End-r.Start < longest {
		r.Start--
	}
	for r.End < len(w.tokens) && joined(r.End) && r.End-r.Start < longest {
		r.End++
	}
	return r
}

func (r *run) distil(ctx context.Context, name string, net nn.Net, embedder *transformer.Embedder, lessons []lesson) error {
	const batch, embeddingChunk, pull = 256, 2048, 10
	// Equal texts in a batch would be each other's negatives.
	r.random.Shuffle(len(lessons), func(i, j int) { lessons[i], lessons[j] = lessons[j], lessons[i] })
	slices.SortStableFunc(lessons, func(a, b lesson) int { return strings.Compare(a.text, b.text) })
	lessons = slices.CompactFunc(lessons, func(a, b lesson) bool { return a.text == b.text })
	targets := make([]float32, len(lessons)*net.Out())
	if err := parallel.Chunks(ctx, "Embedding targets", len(lessons), embeddingChunk, func(ctx context.Context, from, to int) error {
		texts := make([]string, 0, to-from)
		for _, l := range lessons[from:to] {
			texts = append(texts, l.text)
		}
		vectors, err := embedder.Embed(ctx, texts)
		copy(targets[from*net.Out():], vectors)
		return err
	}); err != nil {
		return err
	}
	batches := (len(lessons) + batch - 1) / batch
	return r.fit(ctx, net, nn.Training{
		Name: name, Examples: batches, Epochs: 16, Batch: 4, Rate: 2e-3, Decay: 0.05, Dropout: 0.05,
		Example: func(_ int, random *rand.Rand) nn.Example {
			var input, wanted []float32
			// One from each stretch of the sorted lessons, so no two are the same.
			for first := 0; first < len(lessons); first += batches {
				i := first + random.IntN(min(batches, len(lessons)-first))
				input, wanted = lessons[i].pooled.appendTo(input), append(wanted, linalg.Row(targets, net.Out(), i)...)
			}
			return nn.Example{Input: input, Loss: func(output []float32) float32 { return contrastiveLoss(output, wanted, wanted, pull, net.Out()) }}
		},
	})
}

// contrastiveLoss has each output row pick its own row among the targets, of
// which there may be more, and pulls it towards its anchor. It overwrites output
// with the gradient.
func contrastiveLoss(output, targets, anchors []float32, pull float32, dim int) float32 {
	const sharpness = 20
	n, choices := len(output)/dim, len(targets)/dim
	lengths := make([]float32, n)
	for i := range n {
		lengths[i] = linalg.Normalize(linalg.Row(output, dim, i))
	}
	weights, loss := make([]float32, n*choices), float32(0)
	linalg.Gemm(false, true, n, choices, dim, output, targets, 0, weights)
	for i := range n {
		row := linalg.Row(weights, choices, i)
		own := row[i]
		for j, cosine := range row {
			// A namesake has the same vector, and is no negative.
			if row[j] *= sharpness; j != i && math.Abs(float64(cosine-own)) < 1e-6 {
				row[j] = -2 * sharpness
			}
		}
		nn.Softmax(row)
		loss += pull*(1-linalg.Dot(linalg.Row(output, dim, i), linalg.Row(anchors, dim, i))) - float32(math.Log(float64(row[i])))
		row[i]--
	}
	gradient := make([]float32, len(output))
	linalg.Gemm(false, false, n, dim, choices, weights, targets, 0, gradient)
	linalg.AddScaled(gradient, -pull/sharpness, anchors)
	for i := range n {
		unit, g := linalg.Row(output, dim, i), linalg.Row(gradient, dim, i)
		along := linalg.Dot(unit, g)
		for j := range unit {
			unit[j] = sharpness * (g[j] - along*unit[j]) / lengths[i]
		}
	}
	return loss / float32(n)
}
