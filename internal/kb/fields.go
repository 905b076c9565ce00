package kb

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/table"
)

// A role is what a JSON field or a column holds.
type role string

const (
	ignored     role = ""
	id          role = "id"
	language    role = "lang"
	label       role = "label"
	alias       role = "aliases"
	description role = "description"
	sitelink    role = "sitelinks"
	popularity  role = "popularity"
	entityType  role = "types"
	url         role = "url"
)

func (r role) hasLanguage() bool {
	return r == label || r == alias || r == description || r == sitelink
}

func (r role) isList() bool { return r == alias || r == entityType }

var roles = map[string]role{
	"id": id, "lang": language, "language": language,
	"label": label, "labels": label, "name": label,
	"alias": alias, "aliases": alias, "synonyms": alias,
	"description": description, "descriptions": description,
	"sitelink": sitelink, "sitelinks": sitelink,
	"popularity": popularity, "type": entityType, "types": entityType, "url": url,
}

// field is the meaning of a field's or column's name.
type field struct {
	role role
	lang string // set by a name such as "label_de"
	// isMapped is set if the user gave the name this meaning.
	isMapped bool
}

// yieldsTo reports whether the user has named another source of what a field's own name says it is.
func (f field) yieldsTo(other field) bool {
	return other.isMapped && !f.isMapped && f.role == other.role && f.lang == other.lang && !f.role.isList()
}

var (
	// "label_de", "labels.zh-Hant", "Label (de)"; or, for lists, "alias 2".
	withLanguage = regexp.MustCompile(`^([a-z]+)[ _.:@(\[-]+([a-z]{2}(?:[_-][a-z0-9]{2,4})?)[)\]]?$`)
	withNumber   = regexp.MustCompile(`^([a-z]+)[ _.]?\d+$`)
)

// fieldOf returns the zero field for a name that means nothing here.
func fieldOf(name string) field {
	name = strings.ToLower(strings.TrimSpace(name))
	if m := withLanguage.FindStringSubmatch(name); m != nil && roles[m[1]].hasLanguage() {
		return field{role: roles[m[1]], lang: m[2]}
	}
	if base, lang, found := strings.Cut(name, "@"); found && roles[base].hasLanguage() && isLanguageCode(lang) {
		return field{role: roles[base], lang: lang}
	}
	if m := withNumber.FindStringSubmatch(name); m != nil && roles[m[1]].isList() {
		return field{role: roles[m[1]]}
	}
	return field{role: roles[name]}
}

// Past this many names, a file is using names as data: no more are noted.
const maxFieldNames = 200

// fieldNames resolves names, and says once of each unknown one that it is ignored.
type fieldNames struct {
	ctx     context.Context
	mapping table.Mapping
	met     map[string]bool // the mapped headings that some file has, in lower case
	seen    map[string]field
}

func newFieldNames(ctx context.Context, mapping table.Mapping) (*fieldNames, error) {
	for _, m := range mapping {
		if m.Field != "ignore" && fieldOf(m.Field).role == ignored {
			return nil, fault.Input("--column %s=%s: the field comes first, and is one of id, label, aliases, description, lang, popularity, types, url, sitelinks and ignore",
				m.Field, m.Heading)
		}
	}
	return &fieldNames{ctx: ctx, mapping: mapping, met: map[string]bool{}, seen: map[string]field{}}, nil
}

// lookUp returns a name's meaning, and notes nothing.
func (n *fieldNames) lookUp(name string) field {
	meant, isMapped := n.mapping.Field(name)
	f := fieldOf(cmp.Or(meant, name))
	f.isMapped = isMapped
	return f
}

// mapped returns the meaning that the user gave a name that a file has, or the zero field.
func (n *fieldNames) mapped(name string) field {
	if _, isMapped := n.mapping.Field(name); !isMapped {
		return field{}
	}
	n.met[strings.ToLower(strings.TrimSpace(name))] = true
	return n.lookUp(name)
}

// checkAllMapped refuses a mapping that nothing matched, since a slip in it would lose a column.
func (n *fieldNames) checkAllMapped() error {
	for _, m := range n.mapping {
		if m.Field != "ignore" && !n.met[strings.ToLower(m.Heading)] {
			return fault.Input("--column %s=%s: no file has a column or field of that name; check its spelling", m.Field, m.Heading)
		}
	}
	return nil
}

func (n *fieldNames) resolve(name string, at Place) (field, error) {
	f, ok := n.seen[name]
	if ok {
		return f, nil
	}
	if f = n.mapped(name); f.isMapped {
		n.seen[name] = f
		return f, nil
	}
	if f = fieldOf(name); f.role == ignored {
		if meant := misspelt(name); meant != "" {
			return f, fmt.Errorf("%.40q looks like a misspelling of %q; correct it, or pass --column ignore=%.40[1]q", name, meant)
		}
	}
	if len(n.seen) < maxFieldNames {
		n.seen[name] = f
		if f.role == ignored {
			progress.Printf(n.ctx, "%s: ignoring %.40q, which is not a field of an entity; --column can map it to one", at, name)
		}
	}
	return f, nil
}

// misspelt returns the field that name is a slip away from, if any. Short fields
// are left out: too many words are that close to "id" or "url".
func misspelt(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, known := range []string{"label", "labels", "aliases", "description", "descriptions", "sitelinks", "popularity"} {
		if len(name) > len(known)+1 {
			continue
		}
		distance := levenshtein.ComputeDistance(name, known)
		swapped := distance == 2 && len(name) == len(known) && strings.Trim(name, known) == "" && strings.Trim(known, name) == ""
		if distance == 1 || swapped {
			return known
		}
	}
	return ""
}
