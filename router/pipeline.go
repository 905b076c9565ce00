// Package router owns the linking pipeline: it spots known names, has an
// encoder read the text, proposes candidates, has the shards score them, then
// ranks, rejects and resolves overlaps.
package router

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/outside"
	"github.com/linkfleet/linkfleet/router/rank"
	"github.com/linkfleet/linkfleet/worker"
)

// Settings are the choices that change answers, and so are part of a revision.
// The zero value has the defaults.
type Settings struct {
	// Threshold is the lowest score of a link. If nil, it is the model's.
	Threshold *float64
	Sources   candidates.Sources
	Ranking   string
	// Services are asked about the names that the local sources are unsure of.
	Services outside.Configs
	// Peers share the services' rate limits. It is nil for a process alone.
	Peers *outside.Peers
	// GPU is where OpenEmbedded puts the workers.
	GPU bool
}

// Workers are the leaves of a pipeline.
type Workers struct {
	Encoder worker.Encoder
	// Shards are in order.
	Shards []worker.Searcher
}

// Pipeline links with one revision. It is safe for concurrent use.
type Pipeline struct {
	// Device is nil unless the workers are in this process.
	Device *worker.Device

	revision    string
	modelDigest string
	threshold   float64
	kb          rank.KB
	shards      []index.Shard
	encoder     worker.Encoder
	finder      *candidates.Finder
	scorer      rank.Scorer
	closers     []func()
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
		modelDigest: from.ModelDigest, encoder: workers.Encoder, shards: from.Shards,
		kb:        rank.KB{Entities: from.Entities, MaxPopularity: from.MaxPopularity},
		threshold: *cmp.Or(settings.Threshold, &m.Threshold),
	}
	sources, ranking := cmp.Or(settings.Sources, candidates.All), cmp.Or(settings.Ranking, rank.LearntRanking)
	if p.scorer, err = rank.NewScorer(ranking, m, p.kb); err != nil {
		return nil, err
	}
	knowledge, err := openKnowledge(ctx, root, settings)
	if err != nil {
		return nil, err
	}
	knowledge.NameEncoder, knowledge.Searcher = m.Names, FanOut{from.Digest(), workers.Shards}
	knowledge.DenseModel = m.Architecture == model.BELA
	p.closers = []func(){knowledge.Close}
	p.finder = candidates.NewFinder(knowledge, sources)
	identity := fmt.Appendln(nil, from.Digest(), p.threshold, sources.Names(), ranking)
	for _, service := range p.finder.Services {
		identity = fmt.Appendln(identity, service.Kind, service.URL, service.Edition)
	}
	p.revision = fmt.Sprintf("%.8x", sha256.Sum256(identity))
	return p, nil
}

// openKnowledge opens the lexicon of an index that is fetched to root, and the outside services.
func openKnowledge(ctx context.Context, root string, settings Settings) (k candidates.Knowledge, err error) {
	for _, config := range settings.Services {
		service, err := outside.Open(ctx, config, settings.Peers)
		if err != nil {
			return k, err
		}
		k.Services = append(k.Services, service)
	}
	affixes, err := os.ReadFile(filepath.Join(root, index.AffixesFile))
	if err != nil {
		return k, err
	}
	if err := json.Unmarshal(affixes, &k.Affixes); err != nil {
		return k, fmt.Errorf("reading %s: %w", index.AffixesFile, err)
	}
	k.Lexicon, err = lexicon.Open(filepath.Join(root, index.LexiconFolder))
	return k, err
}

// Revision names the model, the index and the settings.
func (p *Pipeline) Revision() string { return p.revision }

// Threshold is the lowest score of a link, unless a request says otherwise.
func (p *Pipeline) Threshold() float64 { return p.threshold }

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
