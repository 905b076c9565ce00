package kb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

var (
	looksLikeWikidata = regexp.MustCompile(`"mainsnak"\s*:|"labels"\s*:\s*\{\s*"[\w-]+"\s*:\s*\{[^{}]*"language"|"type"\s*:\s*"item"[^\n]*"claims"\s*:`)
	// A dump has an item on each line. The API's answers, and files that a tool has laid out anew, do not.
	itemOnEachLine = regexp.MustCompile(`^(\[\s*\n\s*)?\{ *"(type|id|pageid|aliases|claims|labels)"`)
)

// chunkBytes of whole lines are parsed at a time on each core.
const chunkBytes = 1 << 20

var chunkBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

type chunk struct {
	*bytes.Buffer
	firstLine int
}

func (f file) readWikidata(r io.Reader, start []byte) error {
	f.wikidata.dumps++
	if !itemOnEachLine.Match(start) {
		return f.readWikidataValues(r)
	}
	bar := progress.StartBytes(f.ctx, "Reading "+f.name, 0)
	defer bar.Done()
	return parallel.Stream(f.ctx, 2*runtime.GOMAXPROCS(0),
		func(yield func(chunk) error) error { return f.cutChunks(io.TeeReader(r, bar), yield) },
		f.parseChunk,
		func(items []item) error {
			for _, it := range items {
				if err := f.wikidata.add(it, Place{f.name, it.line}); err != nil {
					return err
				}
			}
			return nil
		})
}

// cutChunks does as little as it can: with the decompressor, it is the part that only one core can do.
func (f file) cutChunks(r io.Reader, yield func(chunk) error) error {
	for current := (chunk{new(bytes.Buffer), 1}); ; {
		searched := current.Len()
		if _, err := io.CopyN(current, r, chunkBytes); errors.Is(err, io.EOF) {
			return yield(current)
		} else if err != nil {
			return err
		}
		lineEnd := bytes.LastIndexByte(current.Bytes()[searched:], '\n')
		if lineEnd < 0 {
			if current.Len() > textfile.MaxLine {
				return f.invalid(current.firstLine, errTooLarge)
			}
			continue
		}
		next := chunk{chunkBuffers.Get().(*bytes.Buffer), current.firstLine + bytes.Count(current.Bytes(), []byte("\n"))}
		next.Reset()
		next.Write(current.Bytes()[searched+lineEnd+1:])
		current.Truncate(searched + lineEnd + 1)
		if err := yield(current); err != nil {
			return err
		}
		current = next
	}
}

func (f file) parseChunk(_ context.Context, c chunk) (items []item, err error) {
	defer chunkBuffers.Put(c.Buffer)
	parser := itemParser{WikidataFilter: f.wikidata.WikidataFilter}
	number := c.firstLine - 1
	for line := range bytes.Lines(c.Bytes()) {
		number++
		if line = bytes.Trim(line, "[], \t\r\n"); len(line) == 0 {
			continue
		}
		it, err := parser.parse(line)
		if err != nil {
			return nil, f.invalid(number, err)
		}
		it.line = number
		items = append(items, it)
	}
	return items, nil
}

// readWikidataValues reads items in any layout: alone, in an array, or under "entities" as the API gives them.
func (f file) readWikidataValues(r io.Reader) error {
	j := f.newJSONReader(r)
	parser := itemParser{WikidataFilter: f.wikidata.WikidataFilter}
	add := func(value []byte, line int) error {
		it, err := parser.parse(value)
		if err != nil {
			return f.invalid(line, err)
		}
		return f.wikidata.add(it, Place{f.name, line})
	}
	for {
		j.source.sinceEntity = 0
		var value jsontext.Value
		var err error
		if kind := j.decoder.PeekKind(); kind == '[' || kind == ']' {
			_, err = j.decoder.ReadToken()
		} else {
			value, err = j.decoder.ReadValue()
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return j.failed(j.line(), err)
		}
		line := j.line() - bytes.Count(value, []byte("\n"))
		if apiAnswer.Match(value) {
			err = eachAnswered(value, func(value []byte) error { return add(value, line) })
		} else if value != nil {
			err = add(value, line)
		}
		if err != nil {
			return err
		}
	}
}

var apiAnswer = regexp.MustCompile(`^\{\s*"entities"\s*:\s*\{`)

// eachAnswered visits the items of an answer that is known to be valid JSON.
func eachAnswered(answer []byte, visit func([]byte) error) error {
	entities := answer[len(apiAnswer.Find(answer))-1:]
	decoder := jsontext.NewDecoder(bytes.NewBuffer(entities))
	if _, err := decoder.ReadToken(); err != nil {
		return fmt.Errorf("reading entities: %w", err)
	}
	return eachMember(decoder, func(string) error {
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		return visit(value)
	})
}
