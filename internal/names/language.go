package names

import "strings"

// Language drops the case, region and script of a language code. An unknown
// code is kept, and like none matches no rule.
func Language(code string) string {
	code, _, _ = strings.Cut(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(code)), "_", "-"), "-")
	return code
}
