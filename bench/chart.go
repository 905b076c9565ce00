package main

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"
)

// chart is figures of one unit, and what follows from them.
type chart struct {
	name, title, unit string
	bars              []bar
	notes             []string
}

type bar struct {
	label string
	value float64
	// peer is set for what is not Linkfleet's.
	peer bool
}

func (c *chart) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *chart) atLeast(what string, value, target float64) {
	c.note("%s: %s, at least %g: %s", what, figure(value), target, verdict(value >= target))
}

func (c *chart) atMost(what string, value, target float64) {
	c.note("%s: %s, at most %g: %s", what, figure(value), target, verdict(value <= target))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// figure has three digits, or all those before the point.
func figure(value float64) string {
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(max(math.Abs(value), 0.1))))), 64)
}

func (c *chart) print(w io.Writer) {
	fmt.Fprintf(w, "\n%s (%s)\n", c.title, c.unit)
	for _, b := range c.bars {
		fmt.Fprintf(w, "  %-44s %9s\n", b.label, figure(b.value))
	}
	for _, note := range c.notes {
		fmt.Fprintf(w, "  %s\n", note)
	}
}

func (c *chart) svg() []byte {
	const width, labels, longest, line = 640, 270, 300, 24
	most := math.SmallestNonzeroFloat64
	for _, b := range c.bars {
		most = max(most, b.value)
	}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="10" y="20"><tspan font-weight="bold">%s</tspan> (%s)</text>
`, width, line*len(c.bars)+40, html.EscapeString(c.title), html.EscapeString(c.unit))
	for i, b := range c.bars {
		top, length, colour := 32+line*i, int(b.value/most*longest), "#2b6cb0"
		if b.peer {
			colour = "#a0aec0"
		}
		svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="18" fill="%s"/><text x="%d" y="%[2]d">%[9]s</text>`+"\n",
			labels-8, top+14, html.EscapeString(b.label), labels, top, length, colour, labels+length+6, figure(b.value))
	}
	return append(svg, "</svg>\n"...)
}

// quantile is the least value that so large a share of them do not exceed.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[max(0, int(math.Ceil(share*float64(len(values))))-1)]
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// inTurn takes several measurements by turns, so that a busy spell slows them alike, and returns each one's values.
func inTurn(rounds int, measurements ...func() (float64, error)) ([][]float64, error) {
	values := make([][]float64, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			value, err := measure()
			if err != nil {
				return nil, err
			}
			values[i] = append(values[i], value)
		}
	}
	return values, nil
}
