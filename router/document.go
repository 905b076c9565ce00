package router

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Limits of one request. Past them it is refused before any work is done.
const (
	MaxDocuments = 10_000
	// MaxTextCharacters is about the length of a long novel.
	MaxTextCharacters = 1_000_000
	MaxGivenMentions  = 100_000
	MaxSpanCharacters = 2000
	// MaxCandidates is the most candidates that can be listed for a name.
	MaxCandidates     = 1000
	MaxTypes          = 1000
	maxLangCharacters = 64
	// MaxListed bounds the candidates of a whole answer.
	MaxListed = 2_000_000
	// MaxRequestBytes bounds a request's encoded size.
	MaxRequestBytes = 32 << 20
)

// BytesPerMention is about how much text has one name, for estimates of work.
const BytesPerMention = 50

// Document is a text to link.
type Document struct {
	ID   string
	Text string
	// Lang is an optional language code, such as "de" or "pt-BR".
	Lang string
	// Mentions, unless nil, are the only spans to link.
	Mentions []GivenMention
}

// GivenMention is a span that the caller knows to be a name.
type GivenMention struct {
	Start, End int
	// Type is optional, such as "LOC".
	Type string
	// Candidates, unless nil, are the only entities that it may mean. They all come back with scores.
	Candidates []string
}

// Options are the choices that a request may make.
type Options struct {
	// Threshold, unless nil, replaces the pipeline's.
	Threshold *float64
	Offsets   Unit
	// Candidates is how many of each link's candidates to list.
	Candidates int
	// NIL also returns the names that were found and not linked.
	NIL bool
	// DetectOnly finds names without linking them, and so calls no shard.
	DetectOnly bool
	// AsFound spares given spans the second pass, which found ones never get. Training needs both kinds.
	AsFound bool

	// The rest concern a whole request, and are applied by api.Local.

	// Types, if there are any, keeps only the links to entities with one of them.
	Types []string
	// Partial answers without the shards that are out of reach, rather than fail.
	Partial bool
	// BareNames takes each text as one name with no context.
	BareNames bool
}

// Check refuses choices that are out of range.
func (o Options) Check() error {
	if o.Candidates < 0 || o.Candidates > MaxCandidates {
		return fault.Input("candidates is %d; ask for 0 to %d", o.Candidates, MaxCandidates)
	}
	if len(o.Types) > MaxTypes {
		return fault.Input("there are %d types and the limit is %d; name fewer", len(o.Types), MaxTypes)
	}
	if o.DetectOnly && (len(o.Types) > 0 || o.BareNames) {
		return fault.Input("detecting names alone goes with neither types nor bare names; leave one out")
	}
	return CheckThreshold(o.Threshold)
}

// CheckCount refuses more documents than a request may have.
func CheckCount(documents int) error {
	if documents > MaxDocuments {
		return fault.Input("the request has %d documents and the limit is %d; send them in several requests", documents, MaxDocuments)
	}
	return nil
}

// CheckRequest refuses a request that is malformed or over a limit, before any work is done.
// That includes a small one whose answer would be vast.
func CheckRequest(documents []Document, options Options) error {
	if err := cmp.Or(CheckCount(len(documents)), options.Check()); err != nil {
		return err
	}
	mentions, echoed := 0, 0
	for i, document := range documents {
		given, err := document.GivenInBytes(options.Offsets)
		if err != nil {
			return fmt.Errorf("documents[%d]: %w", i, err)
		}
		if mentions += len(given); given == nil {
			mentions += 1 + len(document.Text)/BytesPerMention
		}
		for _, m := range given {
			echoed += m.End - m.Start
		}
	}
	if mentions*options.Candidates > MaxListed {
		return fault.Input("%d candidates for each of about %d mentions are over the limit of %d; ask for fewer, or send less at once", options.Candidates, mentions, MaxListed)
	}
	if echoed > MaxRequestBytes {
		return fault.Input("the given mentions together are over the limit of %d MiB; mark only the names", MaxRequestBytes>>20)
	}
	return nil
}

// Linked is the answer for one document.
type Linked struct {
	ID       string `json:"id,omitempty"`
	Mentions []Link `json:"mentions"`
	// Degraded lists the outside services that failed, and so proposed nothing.
	Degraded []string `json:"degraded,omitempty"`
}

// Link is a span and its entity.
type Link struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
	// Entity is nil if there is no candidate, or the best is below the threshold.
	Entity *string  `json:"entity"`
	Label  string   `json:"label,omitempty"`
	Types  []string `json:"types,omitempty"`
	URL    string   `json:"url,omitempty"`
	// Title is that of the entity's article in the English Wikipedia.
	Title      string  `json:"-"`
	Popularity float64 `json:"-"`
	// Score is the chance that the span is a name of its best candidate.
	Score float64 `json:"score"`
	// MentionScore is the chance that the span is a name at all. A given span has none.
	MentionScore float64     `json:"mentionScore,omitempty"`
	Sources      []string    `json:"sources,omitempty"`
	Candidates   []Candidate `json:"candidates,omitempty"`
}

// CheckThreshold refuses a threshold that no score could be compared with.
func CheckThreshold(threshold *float64) error {
	if threshold != nil && !(*threshold >= 0 && *threshold <= 1) {
		return fault.Input("the threshold is %v; give a number from 0 to 1", *threshold)
	}
	return nil
}

// GivenInBytes checks a document, and returns its given spans with byte offsets.
func (d Document) GivenInBytes(unit Unit) ([]GivenMention, error) {
	if !utf8.ValidString(d.Text) {
		return nil, fault.Input("the text is not valid UTF-8; save or send it as UTF-8")
	}
	if utf8.RuneCountInString(d.Lang) > maxLangCharacters || !utf8.ValidString(d.Lang) {
		return nil, fault.Input("the language is %.40q, which is no code; give one such as de or pt-BR", d.Lang)
	}
	if length := utf8.RuneCountInString(d.Text); length > MaxTextCharacters {
		return nil, fault.Input("the text has %d characters and the limit is %d; split it into several documents", length, MaxTextCharacters)
	}
	if len(d.Mentions) > MaxGivenMentions {
		return nil, fault.Input("there are %d mentions and the limit is %d; split the document", len(d.Mentions), MaxGivenMentions)
	}
	if len(d.Mentions) == 0 {
		return d.Mentions, nil
	}
	ruler := NewRuler(d.Text, unit)
	given := make([]GivenMention, len(d.Mentions))
	for i, m := range d.Mentions {
		start, startsWhole := ruler.Byte(m.Start)
		end, endsWhole := ruler.Byte(m.End)
		switch {
		case m.End <= m.Start:
			return nil, fault.Input("mentions[%d] runs from %d to %d, which is empty; the end is exclusive and comes after the start", i, m.Start, m.End)
		case m.Start < 0 || m.End > ruler.Len():
			return nil, fault.Input("mentions[%d] runs from %d to %d, outside the text, which has %d %s", i, m.Start, m.End, ruler.Len(), unit.plural())
		case !startsWhole || !endsWhole:
			return nil, fault.Input("mentions[%d] runs from %d to %d, which splits a character; offsets here count %s", i, m.Start, m.End, unit.plural())
		case utf8.RuneCountInString(d.Text[start:end]) > MaxSpanCharacters:
			return nil, fault.Input("mentions[%d] is longer than the limit of %d characters; mark only the name", i, MaxSpanCharacters)
		case len(m.Candidates) > MaxCandidates:
			return nil, fault.Input("mentions[%d] has %d candidates and the limit is %d; give the likeliest", i, len(m.Candidates), MaxCandidates)
		}
		given[i] = GivenMention{start, end, m.Type, m.Candidates}
	}
	return given, nil
}
