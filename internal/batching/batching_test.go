package batching

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallersWhoArriveDuringABatchShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		broken := errors.New("broken")
		q := New(func(in []int) (out []int, err error) {
			time.Sleep(time.Second)
			if sizes = append(sizes, len(in)); in[0] < 0 {
				return nil, broken
			}
			for _, n := range in {
				out = append(out, n*n)
			}
			return out, nil
		})
		var callers sync.WaitGroup
		for n := range 10 {
			callers.Go(func() {
				if got, err := q.Do([]int{n, n + 1}); err != nil || !slices.Equal(got, []int{n * n, (n + 1) * (n + 1)}) {
					t.Errorf("caller %d got %v and error %v", n, got, err)
				}
			})
			synctest.Wait()
		}
		callers.Wait()
		if _, err := q.Do([]int{-1}); !errors.Is(err, broken) || !slices.Equal(sizes, []int{2, 18, 1}) {
			t.Errorf("the batches had the sizes %v, and the last the error %v", sizes, err)
		}
	})
}
