package parallel

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestStreamKeepsOrderAndWhatCameBeforeAnError(t *testing.T) {
	broken := errors.New("broken")
	var got []int
	err := Stream(t.Context(), 4,
		func(yield func(int) error) error {
			for i := 0; ; i++ {
				if err := yield(i); err != nil {
					return err
				}
			}
		},
		func(_ context.Context, i int) (int, error) {
			if i == 6 {
				return 0, broken
			}
			time.Sleep(time.Duration(3-i%4) * time.Millisecond) // Later items finish first.
			return i * i, nil
		},
		func(square int) error {
			got = append(got, square)
			return nil
		})
	if diff := cmp.Diff([]int{0, 1, 4, 9, 16, 25}, got); diff != "" || !errors.Is(err, broken) {
		t.Errorf("error %v, difference %s", err, diff)
	}
}

func TestStreamStopsWhileItsProducerIsBlocked(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	err := Stream(ctx, 1,
		func(func(int) error) error {
			interrupt()
			<-t.Context().Done()
			return nil
		},
		func(_ context.Context, i int) (int, error) { return i, nil }, func(int) error { return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want cancellation", err)
	}
}
