package table

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"

	"github.com/xuri/excelize/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Writer writes a table in which no cell is a formula.
type Writer interface {
	// Write adds a row of strings and numbers.
	Write(cells ...any) error
	// Close finishes the table, and leaves its destination open.
	Close() error
}

// NewWriter returns a writer of csv, tsv or xlsx, or nil for any other format.
func NewWriter(w io.Writer, format string) Writer {
	records := csv.NewWriter(w)
	switch format {
	case "tsv":
		records.Comma = '\t'
		return textWriter{records}
	case "csv":
		return textWriter{records}
	case "xlsx":
		return &workbookWriter{to: w}
	}
	return nil
}

type textWriter struct{ records *csv.Writer }

// formula matches where a spreadsheet could see one start. Set to another
// separator, it starts a cell after that, whatever the quotes.
var formula = regexp.MustCompile(`(^|[,;\t\r\n])([ "]*[=+\-@＝＋－＠])`)

func (t textWriter) Write(cells ...any) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if text, isText := cell.(string); isText {
			texts[i] = formula.ReplaceAllString(text, "$1'$2")
		} else {
			texts[i] = fmt.Sprint(cell)
		}
	}
	return cmp.Or(t.records.Write(texts), t.Close()) // A reader of a pipe gets each row at once.
}

func (t textWriter) Close() error {
	t.records.Flush()
	return t.records.Error()
}

// workbookWriter needs no escaping, since a workbook's cells have types.
type workbookWriter struct {
	to    io.Writer
	book  *excelize.File
	sheet *excelize.StreamWriter
	rows  int
}

func (w *workbookWriter) Write(cells ...any) (err error) {
	if w.book == nil {
		w.book = excelize.NewFile()
		if w.sheet, err = w.book.NewStreamWriter(w.book.GetSheetName(0)); err != nil {
			return err
		}
	}
	if w.rows++; w.rows > excelize.TotalRows {
		return fault.Input("a sheet holds %d rows and there are more; write CSV instead", excelize.TotalRows)
	}
	return w.sheet.SetRow(fmt.Sprint("A", w.rows), cells)
}

func (w *workbookWriter) Close() error {
	if w.sheet == nil {
		return nil
	}
	return cmp.Or(w.sheet.Flush(), w.book.Write(w.to), w.book.Close())
}
