package eval

import (
	_ "embed"
	"html/template"
	"io"
)

//go:embed report.html
var reportTemplate string

// Report is the result of an evaluation.
type Report struct {
	Revision string
	K        int
	// Rows has one for each group, in order, and then their mean.
	Rows []Row
	// Curve is empty if only bare names were evaluated.
	Curve []Point

	predictions [][]prediction
}

// Point is the linking of all documents at one threshold.
type Point struct {
	Threshold         float64
	Precision, Recall Percent
	Marked            bool
}

// Imprecision is a point's distance from the top of the plot.
func (p Point) Imprecision() Percent { return 100 - p.Precision }

// ShownErrors is how many errors a row keeps.
func (Report) ShownErrors() int { return shownErrors }

// WriteHTML writes a page that needs no other file.
func (r Report) WriteHTML(w io.Writer) error {
	page, err := template.New("report").Parse(reportTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}
