package table

import (
	"errors"
	"strings"
)

// Mapping says which fields the user's own headings hold. It is the value of a repeatable flag.
type Mapping []Mapped

// Mapped is one heading and its field.
type Mapped struct{ Field, Heading string }

// Set adds FIELD=HEADING.
func (m *Mapping) Set(pair string) error {
	field, heading, _ := strings.Cut(pair, "=")
	mapped := Mapped{strings.ToLower(strings.TrimSpace(field)), strings.TrimSpace(heading)}
	if mapped.Field == "" || mapped.Heading == "" {
		return errors.New("give a field and the heading of its column, as in id=SKU")
	}
	if _, repeated := m.Field(heading); repeated {
		return errors.New("the heading is given twice; a column holds one field")
	}
	*m = append(*m, mapped)
	return nil
}

// Field returns what a heading is mapped to, whatever its letter case.
func (m *Mapping) Field(heading string) (field string, found bool) {
	for _, mapped := range *m {
		if strings.EqualFold(mapped.Heading, strings.TrimSpace(heading)) {
			return mapped.Field, true
		}
	}
	return "", false
}

func (m *Mapping) String() string {
	var pairs []string
	for _, mapped := range *m {
		pairs = append(pairs, mapped.Field+"="+mapped.Heading)
	}
	return strings.Join(pairs, ", ")
}

// Type names the value in a command's help.
func (*Mapping) Type() string { return "FIELD=HEADING" }
