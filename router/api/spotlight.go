package api

import (
	"cmp"
	"encoding/xml"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// annotation is DBpedia Spotlight's answer, in which every value is a string.
type annotation struct {
	XMLName    xml.Name   `json:"-" xml:"Annotation"`
	Text       string     `json:"@text" xml:"text,attr"`
	Confidence string     `json:"@confidence" xml:"confidence,attr"`
	Support    string     `json:"@support" xml:"support,attr"`
	Types      string     `json:"@types" xml:"types,attr"`
	SPARQL     string     `json:"@sparql" xml:"sparql,attr"`
	Policy     string     `json:"@policy" xml:"policy,attr"`
	Resources  []resource `json:"Resources,omitempty" xml:"Resources>Resource"`
}

type resource struct {
	URI         string `json:"@URI" xml:"URI,attr"`
	Support     string `json:"@support" xml:"support,attr"`
	Types       string `json:"@types" xml:"types,attr"`
	SurfaceForm string `json:"@surfaceForm" xml:"surfaceForm,attr"`
	Offset      string `json:"@offset" xml:"offset,attr"`
	Similarity  string `json:"@similarityScore" xml:"similarityScore,attr"`
	SecondRank  string `json:"@percentageOfSecondRank" xml:"percentageOfSecondRank,attr"`
}

// spotlightQuery is a request's parameters.
type spotlightQuery struct {
	form    url.Values
	options router.Options
	support float64
	barred  []string
}

// readSpotlight is DBpedia Spotlight's /annotate.
func readSpotlight(r *http.Request, body []byte) (question, error) {
	form, err := readForm(r, body)
	if err != nil {
		return question{}, err
	}
	query, err := parseSpotlight(form)
	document := router.Document{Text: form.Get("text"), Lang: r.PathValue("lang")}
	return question{[]router.Document{document}, query.options, func(answer Answer) reply {
		a := query.annotation(answer)
		if accept := r.Header.Get("Accept"); strings.Contains(accept, "json") || !strings.Contains(accept, "xml") || strings.Contains(accept, "html") {
			return jsonReply(a)
		}
		return reply{"text/xml; charset=utf-8", func(w io.Writer) error { return xml.NewEncoder(w).Encode(a) }}
	}}, err
}

func parseSpotlight(form url.Values) (q spotlightQuery, err error) {
	q = spotlightQuery{form: form, options: router.Options{Candidates: 2}}
	if !form.Has("text") {
		return q, fault.Input(`the parameter "text" is missing; send it in the URL or in a form`)
	}
	if form.Get("sparql") != "" {
		return q, fault.Input(`"sparql" filters are not supported; filter with "types"`)
	}
	if written := form.Get("confidence"); written != "" {
		confidence, err := strconv.ParseFloat(written, 64)
		if q.options.Threshold = &confidence; err != nil || router.CheckThreshold(&confidence) != nil {
			return q, fault.Input("confidence is %.40q; give a number from 0 to 1", written)
		}
	}
	if q.support, err = strconv.ParseFloat(cmp.Or(form.Get("support"), "0"), 64); err != nil {
		return q, fault.Input("support is %.40q; give a number", form.Get("support"))
	}
	var types []string
	for name := range strings.SplitSeq(form.Get("types"), ",") {
		if name = strings.TrimSpace(name); name != "" {
			// Clients write DBpedia:Person or Wikidata:Q5, and a knowledge base may not.
			if types = append(types, name, name[strings.Index(name, ":")+1:]); len(types) > router.MaxTypes {
				return q, fault.Input("there are more than %d types; name fewer", router.MaxTypes/2)
			}
		}
	}
	switch policy := form.Get("policy"); strings.ToLower(policy) {
	case "", "whitelist":
		q.options.Types = types
	case "blacklist":
		q.barred = types
	default:
		return q, fault.Input("policy is %.40q; choose whitelist or blacklist", policy)
	}
	// The Python clients take offsets for code points. Those in Java can ask for UTF-16.
	q.options.Offsets, err = router.ParseUnit(form.Get("offsets"))
	return q, err
}

func (q spotlightQuery) annotation(answer Answer) annotation {
	a := annotation{
		Text: q.form.Get("text"), Confidence: decimal(answer.Threshold), Support: decimal(q.support),
		Types: q.form.Get("types"), Policy: cmp.Or(q.form.Get("policy"), "whitelist"),
	}
	for _, link := range answer.Documents[0].Mentions {
		// A popularity of 0 is unknown, not low.
		if hasType(link.Types, q.barred) || link.Popularity > 0 && link.Popularity < q.support {
			continue
		}
		second := 0.0
		if len(link.Candidates) > 1 && link.Score > 0 {
			second = link.Candidates[1].Score / link.Score
		}
		a.Resources = append(a.Resources, resource{
			URI: dbpediaIRI(link), Support: strconv.Itoa(int(link.Popularity)), Types: strings.Join(each(link.Types, spotlightType), ","),
			SurfaceForm: link.Text, Offset: strconv.Itoa(link.Start), Similarity: decimal(link.Score), SecondRank: decimal(second),
		})
	}
	return a
}

func spotlightType(name string) string {
	if wikidataID.MatchString(name) {
		return "Wikidata:" + name
	}
	return name
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
