package router

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/bela"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/telemetry"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
)

const (
	// spotFloor is the least probability at which a known name is considered.
	// In a large KB, nearly every common word is some film's or song's name.
	spotFloor = 0.005
	// BatchMentions bounds the size of a call to a shard, and how many mentions hold candidates at once.
	BatchMentions = 256
)

// Concurrency is how many pieces of one job run at once. It exceeds the cores
// because a piece may be waiting for a remote worker.
func Concurrency() int { return 4 * runtime.GOMAXPROCS(0) }

// Examination is a document's mentions, with offsets in bytes.
type Examination struct {
	// Mentions are the given ones, in their order, or else all that may be names.
	Mentions []*candidates.Mention
	Degraded []string
}

// Examine finds a document's mentions and ranks their candidates. It passes
// each mention to visit, concurrently, as soon as it is ranked. Linking and
// training both stand on it, so the heads learn from just what they will see.
func (p *Pipeline) Examine(ctx context.Context, d Document, options Options, visit func(i int, m *candidates.Mention)) (Examination, error) {
	given, err := d.GivenInBytes(options.Offsets)
	if err != nil {
		return Examination{}, err
	}
	var mentions []*candidates.Mention
	if given == nil {
		end := telemetry.Time(ctx, "spot")
		spots := p.finder.Spots(d.Text)
		end()
		mentions, err = p.detect(ctx, d.Text, spots)
	} else {
		mentions, err = p.describe(ctx, d.Text, given)
	}
	if err != nil {
		return Examination{}, err
	}
	candidates.Relate(d.Text, mentions)

	degraded := make([][]string, len(mentions)/BatchMentions+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency())
	for first := 0; first < len(mentions); first += BatchMentions {
		batch := candidates.Batch{
			Lang: names.Language(d.Lang), Thorough: given != nil,
			Mentions: mentions[first:min(len(mentions), first+BatchMentions)],
		}
		group.Go(func() (err error) {
			if given != nil && !options.AsFound && !p.finder.DenseModel {
				if err := p.readAlone(ctx, batch.Mentions); err != nil {
					return err
				}
			}
			if degraded[first/BatchMentions], err = p.resolve(ctx, batch, p.scorer.InText); err != nil {
				return err
			}
			for i, m := range batch.Mentions {
				visit(first+i, m)
			}
			return nil
		})
	}
	err = group.Wait()
	return Examination{mentions, slices.Compact(slices.Sorted(slices.Values(slices.Concat(degraded...))))}, err
}

// resolve gives a batch its ranked candidates, and lists the outside services that failed.
func (p *Pipeline) resolve(ctx context.Context, batch candidates.Batch, ranker rank.Ranker) (degraded []string, err error) {
	finding, end := telemetry.Stage(ctx, "candidates")
	err = p.finder.Find(finding, batch)
	if end(); err != nil {
		return nil, err
	}
	order := func() {
		defer telemetry.Time(ctx, "rank")()
		ranker(batch.Mentions)
	}
	if order(); len(p.finder.Services) == 0 {
		return nil, nil
	}
	consulting, end := telemetry.Stage(ctx, "outside")
	asked, degraded, err := p.finder.Consult(consulting, batch)
	if end(); err != nil {
		return nil, err
	}
	if asked {
		order()
	}
	return degraded, nil
}

// detect finds the spans that the encoder takes for names, and those of spots that it does not rule out.
func (p *Pipeline) detect(ctx context.Context, text string, spots []lexicon.Spot) ([]*candidates.Mention, error) {
	request, floor := &rpc.ReadRequest{Text: text, Detect: true}, spotFloor*(1-p.kb.Tableness())
	if p.finder.DenseModel {
		floor = bela.LeastProbability
	}
	for _, spot := range spots {
		request.Hints = append(request.Hints, &rpc.Hint{Start: int32(spot.Start), End: int32(spot.End), MinProbability: floor})
	}
	spans, err := p.read(ctx, request)
	mentions := make([]*candidates.Mention, len(spans))
	for i, span := range spans {
		mentions[i] = candidates.NewMention(span, text[span.GetStart():span.GetEnd()])
	}
	return mentions, err
}

// describe makes a mention of each given span.
func (p *Pipeline) describe(ctx context.Context, text string, given []GivenMention) ([]*candidates.Mention, error) {
	request := &rpc.ReadRequest{Text: text}
	for _, g := range given {
		request.Hints = append(request.Hints, &rpc.Hint{Start: int32(g.Start), End: int32(g.End)})
	}
	slices.SortFunc(request.Hints, func(a, b *rpc.Hint) int { return cmp.Compare(a.GetStart(), b.GetStart()) })
	spans, err := p.read(ctx, request)
	mentions := make([]*candidates.Mention, len(given))
	for i, g := range given {
		at, found := slices.BinarySearchFunc(spans, g, func(span *rpc.Span, g GivenMention) int {
			return cmp.Or(cmp.Compare(int(span.GetStart()), g.Start), cmp.Compare(int(span.GetEnd()), g.End))
		})
		if found {
			mentions[i] = candidates.NewMention(spans[at], text[g.Start:g.End])
		} else { // It has no token, so no name: no source will propose anything.
			mentions[i] = &candidates.Mention{Span: &rpc.Span{Start: int32(g.Start), End: int32(g.End)}, Text: text[g.Start:g.End]}
		}
		mentions[i].Given, mentions[i].Type, mentions[i].Only = true, g.Type, g.Candidates
	}
	return mentions, err
}

// readAlone has the whole transformer read each mention without its context. It
// translates titles better than the projection does.
func (p *Pipeline) readAlone(ctx context.Context, mentions []*candidates.Mention) error {
	texts := make([]string, len(mentions))
	for i, m := range mentions {
		texts[i] = m.Name()
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	vectors, err := p.embed(ctx, texts)
	if err != nil {
		return err
	}
	for _, m := range mentions {
		at, _ := slices.BinarySearch(texts, m.Name())
		m.Alone = vectors[at]
	}
	return nil
}

func (p *Pipeline) embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, end := telemetry.Stage(ctx, "embed")
	defer end()
	response, err := p.encoder.Embed(ctx, &rpc.EmbedRequest{ModelDigest: p.modelDigest, Texts: texts})
	if err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	return slices.Collect(slices.Chunk(response.GetVectors(), len(response.GetVectors())/len(texts))), nil
}

func (p *Pipeline) read(ctx context.Context, request *rpc.ReadRequest) ([]*rpc.Span, error) {
	ctx, end := telemetry.Stage(ctx, "read")
	defer end()
	request.ModelDigest = p.modelDigest
	response, err := p.encoder.Read(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	return response.GetSpans(), nil
}
