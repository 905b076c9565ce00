package train

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
)

const (
	// mentionsPerSet keeps one large file from deciding what the ranker learns.
	mentionsPerSet = 1500
	// projectedPerSet does the same for the projections, and bounds their memory.
	projectedPerSet = 100_000
	// unknownShare is how often the ranker meets a name whose entity the KB lacks,
	// as in running text. Files that mark only linkable names are topped up to it.
	unknownShare = 0.3
	rankerEpochs = 10
)

// choice is a mention with its candidates, and the right one, or "".
type choice struct {
	*candidates.Mention
	entity string
	kb     rank.KB
	// hide is the chance that an epoch sees the mention without its entity.
	hide float32
	// thorough is set if the pipeline searches for such a mention even when the lexicon knows it.
	thorough bool
	// batch is the mentions that were ranked with it. Only the first of them has it.
	batch []*candidates.Mention
}

// fitRanking trains the heads that a router runs on a text, on the output of the real pipeline.
func (r *run) fitRanking(ctx context.Context) error {
	whole, err := r.openWholeKB(ctx)
	if err != nil {
		return err
	}
	defer whole.close()
	pipeline := whole.Pipeline

	_, linked := r.splitLinked()
	var inText []choice
	for _, set := range linked {
		choices, err := examineGiven(ctx, pipeline, set)
		if err != nil {
			return err
		}
		inText = append(inText, choices...)
	}
	if !slices.ContainsFunc(inText, func(c choice) bool { return c.position() >= 0 }) {
		return fault.Input("no mention of the --linked documents has its entity among its candidates; check that their ids are the KB's")
	}
	inSmallKBs, err := r.examineSmallKBs(ctx, linked, inText, examineGiven)
	if err != nil {
		return err
	}
	byOneName, err := examineGiven(ctx, pipeline, shortened(linked, inText, r.random))
	if err != nil {
		return err
	}
	// A first ranker picks the entities that the second learns to agree with.
	inText = slices.Concat(inText, inSmallKBs, byOneName)
	first, err := r.fitRanker(ctx, "first ranker", inText, 2)
	if err != nil {
		return err
	}
	for _, c := range inText {
		rank.Learnt(first, c.kb)(c.batch)
	}
	if r.model.Ranker, err = r.fitRanker(ctx, "ranker", inText, rankerEpochs); err != nil {
		return err
	}
	// The ranker has seen the projection on text that was new to it. Now it may learn from that text too.
	if _, err := r.fitMention(ctx, whole, linked); err != nil || len(r.dev) == 0 {
		return err
	}
	return r.fitAcceptor(ctx, pipeline)
}

// splitLinked keeps the rankers' documents from the projections, whose cosines
// on their own training data would look more reliable than they are.
func (r *run) splitLinked() (forProjections, forRankers []corpus.Set) {
	random := rand.New(rand.NewPCG(r.Seed, r.Seed))
	for _, set := range r.linked {
		_, mentions := set.Links()
		own, rest := sample(set, min(mentionsPerSet, (2*mentions+2)/3), random)
		rest, _ = sample(rest, projectedPerSet, random)
		forProjections, forRankers = append(forProjections, rest), append(forRankers, own)
	}
	return forProjections, forRankers
}

// sample takes random documents of a set, with about so many mentions.
func sample(set corpus.Set, mentions int, random *rand.Rand) (taken, rest corpus.Set) {
	taken.Name, rest.Name = set.Name, set.Name
	for _, i := range random.Perm(len(set.Documents)) {
		if d := set.Documents[i]; mentions > 0 {
			taken.Documents, mentions = append(taken.Documents, d), mentions-len(d.Mentions)
		} else {
			rest.Documents = append(rest.Documents, d)
		}
	}
	return taken, rest
}

func examineGiven(ctx context.Context, pipeline *router.Pipeline, set corpus.Set) ([]choice, error) {
	linked, all := set.Links()
	hide := max(0, 1-(1-unknownShare)*float32(all)/float32(max(linked, 1)))
	choices := make([][]choice, len(set.Documents))
	err := parallel.Chunks(ctx, "Examining "+filepath.Base(set.Name), len(set.Documents), 1, func(ctx context.Context, i, _ int) error {
		d := set.Documents[i]
		choices[i] = make([]choice, len(d.Mentions))
		if i%8 == 0 {
			d.Lang = "" // Callers may leave it out.
		}
		options := router.Options{Offsets: router.UTF8, AsFound: i%2 == 1}
		examination, err := pipeline.Examine(ctx, d.Document, options, func(j int, m *candidates.Mention) {
			choices[i][j] = choice{Mention: m, entity: d.Entities[j], kb: pipeline.KB(), hide: hide, thorough: !options.AsFound}
		})
		for j := 0; j < len(examination.Mentions); j += router.BatchMentions {
			choices[i][j].batch = examination.Mentions[j:min(len(d.Mentions), j+router.BatchMentions)]
		}
		return err
	})
	return slices.Concat(choices...), err
}

// position is the right candidate's, or -1.
func (c choice) position() int {
	return slices.IndexFunc(c.Candidates, func(candidate *candidates.Candidate) bool { return candidate.Entity == c.entity })
}

func (r *run) fitRanker(ctx context.Context, name string, choices []choice, epochs int) (nn.Net, error) {
	const hidden, firstPassShare = 64, 0.25
	net := nn.New(r.random, nn.Layer{In: rank.CandidateWidth, Out: hidden}, nn.Layer{In: hidden, Out: hidden / 2}, nn.Layer{In: hidden / 2, Out: 1})
	return net, r.fit(ctx, net, nn.Training{
		Name: name, Examples: len(choices), Epochs: epochs, Batch: 64, Rate: 4e-3, Decay: 0.05,
		Example: func(i int, random *rand.Rand) nn.Example {
			c := choices[i]
			hidden := random.Float32() < c.hide
			c.Mention = c.Without(func(candidate *candidates.Candidate) bool { return hidden && candidate.Entity == c.entity }, c.thorough)
			c.Agreed = c.Agreed && random.Float32() >= firstPassShare
			return nn.Example{Input: rank.CandidateFeatures(c.Mention, sometimesUnranked(c.kb, random)), Loss: func(logits []float32) float32 {
				probabilities := append(slices.Clone(logits), 0) // The last is for none of them.
				nn.Softmax(probabilities)
				right := (c.position() + len(probabilities)) % len(probabilities)
				loss := -math.Log(float64(probabilities[right]) + 1e-9)
				probabilities[right]--
				copy(logits, probabilities)
				return float32(loss)
			}}
		},
	})
}

// sometimesUnranked now and then hides popularity, which many KBs lack.
func sometimesUnranked(kb rank.KB, random *rand.Rand) rank.KB {
	const share = 0.15
	if random.Float32() < share {
		kb.MaxPopularity = 0
	}
	return kb
}
