package lexicon

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
)

// A written run is a list of records in the order of compareEntries. Each has
// its length, then a key, a posting and a source.

const sourceBytes = 8

// Write stores the run, sorted, for Join and Merge.
func (r *Run) Write(w io.Writer) error {
	r.compact()
	var record, framed []byte
	for _, e := range *r {
		record = binary.LittleEndian.AppendUint64(appendPosting(appendText(record[:0], e.key), e.Posting), e.source)
		framed = append(binary.AppendUvarint(framed[:0], uint64(len(record))), record...)
		if _, err := w.Write(framed); err != nil {
			return err
		}
	}
	return nil
}

// Join writes several written runs as one, without the entries of some sources.
func Join(w io.Writer, runs []io.Reader, dropped map[uint64]bool) error {
	return inOrder(runs, func(c *cursor) error {
		if dropped[c.source()] {
			return nil
		}
		_, err := w.Write(c.framed)
		return err
	})
}

// inOrder visits the records of all runs in sorted order.
func inOrder(runs []io.Reader, visit func(*cursor) error) error {
	var open cursors
	for _, run := range runs {
		c := &cursor{run: bufio.NewReaderSize(run, 1<<16)}
		if err := c.advance(); err == nil {
			heap.Push(&open, c)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(open) > 0 {
		if err := visit(open[0]); err != nil {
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

// cursor is at a record of a run. Its slices last until it advances.
type cursor struct {
	run                          *bufio.Reader
	framed, key, entity, posting []byte
}

func (c *cursor) advance() error {
	length, err := binary.ReadUvarint(c.run)
	if err != nil {
		return err
	}
	c.framed = append(binary.AppendUvarint(c.framed[:0], length), make([]byte, length)...)
	record := c.framed[len(c.framed)-int(length):]
	if _, err := io.ReadFull(c.run, record); err != nil {
		return err
	}
	c.key, c.posting = readText(record)
	c.entity, _ = readText(c.posting)
	return nil
}

func (c *cursor) source() uint64 {
	return binary.LittleEndian.Uint64(c.framed[len(c.framed)-sourceBytes:])
}

type cursors []*cursor

func (h cursors) Less(i, j int) bool {
	a, b := h[i], h[j]
	if order := bytes.Compare(a.key, b.key); order != 0 {
		return order < 0
	}
	return cmp.Or(bytes.Compare(a.entity, b.entity), cmp.Compare(a.source(), b.source())) < 0
}

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }
func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
