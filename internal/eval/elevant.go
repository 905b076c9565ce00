package eval

import (
	"encoding/json"
	"io"

	"github.com/linkfleet/linkfleet/router"
)

// prediction is a link in ELEVANT's simple-jsonl form, with offsets in code points.
type prediction struct {
	Entity string `json:"entity_reference"`
	Start  int    `json:"start_char"`
	End    int    `json:"end_char"`
}

func predictionsOf(text string, links []router.Link, threshold float64) []prediction {
	ruler, predictions := router.NewRuler(text, router.CodePoints), []prediction{}
	for _, link := range links {
		if link.Score >= threshold {
			predictions = append(predictions, prediction{*link.Entity, ruler.Offset(link.Start), ruler.Offset(link.End)})
		}
	}
	return predictions
}

// WriteELEVANT writes a line of links for each document, in order, for ELEVANT to score.
func (r *Report) WriteELEVANT(w io.Writer) error {
	for _, predictions := range r.predictions {
		if err := json.NewEncoder(w).Encode(map[string]any{"predictions": predictions}); err != nil {
			return err
		}
	}
	return nil
}
