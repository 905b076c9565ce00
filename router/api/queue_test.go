package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/router"
)

func withQueue(slots int, bytes int64) func(*API) {
	return func(a *API) { a.queue = newQueue(slots, bytes) }
}

func TestOverloadIsRefusedOnEveryFace(t *testing.T) {
	s := serve(t, wholeText, Access{}, withQueue(1, 0))
	s.queue.slots <- struct{}{}
	for _, request := range oneOfEach {
		got := s.do(request.target, request.body)
		if got.wantProblem(t, overloaded, "try again"); got.header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", request.target)
		}
	}
	if _, err := rpc.NewLinkerClient(s.connection).Link(t.Context(), &rpc.LinkRequest{}); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("gRPC gave %v", err)
	}
	<-s.queue.slots
	decode[Answer](t, s.do("POST /v1/link", `{"documents":[]}`))
}

func TestSlowSendersHoldOnlyWhatTheyHaveSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, err := New(wholeText, Access{})
		must(t, err)
		a.queue = newQueue(1, 2*freeBytes)
		post := func(body io.Reader) int {
			recorder := httptest.NewRecorder()
			a.routes().ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/link", body))
			return recorder.Code
		}
		sized := func(size int) io.Reader { return strings.NewReader(fmt.Sprintf("%*s", size, `{"documents":[]}`)) }
		stalled, rest := io.Pipe()
		for range 10 {
			go post(io.MultiReader(sized(100), stalled))
		}
		synctest.Wait()
		if got := post(sized(3 * freeBytes)); got != http.StatusOK {
			t.Errorf("beside ten stalled requests, a large one got %d", got)
		}
		go post(io.MultiReader(sized(3*freeBytes), stalled))
		synctest.Wait()
		if large, small := post(sized(freeBytes+1)), post(sized(freeBytes)); large != http.StatusTooManyRequests || small != http.StatusOK {
			t.Errorf("with every byte taken, a large request got %d and a small one %d", large, small)
		}
		rest.CloseWithError(io.ErrUnexpectedEOF)
		synctest.Wait()
		if got := post(sized(3 * freeBytes)); got != http.StatusOK {
			t.Errorf("once the senders had gone, a large request got %d", got)
		}
	})
}

func TestARequestSetsItsTimeOut(t *testing.T) {
	s := serve(t, linkerFunc(func(ctx context.Context, _ []router.Document, _ router.Options) (Answer, error) {
		<-ctx.Done()
		return Answer{}, status.Error(codes.Unavailable, "no replica answered")
	}), Access{})
	for _, request := range oneOfEach {
		s.do(request.target, request.body, timeoutHeader+": 0.001").wantProblem(t, timeout, "time ran out")
	}
	for _, bad := range []string{"0", "-1", "NaN", "5s", "1e99"} {
		s.do("POST /v1/link", `{"documents":[]}`, timeoutHeader+": "+bad).wantProblem(t, badRequest, "give the seconds")
	}
}

func TestLongDocumentsWaitTheirTurnAndHoldUpNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes, started, finish := newLanes(1), make(chan int, 10), make(chan struct{})
		for _, size := range []int{10 * laneBytes, 10 * laneBytes, 10 * laneBytes, longBytes} {
			go func() {
				_ = lanes.run(t.Context(), size, func() error {
					started <- size
					<-finish
					return nil
				})
			}()
			synctest.Wait()
		}
		if len(started) != 3 || <-started+<-started+<-started != 20*laneBytes+longBytes {
			t.Error("two long documents and the ordinary one should be under way")
		}
		close(finish)
		if synctest.Wait(); len(started) != 1 {
			t.Error("the third long document never started")
		}
	})
}
