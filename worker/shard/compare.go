package shard

import (
	"context"
	"math"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/linalg"
)

const (
	// The ranker compares spellings with up to this many of an entity's names,
	// and only with those whose cosine is this near the best.
	closestNames = 3
	nameMargin   = 0.15
)

// Compare implements worker.Searcher. Its cosines come from the stored
// vectors, not from FAISS's compressed copies.
func (s *Shard) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	if err := s.check(request.GetTarget()); err != nil {
		return nil, err
	}
	defer s.device.Begin()()
	response := &rpc.CompareResponse{Results: make([]*rpc.Matches, len(request.GetProbes()))}
	var cosines []float32
	for i, probe := range request.GetProbes() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(probe.GetVector()) == 0 && len(probe.GetNameVector()) == 0 {
			response.Results[i] = s.describe(probe.GetEntities())
			continue
		}
		if len(probe.GetVector()) != s.table.Dim || len(probe.GetAlone())%s.table.Dim != 0 || len(probe.GetNameVector()) != s.table.NameDim {
			return nil, status.Errorf(codes.InvalidArgument, "probe %d needs vectors of %d values and a name vector of %d", i, s.table.Dim, s.table.NameDim)
		}
		matches := make([]*rpc.Match, 0, len(probe.GetEntities()))
		for _, id := range probe.GetEntities() {
			row, found := s.table.Find(id)
			if !found {
				continue
			}
			match := &rpc.Match{Entity: id, Label: s.table.Label(row), Popularity: s.table.Popularity(row)}
			s.compareVectors(match, probe, row)
			packed, first := s.table.NameVectors(row)
			count := len(packed) / s.table.NameDim
			cosines = slices.Grow(cosines[:0], count)[:count]
			linalg.Cosines(probe.GetNameVector(), packed, cosines)
			s.addClosestNames(match, cosines, first)
			matches = append(matches, match)
		}
		keepBestVector(matches)
		response.Results[i] = &rpc.Matches{Matches: matches}
	}
	return response, nil
}

func (s *Shard) describe(ids []string) *rpc.Matches {
	described := &rpc.Matches{}
	for _, id := range ids {
		if row, found := s.table.Find(id); found {
			d := s.table.Details(row)
			described.Matches = append(described.Matches, &rpc.Match{
				Entity: id, Details: &rpc.Details{Description: d.Description, Types: d.Types, Url: d.URL, Title: d.Title},
			})
		}
	}
	return described
}

func (s *Shard) compareVectors(match *rpc.Match, probe *rpc.Probe, row int) {
	if s.imported != nil {
		match.Vector = s.imported.Vector(row)
		match.Cosine = linalg.Dot(probe.GetVector(), match.GetVector())
		return
	}
	match.Cosine = linalg.Cosine(probe.GetVector(), s.table.Vector(row))
	if len(probe.GetAlone()) > 0 {
		match.AloneCosine = linalg.Cosine(probe.GetAlone(), s.table.Vector(row))
	}
	if probe.GetAbout() {
		match.About = slices.Clone(s.table.About(row)) // The answer may outlive the mapping.
	}
}

// keepBestVector spares the network the vectors that cannot win.
func keepBestVector(matches []*rpc.Match) {
	best := float32(math.Inf(-1))
	for _, match := range matches {
		best = max(best, match.GetCosine())
	}
	for _, match := range matches {
		if match.GetCosine() < best {
			match.Vector = nil
		}
	}
}

func (s *Shard) addClosestNames(match *rpc.Match, cosines []float32, first int) {
	const taken = -2
	for range min(closestNames, len(cosines)) {
		best := slices.Max(cosines)
		if len(match.Names) == 0 {
			match.NameCosine = best
		} else if best < match.NameCosine-nameMargin {
			return
		}
		at := slices.Index(cosines, best)
		match.Names, cosines[at] = append(match.Names, s.table.Name(first+at)), taken
	}
}
