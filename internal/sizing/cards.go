package sizing

import (
	"strings"

	"github.com/linkfleet/linkfleet/controllers/placement"
	"github.com/linkfleet/linkfleet/internal/fault"
)

// Card is a GPU product.
type Card struct {
	Product string `json:"product"`
	Bytes   int64  `json:"memoryBytes"`
	// teraflops is the nominal rate of dense half-precision products, or 0 if it is not known.
	teraflops float64
}

// cards have their nominal memory in decimal gigabytes, which is a little less than they offer.
// Of two that a name fits, the smaller comes first.
var cards = []Card{
	{"T4", 15e9, 65}, {"V100 16GB", 16e9, 112}, {"V100 32GB", 32e9, 112},
	{"L4", 23e9, 121}, {"A10", 23e9, 125}, {"A10G", 23e9, 70}, {"L40S", 46e9, 362},
	{"A100 40GB", 40e9, 312}, {"A100 80GB", 80e9, 312}, {"H100 80GB", 80e9, 756}, {"H200", 141e9, 835},
}

// FindCard takes words of a product's name, as `gpu.product` does, or a whole name as NVML gives it.
// Unless bytes is 0, that is the card's memory, and any product will do.
func FindCard(product string, bytes int64) (Card, error) {
	var known []string
	for _, card := range cards {
		if len(placement.Words(product)) > 0 && (placement.IsProduct(card.Product, product) || placement.IsProduct(product, card.Product)) {
			if bytes > 0 {
				card.Bytes = bytes
			}
			return card, nil
		}
		known = append(known, card.Product)
	}
	if bytes > 0 {
		return Card{Product: product, Bytes: bytes}, nil
	}
	return Card{}, fault.Input("the memory of %q is not known; give --gpu-memory, or one of %s", product, strings.Join(known, ", "))
}
