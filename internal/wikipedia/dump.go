package wikipedia

import (
	"regexp"
)

// Format is a form in which Wikipedia's articles are published.
type Format int

// The formats.
const (
	NotADump Format = iota
	// XML is MediaWiki's export format, as on dumps.wikimedia.org.
	XML
	// Enterprise is Wikimedia Enterprise's, with articles in JSON: one on each line, or an array.
	Enterprise
)

var (
	xmlRoot       = regexp.MustCompile(`^\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<mediawiki\b`)
	jsonStart     = regexp.MustCompile(`^\s*(\[\s*)?\{`)
	enterpriseKey = regexp.MustCompile(`"(is_part_of|in_language|main_entity|version)"\s*:\s*\{\s*"identifier"|"article_body"\s*:\s*\{`)
)

// FormatOf tells a dump by its start.
func FormatOf(start []byte) Format {
	switch {
	case xmlRoot.Match(start):
		return XML
	case jsonStart.Match(start) && enterpriseKey.Match(start):
		return Enterprise
	}
	return NotADump
}
