package api

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/turtle"
	"github.com/linkfleet/linkfleet/router"
)

const (
	nifCore = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
	// Every link repeats its context's IRI, and a prefix lets a few bytes stand for a long one.
	maxNodeBytes = 1024
	maxNodes     = 200_000
)

// nifString is a context, which has a text, or a span of one.
type nifString struct {
	name, context, text turtle.Term
	begin, end          string
	// isStructure marks a sentence or the like, which is not a name to link.
	isStructure bool
	phrases     []*nifString
}

// readNIF is the face for GERBIL and ELEVANT. It finds the names of each context, or links those that are marked.
func readNIF(r *http.Request, body []byte) (question, error) {
	contexts, err := parseNIF(body)
	if err != nil {
		return question{}, err
	}
	documents := make([]router.Document, len(contexts))
	for i, context := range contexts {
		if documents[i], err = context.document(); err != nil {
			return question{}, err
		}
	}
	contentType := "text/turtle"
	if strings.Contains(r.Header.Get("Accept"), "application/x-turtle") {
		contentType = "application/x-turtle"
	}
	return question{documents, router.Options{}, func(answer Answer) reply {
		return reply{contentType + "; charset=utf-8", func(w io.Writer) error { return writeNIF(w, contexts, answer) }}
	}}, nil
}

// parseNIF returns the contexts, with their phrases.
func parseNIF(body []byte) (contexts []*nifString, err error) {
	nodes := map[turtle.Term]*nifString{}
	var spans []*nifString
	err = turtle.Read(bytes.NewReader(body), func(t turtle.Triple) error {
		if t.Predicate.Value == turtle.Type {
			t.Predicate = t.Object
		}
		property, isNIF := strings.CutPrefix(t.Predicate.Value, nifCore)
		if !isNIF {
			return nil
		}
		node := nodes[t.Subject]
		if len(t.Subject.Value) > maxNodeBytes || t.Object.Kind == turtle.IRI && len(t.Object.Value) > maxNodeBytes {
			return fault.Input("line %d: an IRI is over the limit of %d bytes; shorten it", t.Line, maxNodeBytes)
		} else if node == nil {
			node = &nifString{name: t.Subject}
			if nodes[t.Subject] = node; len(nodes) > maxNodes {
				return tooLarge.errorf("the graph has more than %d NIF nodes; send fewer documents at once", maxNodes)
			}
		}
		switch property {
		case "isString":
			if t.Object.Kind != turtle.Literal || node.text != (turtle.Term{}) && node.text != t.Object {
				return fault.Input("line %d: a context has one nif:isString, which is a literal", t.Line)
			} else if node.text == (turtle.Term{}) {
				node.text, contexts = t.Object, append(contexts, node)
			}
		case "referenceContext":
			if node.context == (turtle.Term{}) {
				node.context, spans = t.Object, append(spans, node)
			}
		case "beginIndex":
			node.begin = t.Object.Value
		case "endIndex":
			node.end = t.Object.Value
		case "Context", "Sentence", "Paragraph", "Title":
			node.isStructure = true
		}
		return nil
	})
	switch {
	case errors.As(err, new(*turtle.SyntaxError)):
		return nil, fault.Input("the request is not valid Turtle: %w", err)
	case err != nil:
		return nil, err
	case len(contexts) == 0:
		return nil, fault.Input("the request has no text; send Turtle with a nif:Context that has a nif:isString")
	}
	for _, span := range spans {
		if span.isStructure {
			continue
		}
		context := nodes[span.context]
		if context == nil || context.text == (turtle.Term{}) {
			return nil, fault.Input("the nif:referenceContext of %s has no nif:isString; send the context too", span.name)
		}
		context.phrases = append(context.phrases, span)
	}
	return contexts, nil
}

func (context *nifString) document() (router.Document, error) {
	document := router.Document{Text: context.text.Value, Lang: context.text.Lang}
	for _, phrase := range context.phrases {
		start, badStart := strconv.Atoi(phrase.begin)
		end, badEnd := strconv.Atoi(phrase.end)
		if cmp.Or(badStart, badEnd) != nil {
			return document, fault.Input("%s needs a nif:beginIndex and a nif:endIndex, as whole numbers", phrase.name)
		}
		document.Mentions = append(document.Mentions, router.GivenMention{Start: start, End: end})
	}
	return document, nil
}

func writeNIF(destination io.Writer, contexts []*nifString, answer Answer) error {
	w := bufio.NewWriter(destination)
	fmt.Fprintf(w, "@prefix nif: <%s> .\n@prefix itsrdf: <http://www.w3.org/2005/11/its/rdf#> .\n@prefix xsd: <%s> .\n", nifCore, turtle.XSD)
	span := func(name turtle.Term, class string, begin, end int) {
		fmt.Fprintf(w, "\n%s a nif:%s, nif:String, nif:RFC5147String ;\n", name, class)
		fmt.Fprintf(w, "\tnif:beginIndex \"%d\"^^xsd:nonNegativeInteger ;\n\tnif:endIndex \"%d\"^^xsd:nonNegativeInteger ;\n", begin, end)
	}
	for i, context := range contexts {
		span(context.name, "Context", 0, utf8.RuneCountInString(context.text.Value))
		fmt.Fprintf(w, "\tnif:isString %s .\n", context.text)
		for j, link := range answer.Documents[i].Mentions {
			span(context.phraseName(j, link, len(contexts) > 1), "Phrase", link.Start, link.End)
			if link.Entity != nil {
				fmt.Fprintf(w, "\titsrdf:taIdentRef %s ;\n", turtle.Term{Kind: turtle.IRI, Value: entityIRI(link)})
				fmt.Fprintf(w, "\titsrdf:taConfidence \"%s\"^^xsd:double ;\n", decimal(link.Score))
			}
			anchor := turtle.Term{Kind: turtle.Literal, Value: link.Text, Lang: context.text.Lang}
			fmt.Fprintf(w, "\tnif:anchorOf %s ;\n\tnif:referenceContext %s .\n", anchor, context.name)
		}
	}
	return w.Flush()
}

// phraseName names a found span by RFC 5147, unless that would give it the name of a context or of another context's span.
func (context *nifString) phraseName(i int, link router.Link, hasSiblings bool) turtle.Term {
	if context.phrases != nil {
		return context.phrases[i].name
	}
	name := context.name
	if name.Kind == turtle.Blank {
		name.Value += fmt.Sprintf("_%d_%d", link.Start, link.End)
		return name
	}
	document, fragment, _ := strings.Cut(name.Value, "#")
	own := fmt.Sprintf("char=%d,%d", link.Start, link.End)
	if fragment == own || fragment != "" && hasSiblings {
		own += ";" + fragment
	}
	name.Value = document + "#" + own
	return name
}
