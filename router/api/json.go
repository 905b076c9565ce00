package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// readLink is our own face, which openapi.yaml describes.
func readLink(_ *http.Request, body []byte) (question, error) {
	const remedy = `a request looks like {"documents":[{"text":"…"}],"threshold":0.5,"offsets":"utf16"}`
	if err := checkShape(body); err != nil {
		return question{}, err
	}
	var request struct {
		Documents                           []json.RawMessage
		Threshold                           *float64
		Offsets                             string
		Candidates                          float64 // Data frames write whole numbers as 6.0.
		Types                               router.Strings
		NIL, DetectOnly, Partial, BareNames bool
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return question{}, router.ExplainJSON(err, remedy)
	}
	if request.Documents == nil || len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		return question{}, fault.Input(`the request must be one JSON object with "documents"; %s`, remedy)
	}
	if request.Candidates != float64(int(request.Candidates)) {
		return question{}, fault.Input("candidates is %v; ask for a whole number from 0 to %d", request.Candidates, router.MaxCandidates)
	}
	unit, err := router.ParseUnit(request.Offsets)
	if err := cmp.Or(err, router.CheckCount(len(request.Documents))); err != nil {
		return question{}, err
	}
	documents := make([]router.Document, len(request.Documents))
	for i, raw := range request.Documents {
		if documents[i], err = router.ParseDocument(raw); err != nil {
			return question{}, fmt.Errorf("documents[%d]: %w", i, err)
		}
	}
	options := router.Options{
		Threshold: request.Threshold, Offsets: unit, Candidates: int(request.Candidates), Types: request.Types,
		NIL: request.NIL, DetectOnly: request.DetectOnly, Partial: request.Partial, BareNames: request.BareNames,
	}
	return question{documents, options, func(answer Answer) reply { return jsonReply(answer) }}, nil
}
