package turtle

import (
	"bufio"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Read calls visit with each triple of a document. A fault of the document is a
// *SyntaxError; an error of r or of visit comes back as it is.
func Read(r io.Reader, visit func(Triple) error) error {
	p := parser{scanner: scanner{source: bufio.NewReaderSize(r, 64<<10), line: 1}, prefixes: map[string]string{}, visit: visit}
	if mark, _, err := p.source.ReadRune(); err == nil && mark != '\ufeff' {
		_ = p.source.UnreadRune()
	} else if err != nil && err != io.EOF { //nolint:errorlint // ReadRune returns it bare.
		return err
	}
	for p.start() != end {
		p.statement()
	}
	return p.err
}

type parser struct {
	scanner
	visit         func(Triple) error
	base          string
	prefixes      map[string]string
	blanks, depth int
}

func (p *parser) statement() {
	var subject Term
	switch c := p.start(); {
	case c == '@':
		if !p.directive(p.tag()) {
			p.fail("expected @prefix or @base")
		}
		p.expect('.', "after the directive")
		return
	case isLetter(c):
		word := p.word()
		if p.directive(strings.ToLower(word)) {
			return
		}
		subject = p.named(word)
	case c == '[':
		if subject = p.term(); p.accept('.') {
			return
		}
	default:
		subject = p.term()
	}
	if subject.Kind == Literal {
		p.fail("a statement must start with an IRI or a blank node")
	}
	p.properties(subject)
	p.expect('.', "to end the statement")
}

func (p *parser) directive(name string) bool {
	switch name {
	case "base":
		p.base = p.resolve(p.iriReference())
	case "prefix":
		p.start()
		prefix, found := strings.CutSuffix(p.word(), ":")
		if !found {
			p.fail(`expected a prefix that ends in ":"`)
		}
		p.prefixes[prefix] = p.resolve(p.iriReference())
	default:
		return false
	}
	return true
}

func (p *parser) properties(subject Term) {
	for more := true; more; {
		predicate := p.predicate()
		for objects := true; objects; objects = p.accept(',') {
			p.start()
			line := p.line
			p.emit(Triple{subject, predicate, p.term(), line})
		}
		for more = false; p.accept(';'); {
			more = p.start() != '.' && p.start() != ']'
		}
	}
}

func (p *parser) emit(t Triple) {
	if p.err == nil {
		p.err = p.visit(t)
	}
}

func (p *parser) predicate() Term {
	if p.start() == 'a' && !inWord(p.peek(1)) && p.peek(1) != '.' {
		p.next()
		return Term{Value: Type}
	}
	return p.iri("a predicate")
}

func (p *parser) iri(purpose string) (t Term) {
	c := p.start()
	if c == '<' || inWord(c) {
		t = p.term()
	}
	if c != '<' && !inWord(c) || t.Kind != IRI {
		p.fail("expected an IRI as %s", purpose)
	}
	return t
}

func (p *parser) term() Term {
	if p.depth++; p.depth > MaxDepth {
		p.fail("brackets nest more than %d deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	switch c := p.start(); {
	case c == '<':
		return Term{Value: p.resolve(p.iriReference())}
	case c == '"' || c == '\'':
		return p.literal()
	case p.accept('['):
		node := p.newBlank()
		if p.start() != ']' {
			p.properties(node)
		}
		p.expect(']', "to close the blank node")
		return node
	case p.accept('('):
		return p.list()
	default:
		return p.named(p.word())
	}
}

func (p *parser) literal() Term {
	t := Term{Kind: Literal, Value: p.quoted()}
	if p.start() == '@' {
		t.Lang = p.tag()
	} else if p.accept('^') {
		p.expect('^', "before a datatype")
		if t.Datatype = p.iri("a datatype").Value; t.Datatype == XSD+"string" {
			t.Datatype = ""
		}
	}
	return t
}

func (p *parser) list() Term {
	rest, empty := Term{Value: RDF + "rest"}, Term{Value: RDF + "nil"}
	head, last := empty, empty
	for p.err == nil && !p.accept(')') {
		node, line := p.newBlank(), p.line
		if head == empty {
			head = node
		} else {
			p.emit(Triple{last, rest, node, line})
		}
		p.emit(Triple{node, Term{Value: RDF + "first"}, p.term(), line})
		last = node
	}
	if head != empty {
		p.emit(Triple{last, rest, empty, p.line})
	}
	return head
}

// The labels of unnamed nodes start with this. A document's own that do are given another.
const unnamed = "anon"

func (p *parser) newBlank() Term {
	p.blanks++
	return Term{Kind: Blank, Value: unnamed + strconv.Itoa(p.blanks)}
}

var (
	integer    = regexp.MustCompile(`^[+-]?\d+$`)
	decimal    = regexp.MustCompile(`^[+-]?\d*\.\d+$`)
	double     = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)[eE][+-]?\d+$`)
	blankLabel = regexp.MustCompile(`^[\w\x{80}-\x{10FFFF}]([\w.\x{80}-\x{10FFFF}-]*[\w\x{80}-\x{10FFFF}-])?$`)
)

// named returns the term that a bare word stands for.
func (p *parser) named(word string) Term {
	prefix, local, prefixed := strings.Cut(word, ":")
	namespace, declared := p.prefixes[prefix]
	switch {
	case prefixed && prefix == "_" && blankLabel.MatchString(local):
		if strings.HasPrefix(local, unnamed) {
			local = unnamed + local
		}
		return Term{Kind: Blank, Value: local}
	case prefixed && declared:
		return Term{Value: p.bounded(namespace + local)}
	case prefixed:
		p.fail("a name has a prefix that is not declared; add its @prefix line, or put a whole IRI in <>")
	case word == "true" || word == "false":
		return Term{Kind: Literal, Value: word, Datatype: XSD + "boolean"}
	case integer.MatchString(word):
		return Term{Kind: Literal, Value: word, Datatype: XSD + "integer"}
	case decimal.MatchString(word):
		return Term{Kind: Literal, Value: word, Datatype: XSD + "decimal"}
	case double.MatchString(word):
		return Term{Kind: Literal, Value: word, Datatype: XSD + "double"}
	}
	p.fail("expected an IRI in <>, a prefixed name, a string in quotes or a number")
	return Term{}
}

func (p *parser) bounded(iri string) string {
	if len(iri) > MaxIRI {
		p.fail("an IRI is longer than %d KiB", MaxIRI>>10)
	}
	return iri
}

// resolve leaves the reference's own characters alone, where net/url would escape those beyond ASCII.
func (p *parser) resolve(reference string) string {
	if at := strings.IndexAny(reference, ":/?#"); p.base == "" || at > 0 && reference[at] == ':' {
		return p.bounded(reference)
	}
	if reference == "" || reference[0] == '#' {
		document, _, _ := strings.Cut(p.base, "#")
		return p.bounded(document + reference)
	}
	hidePercent := strings.NewReplacer("%", "%25").Replace
	resolved, err := url.Parse(hidePercent(p.base))
	if err == nil {
		resolved, err = resolved.Parse(hidePercent(reference))
	}
	if err != nil {
		p.fail("a relative IRI cannot be resolved against the base; write it in full")
		return ""
	}
	iri, _ := url.PathUnescape(resolved.String()) // Every "%" in it starts an escape.
	if strings.HasSuffix(reference, "#") && !strings.HasSuffix(iri, "#") {
		iri += "#"
	}
	return p.bounded(iri)
}
