// Package outside asks search engines and gazetteers what a name means. It is
// the only code that sends users' text anywhere but to the fleet's own workers,
// and none of its errors or notes holds that text.
package outside

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

const (
	// hitsWanted follows QuEL, which reads five results a query.
	hitsWanted = 5
	// longestQuery is in bytes. MediaWiki's search refuses over 300 characters.
	longestQuery = 250
	cachedNames  = 50_000
	cacheFor     = 24 * time.Hour
)

// Query is a name to look for.
type Query struct {
	Lang, Text string
	// Sitelinks is set if hits are of use as Wikipedia pages, which may cost another request.
	Sitelinks bool
}

// Hit is one result, in as many forms as the service gave.
type Hit struct {
	Pages    []wikipedia.Page
	Wikidata string
	// Name is in English. It is for results that are not known by any id.
	Name string
}

// kind is how one sort of service is asked.
type kind struct {
	find    func(ctx context.Context, c *client, q Query) ([]Hit, error)
	example string
	// noCache is for terms that forbid keeping results.
	isMap, noCache, needsContact, needsKey bool
}

var kinds = map[string]kind{
	"searxng":   {find: findInSearXNG, example: "https://searx.example/search"},
	"mediawiki": {find: findInMediaWiki, example: "https://{lang}.wikipedia.org/w/api.php", needsContact: true},
	"wikidata":  {find: findInWikidata, example: "https://www.wikidata.org/w/api.php", needsContact: true},
	"nominatim": {find: findInNominatim, example: "https://nominatim.example/search", isMap: true, needsContact: true},
	"places":    {find: findInPlaces, example: "https://places.googleapis.com/v1/places:searchText", isMap: true, noCache: true, needsKey: true},
}

// Service is a configured service. It is safe for concurrent use.
type Service struct {
	Config
	kind   kind
	client *client
	cache  *lru.Cache[Query, cached]
	flight singleflight.Group
}

type cached struct {
	hits    []Hit
	expires time.Time
}

// Open prepares a service, whose rate is shared among peers. It sends nothing.
func Open(ctx context.Context, config Config, peers *Peers) (*Service, error) {
	s := &Service{Config: config, kind: kinds[config.Kind]}
	key := strings.TrimSpace(os.Getenv(KeyVariable(config.Kind)))
	if s.kind.needsKey && key == "" {
		return nil, fault.Input("the %s service needs a key; set %s", config.Kind, KeyVariable(config.Kind))
	}
	s.client = newClient(ctx, config, key, peers)
	var err error
	s.cache, err = lru.New[Query, cached](cachedNames)
	return s, err
}

// IsMap reports whether the service knows only places.
func (s *Service) IsMap() bool { return s.kind.isMap }

// Find returns the best hits first. With an error it may return those that it got.
func (s *Service) Find(ctx context.Context, q Query) ([]Hit, error) {
	if q.Lang, q.Text = wikipedia.Edition(q.Lang), plainWords(q.Text); q.Text == "" || len(q.Text) > longestQuery {
		return nil, nil
	}
	if entry, found := s.cache.Get(q); found && time.Now().Before(entry.expires) {
		return entry.hits, nil
	}
	// Callers share a call, so it must outlive the one that started it.
	result := s.flight.DoChan(q.Lang+" "+q.Text, func() (any, error) {
		shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
		defer cancel()
		hits, err := s.kind.find(shared, s.client, q)
		hits = hits[:min(len(hits), hitsWanted)]
		if err == nil && !s.kind.noCache {
			s.cache.Add(q, cached{hits, time.Now().Add(cacheFor)})
		}
		return hits, err
	})
	select {
	case answer := <-result:
		return answer.Val.([]Hit), answer.Err
	case <-ctx.Done():
		return nil, errors.Join(errTimeout, ctx.Err())
	}
}

// plainWords leaves nothing that an engine reads as syntax: no punctuation,
// as in !bang and insource:, and no capitals, as in OR.
func plainWords(text string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Join_Control)
	}), " "))
}
