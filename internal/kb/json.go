package kb

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/linkfleet/linkfleet/internal/textfile"
)

var errTooLarge = fmt.Errorf("the entity is larger than %d MiB; each must be an object of its own", textfile.MaxLine>>20)

// jsonReader reads a stream of entities, which may be wrapped in an array. It
// works on tokens, not lines, so that indented JSON, and an array of any size
// on one line, are read like JSON Lines. jsontext, unlike encoding/json, refuses
// repeated keys and invalid UTF-8 instead of dropping or replacing them.
type jsonReader struct {
	file
	source *lineCounter
	jsonValues
}

// jsonValues gathers the values of one entity.
type jsonValues struct {
	decoder *jsontext.Decoder
	values  []jsonValue
}

// A jsonValue waits for the end of its entity, since "lang" may come last.
type jsonValue struct {
	field
	text   string
	inList bool
}

func (f file) newJSONReader(r io.Reader) *jsonReader {
	source := &lineCounter{Reader: r}
	return &jsonReader{f, source, jsonValues{decoder: jsontext.NewDecoder(source)}}
}

func (f file) readJSON(r io.Reader) error {
	for j := f.newJSONReader(r); ; {
		j.source.sinceEntity = 0
		token, err := j.decoder.ReadToken()
		switch kind := token.Kind(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			// The fault is in the next token, which may be lines after the last good one.
			return j.failed(j.source.lineBefore(bytes.TrimLeft(j.decoder.UnreadBuffer(), ", \t\r\n")), err)
		case kind == '{':
			if err := j.readEntity(); err != nil {
				return err
			}
		case kind != ']' && (kind != '[' || j.decoder.StackDepth() > 1):
			return j.invalid(j.line(), fmt.Errorf("expected an entity such as %s", example))
		}
	}
}

func (j *jsonReader) readEntity() error {
	start := j.line()
	j.values = j.values[:0]
	err := eachMember(j.decoder, func(name string) error {
		f, err := j.fields.resolve(name, Place{j.name, start})
		if err != nil {
			return err
		}
		if f.role == ignored {
			return j.decoder.SkipValue()
		}
		return j.readValue(f, false)
	})
	if err != nil {
		return j.failed(j.line(), err)
	}

	var d draft
	if err := d.addValues(j.values, ""); err != nil {
		return j.invalid(start, err)
	}
	return j.emit(&d, start)
}

// addJSON takes a cell that holds a list, or values by language.
func (d *draft) addJSON(f field, lang, cell string) error {
	j := jsonValues{decoder: jsontext.NewDecoder(bytes.NewBufferString(cell))}
	if err := j.readValue(f, false); err != nil {
		return err
	}
	return d.addValues(j.values, lang)
}

func (d *draft) addValues(values []jsonValue, lang string) error {
	var mapped []field
	for _, v := range values {
		if v.isMapped && !v.role.isList() && len(mapped) < maxFieldNames {
			mapped = append(mapped, v.field)
		}
	}
	values = slices.DeleteFunc(values, func(v jsonValue) bool { return slices.ContainsFunc(mapped, v.yieldsTo) })
	for _, v := range values {
		if v.role == language {
			lang = v.text
		}
	}
	for _, v := range values {
		add := d.addCell
		if v.inList {
			add = d.add
		}
		if err := add(v.role, cmp.Or(v.lang, lang), v.text); err != nil {
			return err
		}
	}
	return nil
}

// readValue reads a string or a number, or an object of such values by language
// or a list of them, where the field allows.
func (j *jsonValues) readValue(f field, inList bool) error {
	token, err := j.decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil, kind == 'n':
		return err
	case kind == '"', kind == '0':
		if j.values = append(j.values, jsonValue{f, token.String(), inList}); len(j.values) > maxValues {
			return errTooManyValues
		}
		return nil
	case kind == '{' && f.role.hasLanguage() && f.lang == "" && !inList:
		return eachMember(j.decoder, func(lang string) error {
			return j.readValue(field{f.role, cmp.Or(lang, NoLanguage), f.isMapped}, false)
		})
	case kind == '[' && f.role.isList() && !inList:
		for j.decoder.PeekKind() != ']' {
			if err := j.readValue(f, true); err != nil {
				return err
			}
		}
		_, err := j.decoder.ReadToken()
		return err
	default:
		return fmt.Errorf(`%s has the wrong form; a full entity is %s`, j.field(f), fullExample)
	}
}

const fullExample = `{"id":"Q64","labels":{"en":"Berlin"},"aliases":{"de":["Spree-Athen"]},"descriptions":{"en":"capital of Germany"},"popularity":123}`

// eachMember reads the rest of an object. read consumes the value of each name.
func eachMember(decoder *jsontext.Decoder, read func(name string) error) error {
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if err := read(token.String()); err != nil {
			return err
		}
	}
}

// line returns the line of the last token read.
func (j *jsonReader) line() int { return j.source.lineBefore(j.decoder.UnreadBuffer()) }

// field names the current value, as in "labels/en".
func (j *jsonValues) field(f field) string {
	return fmt.Sprintf("%.60q", cmp.Or(strings.TrimLeft(string(j.decoder.StackPointer()), "/0123456789"), string(f.role)))
}

func (j *jsonReader) failed(line int, err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errTooLarge):
		err = errTooLarge
	case j.source.failure != nil:
		return j.source.failure
	case errors.Is(err, jsontext.ErrDuplicateName):
		err = fmt.Errorf("%.60q is given twice; keep one", syntax.JSONPointer.LastToken())
	case isSyntax && strings.Contains(syntax.Err.Error(), "invalid UTF-8"):
		err = errors.New("invalid UTF-8; save the file as UTF-8")
	case isSyntax:
		err = fmt.Errorf("malformed JSON: %w; each line must be a whole entity such as %s", syntax.Err, example)
	}
	return j.invalid(line, err)
}

// lineCounter lets a decoder's position be told as a line, and bounds how much
// it reads for one entity.
type lineCounter struct {
	io.Reader
	newlines    int
	sinceEntity int
	failure     error
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.sinceEntity > textfile.MaxLine {
		return 0, errTooLarge
	}
	n, err := c.Reader.Read(p[:min(len(p), 4<<10)]) // short reads keep lineBefore cheap
	c.newlines += bytes.Count(p[:n], []byte("\n"))
	c.sinceEntity += n
	if err != io.EOF {
		c.failure = err
	}
	return n, err
}

// lineBefore returns the line at which unread, the tail of what was read, starts.
func (c *lineCounter) lineBefore(unread []byte) int {
	return 1 + c.newlines - bytes.Count(unread, []byte("\n"))
}
