package api

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/router"
)

// LinkPatiently asks again, for up to patience, while routers are busy, starting or lost. It is for Jobs, on which no user waits.
func LinkPatiently(ctx context.Context, linker Linker, patience time.Duration, documents []router.Document, options router.Options) (Answer, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 200*time.Millisecond, 10*time.Second
	return backoff.Retry(ctx, func() (Answer, error) {
		answer, err := linker.Link(ctx, documents, options)
		if code := status.Code(err); err != nil && code != codes.Unavailable && code != codes.ResourceExhausted && code != codes.DeadlineExceeded {
			return answer, backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience), backoff.WithNotify(func(err error, pause time.Duration) {
		if pause > pauses.MaxInterval/2 {
			progress.Printf(ctx, "Still trying: %v", err)
		}
	}))
}
