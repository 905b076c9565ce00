// Package turtle reads RDF in Turtle 1.1, and so in N-Triples, as a stream.
package turtle

import (
	"fmt"
	"strings"
)

// Namespaces that the syntax itself refers to.
const (
	RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	XSD = "http://www.w3.org/2001/XMLSchema#"
	// Type is the predicate that Turtle writes as "a".
	Type = RDF + "type"
)

// Limits of a document.
const (
	// MaxTerm is in bytes.
	MaxTerm = 64 << 20
	// MaxIRI is in bytes. It also bounds how far a prefix can inflate a short name.
	MaxIRI = 8 << 10
	// MaxDepth is how far brackets may nest.
	MaxDepth = 100
)

// Kind tells what a term is.
type Kind uint8

// The kinds of term.
const (
	IRI Kind = iota
	Blank
	Literal
)

// Term is a subject, a predicate or an object. An IRI is expanded, and resolved
// against the document's base if it has one.
type Term struct {
	Kind  Kind
	Value string
	// A literal has at most one of these. A plain string has neither.
	Lang, Datatype string
}

// Triple is a statement, with the line at which its object starts.
type Triple struct {
	Subject, Predicate, Object Term
	Line                       int
}

// SyntaxError is a fault of the document. It never quotes the document's text.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// String writes the term as N-Triples does, which is also Turtle.
func (t Term) String() string {
	switch {
	case t.Kind == Blank:
		return "_:" + t.Value
	case t.Kind == IRI:
		return "<" + escapeIRI(t.Value) + ">"
	case t.Lang != "":
		return quote(t.Value) + "@" + t.Lang
	case t.Datatype != "":
		return quote(t.Value) + "^^<" + escapeIRI(t.Datatype) + ">"
	}
	return quote(t.Value)
}

func allowedInIRI(c byte) bool { return c > ' ' && strings.IndexByte("<>\"{}|^`\\", c) < 0 }

func escapeIRI(iri string) string {
	escaped := make([]byte, 0, len(iri))
	for _, c := range []byte(iri) {
		if allowedInIRI(c) {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	return string(escaped)
}

func quote(text string) string {
	quoted := append(make([]byte, 0, len(text)+2), '"')
	for _, c := range []byte(text) {
		switch i := strings.IndexByte(escapedCharacters, c); {
		case i >= 0 && c != '\'':
			quoted = append(quoted, '\\', escapeLetters[i])
		case c < ' ':
			quoted = fmt.Appendf(quoted, `\u%04X`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

// A backslash and a letter stand for the character at the same position.
const escapeLetters, escapedCharacters = `tbnrf"'\`, "\t\b\n\r\f\"'\\"
