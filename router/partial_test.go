package router_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"pgregory.net/rapid"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/router"
)

// scriptedShard answers after a delay, with its neighbours or its error.
type scriptedShard struct {
	delay     time.Duration
	err       error
	neighbors *rpc.Neighbors
	calls     atomic.Int32
}

func (s *scriptedShard) wait(ctx context.Context) error {
	s.calls.Add(1)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(s.delay):
		return s.err
	}
}

func (s *scriptedShard) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	own := &rpc.Neighbors{Entities: []string{fmt.Sprint(request.GetTarget().GetShard())}, Scores: []float32{1}}
	return &rpc.SearchResponse{Results: []*rpc.Neighbors{cmp.Or(s.neighbors, own)}}, s.wait(ctx)
}

func (s *scriptedShard) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	response := &rpc.CompareResponse{}
	for _, probe := range request.GetProbes() {
		matches := &rpc.Matches{}
		for _, entity := range probe.GetEntities() {
			matches.Matches = append(matches.Matches, &rpc.Match{Entity: entity})
		}
		response.Results = append(response.Results, matches)
	}
	return response, s.wait(ctx)
}

func fanOutOver(shards ...*scriptedShard) (f router.FanOut) {
	for _, shard := range shards {
		f.Shards = append(f.Shards, shard)
	}
	return f
}

var errShardDown = status.Error(codes.Unavailable, "connection refused")

func TestAPartialAnswerListsTheShardsThatItLacks(t *testing.T) {
	for _, deadline := range []time.Duration{100 * time.Millisecond, time.Minute, 0} {
		synctest.Test(t, func(t *testing.T) {
			down, hanging := &scriptedShard{err: errShardDown}, &scriptedShard{delay: time.Hour}
			f := fanOutOver(&scriptedShard{}, down, &scriptedShard{delay: 10 * time.Millisecond}, hanging)
			ctx, missing := router.AllowPartial(t.Context())
			if deadline > 0 {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, deadline)
				defer cancel()
			}
			began := time.Now()
			found, err := f.Search(ctx, &rpc.SearchRequest{K: 4})
			if err != nil || !slices.Equal(found.GetResults()[0].GetEntities(), []string{"0", "2"}) {
				t.Fatalf("deadline %v: found %v, %v", deadline, found, err)
			}
			entities := strings.Split("abcdefghijklmnop", "")
			compared, err := f.Compare(ctx, &rpc.CompareRequest{Probes: []*rpc.Probe{{Entities: entities}}})
			held := slices.DeleteFunc(slices.Clone(entities), func(id string) bool { return index.ShardOf(id, 4)%2 == 1 })
			if err != nil || !slices.EqualFunc(compared.GetResults()[0].GetMatches(), held, func(m *rpc.Match, id string) bool { return m.GetEntity() == id }) {
				t.Errorf("deadline %v: compared %v, %v; want %v", deadline, compared, err, held)
			}
			if !slices.Equal(missing(), []int{1, 3}) || down.calls.Load() != 1 || hanging.calls.Load() != 1 {
				t.Errorf("deadline %v: missing %v, asked %d and %d times; want 1 and 3, once each", deadline, missing(), down.calls.Load(), hanging.calls.Load())
			}
			if took := time.Since(began); took > 4*time.Second || ctx.Err() != nil {
				t.Errorf("deadline %v: took %v", deadline, took)
			}
		})
	}
}

func TestLossTimeOutOverloadAndNoMatchAreToldApart(t *testing.T) {
	full, slow := status.Error(codes.ResourceExhausted, "full"), 20*time.Second
	for name, test := range map[string]struct {
		shards  []*scriptedShard
		partial bool
		code    codes.Code
		message string
	}{
		"a lost shard":           {[]*scriptedShard{{}, {err: errShardDown}}, false, codes.Unavailable, "shard 1"},
		"a hanging shard":        {[]*scriptedShard{{}, {delay: time.Hour}}, false, codes.DeadlineExceeded, "shard 1"},
		"a malformed answer":     {[]*scriptedShard{{}, {neighbors: &rpc.Neighbors{Entities: []string{"a"}}}}, true, codes.Internal, "shard 1"},
		"all lost":               {[]*scriptedShard{{err: errShardDown}, {err: errShardDown}}, true, codes.Unavailable, "no shard"},
		"all hang":               {[]*scriptedShard{{delay: time.Hour}, {delay: time.Hour}}, true, codes.DeadlineExceeded, "shard 0"},
		"all slow but in time":   {[]*scriptedShard{{delay: slow}, {delay: slow + 10*time.Second}}, true, codes.OK, ""},
		"overload is not loss":   {[]*scriptedShard{{}, {err: full}}, true, codes.ResourceExhausted, "shard 1"},
		"no match is no failure": {[]*scriptedShard{{neighbors: &rpc.Neighbors{}}}, true, codes.OK, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			missing := func() []int { return nil }
			if test.partial {
				ctx, missing = router.AllowPartial(ctx)
			}
			_, err := fanOutOver(test.shards...).Search(ctx, &rpc.SearchRequest{K: 1})
			code := status.Code(err)
			if errors.Is(err, context.DeadlineExceeded) {
				code = codes.DeadlineExceeded
			}
			if code != test.code || !strings.Contains(fmt.Sprint(err), test.message) || err == nil && len(missing()) > 0 {
				t.Errorf("%s: %v, missing %v; want %v with %q", name, err, missing(), test.code, test.message)
			}
		})
	}
}

func TestMergingShardsIsSortingTheirUnion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.IntRange(-2, 2), 0, 30).Draw(t, "scores")
		ids := make([]int, len(scores))
		for i := range ids {
			ids[i] = i
		}
		slices.SortStableFunc(ids, func(a, b int) int { return scores[b] - scores[a] })
		shards := make([]*scriptedShard, rapid.IntRange(1, 5).Draw(t, "shards"))
		for i := range shards {
			shards[i] = &scriptedShard{neighbors: &rpc.Neighbors{}}
		}
		var want []string
		for _, id := range ids {
			name := fmt.Sprintf("e%02d", id)
			own := shards[index.ShardOf(name, len(shards))].neighbors
			want, own.Entities, own.Scores = append(want, name), append(own.Entities, name), append(own.Scores, float32(scores[id]))
		}
		k := rapid.IntRange(1, 12).Draw(t, "k")
		got, err := fanOutOver(shards...).Search(t.Context(), &rpc.SearchRequest{K: int32(k)})
		if want = want[:min(k, len(want))]; err != nil || !slices.Equal(got.GetResults()[0].GetEntities(), want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}
