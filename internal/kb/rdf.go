package kb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/turtle"
)

var (
	looksLikeTurtle = regexp.MustCompile(`^(#.*\s+)*(@prefix\s|@base\s|(?i:prefix\s+\S*:|base)\s*<|(<[a-z]+:[^\s>]*>|_:\S+)\s+<)`)
	looksLikeXML    = regexp.MustCompile(`^<(\?xml|!DOCTYPE|rdf:RDF)\b`)
)

const (
	skos    = "http://www.w3.org/2004/02/skos/core#"
	skosXL  = "http://www.w3.org/2008/05/skos-xl#"
	rdfs    = "http://www.w3.org/2000/01/rdf-schema#"
	owl     = "http://www.w3.org/2002/07/owl#"
	dcTerms = "http://purl.org/dc/terms/"
	obo     = "http://www.geneontology.org/formats/oboInOwl#"

	// Roles that only RDF has. SKOS-XL and some definitions put a text one node further away.
	nodeText   role = "text"
	deprecated role = "deprecated"
)

// A meaning is what a predicate says. Of several labels or descriptions in one language, the lowest rank wins.
type meaning struct {
	role role
	rank uint8
}

var predicates = map[string]meaning{
	skos + "prefLabel": {label, 1}, skosXL + "prefLabel": {label, 1}, rdfs + "label": {label, 2},
	"http://schema.org/name": {label, 3}, "https://schema.org/name": {label, 3}, "http://xmlns.com/foaf/0.1/name": {label, 3},

	skos + "altLabel": {alias, 4}, skosXL + "altLabel": {alias, 4}, skos + "hiddenLabel": {alias, 4}, skosXL + "hiddenLabel": {alias, 4},
	"http://schema.org/alternateName": {alias, 4}, "https://schema.org/alternateName": {alias, 4}, obo + "hasExactSynonym": {alias, 4},

	skos + "definition": {description, 1}, "http://purl.obolibrary.org/obo/IAO_0000115": {description, 1},
	"http://schema.org/description": {description, 2}, "https://schema.org/description": {description, 2}, dcTerms + "description": {description, 2},
	rdfs + "comment": {description, 3}, skos + "scopeNote": {description, 4},

	turtle.Type: {role: entityType}, owl + "deprecated": {role: deprecated},
	skosXL + "literalForm": {role: nodeText}, turtle.RDF + "value": {role: nodeText},
}

var (
	// Instances of these describe the vocabulary, not its subject.
	apparatus = []string{
		skos + "ConceptScheme", skos + "Collection", skos + "OrderedCollection", skosXL + "Label", owl + "Ontology",
		turtle.RDF + "Property", owl + "ObjectProperty", owl + "DatatypeProperty", owl + "AnnotationProperty",
	}
	// Anything may have these types, so they tell nothing.
	emptyTypes = []string{skos + "Concept", owl + "NamedIndividual", owl + "Thing", rdfs + "Resource"}
)

// A node holds a subject's statements until the end of the file, since triples come in any order.
type node struct {
	subject    turtle.Term
	line       int
	statements []statement
}

type statement struct {
	meaning
	object     turtle.Kind
	text, lang string
}

type graph map[turtle.Term]*node

func (f file) readRDF(r io.Reader) error {
	nodes := graph{}
	var order []*node
	err := turtle.Read(r, func(t turtle.Triple) error {
		m, known := predicates[t.Predicate.Value]
		mapped := f.fields.mapped(t.Predicate.Value)
		if mapped.isMapped {
			m, known = meaning{role: mapped.role}, mapped.role != ignored
		}
		if !known {
			return nil
		}
		n := nodes[t.Subject]
		if n == nil {
			n = &node{subject: t.Subject, line: t.Line}
			nodes[t.Subject], order = n, append(order, n)
		}
		if n.statements = append(n.statements, statement{m, t.Object.Kind, t.Object.Value, cmp.Or(t.Object.Lang, mapped.lang)}); len(n.statements) > maxValues {
			return f.invalid(t.Line, errTooManyValues)
		}
		return nil
	})
	if syntax, malformed := errors.AsType[*turtle.SyntaxError](err); malformed {
		return f.invalid(syntax.Line, fmt.Errorf("malformed Turtle: %s", syntax.Problem))
	} else if err != nil {
		return err
	}
	leftOut := tally{}
	for _, n := range order {
		d, reason, err := nodes.draft(n)
		switch {
		case err != nil:
			err = f.invalid(n.line, err)
		case d != nil:
			err = f.emit(d, n.line)
		case reason != "":
			leftOut[reason]++
		}
		if err := cmp.Or(err, f.ctx.Err()); err != nil {
			return err
		}
	}
	if len(leftOut) > 0 {
		progress.Printf(f.ctx, "%s: left out %s", f.name, leftOut)
	}
	return nil
}

// texts returns a node's statements, with those that lead to another node's text replaced by that text.
func (g graph) texts(n *node) (all []statement) {
	for _, s := range n.statements {
		if s.object == turtle.Literal || !s.role.hasLanguage() {
			all = append(all, s)
		} else if other := g[turtle.Term{Kind: s.object, Value: s.text}]; other != nil {
			for _, text := range other.statements {
				if text.role == nodeText && len(all) <= maxValues {
					all = append(all, statement{s.meaning, turtle.Literal, text.text, text.lang})
				}
			}
		}
	}
	// The order of triples means nothing, so it must not choose the label.
	slices.SortFunc(all, func(a, b statement) int { return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.text, b.text)) })
	return all
}

// draft returns a node's entity, or why it is none. The parts of other nodes need no reason.
func (g graph) draft(n *node) (d *draft, reason string, err error) {
	d = new(draft)
	isPart := n.subject.Kind == turtle.Blank
	for _, s := range g.texts(n) {
		switch isType := s.role == entityType && s.object != turtle.Literal; {
		case s.role == nodeText:
			isPart = true
		case s.role == deprecated && (s.text == "true" || s.text == "1"):
			return nil, "that are deprecated", nil
		case isType && s.text != skosXL+"Label" && slices.Contains(apparatus, s.text):
			return nil, "that are schemes, collections or properties", nil
		case isType && s.object == turtle.IRI && !slices.Contains(emptyTypes, s.text):
			err = d.add(entityType, "", s.text[strings.LastIndexAny(s.text, "#/")+1:])
		case !isType && s.role != deprecated:
			err = d.addRival(s.role, s.lang, s.text)
		}
		if err != nil {
			return nil, "", err
		}
	}
	switch named := len(d.Labels)+len(d.Aliases) > 0; {
	case !named && isPart:
		return nil, "", nil
	case !named:
		return nil, "with no label", nil
	case n.subject.Kind == turtle.Blank && d.ID == "":
		return nil, "that are blank nodes", nil
	}
	if iri := n.subject.Value; d.URL == "" && (strings.HasPrefix(iri, "http://") || strings.HasPrefix(iri, "https://")) {
		d.URL = iri
	}
	return d, "", d.add(id, "", cmp.Or(d.ID, n.subject.Value))
}

// addRival is add where a language may have several labels and descriptions. The first is kept, and further labels are aliases.
func (d *draft) addRival(r role, lang, text string) error {
	code, err := languageCode(lang)
	if err != nil { // a private tag, such as x-notation
		code = NoLanguage
	}
	switch {
	case r == description && d.Descriptions[code] != "", (r == label || r == alias) && d.Labels[code] == strings.TrimSpace(text):
		return nil
	case r == label && d.Labels[code] != "":
		r = alias
	}
	return d.add(r, code, text)
}
