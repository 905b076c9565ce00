package cli

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func TestBlankDocumentsKeepTheirPlace(t *testing.T) {
	stdout, stderr, _ := run(t, `{"text":""}`+"\n"+`{"text":"\n\t "}`+"\n"+`{"text":"We love Lisbon."}`, "link", "--index", testindex.Example(t, 1))
	if got := decodeLines[router.Linked](t, stdout); len(got) != 3 || len(got[0].Mentions)+len(got[1].Mentions) > 0 || len(got[2].Mentions) != 1 {
		t.Errorf("got %s%s", stdout, stderr)
	}
}

// The input never ends, so answers can come only from a command that streams,
// and the writer can get only a bounded way ahead of them.
func TestLinkStreamsInOrderAndHoldsLittle(t *testing.T) {
	const answers = 200
	padding := strings.Repeat("x", 4<<10) // so that pipes and buffers hold few documents
	for form, line := range map[string]string{"jsonl": `{"id":"%d","text":"In Lisbon.","more":%q}`, "table": "%d,In Lisbon.,%s"} {
		c := command(t.Context(), "link", "--index", testindex.Example(t, 1), "--input", form)
		c.Env = append(c.Env, "GOMAXPROCS=2")
		in, inErr := c.StdinPipe()
		out, outErr := c.StdoutPipe()
		if err := errors.Join(inErr, outErr, c.Start()); err != nil {
			t.Fatal(err)
		}
		written := make(chan int)
		go func() {
			n := 0
			if form == "table" {
				_, _ = io.WriteString(in, "id,text,more\n")
			}
			for err := error(nil); err == nil; n++ {
				_, err = fmt.Fprintf(in, line+"\n", n, padding)
			}
			written <- n
		}()
		lines := bufio.NewScanner(out)
		for n := range answers {
			if !lines.Scan() || !strings.HasPrefix(lines.Text(), fmt.Sprintf(`{"id":"%d",`, n)) {
				t.Errorf("%s: answer %d is %q", form, n, lines.Text())
				break
			}
		}
		_, _ = c.Process.Kill(), c.Wait()
		// The pipe of answers holds 64 KiB, which is 3,000 of the shortest.
		if n := <-written; n > answers+4000 {
			t.Errorf("%s: %d documents were read for %d answers", form, n, answers)
		}
	}
}

func TestTableInAndOut(t *testing.T) {
	index := testindex.Build(t, indexer.Options{KB: testindex.File(t, "kb.csv", "id,label,types,url",
		"=lisbon,Lisbon,city|port,https://example.org/lisbon", "curie,Marie Curie,person,")})
	tickets := testindex.File(t, "tickets.csv", "Open tickets;;", "Ticket;Body;text", `007;" Marie Curie went; to`, `Lisbon.";x`, ";;", ";nothing here;")[0]
	stdout, stderr, _ := run(t, "", "link", "--index", index, "--column", "body", "--column", "id=Ticket", "--type", "city", "--format", "csv", tickets)
	got, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	if err != nil || len(got) != 3 {
		t.Fatalf("%v: %s%s", err, stdout, stderr)
	}
	want := [][]string{
		{"document", "start", "end", "text", "entity", "label", "score", "types", "url"},
		{"007", "22", "28", "Lisbon", "'=lisbon", "Lisbon", got[1][6], "city|port", "https://example.org/lisbon"},
		{tickets + ":6", "", "", "", "", "", "", "", ""},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for want, args := range map[string][]string{
		`names the columns "Summary"`: {"--column", "Summary"}, `there is no column "Key"`: {"--column", "id=Key"}, "no place for candidates": {"-k", "2", "--format", "tsv"},
	} {
		if _, stderr, status := run(t, "", append([]string{"link", "--index", index, tickets}, args...)...); status != exitBadInput || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d and %q, want %q", args, status, stderr, want)
		}
	}
}
