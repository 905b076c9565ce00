package names

import (
	"sync/atomic"
	"unicode"
)

// A runeCache remembers a costly function of a character. It fills as
// characters are met, so a process pays only for the scripts that it sees, and
// is read without locks.
type runeCache[T any] struct {
	pages [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[[pageSize]atomic.Pointer[T]]
}

const pageSize = 256

func (c *runeCache[T]) get(r rune, compute func(rune) T) *T {
	page := &c.pages[r/pageSize]
	if page.Load() == nil {
		page.CompareAndSwap(nil, new([pageSize]atomic.Pointer[T]))
	}
	slot := &page.Load()[r%pageSize]
	if known := slot.Load(); known != nil {
		return known
	}
	value := compute(r)
	slot.Store(&value)
	return &value
}
