// Package inert blanks the characters with which a document or a KB could command
// a terminal, forge a line of the output, or reverse the rest of one.
package inert

import (
	"strings"
	"unicode"
)

// Line makes text safe to print within a line.
func Line(text string) string { return blank(text, "") }

// Lines makes text safe to print, and keeps its layout.
func Lines(text string) string { return blank(text, "\n\t") }

func blank(text, kept string) string {
	return strings.Map(func(r rune) rune {
		// The three marks below the embeddings and overrides are part of ordinary right-to-left text.
		reorders := unicode.Is(unicode.Bidi_Control, r) && r >= '\u202a'
		if (unicode.IsControl(r) || reorders) && !strings.ContainsRune(kept, r) {
			return ' '
		}
		return r
	}, text)
}
