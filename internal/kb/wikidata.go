package kb

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/spill"
)

// WikidataFilter chooses among the items of Wikidata's dumps. The zero value keeps all that can be named in a text.
type WikidataFilter struct {
	// Languages, unless empty, are those whose names and descriptions are kept, with their variants.
	Languages []string
	// Classes, unless empty, keeps only the instances of these and of their subclasses. ExcludeClasses drops such.
	Classes, ExcludeClasses []string
	// MinSitelinks is the fewest Wikipedias that must have an article on an item.
	MinSitelinks int
}

func (f WikidataFilter) byClass() bool { return len(f.Classes)+len(f.ExcludeClasses) > 0 }

func (f WikidataFilter) keepsLanguage(lang string) bool {
	return len(f.Languages) == 0 || lang == NoLanguage || slices.ContainsFunc(f.Languages, func(wanted string) bool {
		variant, found := strings.CutPrefix(lang, wanted)
		return found && (variant == "" || variant[0] == '-')
	})
}

// Why an item is left out.
const (
	notAnItem     = "that are not items"
	wikimediaPage = "that are disambiguation pages, categories, lists or templates"
	fewSitelinks  = "with too few sitelinks"
	nameless      = "with no name in the languages kept"
	otherClass    = "of other classes"
)

// wikidata takes the items of all dumps of one knowledge base. Any of them may
// tell a class's superclass, so a filter by class must wait for the last.
type wikidata struct {
	WikidataFilter
	visit      func(Entity, Place) error
	waiting    spill.List[placedEntity]
	subclasses map[uint64][]uint64
	dumps      int
	kept       int64
	leftOut    tally
}

type placedEntity struct {
	Entity Entity
	Place  Place
}

var itemID = regexp.MustCompile(`^[Qq][1-9]\d{0,17}$`)

// itemNumber takes a fifth of the memory of an item's id.
func itemNumber(id string) uint64 {
	number, _ := strconv.ParseUint(strings.TrimLeft(id, "Qq"), 10, 64)
	return number
}

func newWikidata(filter WikidataFilter, visit func(Entity, Place) error) (*wikidata, error) {
	for _, class := range slices.Concat(filter.Classes, filter.ExcludeClasses) {
		if !itemID.MatchString(class) {
			return nil, fault.Input("%.40q is not a Wikidata class; give its id, such as Q5 for humans", class)
		}
	}
	filter.Languages = slices.Clone(filter.Languages)
	for i, lang := range filter.Languages {
		var err error
		if filter.Languages[i], err = languageCode(lang); err != nil {
			return nil, fault.Input("%w", err)
		}
	}
	return &wikidata{WikidataFilter: filter, visit: visit, subclasses: map[uint64][]uint64{}, leftOut: tally{}}, nil
}

func (w *wikidata) add(it item, at Place) error {
	for _, superclass := range it.superclasses {
		w.subclasses[itemNumber(superclass)] = append(w.subclasses[itemNumber(superclass)], itemNumber(it.ID))
	}
	switch {
	case it.leftOut != "":
		w.leftOut[it.leftOut]++
		return nil
	case w.byClass():
		return w.waiting.Add(placedEntity{it.Entity, at})
	}
	w.kept++
	return w.visit(it.Entity, at)
}

// within returns a test of whether an entity is an instance of some classes, or of a subclass at any depth.
func (w *wikidata) within(classes []string) func(Entity) bool {
	reached := map[uint64]bool{}
	var next []uint64
	for _, class := range classes {
		next = append(next, itemNumber(class))
	}
	for ; len(next) > 0; next = next[1:] {
		if class := next[0]; !reached[class] {
			reached[class], next = true, append(next, w.subclasses[class]...)
		}
	}
	return func(e Entity) bool {
		return slices.ContainsFunc(e.Types, func(class string) bool { return reached[itemNumber(class)] })
	}
}

func (w *wikidata) finish(ctx context.Context) error {
	if w.dumps == 0 {
		if w.byClass() || len(w.Languages) > 0 || w.MinSitelinks > 0 {
			return fault.Input("the knowledge base has no Wikidata dump for the --wikidata flags to filter; leave them out")
		}
		return nil
	}
	included, excluded := w.within(w.Classes), w.within(w.ExcludeClasses)
	if err := w.waiting.Each(ctx, func(p placedEntity) error {
		if len(w.Classes) > 0 && !included(p.Entity) || excluded(p.Entity) {
			w.leftOut[otherClass]++
			return nil
		}
		w.kept++
		return w.visit(p.Entity, p.Place)
	}); err != nil {
		return err
	}
	if w.kept == 0 {
		return fault.Input("no item of Wikidata is kept; left out %s", w.leftOut)
	}
	if len(w.leftOut) > 0 {
		progress.Printf(ctx, "Wikidata: kept %s items, and left out %s", humanize.Comma(w.kept), w.leftOut)
	}
	return nil
}

func (w *wikidata) close() { w.waiting.Close() }
