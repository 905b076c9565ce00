package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestRoutersShareAnOutsideServicesRate(t *testing.T) {
	needsLocalCluster(t, "serve the pods")
	const perMinute, token = 120, "open-sesame"
	var calls atomic.Int64
	url, err := serveToPods(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"results":[{"url":"https://en.wikipedia.org/wiki/Nairobi"}],"unresponsive_engines":[]}`)
	}))
	tm := newTeam(t)
	tm.check(err)
	tm.secret("search", map[string]string{"token": token})
	tm.applySamples()
	tm.patch("linker/example", fmt.Sprintf(
		`{"router":{"replicas":3},"services":[{"kind":"searxng","url":%q,"requestsPerMinute":%d,"keyRef":{"name":"search","key":"token"}}]}`, url, perMinute))
	tm.await("Ready", "linker/example")

	ask := func(n int) string { return fmt.Sprintf(`{"text":"Zorvath%04d","mentions":[{"start":0,"end":11}]}`, n) }
	if m := tm.link(ask(0)).Documents[0].Mentions[0]; m.Entity != "nairobi" || !slices.Contains(m.Sources, "search") {
		t.Errorf("got %+v, want the service's hit", m)
	}

	// Each name is new, so no cache helps, and far more are asked than the rate allows.
	var asked, degraded atomic.Int64
	var load sync.WaitGroup
	send, began, callsBefore := tm.newCaller().send, time.Now(), calls.Load()
	for range 12 {
		load.Go(func() {
			for ; time.Since(began) < 20*time.Second; time.Sleep(100 * time.Millisecond) {
				a, err := send(ask(int(asked.Add(1))))
				if err != nil {
					t.Error(err)
					return
				}
				if slices.Equal(a.Documents[0].Degraded, []string{"searxng"}) {
					degraded.Add(1)
				}
			}
		})
	}
	load.Wait()
	const oneForEachRouter = 3
	made, allowed := calls.Load()-callsBefore, int64(time.Since(began).Minutes()*perMinute)+oneForEachRouter
	t.Logf("%d names, %d calls of %d allowed, %d degraded answers", asked.Load(), made, allowed, degraded.Load())
	if made > allowed || made < allowed/2 || made+degraded.Load() < asked.Load() {
		t.Error("the rate was passed or wasted, or an answer hid that the service was not asked")
	}
}
