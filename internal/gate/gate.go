// Package gate measures a new revision before it gets traffic. The operator judges the figures.
package gate

import (
	"context"
	"time"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// batch keeps each request small beside those of the users, whose workers the gate shares.
const batch = 16

// Options say what to compare.
type Options struct {
	// New serves Index, with Sources or by default all.
	New     api.Linker
	Index   *index.Index
	Sources candidates.Sources
	// Old, unless nil, is compared with New on the golden Documents.
	Old       api.Linker
	Documents string
}

// Run returns a result that is small enough for a Job's report.
func Run(ctx context.Context, options Options) (result v1.GateResult, err error) {
	if options.Old != nil {
		if result, err = compare(ctx, options); err != nil {
			return result, err
		}
	}
	result.OwnNames, err = ownNames(ctx, options)
	return result, err
}

// link waits for routers that are busy, or not yet in DNS.
func link(ctx context.Context, linker api.Linker, documents []router.Document, options router.Options) ([]router.Linked, error) {
	const patience = 35 * time.Second
	answer, err := api.LinkPatiently(ctx, linker, patience, documents, options)
	return answer.Documents, err
}
