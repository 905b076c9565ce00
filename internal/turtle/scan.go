package turtle

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanner reads the tokens of a document. Its first error sticks, and makes the
// rest of the document look empty, so that the grammar need not check each step.
type scanner struct {
	source *bufio.Reader
	line   int
	token  []byte
	err    error
}

const end = -1

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = &SyntaxError{s.line, fmt.Sprintf(format, args...)}
	}
}

// peek returns the byte that is ahead bytes after the next one, or end.
func (s *scanner) peek(ahead int) int {
	if s.err != nil {
		return end
	}
	next, err := s.source.Peek(ahead + 1)
	if len(next) > ahead {
		return int(next[ahead])
	}
	if err != io.EOF && err != bufio.ErrBufferFull { //nolint:errorlint // Peek returns them bare.
		s.err = err
	}
	return end
}

func (s *scanner) next() int {
	c := s.peek(0)
	if c == '\n' || c == '\r' && s.peek(1) != '\n' {
		s.line++
	}
	if c != end {
		_, _ = s.source.ReadByte() // It has been peeked at.
	}
	return c
}

// start skips space and comments, and peeks at the start of a token.
func (s *scanner) start() int {
	for comment := false; ; s.next() {
		switch c := s.peek(0); {
		case c == '\n' || c == '\r':
			comment = false
		case c == '#':
			comment = true
		case c == end || !comment && c != ' ' && c != '\t':
			return c
		}
	}
}

func (s *scanner) accept(mark int) bool { return s.start() == mark && s.next() == mark }

func (s *scanner) expect(mark int, purpose string) {
	if !s.accept(mark) {
		s.fail("expected %q %s", rune(mark), purpose)
	}
}

func (s *scanner) keep(c int) {
	if s.token = append(s.token, byte(c)); len(s.token) > MaxTerm {
		s.fail("a term is longer than %d MiB; look for a missing quote", MaxTerm>>20)
	}
}

// keepWhile takes a run of bytes at once, which is most of a document. It must not match a line end.
func (s *scanner) keepWhile(matches func(byte) bool) {
	for c := s.peek(0); c != end && matches(byte(c)); c = s.peek(0) {
		held, _ := s.source.Peek(s.source.Buffered())
		n := 1
		for n < len(held) && matches(held[n]) {
			n++
		}
		s.token = append(s.token, held[:n-1]...)
		s.keep(int(held[n-1]))
		_, _ = s.source.Discard(n)
	}
}

// take returns the bytes kept since it was last called.
func (s *scanner) take() string {
	if !utf8.Valid(s.token) {
		s.fail("invalid UTF-8; save the file as UTF-8")
	}
	text := string(s.token)
	s.token = s.token[:0]
	return text
}

func (s *scanner) iriReference() string {
	s.expect('<', "to start an IRI")
	for {
		// Real dumps leave quotes and braces in IRIs, so only what would hide a missing ">" is refused.
		s.keepWhile(func(c byte) bool { return c > ' ' && c != '<' && c != '>' && c != '\\' })
		switch s.peek(0) {
		case '>':
			s.next()
			return s.take()
		case '\\':
			s.escape()
		default:
			s.fail(`an IRI holds a space or lacks its closing ">"; write a space as %%20`)
			return ""
		}
	}
}

func (s *scanner) quoted() string {
	opened, mark := s.line, s.next()
	long := s.peek(0) == mark && s.peek(1) == mark
	if long {
		s.next()
		s.next()
	}
	for {
		s.keepWhile(func(c byte) bool { return int(c) != mark && c != '\\' && c != '\n' && c != '\r' })
		switch c := s.peek(0); {
		case c == '\\':
			s.escape()
		case c == mark && !long:
			s.next()
			return s.take()
		case c == mark && s.peek(1) == mark && s.peek(2) == mark && s.peek(3) != mark:
			_, _ = s.source.Discard(3)
			return s.take()
		case c == end || !long:
			s.line = opened
			s.fail(`a string is not closed; write a line break in it as \n`)
			return ""
		default:
			s.keep(s.next())
		}
	}
}

func (s *scanner) escape() {
	s.next()
	letter := s.next()
	if i := strings.IndexByte(escapeLetters, byte(letter)); i >= 0 {
		s.keep(int(escapedCharacters[i]))
		return
	}
	r := s.codePoint(letter)
	// Java's writers spell a character past U+FFFF as its two UTF-16 units.
	if 0xD800 <= r && r < 0xDC00 && s.next() == '\\' {
		if low := s.codePoint(s.next()); 0xDC00 <= low && low < 0xE000 {
			r = 0x10000 + (r-0xD800)<<10 + low - 0xDC00
		}
	}
	if !utf8.ValidRune(r) {
		s.fail(`a backslash starts no valid escape; write it as \\`)
	}
	for _, c := range utf8.AppendRune(nil, r) {
		s.keep(int(c))
	}
}

// codePoint reads the digits after \u or \U, or returns -1.
func (s *scanner) codePoint(letter int) rune {
	var digits []byte
	for letter == 'u' && len(digits) < 4 || letter == 'U' && len(digits) < 8 {
		digits = append(digits, byte(s.next()))
	}
	r, err := strconv.ParseUint(string(digits), 16, 31)
	if err != nil {
		return -1
	}
	return rune(r)
}

func isLetter(c int) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c int) bool  { return '0' <= c && c <= '9' }

func inWord(c int) bool {
	return isLetter(c) || isDigit(c) || c >= utf8.RuneSelf || c == '_' || c == '-' || c == ':' || c == '%' || c == '+'
}

// word reads a prefixed name, a blank node's label, a number or a keyword.
func (s *scanner) word() string {
	for {
		s.keepWhile(func(c byte) bool { return inWord(int(c)) })
		dots := 0
		for s.peek(dots) == '.' {
			dots++
		}
		switch after := s.peek(dots); {
		case dots > 0 && (after == '\\' || inWord(after)): // Otherwise the dot ends the statement.
			for range dots {
				s.keep(s.next())
			}
		case after == '\\':
			s.next()
			s.keep(s.next())
		default:
			return s.take()
		}
	}
}

// tag reads what follows an "@".
func (s *scanner) tag() string {
	s.next()
	if !isLetter(s.peek(0)) {
		s.fail(`expected a language or a directive after "@"`)
	}
	s.keepWhile(func(c byte) bool { return isLetter(int(c)) || isDigit(int(c)) || c == '-' })
	return s.take()
}
