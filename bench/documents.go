package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The documents that warm a server up share no text with those that are timed.
const warmUpFile = "examples/sentences.jsonl"

// document holds all that a server is sent: given spans would spare it work that the peer does.
type document struct {
	Text string `json:"text"`
	Lang string `json:"lang,omitempty"`
}

func (b *bench) documentsFile() string {
	return cmp.Or(b.documents, filepath.Join(b.data, "bench.jsonl"))
}

func readDocuments(path string) ([]document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var documents []document
	for decoder := json.NewDecoder(file); decoder.More(); {
		var d document
		if err := decoder.Decode(&d); err != nil {
			return nil, fmt.Errorf("document %d of %s: %w", len(documents)+1, path, err)
		}
		documents = append(documents, d)
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s holds no documents", path)
	}
	return documents, nil
}

func jsonLines(documents []document) []byte {
	var lines bytes.Buffer
	for _, d := range documents {
		_ = json.NewEncoder(&lines).Encode(d) // Strings always encode.
	}
	return lines.Bytes()
}

func characters(documents []document) (count int) {
	for _, d := range documents {
		count += utf8.RuneCountInString(d.Text)
	}
	return count
}

var sentence = regexp.MustCompile(`[^.!?。\n]+[.!?。]?`)

// sentences cuts the documents into their distinct sentences of a usual length.
func sentences(documents []document) (cut []document, err error) {
	const shortest, longest = 40, 200
	seen := map[string]bool{}
	for _, d := range documents {
		for _, text := range sentence.FindAllString(d.Text, -1) {
			text = strings.TrimSpace(text)
			if length := utf8.RuneCountInString(text); length >= shortest && length <= longest && !seen[text] {
				cut, seen[text] = append(cut, document{text, d.Lang}), true
			}
		}
	}
	if len(cut) == 0 {
		return nil, fmt.Errorf("the documents have no sentence of %d to %d characters", shortest, longest)
	}
	return cut, nil
}

// evenly picks up to n items from all over a list.
func evenly[T any](items []T, n int) []T {
	picked := make([]T, min(n, len(items)))
	for i := range picked {
		picked[i] = items[i*len(items)/len(picked)]
	}
	return picked
}
