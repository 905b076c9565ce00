package corpus

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

const elevantRemedy = `ELEVANT's labels look like {"span":[0,4],"entity_id":"Q585"} or {"start_char":0,"end_char":4,"entity_reference":"Q585"}`

var (
	wikidataReference = regexp.MustCompile(`^https?://(?:www\.)?wikidata\.org/(?:entity|wiki)/(Q\d+)$`)
	titleReference    = regexp.MustCompile(`^https?://[\w.-]*(wikipedia|dbpedia)\.org/`)
	// noEntity is how ELEVANT and its benchmarks mark a name that the knowledge base lacks.
	noEntity = regexp.MustCompile(`^(NIL|<NIL>|<NO_MAPPING>|Unknown(\d*|NoMapping))$|/notInWiki/`)
)

type elevantLabel struct {
	Span      []int
	EntityID  string `json:"entity_id"`
	Start     *int   `json:"start_char"`
	End       *int   `json:"end_char"`
	Reference string `json:"entity_reference"`
	// Parent is set on a name within a name.
	Parent   *int
	Optional bool
	Type     string
}

// leeway has the links that a benchmark neither asks for nor holds against a linker. Offsets are in bytes.
type leeway struct {
	// scored is the part of the text that has labels.
	scored   [2]int
	optional map[[2]int][]string
}

// Excuses reports whether a link, with offsets in bytes, counts as neither right nor wrong.
func (d Document) Excuses(link router.Link) bool {
	if d.leeway == nil || link.Entity == nil {
		return false
	}
	if entity, _ := d.At(link.Start, link.End); entity == *link.Entity {
		return false
	}
	return link.Start < d.leeway.scored[0] || link.End > d.leeway.scored[1] || slices.Contains(d.leeway.optional[[2]int{link.Start, link.End}], *link.Entity)
}

// addELEVANT gives a document the labels of its line, in either of ELEVANT's forms.
func addELEVANT(d *Document, line []byte) error {
	var fields struct {
		Labels []elevantLabel
		Scored []int `json:"evaluation_span"`
	}
	if err := json.Unmarshal(line, &fields); err != nil {
		return router.ExplainJSON(err, elevantRemedy)
	} else if fields.Labels == nil {
		return nil
	}
	ruler := router.NewRuler(d.Text, router.CodePoints)
	inBytes := func(span []int) (converted [2]int) {
		for i := range converted {
			converted[i], _ = ruler.Byte(min(span[i], ruler.Len()))
		}
		return converted
	}
	d.leeway = &leeway{[2]int{0, len(d.Text)}, map[[2]int][]string{}}
	if len(fields.Scored) == 2 {
		d.leeway.scored = inBytes(fields.Scored)
	}
	for i, label := range fields.Labels {
		if label.Start != nil && label.End != nil {
			label.Span, label.EntityID = []int{*label.Start, *label.End}, label.Reference
		}
		entity := wikidataReference.ReplaceAllString(label.EntityID, "$1")
		switch {
		case len(label.Span) != 2:
			return fault.Input("labels[%d] has no start and end; %s", i, elevantRemedy)
		case noEntity.MatchString(entity):
			entity = ""
		case titleReference.MatchString(entity):
			return fault.Input("labels[%d] names its entity by a title, and not an id; have ELEVANT add the benchmark, and use the file that it writes", i)
		}
		if label.Optional || label.Parent != nil || label.Type == "QUANTITY" || label.Type == "DATETIME" {
			span := inBytes(label.Span)
			d.leeway.optional[span] = append(d.leeway.optional[span], entity)
		} else {
			d.Mentions, d.Entities = append(d.Mentions, router.GivenMention{Start: label.Span[0], End: label.Span[1]}), append(d.Entities, entity)
		}
	}
	return nil
}
