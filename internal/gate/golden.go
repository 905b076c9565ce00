package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/linkdiff"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

const (
	// A Job's report is cut at 4,096 bytes, and the status lists 32 changes.
	mostChanges, changesBytes = 32, 3600
	longestID                 = 100
)

// comparison counts links by exact span and entity, as linkfleet eval does.
type comparison struct {
	wanted int
	// guessed and right are the old revision's, then the new one's.
	guessed, right [2]int
	changed        int32
	// worse are the changes that made a span wrong.
	worse, others []v1.ChangedMention
}

func compare(ctx context.Context, options Options) (v1.GateResult, error) {
	var c comparison
	err := textfile.Walk(ctx, []string{options.Documents}, func(file string, r io.Reader) error {
		number := 0
		return corpus.Each(file, r, func(d corpus.Document) error {
			number++
			id := cmp.Or(d.ID, fmt.Sprintf("%s, document %d", path.Base(file), number))
			var links [2]linkdiff.Links
			for side, linker := range []api.Linker{options.Old, options.New} {
				linked, err := link(ctx, linker, []router.Document{d.Unmarked()}, router.Options{})
				if err != nil {
					return fmt.Errorf("linking %s with the %s revision: %w", short(id), []string{"serving", "new"}[side], err)
				}
				links[side] = linkdiff.Links{}
				for _, m := range linked[0].Mentions {
					links[side][linkdiff.Span{Start: m.Start, End: m.End}] = *m.Entity
				}
			}
			c.add(id, goldenLinks(d), links)
			return nil
		})
	})
	if err == nil && c.wanted == 0 {
		err = fault.Input(`the golden documents mark no entity; each needs "mentions":[{"start":0,"end":6,"entity":"Q64"}]`)
	}
	return c.result(), err
}

func goldenLinks(d corpus.Document) linkdiff.Links {
	ruler, golden := router.NewRuler(d.Text, router.CodePoints), linkdiff.Links{}
	for i, m := range d.Mentions {
		if d.Entities[i] != "" {
			golden[linkdiff.Span{Start: ruler.Offset(m.Start), End: ruler.Offset(m.End)}] = d.Entities[i]
		}
	}
	return golden
}

func (c *comparison) add(id string, golden linkdiff.Links, links [2]linkdiff.Links) {
	c.wanted += len(golden)
	for side := range links {
		c.guessed[side] += len(links[side])
		for span, entity := range links[side] {
			if golden[span] == entity {
				c.right[side]++
			}
		}
	}
	for _, span := range linkdiff.Changed(links[0], links[1]) {
		list := &c.others
		if c.changed++; links[0][span] == golden[span] {
			list = &c.worse
		}
		if len(*list) < mostChanges {
			*list = append(*list, v1.ChangedMention{
				Document: short(id), Start: int32(span.Start), End: int32(span.End),
				Old: short(links[0][span]), New: short(links[1][span]), Golden: short(golden[span]),
			})
		}
	}
}

func (c *comparison) result() v1.GateResult {
	f1 := func(side int) v1.Fraction {
		return v1.NewFraction(2 * float64(c.right[side]) / float64(max(c.wanted+c.guessed[side], 1)))
	}
	result, room := v1.GateResult{OldF1: f1(0), NewF1: f1(1), Changed: c.changed}, changesBytes
	for _, change := range slices.Concat(c.worse, c.others) {
		encoded, _ := json.Marshal(change) // Plain fields cannot fail.
		if room -= len(encoded) + 1; room >= 0 && len(result.Changes) < mostChanges {
			result.Changes = append(result.Changes, change)
		}
	}
	return result
}

func short(id string) string { return strings.ToValidUTF8(id[:min(len(id), longestID)], "") }
