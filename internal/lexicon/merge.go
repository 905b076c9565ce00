package lexicon

import (
	"bufio"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/blevesearch/vellum"

	"github.com/linkfleet/linkfleet/internal/progress"
)

// Merge streams written runs into the two files of a lexicon. The result does
// not depend on how the entities were spread over the runs.
func Merge(ctx context.Context, runs []io.Reader, keys, postings io.Writer) error {
	bar := progress.Start(ctx, "Writing the lexicon", 0)
	defer bar.Done()
	fst, err := vellum.New(keys, nil)
	if err != nil {
		return err
	}
	// A first, empty list keeps the file from being empty, which could not be mapped.
	offset, err := postings.Write([]byte{0})
	if err != nil {
		return err
	}
	var key string
	var group []Posting
	var record []byte
	flush := func() error {
		if key != "" && Table(key[0]) == Translations { // Less than one whole count is chance.
			group = slices.DeleteFunc(group, func(p Posting) bool { return p.Weight < 1 })
		}
		if len(group) == 0 {
			return nil
		}
		slices.SortFunc(group, heaviestFirst)
		group = group[:min(len(group), Table(key[0]).kept())]
		record = binary.AppendUvarint(record[:0], uint64(len(group)))
		for _, p := range group {
			record = appendPosting(record, p)
		}
		group = group[:0]
		_, err := postings.Write(record)
		offset += len(record)
		bar.Add(1)
		return errors.Join(err, ctx.Err(), fst.Insert([]byte(key), uint64(offset-len(record))))
	}
	err = inOrder(runs, func(e entry) error {
		if e.key != key {
			if err := flush(); err != nil {
				return err
			}
			key = e.key
		}
		if last := len(group) - 1; last >= 0 && group[last].Entity == e.Entity {
			group[last].merge(e.Posting)
		} else {
			group = append(group, e.Posting)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(flush(), fst.Close())
}

// inOrder visits the entries of all runs in sorted order.
func inOrder(runs []io.Reader, visit func(entry) error) error {
	var open cursors
	for _, run := range runs {
		c := &cursor{run: bufio.NewReader(run)}
		if err := c.advance(); err == nil {
			heap.Push(&open, c)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(open) > 0 {
		if err := visit(open[0].entry); err != nil {
			return err
		}
		switch err := open[0].advance(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return nil
}

type cursor struct {
	entry
	run    *bufio.Reader
	record []byte
}

func (c *cursor) advance() error {
	length, err := binary.ReadUvarint(c.run)
	if err != nil {
		return err
	}
	c.record = slices.Grow(c.record[:0], int(length))[:length]
	if _, err := io.ReadFull(c.run, c.record); err != nil {
		return err
	}
	key, rest := readText(c.record)
	c.key = key
	c.Posting, _ = readPosting(rest)
	return nil
}

type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return compareEntries(h[i].entry, h[j].entry) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
