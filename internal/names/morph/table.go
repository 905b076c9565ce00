package morph

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// maxRules is for one language. Each mention is tried against them all.
const maxRules = 5000

//go:embed affixes.tsv
var builtin []byte

var languageCode = regexp.MustCompile(`^[a-z]{2,3}$`)

var columns = table.Columns{
	"lang": {"language"}, "prefix": {"prefixes"}, "suffix": {"suffixes"}, "replacement": {"replace"},
}

var layout = table.Layout{
	Columns: "lang and prefix or suffix, and may add replacement",
	IsHeader: func(cells []string) bool {
		return columns.Has(cells, "lang") && (columns.Has(cells, "prefix") || columns.Has(cells, "suffix"))
	},
}

// Read returns the rules that are built in, and those of the tables at some locations.
func Read(ctx context.Context, locations []string) (Rules, error) {
	rules := Rules{}
	read := func(name string, r io.Reader) error { return rules.read(ctx, name, r) }
	return rules, errors.Join(read("affixes.tsv", bytes.NewReader(builtin)), textfile.WalkData(ctx, locations, read))
}

func (rules Rules) read(ctx context.Context, name string, r io.Reader) error {
	t, err := table.Read(ctx, name, r, layout)
	if err != nil {
		return err
	}
	at, err := t.Locate(ctx, columns)
	if err != nil {
		return err
	}
	added := Rules{}
	err = t.Rows(ctx, func(row table.Row) error {
		lang, replacement := names.Language(row.Cell(at["lang"])), names.Fold(row.Cell(at["replacement"]))
		before := len(added[lang])
		for _, prefix := range affixes(row.Cell(at["prefix"])) {
			added[lang] = append(added[lang], Rule{Prefix: prefix, Replacement: replacement})
		}
		for _, suffix := range affixes(row.Cell(at["suffix"])) {
			added[lang] = append(added[lang], Rule{Suffix: suffix, Replacement: replacement})
		}
		switch {
		case !languageCode.MatchString(lang) || len(added[lang]) == before:
			return t.Invalid(row.Line, errors.New("the row needs a language code such as fi, and a prefix or a suffix"))
		case len(rules[lang])+len(added[lang]) > maxRules:
			return t.Invalid(row.Line, fmt.Errorf("a language may have %d affixes; keep the common ones", maxRules))
		}
		return nil
	})
	if err == nil && len(added) == 0 {
		return fault.Input("%s has no rules; it needs rows under the columns %s", name, layout.Columns)
	}
	rules.Merge(added)
	return err
}

func affixes(cell string) []string { return strings.Fields(names.Fold(cell)) }
