package kb

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Limits on one entity, well above anything in Wikidata.
const (
	maxID     = 2 << 10 // bytes
	maxName   = 4 << 10 // bytes
	maxText   = 1 << 20 // bytes of any other value
	maxValues = 100_000
)

var errTooManyValues = fmt.Errorf("the entity has more than %d names and other values; keep those that matter most", maxValues)

// draft assembles an entity from its values, by the same rules for every format.
type draft struct {
	Entity
	values int
}

// add takes one value. Blank values are as good as absent.
func (d *draft) add(r role, lang, value string) error {
	text := strings.TrimSpace(value)
	if text == "" {
		return nil
	}
	limit := maxText
	switch r {
	case id:
		limit = maxID
	case label, alias, sitelink:
		limit = maxName
	}
	if len(value) > limit {
		return fmt.Errorf("%s %.40q… has %d bytes; shorten it to %d or fewer", r, text, len(value), limit)
	}
	if d.values++; d.values > maxValues {
		return errTooManyValues
	}
	if r == sitelink {
		lang = strings.TrimSuffix(lang, "wiki") // as Wikidata names the editions
	}
	if r.hasLanguage() {
		var err error
		if lang, err = languageCode(lang); err != nil {
			return err
		}
	}

	switch r {
	case id:
		return setOnce(&d.ID, value, r)
	case url:
		return setOnce(&d.URL, text, r)
	case label:
		return setIn(&d.Labels, lang, text, r)
	case description:
		return setIn(&d.Descriptions, lang, text, r)
	case sitelink:
		return setIn(&d.Sitelinks, lang, text, r)
	case alias:
		if d.Aliases == nil {
			d.Aliases = map[string][]string{}
		}
		d.Aliases[lang] = append(d.Aliases[lang], text)
	case entityType:
		d.Types = append(d.Types, text)
	case popularity:
		count, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(count) || math.IsInf(count, 0) || count < 0 {
			return fmt.Errorf("popularity %.40q is not a number of zero or more; give a count, such as of links or page views", text)
		}
		d.Popularity = max(d.Popularity, count)
	}
	return nil
}

// addCell is add for a string that may be a list with | between its items.
func (d *draft) addCell(r role, lang, cell string) error {
	if !r.isList() {
		return d.add(r, lang, cell)
	}
	if strings.Contains(cell, "[") && printedList.MatchString(cell) {
		return fmt.Errorf("%s %.40q is a list in brackets; write it as first|second", r, cell)
	}
	for item := range strings.SplitSeq(cell, "|") {
		if err := d.add(r, lang, item); err != nil {
			return err
		}
	}
	return nil
}

var printedList = regexp.MustCompile(`^\s*\[(['"].*['"])?\]\s*$`)

// setOnce refuses a second, different value: two things may have been given one
// id, and merging them would link the names of both to one.
func setOnce(target *string, value string, r role) error {
	if *target != "" && *target != value {
		return fmt.Errorf("one id has two values for %s, %.60q and %.60q; give each entity its own id, each language its own lang, and put further names in aliases",
			r, *target, value)
	}
	*target = value
	return nil
}

func setIn(texts *map[string]string, lang, text string, r role) error {
	if *texts == nil {
		*texts = map[string]string{}
	}
	current := (*texts)[lang]
	err := setOnce(&current, text, r)
	(*texts)[lang] = current
	return err
}

func languageCode(lang string) (string, error) {
	if isLanguageCode(lang) {
		return lang, nil
	}
	code := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(lang)), "_", "-")
	if code == "" {
		return NoLanguage, nil
	}
	if !isLanguageCode(code) {
		return "", fmt.Errorf("%.40q is not a language code; use one such as en, de or zh-Hant, or %s for any language", lang, NoLanguage)
	}
	return code, nil
}

// isLanguageCode takes BCP 47's shape in lower case, and Wikidata's "simple". A regular expression would double the time to read.
func isLanguageCode(code string) bool {
	parts := 0
	for part := range strings.SplitSeq(code, "-") {
		shortest, longest := 1, 12
		if parts++; parts == 1 && part != "simple" {
			shortest, longest = 2, 3
		}
		foreign := func(r rune) bool { return (r < 'a' || r > 'z') && (parts == 1 || r < '0' || r > '9') }
		if parts > 5 || len(part) < shortest || len(part) > longest || strings.ContainsFunc(part, foreign) {
			return false
		}
	}
	return true
}

// check finishes the entity, or says what it lacks.
func (d *draft) check() error {
	if d.ID == "" {
		return errors.New("the entity has no id; give it one that no other entity has")
	}
	if len(d.Labels)+len(d.Aliases) == 0 {
		return fmt.Errorf("entity %.60q has no name; give it a label or an alias", d.ID)
	}
	for lang, aliases := range d.Aliases {
		d.Aliases[lang] = distinct(aliases)
	}
	d.Types = distinct(d.Types)
	return nil
}

func distinct(texts []string) []string {
	if len(texts) < 2 {
		return texts
	}
	seen := map[string]bool{}
	kept := texts[:0]
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			kept = append(kept, text)
		}
	}
	return kept
}
