package turtle

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func asNTriples(r io.Reader) (string, error) {
	var out strings.Builder
	err := Read(r, func(t Triple) error {
		_, err := fmt.Fprintln(&out, t.Subject, t.Predicate, t.Object, ".")
		return err
	})
	return out.String(), err
}

var documents = map[string]string{
	"\ufeff# nothing\n": "",
	`@prefix : <x:> . PREFIX é.x: <y:>
:s a :T, é.x:a.b\,c%20 ;; :p 'it\'s'@en-GB , "1"^^:n; . :a :b :c.`: `<x:s> <` + Type + `> <x:T> .
<x:s> <` + Type + `> <y:a.b,c%20> .
<x:s> <x:p> "it's"@en-GB .
<x:s> <x:p> "1"^^<x:n> .
<x:a> <x:b> <x:c> .
`,
	"<s> <p> \"\"\"a \"b\"\r\n#c\"\"\"\", '', \"\\u00e9\\U0001F389\\uD83C\\uDF89\\u0001\"^^<" + XSD + "string>.": `<s> <p> "a \"b\"\r\n#c\"" .
<s> <p> "" .
<s> <p> "é🎉🎉\u0001" .
`,
	`<s> <p> -1, .5, 1.e3, true, 7.`: `<s> <p> "-1"^^<` + XSD + `integer> .
<s> <p> ".5"^^<` + XSD + `decimal> .
<s> <p> "1.e3"^^<` + XSD + `double> .
<s> <p> "true"^^<` + XSD + `boolean> .
<s> <p> "7"^^<` + XSD + `integer> .
`,
	`[ <p> _:anon1 ] . _:b <p> ( [] ), () .`: `_:anon1 <p> _:anonanon1 .
_:anon2 <` + RDF + `first> _:anon3 .
_:anon2 <` + RDF + `rest> <` + RDF + `nil> .
_:b <p> _:anon2 .
_:b <p> <` + RDF + `nil> .
`,
	`@base <http://h/a/b?q#f> . @prefix v: <v#> . <#char=0,5> v:p <../Köln%2F>, <>, <u:x> .`: `<http://h/a/b?q#char=0,5> <http://h/a/v#p> <http://h/Köln%2F> .
<http://h/a/b?q#char=0,5> <http://h/a/v#p> <http://h/a/b?q> .
<http://h/a/b?q#char=0,5> <http://h/a/v#p> <u:x> .
`,
}

func TestRead(t *testing.T) {
	for document, want := range documents {
		for _, r := range []io.Reader{strings.NewReader(document), iotest.OneByteReader(strings.NewReader(document))} {
			got, err := asNTriples(r)
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("%s: %v %s", document, err, diff)
			}
		}
	}
}

func TestSyntaxErrorsGiveLineAndCause(t *testing.T) {
	for document, want := range map[string]string{
		"<s> <p> <o> .\r\n<s> <p> <o>":                      "line 2: expected '.'",
		"\n<s> <p> \"\"\"secret\n\n":                        "line 2: a string is not closed",
		"<s> <p> \"secret\n\" .":                            "line 1: a string is not closed",
		"<s> x:p <o> .":                                     "line 1: a name has a prefix that is not declared",
		"<s> <p> <a b> .":                                   "line 1: an IRI holds a space",
		"<s> <p> secret .":                                  "line 1: expected an IRI in <>",
		`"secret" <p> <o> .`:                                "line 1: a statement must start",
		`<s> "secret" <o> .`:                                "line 1: expected an IRI as a predicate",
		`<s> <p> "C:\data" .`:                               "line 1: a backslash",
		`<s> <p> "\uD83C" .`:                                "line 1: a backslash",
		"<s> <p> \"caf\xe9\" .":                             "line 1: invalid UTF-8",
		"<s> <p> " + strings.Repeat("(", 1<<20):             "line 1: brackets nest",
		"<s> <p> <" + strings.Repeat("x", MaxIRI+1) + "> .": "line 1: an IRI is longer",
	} {
		_, err := asNTriples(strings.NewReader(document))
		if !errors.As(err, new(*SyntaxError)) || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %s", document, err, want)
		}
	}
}

func TestOtherErrorsComeBackAsTheyAre(t *testing.T) {
	failing := io.MultiReader(strings.NewReader(`<s> <p> "o`), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := asNTriples(failing); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the reader's error became %v", err)
	}
	if err := Read(strings.NewReader("<s> <p> <o> ."), func(Triple) error { return io.ErrShortWrite }); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("the visitor's error became %v", err)
	}
}

// Any document is refused for its syntax, or survives being written and read again.
func FuzzRead(f *testing.F) {
	for document := range documents {
		f.Add(document)
	}
	f.Fuzz(func(t *testing.T, document string) {
		written, err := asNTriples(strings.NewReader(document))
		if err != nil && !errors.As(err, new(*SyntaxError)) {
			t.Fatal(err)
		}
		again, err := asNTriples(strings.NewReader(written))
		renamed := strings.Contains(written, "_:"+unnamed)
		if len(written) < MaxIRI && (err != nil || again != written && !renamed) {
			t.Errorf("%q became %q: %v", written, again, err)
		}
	})
}
