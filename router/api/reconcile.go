package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

const (
	// batchSize is what clients are asked to send at once, and maxQueries what they may.
	batchSize, maxQueries = 50, 1000
	defaultLimit          = 5
	// consideredCandidates are ranked for every name, so that its answer does not depend on the other queries.
	consideredCandidates = 50
	// certainMatch is the least score at which OpenRefine may take a candidate without showing it to anyone.
	certainMatch = 0.8
)

type reconciliationQuery struct {
	Query      string
	Type       oneOrMore
	TypeStrict string `json:"type_strict"`
	Limit      *float64
}

type reconciliationCandidate struct {
	ID          string              `json:"id"`
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty"`
	Score       float64             `json:"score"`
	Match       bool                `json:"match"`
	Type        []map[string]string `json:"type"`
}

type oneOrMore []string

func (o *oneOrMore) UnmarshalJSON(data []byte) error {
	if string(data) == `""` {
		return nil
	} else if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(o))
}

// readReconciliation is version 0.2 of the Reconciliation API, for OpenRefine. It has no JSONP, which any web page could read.
func readReconciliation(r *http.Request, body []byte) (question, error) {
	const remedy = `send a form with queries={"q0":{"query":"Lima"}}`
	form, err := readForm(r, body)
	if err != nil {
		return question{}, err
	}
	if !form.Has("queries") && r.Method == http.MethodPost {
		return question{}, fault.Input(`the parameter "queries" is missing; %s`, remedy)
	} else if !form.Has("queries") {
		return question{word: func(answer Answer) reply { return manifest(form, answer.Revision) }}, nil
	}
	written := []byte(form.Get("queries"))
	if err := checkShape(written); err != nil {
		return question{}, err
	}
	var queries map[string]reconciliationQuery
	if err := json.Unmarshal(written, &queries); err != nil {
		return question{}, router.ExplainJSON(err, remedy)
	}
	if len(queries) > maxQueries {
		return question{}, tooLarge.errorf("there are %d queries and the limit is %d; send them in several batches", len(queries), maxQueries)
	}
	var documents []router.Document
	for _, key := range slices.Sorted(maps.Keys(queries)) {
		if len(queries[key].Type) > router.MaxTypes {
			return question{}, fault.Input("the query %.40q has more than %d types; name fewer", key, router.MaxTypes)
		}
		// One cell that holds an essay must not fail its whole batch.
		documents = append(documents, router.Document{ID: key, Text: clip(queries[key].Query, router.MaxSpanCharacters), Lang: form.Get("lang")})
	}
	return question{documents, router.Options{BareNames: true, Candidates: consideredCandidates}, func(answer Answer) reply {
		results := map[string]any{}
		for _, d := range answer.Documents {
			results[d.ID] = map[string]any{"result": queries[d.ID].result(d.Mentions[0])}
		}
		return jsonReply(results)
	}}, nil
}

func clip(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at]
		}
	}
	return text
}

// result lists the candidates of the wanted types. Only the best of all can be a match.
func (q reconciliationQuery) result(link router.Link) []reconciliationCandidate {
	limit := float64(defaultLimit)
	if q.Limit != nil {
		limit = *q.Limit
	}
	result := []reconciliationCandidate{}
	for i, c := range link.Candidates {
		if float64(len(result)+1) <= limit && q.allows(c.Types) {
			types := each(c.Types, func(id string) map[string]string { return map[string]string{"id": id, "name": id} })
			match := i == 0 && link.Entity != nil && c.Score >= certainMatch
			result = append(result, reconciliationCandidate{c.Entity, c.Label, c.Description, c.Score, match, present(types)})
		}
	}
	return result
}

func (q reconciliationQuery) allows(types []string) bool {
	if q.TypeStrict == "all" {
		return !slices.ContainsFunc(q.Type, func(wanted string) bool { return !hasType(types, []string{wanted}) })
	}
	return len(q.Type) == 0 || hasType(types, q.Type)
}

// manifest takes the identifier space from the service's URL, since an index does not know what its ids stand for.
func manifest(form url.Values, revision string) reply {
	fields := map[string]any{
		"versions": []string{"0.2"}, "name": "Linkfleet", "serviceVersion": revision, "batchSize": batchSize,
		"identifierSpace": ownSpace, "schemaSpace": "urn:linkfleet:schema", "defaultTypes": []any{},
	}
	if space := form.Get("identifierSpace"); harmlessIRI.MatchString(space) {
		if fields["identifierSpace"] = space; strings.HasPrefix(space, "http") {
			fields["view"] = map[string]string{"url": space + "{{id}}"}
		}
	}
	return jsonReply(fields)
}
