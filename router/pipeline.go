// Package router owns the linking pipeline: it spots known names, has an
// encoder read the text, proposes candidates, has the shards score them, then
// ranks, rejects and resolves overlaps.
package router

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
	"github.com/linkfleet/linkfleet/worker"
)

// Rankings that Settings may choose.
const (
	LearntRanking = "learnt"
	VotesRanking  = "votes"
)

// Settings are the choices that change answers, and so are part of a revision.
// The zero value has the defaults.
type Settings struct {
	// Threshold is the lowest score of a link. If nil, it is the model's.
	Threshold *float64
	Sources   candidates.Sources
	Ranking   string
}

// Workers are the leaves of a pipeline.
type Workers struct {
	Encoder worker.Encoder
	// Shards are in order.
	Shards []worker.Searcher
}

// Pipeline links with one revision. It is safe for concurrent use.
type Pipeline struct {
	revision    string
	modelDigest string
	threshold   float64
	sources     candidates.Sources
	model       *model.Model
	kb          rank.KB
	encoder     worker.Encoder
	finder      *candidates.Finder
	// rankMention is for mentions in a text, and rankName for bare names.
	rankMention, rankName rank.Ranker
	// accept is the chance that a ranked mention is a name.
	accept  func(*candidates.Mention) float32
	closers []func()
}

// New loads the router's part of an index. The workers stay the caller's to close.
func New(ctx context.Context, from *index.Index, workers Workers, settings Settings) (*Pipeline, error) {
	if err := CheckThreshold(settings.Threshold); err != nil {
		return nil, err
	}
	if len(workers.Shards) != len(from.Shards) {
		return nil, fault.Input("the index has %d shards and %d were named; name each, in order", len(from.Shards), len(workers.Shards))
	}
	root, err := from.Fetch(ctx, append(from.Files.Under(index.LexiconFolder), from.Files.In(index.ModelFolder)...))
	if err != nil {
		return nil, err
	}
	m, err := model.Load(filepath.Join(root, index.ModelFolder))
	if err != nil {
		return nil, err
	}
	p := &Pipeline{
		modelDigest: from.ModelDigest, model: m, encoder: workers.Encoder,
		kb:        rank.KB{Entities: from.Entities, MaxPopularity: from.MaxPopularity},
		threshold: *cmp.Or(settings.Threshold, &m.Threshold),
		sources:   cmp.Or(settings.Sources, candidates.All),
	}
	ranking := cmp.Or(settings.Ranking, LearntRanking)
	if err := p.chooseRankers(ranking); err != nil {
		return nil, err
	}
	knowledge := candidates.Knowledge{NameEncoder: m.Names, Searcher: FanOut{from.Digest(), workers.Shards}}
	if knowledge.Lexicon, err = lexicon.Open(filepath.Join(root, index.LexiconFolder)); err != nil {
		return nil, err
	}
	p.closers = []func(){knowledge.Close}
	p.finder = candidates.NewFinder(knowledge, p.sources)
	p.revision = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, from.Digest(), p.threshold, p.sources.Names(), ranking)))
	return p, nil
}

func (p *Pipeline) chooseRankers(ranking string) error {
	switch ranking {
	case LearntRanking:
		p.rankMention, p.rankName = rank.Learnt(p.model.Ranker, p.kb), rank.Learnt(p.model.NameRanker, p.kb)
		p.accept = func(m *candidates.Mention) float32 { return rank.Accept(p.model.Acceptor, m, p.kb) }
		return errors.Join(
			model.Fits("ranker", p.model.Ranker, rank.CandidateWidth, 1),
			model.Fits("name ranker", p.model.NameRanker, rank.CandidateWidth, 1),
			model.Fits("acceptor", p.model.Acceptor, rank.SpanWidth, 1))
	case VotesRanking:
		p.rankMention, p.rankName, p.accept = rank.Votes, rank.Votes, (*candidates.Mention).Certainty
		return nil
	}
	return fault.Input("%q is not a ranking; choose %s or %s", ranking, LearntRanking, VotesRanking)
}

// Revision names the model, the index and the settings.
func (p *Pipeline) Revision() string { return p.revision }

// KB describes the knowledge base as the rankers see it.
func (p *Pipeline) KB() rank.KB { return p.kb }

// Check makes one real call to the encoder and to every shard, which fails if
// any is out of reach or holds another model or index.
func (p *Pipeline) Check(ctx context.Context) error {
	if _, err := p.read(ctx, &rpc.ReadRequest{Text: "Ready.", Detect: true}); err != nil {
		return err
	}
	_, err := p.finder.Searcher.Compare(ctx, &rpc.CompareRequest{})
	return err
}

// Close frees what the pipeline loaded. No call may be running.
func (p *Pipeline) Close() {
	for _, closer := range p.closers {
		closer()
	}
}
