// Package sizing works out how many GPUs an index and a load need. Memory follows
// the operator's own rules. Speeds are the user's measurements, or rough estimates.
package sizing

import (
	"cmp"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/names"
)

// The assumptions of an estimate. None has been checked on a GPU.
const (
	// efficiency is the share of a card's nominal rate that small batches reach.
	efficiency = 0.1
	// hostSpeed is the characters a second for which a worker's CPUs can tokenize, run the heads and compare.
	hostSpeed          = 400_000
	charactersPerToken = 3.5
	charactersPerQuery = 50
	// probedLists is how many of the 2√n lists of an IVF index a GPU scans.
	probedLists = 128
)

// Demand is what a team asks for. Loads and speeds are in characters of text a second.
type Demand struct {
	Index Index
	Card  Card
	Load  float64
	// Replicas is the fewest of each worker, and Utilization the percentage of its time that each may be busy.
	Replicas, Utilization int
	// EncoderSpeed and ShardSpeed are those of one card, as measured, or 0 for an estimate.
	EncoderSpeed, ShardSpeed float64
	MaxShards                int
}

// Workers are the replicas of one role.
type Workers struct {
	Replicas int     `json:"replicas"`
	GPUBytes int64   `json:"gpuBytes"`
	Speed    float64 `json:"charactersPerSecond"`
	// Estimated is set unless the speed was measured.
	Estimated bool `json:"speedIsEstimate"`
}

// Plan gives each worker a card of its own.
type Plan struct {
	Card    Card    `json:"gpu"`
	Load    float64 `json:"charactersPerSecond"`
	Shards  int     `json:"shards"`
	Shard   Workers `json:"eachShard"`
	Encoder Workers `json:"encoders"`
	Cards   int     `json:"cards"`
	// SpareCards hold one more of each worker, so that an upgrade takes no capacity away.
	SpareCards int `json:"spareCardsForUpgrades"`
}

// Plan sizes a fleet.
func (d Demand) Plan() (Plan, error) {
	const most = 1e12
	if slices.ContainsFunc([]float64{d.Load, d.EncoderSpeed, d.ShardSpeed}, func(x float64) bool { return x != 0 && !(x >= 1 && x <= most) }) {
		return Plan{}, fault.Input("a load or a speed is in characters a second, from 1 to a trillion")
	}
	if d.Replicas < 1 || d.Utilization < 1 || d.Utilization > 100 {
		return Plan{}, fault.Input("--replicas must be at least 1, and --utilization a percentage from 1 to 100")
	}
	if d.Index.EncoderBytes > d.Card.Bytes {
		return Plan{}, d.tooSmall("an encoder", d.Index.EncoderBytes, "choose a larger card")
	}
	shards, largest, err := d.cut()
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Card: d.Card, Load: d.Load, Shards: shards, SpareCards: shards + 1}
	if p.Encoder, err = d.workers("--encoder-speed", d.Index.EncoderBytes, d.EncoderSpeed, 2*d.Index.activeWeights()/charactersPerToken); err != nil {
		return Plan{}, err
	}
	perQuery := 2 * (scanned(largest.Entities)*float64(d.Index.Dimension) + scanned(largest.Names)*names.Dim)
	if p.Shard, err = d.workers("--shard-speed", d.bytesOf(largest), d.ShardSpeed, perQuery/charactersPerQuery); err != nil {
		return Plan{}, err
	}
	p.Cards = p.Encoder.Replicas + shards*p.Shard.Replicas
	return p, nil
}

func (d Demand) bytesOf(shard index.Shard) int64 {
	return index.GPUBytes(shard.Entities, shard.Names, d.Index.Dimension)
}

// cut keeps the shards of an index that is built, and otherwise makes as few as fit.
func (d Demand) cut() (shards int, largest index.Shard, err error) {
	x := d.Index
	fewest := index.ShardsToFit(x.Entities, x.Names, x.Dimension, d.Card.Bytes, d.MaxShards)
	shards = cmp.Or(len(x.Shards), fewest, d.MaxShards)
	largest = index.Shard{Entities: index.ShareOf(x.Entities, shards), Names: index.ShareOf(x.Names, shards)}
	if x.Shards != nil {
		largest = slices.MaxFunc(x.Shards, func(a, b index.Shard) int { return cmp.Compare(d.bytesOf(a), d.bytesOf(b)) })
	}
	if d.bytesOf(largest) <= d.Card.Bytes {
		return shards, largest, nil
	}
	remedy := "choose a larger card"
	if fewest > 0 {
		remedy += ", or build the index with --shards " + humanize.Comma(int64(fewest))
	}
	return 0, largest, d.tooSmall("a shard", d.bytesOf(largest), remedy)
}

func (d Demand) tooSmall(worker string, need int64, remedy string) error {
	return fault.Input("%s needs %s and the %s has %s; %s", worker, humanize.IBytes(uint64(need)), d.Card.Product, humanize.IBytes(uint64(d.Card.Bytes)), remedy)
}

func scanned(vectors int) float64 {
	if vectors <= index.ExactOnGPU {
		return float64(vectors)
	}
	return probedLists * math.Sqrt(float64(vectors)) / 2
}

// workers sizes a role, each of whose sets of replicas sees the whole load.
func (d Demand) workers(flag string, bytes int64, measured, operationsPerCharacter float64) (Workers, error) {
	w := Workers{Replicas: d.Replicas, GPUBytes: bytes, Speed: measured, Estimated: measured == 0}
	if w.Estimated && d.Card.teraflops > 0 && operationsPerCharacter > 0 {
		w.Speed = math.Ceil(min(hostSpeed, efficiency*d.Card.teraflops*1e12/operationsPerCharacter)/1000) * 1000
	}
	if d.Load == 0 {
		return w, nil
	}
	if w.Speed == 0 {
		return w, fault.Input("there is no estimate for this model on the %s; measure one card, and give %s", d.Card.Product, flag)
	}
	w.Replicas = max(d.Replicas, int(math.Ceil(100*d.Load/(w.Speed*float64(d.Utilization)))))
	return w, nil
}
