package progress

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// record runs work on a fake clock and returns what it displayed.
func record(t *testing.T, width func() int, work func(context.Context)) string {
	t.Helper()
	var out strings.Builder
	synctest.Test(t, func(t *testing.T) {
		work(context.WithValue(t.Context(), displayKey{}, &display{out: &out, width: width}))
	})
	return out.String()
}

func TestLog(t *testing.T) {
	got := record(t, nil, func(ctx context.Context) {
		quick := Start(ctx, "Sorting", 10)
		time.Sleep(quietPeriod / 2)
		quick.Done()

		known := Start(ctx, "Encoding", 100)
		known.Add(10)
		time.Sleep(2 * time.Second)
		known.Add(50)
		time.Sleep(8 * time.Second)
		known.Add(40)
		known.Done()
		known.Done()

		unknown := StartBytes(ctx, "Reading", 0)
		_, _ = io.WriteString(unknown, strings.Repeat("x", 2500))
		time.Sleep(2 * time.Second)
		unknown.Done()
	})
	want := `Encoding: 10 / 100, 10%, 9s left
Encoding: 60 / 100, 60%, 4s left
Encoding: 100 / 100 in 10s
Reading: 2.50 kB, 1.0s
Reading: 2.50 kB in 2.0s
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTerminal(t *testing.T) {
	got := record(t, func() int { return 50 }, func(ctx context.Context) {
		bar := Start(ctx, "Encoding", 100)
		bar.Add(50)
		time.Sleep(quietPeriod + liveInterval/2)
		Printf(ctx, "skipped %s", "README")
		bar.Done()
	})
	want := []string{
		"",
		"Encoding: 50 / 100 [=======>        ] 50%, 1s left",
		"skipped README\n",
		"Encoding: 50 / 100 in 1.1s\n",
	}
	if diff := cmp.Diff(want, strings.Split(got, clearLine)); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyToTurnsItOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	Start(t.Context(), "Unseen", 1).Done()
	Printf(t.Context(), "unseen")
	Printf(To(t.Context(), log), "seen")
	if got, _ := os.ReadFile(path); string(got) != "seen\n" {
		t.Errorf("log holds %q", got)
	}
}
