// Package lexicon maps names to entities. It is a finite-state transducer from
// keys to lists of postings, and both are memory-mapped.
package lexicon

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"github.com/blevesearch/vellum"
	"github.com/edsrzf/mmap-go"
)

// The files of a lexicon.
const (
	KeysFile     = "keys.fst"
	PostingsFile = "postings.bin"
)

// Lexicon is an open lexicon. It is safe for concurrent use.
type Lexicon struct {
	keys     *vellum.FST
	postings mmap.MMap
}

// Open maps the lexicon in a folder.
func Open(dir string) (*Lexicon, error) {
	file, err := os.Open(filepath.Join(dir, PostingsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	postings, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	keys, err := vellum.Open(filepath.Join(dir, KeysFile))
	if err != nil {
		return nil, errors.Join(err, postings.Unmap())
	}
	return &Lexicon{keys, postings}, nil
}

// Close unmaps the lexicon.
func (l *Lexicon) Close() {
	_ = l.keys.Close()
	_ = l.postings.Unmap()
}

// Lookup returns the heaviest entities of a folded name, heaviest first.
func (l *Lexicon) Lookup(table Table, folded string) []Posting {
	offset, found, _ := l.keys.Get([]byte(table.key(folded))) // Only a damaged file fails, and files are verified.
	if !found {
		return nil
	}
	return l.postingsAt(offset)
}

func (l *Lexicon) postingsAt(offset uint64) []Posting {
	count, n := binary.Uvarint(l.postings[offset:])
	postings, data := make([]Posting, count), l.postings[offset+uint64(n):]
	for i := range postings {
		postings[i], data = readPosting(data)
	}
	return postings
}

// IsEmpty reports whether a table has no keys.
func (l *Lexicon) IsEmpty(table Table) bool {
	return !l.keys.CanMatch(l.keys.Accept(l.keys.Start(), byte(table)))
}
