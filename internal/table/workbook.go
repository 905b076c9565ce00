package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// A workbook is a zip archive, which is read from its end, and so is held in memory.
const (
	maxWorkbook = 256 << 20
	maxUnzipped = 2 << 30
)

// eachSheet visits the tables of an Excel workbook, and notes each sheet that it leaves out.
func eachSheet(ctx context.Context, name string, r io.Reader, layout Layout, visit func(*Table) error) error {
	book, err := openWorkbook(name, r)
	if err != nil {
		return err
	}
	defer book.Close()
	sheets := book.GetSheetList()
	if layout.Sheet != "" {
		i := slices.IndexFunc(sheets, func(sheet string) bool { return strings.EqualFold(sheet, layout.Sheet) })
		if i < 0 {
			return fault.Input("%s has no sheet %q; its sheets are %q", name, layout.Sheet, sheets)
		}
		sheets = sheets[i : i+1]
	}
	var noHeader error
	found := false
	for _, sheet := range sheets {
		t := &Table{Name: name + "[" + sheet + "]"}
		if visible, _ := book.GetSheetVisible(sheet); !visible && layout.Sheet == "" {
			progress.Printf(ctx, "Skipping %s: it is hidden", t.Name)
			continue
		}
		switch err := t.readSheet(ctx, book, sheet, layout, visit); {
		case errors.Is(err, errNoHeader):
			progress.Printf(ctx, "Skipping %s: it has no header", t.Name)
			noHeader = cmp.Or(noHeader, err)
		case err != nil:
			return err
		}
		found = found || t.Header != nil
	}
	if found {
		return nil
	}
	return noHeader
}

func openWorkbook(name string, r io.Reader) (book *excelize.File, err error) {
	content, err := io.ReadAll(io.LimitReader(r, maxWorkbook+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxWorkbook {
		return nil, fault.Input("%s is larger than %d MiB; save it as CSV, which may be of any size", name, maxWorkbook>>20)
	}
	err = decoding(name, "an Excel workbook", func() (err error) {
		if err = checkArchive(content); err == nil {
			book, err = excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxWorkbook})
		}
		if err != nil {
			return fmt.Errorf("opening it: %w", err)
		}
		return nil
	})
	return book, err
}

// checkArchive tests the checksums. excelize does not, and would end a damaged sheet early in silence.
func checkArchive(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	room := uint64(maxUnzipped)
	for _, file := range archive.File {
		if file.UncompressedSize64 > room {
			return fmt.Errorf("unzipped, it is over the limit of %d GiB", maxUnzipped>>30)
		}
		room -= file.UncompressedSize64
		member, err := file.Open()
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, member); errors.Join(err, member.Close()) != nil {
			return fmt.Errorf("%.60q fails its checksum", file.Name)
		}
	}
	return nil
}

// decoding blames the file for an error of the library that decodes it, and for the panic that damage can cause there.
func decoding(name, format string, decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // Only a bare one is the end of the rows.
			err = fault.Input("%s cannot be read as %s (%s); it is damaged or of another format, so save it again", name, format, err.Error())
		}
	}()
	return decode()
}

func (t *Table) readSheet(ctx context.Context, book *excelize.File, sheet string, layout Layout, visit func(*Table) error) error {
	s := &sheetReader{book: book, sheet: sheet}
	defer s.close()
	t.next = func() (row Row, err error) {
		err = decoding(t.Name, "an Excel workbook", func() (err error) {
			row.Cells, err = s.next()
			return err
		})
		row.Line = s.shown.line
		return row, err
	}
	if err := t.findHeader(ctx, layout, t.next); err != nil || t.Header == nil {
		return err
	}
	return visit(t)
}

// sheetReader gives cells as the sheet shows them, so that 7 in the format 000
// is 007. A number shown as 1,234 or 4.00638E+12 is given as it is stored.
type sheetReader struct {
	book          *excelize.File
	sheet         string
	shown, stored cursor
}

type cursor struct {
	rows *excelize.Rows
	line int
}

func (s *sheetReader) next() ([]string, error) {
	cells, err := s.read(&s.shown, s.shown.line+1, false)
	if err != nil || !slices.ContainsFunc(cells, isAbridgedNumber) {
		return cells, err
	}
	stored, err := s.read(&s.stored, s.shown.line, true)
	for i := range min(len(cells), len(stored)) {
		if number, err := strconv.ParseFloat(stored[i], 64); err == nil && isAbridgedNumber(cells[i]) && stored[i] != cells[i] {
			cells[i] = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return cells, err
}

func isAbridgedNumber(cell string) bool {
	return strings.Trim(cell, "0123456789.,E+- ") == "" && strings.ContainsAny(cell, ",E")
}

func (s *sheetReader) read(c *cursor, line int, raw bool) (cells []string, err error) {
	if c.rows == nil {
		if c.rows, err = s.book.Rows(s.sheet); err != nil {
			return nil, err
		}
	}
	for ; err == nil && c.line < line; c.line++ {
		if !c.rows.Next() {
			return nil, cmp.Or(c.rows.Error(), io.EOF)
		}
		cells, err = c.rows.Columns(excelize.Options{RawCellValue: raw})
	}
	return cells, err
}

func (s *sheetReader) close() {
	for _, c := range []cursor{s.shown, s.stored} {
		if c.rows != nil {
			c.rows.Close()
		}
	}
}
