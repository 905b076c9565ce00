package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/eval"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
)

// examined is a marked document, and the spans with candidates that the pipeline found in it.
type examined struct {
	corpus.Document
	found []*candidates.Mention
}

// fitAcceptor learns which spans are names from text that the span head never
// saw, on which that head is as unsure as it will be in use. Then it sets the threshold.
func (r *run) fitAcceptor(ctx context.Context, pipeline *router.Pipeline) error {
	type span struct {
		*candidates.Mention
		isName bool
	}
	var spans []span
	var linked [][]examined
	for _, set := range r.dev {
		documents, err := r.examineUnmarked(ctx, pipeline, passages([]corpus.Set{set}, r.random))
		if err != nil {
			return err
		}
		for _, d := range documents {
			for _, m := range d.found {
				_, marked := d.At(int(m.GetStart()), int(m.GetEnd()))
				spans = append(spans, span{m, marked})
			}
		}
		if links, _ := set.Links(); links > 0 {
			linked = append(linked, documents)
		}
	}
	if len(spans) == 0 {
		return fault.Input("nothing in the --dev documents resembles a name of the KB; give more of them")
	}
	const hidden = 32
	r.model.Acceptor = nn.New(r.random, nn.Layer{In: rank.SpanWidth, Out: hidden}, nn.Layer{In: hidden, Out: 1})
	if err := r.fit(ctx, r.model.Acceptor, nn.Training{
		Name: "acceptor", Examples: len(spans), Epochs: 8, Batch: 128, Rate: 4e-3, Decay: 0.1,
		Example: func(i int, random *rand.Rand) nn.Example {
			// Whether words are a name does not depend on how large the KB is.
			kb := sometimesUnranked(pipeline.KB(), random)
			kb.Entities = int(math.Pow(1e8, random.Float64()))
			return nn.Example{Input: rank.SpanFeatures(spans[i].Mention, kb), Loss: func(logit []float32) float32 {
				logit[0] = nn.Sigmoid(logit[0])
				if spans[i].isName {
					logit[0]--
				}
				return -float32(math.Log(1 - math.Abs(float64(logit[0])) + 1e-9))
			}}
		},
	}); err != nil {
		return err
	}
	if len(linked) > 0 {
		r.tuneThreshold(ctx, linked, pipeline.KB())
	}
	return nil
}

func (r *run) examineUnmarked(ctx context.Context, pipeline *router.Pipeline, documents []corpus.Document) ([]examined, error) {
	ranker := rank.Learnt(r.model.Ranker, pipeline.KB())
	all := make([]examined, len(documents))
	return all, parallel.Chunks(ctx, "Examining dev documents", len(documents), 1, func(ctx context.Context, i, _ int) error {
		examination, err := pipeline.Examine(ctx, documents[i].Unmarked(), router.Options{}, func(int, *candidates.Mention) {})
		for batch := range slices.Chunk(examination.Mentions, router.BatchMentions) {
			ranker(batch)
		}
		all[i] = examined{documents[i], slices.DeleteFunc(examination.Mentions, func(m *candidates.Mention) bool { return len(m.Candidates) == 0 })}
		return err
	})
}

// tuneThreshold picks the threshold with the best mean F1 over the sets.
func (r *run) tuneThreshold(ctx context.Context, sets [][]examined, kb rank.KB) {
	var f1 [eval.Steps]eval.Percent
	acceptor := r.model.Acceptor.Freeze()
	for _, set := range sets {
		var sweep eval.Sweep
		for _, d := range set {
			var links []router.Link
			for _, m := range d.found {
				best := m.Candidates[0]
				links = append(links, router.Link{Start: int(m.GetStart()), End: int(m.GetEnd()), Entity: &best.Entity,
					Score: float64(best.Score * rank.Accept(acceptor, m, kb))})
			}
			sweep.Add(d.Document, router.ResolveOverlaps(links))
		}
		for step := range f1 {
			f1[step] += sweep.F1(step) / eval.Percent(len(sets))
		}
	}
	best := slices.Index(f1[:], slices.Max(f1[:]))
	r.model.Threshold = float64(best) / eval.Steps
	progress.Printf(ctx, "The threshold is %.2f, for a mean F1 of %v on the linked dev documents.", r.model.Threshold, f1[best])
}
