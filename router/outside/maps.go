package outside

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

type nominatimReply []struct {
	// DisplayName is the name and then the address. Only recent versions also give the name alone.
	DisplayName string `json:"display_name"`
	ExtraTags   struct{ Wikidata, Wikipedia string }
}

func (nominatimReply) failure() error { return nil }

func findInNominatim(ctx context.Context, c *client, q Query) ([]Hit, error) {
	var places nominatimReply
	if err := c.call(ctx, request{query: url.Values{
		"q": {q.Text}, "format": {"jsonv2"}, "accept-language": {"en"}, "extratags": {"1"}, "limit": {strconv.Itoa(hitsWanted)},
	}}, &places); err != nil {
		return nil, err
	}
	hits := make([]Hit, len(places))
	for i, place := range places {
		name, _, _ := strings.Cut(place.DisplayName, ",")
		hits[i] = Hit{Wikidata: place.ExtraTags.Wikidata, Name: name}
		if lang, title, tagged := strings.Cut(place.ExtraTags.Wikipedia, ":"); tagged {
			hits[i].Pages = []wikipedia.Page{{Lang: lang, Title: title}}
		}
	}
	return hits, nil
}

// placesReply is {} when nothing is found.
type placesReply struct {
	Places []struct{ DisplayName struct{ Text string } }
}

func (placesReply) failure() error { return nil }

// findInPlaces gives English names alone: Google has no Wikipedia links, and each further field costs more.
func findInPlaces(ctx context.Context, c *client, q Query) ([]Hit, error) {
	var reply placesReply
	if err := c.call(ctx, request{
		header: http.Header{"X-Goog-Api-Key": {c.key}, "X-Goog-Fieldmask": {"places.displayName"}, "Content-Type": {"application/json"}},
		body:   map[string]any{"textQuery": q.Text, "languageCode": "en", "pageSize": hitsWanted},
	}, &reply); err != nil {
		return nil, err
	}
	hits := make([]Hit, len(reply.Places))
	for i, place := range reply.Places {
		hits[i].Name = place.DisplayName.Text
	}
	return hits, nil
}
