package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/spans"
)

// linksPerName keeps the projection from learning a few frequent names by heart.
const linksPerName = 6

// link is a mention's pooled states, and the packed vectors that its projection is taught by.
type link struct {
	pooled, around halves
	entity
	// before is the projection's own output, which keeps it near what it knew of other texts.
	before []byte
	rivals []entity
}

// fitLinking teaches the projections to find entities.
func (r *run) fitLinking(ctx context.Context) error {
	if r.model.Kind == nil {
		r.model.Kind = r.newKind() // The encoder needs all its heads to start.
	}
	whole, err := r.openWholeKB(ctx)
	if err != nil {
		return err
	}
	defer whole.close()
	sets, _ := r.splitLinked()
	links, err := r.fitMention(ctx, whole, sets)
	if err != nil || len(links) == 0 {
		return err
	}
	return r.fitKind(ctx, links)
}

// fitMention takes BELA's two steps: against the other entities of a batch, and
// then also against those that the index wrongly returns.
func (r *run) fitMention(ctx context.Context, whole *bench, sets []corpus.Set) ([]link, error) {
	links, err := r.readLinks(ctx, whole, sets)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	if err := r.fitToEntities(ctx, "projection against its batch", links); err != nil {
		return nil, err
	}
	if err := r.mineRivals(ctx, whole, links); err != nil {
		return nil, err
	}
	return links, r.fitToEntities(ctx, "projection against hard negatives", links)
}

func (r *run) readLinks(ctx context.Context, whole *bench, sets []corpus.Set) ([]link, error) {
	t, err := r.model.OpenTransformer(false)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	reader, err := t.NewReader(r.model.Layers)
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	var windows []window
	var links [][]link
	for _, set := range sets {
		seen := map[[2]string]int{}
		for _, d := range set.Documents {
			tokens := t.Tokenize(d.Text)
			for _, cut := range spans.Windows(len(tokens), spans.WindowTokens) {
				w, own := window{text: d.Text, tokens: tokens[cut.Start:cut.End]}, []link(nil)
				for i, m := range d.Mentions {
					at, name := spans.Covering(w.tokens, m.Start, m.End), [2]string{d.Text[m.Start:m.End], d.Entities[i]}
					if first := cut.Start + at.Start; at.Start == at.End || first < cut.Core.Start || first >= cut.Core.End || seen[name] == linksPerName {
						continue
					}
					if e := whole.entity(d.Entities[i]); e.label != nil {
						w.names, own = append(w.names, spans.Name{Range: at}), append(own, link{entity: e})
						seen[name]++
					}
				}
				if len(own) > 0 {
					windows, links = append(windows, w), append(links, own)
				}
			}
		}
	}
	err = parallel.Chunks(ctx, "Reading linked text", len(windows), 1, func(_ context.Context, i, _ int) error {
		features, err := spans.Read(reader, windows[i].text, windows[i].tokens)
		if err != nil {
			return err
		}
		pooler, pooled := features.Pooler(), make([]float32, features.StateWidth)
		for j, name := range windows[i].names {
			pooler.Span(name.Range, pooled)
			links[i][j].pooled, links[i][j].before = toHalves(pooled), make([]byte, t.Width())
			linalg.Pack(r.model.Mention.Apply(pooled), links[i][j].before)
			clear(pooled)
			pooler.Context(name.Range, pooled)
			links[i][j].around = toHalves(pooled)
		}
		return nil
	})
	return slices.Concat(links...), err
}

func (r *run) mineRivals(ctx context.Context, whole *bench, links []link) error {
	const neighbours, chunk = 10, 256
	return parallel.Chunks(ctx, "Mining hard negatives", len(links), chunk, func(ctx context.Context, from, to int) error {
		var pooled []float32
		for _, l := range links[from:to] {
			pooled = l.pooled.appendTo(pooled)
		}
		found, err := whole.searcher.Search(ctx, &rpc.SearchRequest{Space: rpc.Space_SPACE_ENTITIES, Queries: r.model.Mention.Apply(pooled), K: neighbours})
		for i, result := range found.GetResults() {
			for _, id := range result.GetEntities() {
				links[from+i].rivals = append(links[from+i].rivals, whole.entity(id))
			}
		}
		return err
	})
}

const linksPerBatch = 128

func appendUnpacked(matrix []float32, row []byte) []float32 {
	return linalg.AppendUnpacked(matrix, row, len(row))
}

func (r *run) fitToEntities(ctx context.Context, name string, links []link) error {
	const pull = 4
	return r.fit(ctx, r.model.Mention, nn.Training{
		Name: name, Examples: (len(links) + linksPerBatch - 1) / linksPerBatch, Epochs: 4, Batch: 4, Rate: 6e-4, Dropout: 0.1, Warm: true,
		Example: func(_ int, random *rand.Rand) nn.Example {
			var input, targets, rivals, anchors []float32
			for range min(linksPerBatch, len(links)) {
				l := links[random.IntN(len(links))]
				input, targets, anchors = l.pooled.appendTo(input), appendUnpacked(targets, l.label), appendUnpacked(anchors, l.before)
				for _, rival := range l.rivals {
					rivals = appendUnpacked(rivals, rival.label)
				}
			}
			return nn.Example{Input: input, Loss: func(output []float32) float32 {
				return contrastiveLoss(output, append(targets, rivals...), anchors, pull, r.model.Mention.Out())
			}}
		},
	})
}

// fitKind teaches a narrow projection to pick an entity's label and description
// from a mention and its context. Entities compete only with those that are like
// them in having a description or none, so that it cannot learn to favour either.
func (r *run) fitKind(ctx context.Context, links []link) error {
	const rivalsPerLink = 2
	alike := map[bool][]link{}
	for _, l := range links {
		alike[l.described] = append(alike[l.described], l)
	}
	r.model.Kind = r.newKind()
	return r.fit(ctx, r.model.Kind, nn.Training{
		Name: "kind projection", Examples: (len(links) + linksPerBatch - 1) / linksPerBatch, Epochs: 6, Batch: 4, Rate: 3e-3, Decay: 0.1, Dropout: 0.2,
		Example: func(_ int, random *rand.Rand) nn.Example {
			var input, targets, rivals []float32
			pool := alike[links[random.IntN(len(links))].described]
			for range min(linksPerBatch, len(pool)) {
				l := pool[random.IntN(len(pool))]
				input, targets = l.around.appendTo(l.pooled.appendTo(input)), appendUnpacked(targets, l.about)
				for _, rival := range l.rivals[:min(len(l.rivals), 1+rivalsPerLink)] {
					if rival.described == l.described {
						rivals = appendUnpacked(rivals, rival.about)
					}
				}
			}
			return nn.Example{Input: input, Loss: func(output []float32) float32 {
				return contrastiveLoss(output, append(targets, rivals...), targets, 0, r.model.Kind.Out())
			}}
		},
	})
}

func (r *run) newKind() nn.Net {
	const narrow = 64
	return nn.New(r.random, nn.Layer{In: 2 * r.model.Mention.In(), Out: narrow}, nn.Layer{In: narrow, Out: r.model.Mention.Out()})
}
