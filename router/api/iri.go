package api

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/linkfleet/linkfleet/router"
)

// ownSpace holds the entities that have no address of their own.
const ownSpace = "urn:linkfleet:entity:"

var (
	wikidataID = regexp.MustCompile(`^Q[1-9]\d*$`)
	wikimedia  = regexp.MustCompile(`^https?://[\w.-]+\.wiki(data|pedia)\.org/`)
	// An IRI of another scheme, such as javascript:, could do harm in a client that makes it a link.
	harmlessIRI = regexp.MustCompile("^(?i:https?://|urn:)[^\\x00-\\x20<>\"{}|^`\\\\]+$")
)

// entityIRI names a link's entity for the protocols that have no room for a plain id.
func entityIRI(link router.Link) string {
	switch id := *link.Entity; {
	case harmlessIRI.MatchString(id):
		return id
	case wikidataID.MatchString(id) && (link.URL == "" || wikimedia.MatchString(link.URL)):
		return "http://www.wikidata.org/entity/" + id
	case harmlessIRI.MatchString(link.URL):
		return link.URL
	default:
		return ownSpace + url.PathEscape(id)
	}
}

// titleEscapes are those of DBpedia, which keeps all other characters as they are.
var titleEscapes = strings.NewReplacer(" ", "_", `"`, "%22", "%", "%25", "?", "%3F", `\`, "%5C", "^", "%5E", "`", "%60")

// dbpediaIRI is entityIRI for an entity that has no English article.
func dbpediaIRI(link router.Link) string {
	if link.Title == "" {
		return entityIRI(link)
	}
	return "http://dbpedia.org/resource/" + titleEscapes.Replace(link.Title)
}
