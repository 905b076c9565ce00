package links

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// siteInfo is a dump's <siteinfo>.
type siteInfo struct {
	Base       string   `xml:"base"`
	Case       string   `xml:"case"`
	Namespaces []string `xml:"namespaces>namespace"`
}

// dumpPage is a <page>. In a dump with history, each revision replaces the one before.
type dumpPage struct {
	title, namespace string
	// Only Wikimedia Enterprise gives a page's item in Wikidata, and a summary.
	item, summary string
	redirect      *redirectTo
	revision      struct {
		Model string `xml:"model"`
		Text  string `xml:"text"`
	}
}

type redirectTo struct {
	Title string `xml:"title,attr"`
}

// dumpReader reads MediaWiki's export format, holding one revision at a time.
type dumpReader struct {
	source  io.LimitedReader
	decoder *xml.Decoder
	wiki    *wiki // nil before the root element
	page    dumpPage
}

var errNotADump = errors.New("not a MediaWiki dump")

// readDump calls visit with each article and redirect of a dump in either format, with its paragraphs if asked.
func readDump(ctx context.Context, name string, r io.Reader, withProse bool, visit func(article) error) error {
	start, r, err := textfile.Peek(r)
	if err != nil {
		return err
	}
	read := readXML
	if wikipedia.FormatOf(start) == wikipedia.Enterprise {
		read = readEnterprise
	}
	bar := progress.Start(ctx, "Reading the pages of "+name, 0)
	defer bar.Done()
	type source struct {
		*wiki
		dumpPage
	}
	// Wikitext takes longer than XML, and pages differ much in length, so many wait for a core.
	return parallel.Stream(ctx, 16*runtime.GOMAXPROCS(0),
		func(yield func(source) error) error {
			return read(name, r, func(w *wiki, p dumpPage) error { return yield(source{w, p}) })
		},
		func(_ context.Context, s source) (article, error) {
			return s.describedArticle(s.dumpPage, withProse), nil
		},
		func(a article) error {
			if bar.Add(1); a.Page == (Page{}) {
				return nil
			}
			return visit(a)
		})
}

func readXML(name string, r io.Reader, yield func(*wiki, dumpPage) error) error {
	d := &dumpReader{source: io.LimitedReader{R: r}}
	d.decoder = xml.NewDecoder(&d.source)
	// The text is UTF-8 by now, whatever its declaration says.
	d.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		if err := d.nextPage(); err != nil {
			return d.explain(name, err)
		}
		if err := yield(d.wiki, d.page); err != nil {
			return err
		}
	}
}

func (d *dumpReader) nextPage() error {
	d.page = dumpPage{}
	for {
		d.source.N = textfile.MaxLine
		token, err := d.decoder.Token()
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			if err := d.readElement(&element); err != nil {
				return err
			}
		case xml.EndElement:
			if element.Name.Local == "page" {
				return nil
			}
		}
	}
}

func (d *dumpReader) readElement(element *xml.StartElement) error {
	if element.Name.Local == "mediawiki" {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "lang" }); i >= 0 {
			d.wiki = newWiki(element.Attr[i].Value, siteInfo{})
			return nil
		}
	}
	if d.wiki == nil {
		return errNotADump
	}
	switch element.Name.Local {
	case "siteinfo":
		var info siteInfo
		err := d.decoder.DecodeElement(&info, element)
		d.wiki = newWiki(d.wiki.lang, info)
		return err
	case "page":
		return nil
	case "title":
		return d.decoder.DecodeElement(&d.page.title, element)
	case "ns":
		return d.decoder.DecodeElement(&d.page.namespace, element)
	case "redirect":
		return d.decoder.DecodeElement(&d.page.redirect, element)
	case "revision":
		return d.decoder.DecodeElement(&d.page.revision, element)
	default:
		return d.decoder.Skip()
	}
}

// explain returns nil for the proper end of a dump.
func (d *dumpReader) explain(name string, err error) error {
	line, _ := d.decoder.InputPos()
	syntax, malformed := errors.AsType[*xml.SyntaxError](err)
	switch {
	case d.source.N == 0:
		return fault.Input("%s:%d: an element is larger than %d MiB; the file is damaged, or is not a MediaWiki dump", name, line, textfile.MaxLine>>20)
	case malformed:
		return fault.Input("%s:%d: malformed XML (%s); the dump is cut short or damaged, so fetch it again", name, line, syntax.Msg)
	case errors.Is(err, errNotADump), errors.Is(err, io.EOF) && d.wiki == nil:
		return fault.Input("%s:%d: expected <mediawiki xml:lang=…>; give a dump such as dewiki-latest-pages-articles.xml.bz2", name, line)
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
