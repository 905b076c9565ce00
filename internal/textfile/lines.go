package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// MaxLine is the greatest length of a line, in bytes.
const MaxLine = 64 << 20

// Lines calls visit with each line of r, blank ones too, numbered from 1 and
// without its LF, CRLF or CR. The bytes are valid UTF-8, and are reused after
// visit returns.
func Lines(name string, r io.Reader, visit func(number int, line []byte) error) error {
	for lines := NewLineReader(name, r); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(lines.Number, line)
		}
		if err != nil {
			return err
		}
	}
}

// LineReader gives the lines that Lines does to a caller that asks for each.
type LineReader struct {
	// Number is that of the last line read.
	Number  int
	name    string
	scanner *bufio.Scanner
}

// NewLineReader reads the file called name.
func NewLineReader(name string, r io.Reader) *LineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), MaxLine+len("\n\r"))
	scanner.Split(new(splitter).split)
	return &LineReader{name: name, scanner: scanner}
}

// Next returns a line, which is valid until the next call, or io.EOF.
func (l *LineReader) Next() ([]byte, error) {
	found := l.scanner.Scan()
	// After a failed read the scanner still offers what it holds, which may be half a line.
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fault.Input("%s:%d: the line is longer than %d MiB; put one record on each line", l.name, l.Number+1, MaxLine>>20)
	case fault.IsInput(err):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", l.name, err)
	case !found:
		return nil, io.EOF
	}
	if l.Number++; !utf8.Valid(l.scanner.Bytes()) {
		return nil, fault.Input("%s:%d: invalid UTF-8; save the file as UTF-8", l.name, l.Number)
	}
	return l.scanner.Bytes(), nil
}

// splitter differs from bufio.ScanLines in ending a line at a lone CR, as Excel
// for Mac does, and in taking linear time on a line that arrives in many reads.
type splitter struct {
	searched int  // bytes of the pending line that are known to hold no line end
	afterCR  bool // an LF that comes next belongs to the previous line
}

func (s *splitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if s.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, s.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		*s = splitter{afterCR: data[end] == '\r'}
		return end + 1, data[start:end], nil
	}
	if atEOF && len(data) > start {
		*s = splitter{}
		return len(data), data[start:], nil
	}
	s.searched = len(data)
	return 0, nil, nil
}
