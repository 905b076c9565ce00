package kb

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/linkfleet/linkfleet/internal/progress"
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
	if m := withNumber.FindStringSubmatch(name); m != nil && roles[m[1]].isList() {
		return field{role: roles[m[1]]}
	}
	return field{role: roles[name]}
}

// Past this many names, a file is using names as data: no more are noted.
const maxFieldNames = 200

// fieldNames resolves names, and says once of each unknown one that it is ignored.
type fieldNames struct {
	ctx  context.Context
	seen map[string]field
}

func newFieldNames(ctx context.Context) *fieldNames {
	return &fieldNames{ctx: ctx, seen: map[string]field{}}
}

func (n *fieldNames) resolve(name string, at Place) (field, error) {
	f, ok := n.seen[name]
	if ok {
		return f, nil
	}
	f = fieldOf(name)
	if f.role == ignored {
		if meant := misspelt(name); meant != "" {
			return f, fmt.Errorf("%.40q looks like a misspelling of %q; correct it, or give it a name that is less alike", name, meant)
		}
	}
	if len(n.seen) < maxFieldNames {
		n.seen[name] = f
		if f.role == ignored {
			progress.Printf(n.ctx, "%s: ignoring %.40q, which is not a field of an entity", at, name)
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
