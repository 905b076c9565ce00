package sizing_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/sizing"
)

func demand(t rapid.TB, model string, entities int, product string) sizing.Demand {
	t.Helper()
	x, err := sizing.FromCounts(model, entities, 4*entities)
	card, unknown := sizing.FindCard(product, 0)
	if err != nil || unknown != nil {
		t.Fatal(err, unknown)
	}
	return sizing.Demand{Index: x, Card: card, Replicas: 2, Utilization: 70, MaxShards: 1024}
}

func TestCardsAreFoundByTheWordsOfTheirNames(t *testing.T) {
	for name, want := range map[string]string{"a100": "A100 40GB", "A10": "A10", "NVIDIA A100-SXM4-80GB": "A100 80GB", "Tesla T4": "T4", "": "", "B9000": ""} {
		if card, err := sizing.FindCard(name, 0); card.Product != want || fault.IsInput(err) != (want == "") {
			t.Errorf("%q is %+v, %v; want %q", name, card, err, want)
		}
	}
}

func TestMeasuredSpeedsReplaceEstimates(t *testing.T) {
	d := demand(t, "base", 1_000_000, "A100")
	d.Load, d.EncoderSpeed = 700_000, 100_000
	p, err := d.Plan()
	if err != nil || p.Encoder.Replicas != 10 || p.Encoder.Estimated || !p.Shard.Estimated || p.Shards != 1 || p.Cards != 10+p.Shard.Replicas {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestThePlacementPlannerCanPlaceEveryPlan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := demand(t, rapid.SampledFrom([]string{"small", "base", "bela"}).Draw(t, "model"), rapid.IntRange(1, 200_000_000).Draw(t, "entities"),
			rapid.SampledFrom([]string{"T4", "L4", "A100", "H200"}).Draw(t, "card"))
		d.Load = float64(rapid.IntRange(0, 1_000_000).Draw(t, "load"))
		p, err := d.Plan()
		if err != nil {
			t.Fatal(err)
		}
		var workers []placement.Worker
		for role, sets := range map[sizing.Workers]int{p.Encoder: 1, p.Shard: p.Shards} {
			if role.Replicas < d.Replicas || 0.7*role.Speed*float64(role.Replicas)+1 < d.Load {
				t.Fatalf("%+v cannot carry the load", role)
			}
			for range sets * role.Replicas {
				workers = append(workers, placement.Worker{Need: placement.Need{Bytes: role.GPUBytes}})
			}
		}
		for _, pool := range placement.Plan([]placement.Pool{{Node: "n", Bytes: d.Card.Bytes, Free: p.Cards}}, workers) {
			if pool == placement.Unplaced || len(workers) != p.Cards {
				t.Fatalf("%+v does not fit its cards", p)
			}
		}
	})
}

func TestAPlanThatCannotWorkSaysWhy(t *testing.T) {
	for want, change := range map[string]func(*sizing.Demand){
		"with --shards":        func(d *sizing.Demand) { d.Index.Shards = []index.Shard{{Entities: d.Index.Entities}} },
		"an encoder needs":     func(d *sizing.Demand) { d.Card.Bytes = 1 << 30 },
		"give --encoder-speed": func(d *sizing.Demand) { d.Load, d.Card = 1000, sizing.Card{Product: "B9000", Bytes: 1 << 40} },
		"characters a second":  func(d *sizing.Demand) { d.Load = math.NaN() },
		"a percentage":         func(d *sizing.Demand) { d.Utilization = 0 },
	} {
		d := demand(t, "base", 16_000_000, "T4")
		change(&d)
		if _, err := d.Plan(); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
