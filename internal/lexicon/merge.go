package lexicon

import (
	"bytes"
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
	// The usual table of shared suffixes outgrows a core's cache, which more than doubles the time.
	fst, err := vellum.New(keys, &vellum.BuilderOpts{Encoder: 1, RegistryTableSize: 1021, RegistryMRUSize: 1})
	if err != nil {
		return err
	}
	// A first, empty list keeps the file from being empty, which could not be mapped.
	offset, err := postings.Write([]byte{0})
	if err != nil {
		return err
	}
	var key, record []byte
	var group []Posting
	flush := func() error {
		if len(key) > 0 && Table(key[0]) == Translations { // Less than one whole count is chance.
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
		return errors.Join(err, ctx.Err(), fst.Insert(key, uint64(offset-len(record))))
	}
	err = inOrder(runs, func(c *cursor) error {
		if !bytes.Equal(c.key, key) {
			if err := flush(); err != nil {
				return err
			}
			key = append(key[:0], c.key...)
		}
		posting, _ := readPosting(c.posting)
		if last := len(group) - 1; last >= 0 && group[last].Entity == posting.Entity {
			group[last].merge(posting)
		} else {
			group = append(group, posting)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(flush(), fst.Close())
}
