package textfile

import (
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/progress"
)

var (
	dataExts  = []string{".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab", ".xlsx", ".parquet", ".ttl", ".nt"}
	paperwork = regexp.MustCompile(`(?i)^(readme|licen[cs]e|copying|notice|authors|changelog|citation|makefile|(sha\d+|md5)sums|_success)\b|` +
		`\.(md|rst|pdf|html?|docx?|png|jpe?g|svg|ya?ml|py|ipynb|sh|log|sha256|md5)$|^(thumbs\.db|desktop\.ini)$`)
)

// WalkData is Walk without the files of a folder that are clearly just kept
// beside the data. Any other file is visited, so that none is left out by a wrong guess.
func WalkData(ctx context.Context, locations []string, visit func(name string, r io.Reader) error) error {
	return Walk(ctx, locations, func(name string, r io.Reader) error {
		if isCompanion(name) && !slices.Contains(locations, name) {
			progress.Printf(ctx, "Skipping %s: not a data file", name)
			return nil
		}
		return visit(name, r)
	})
}

func isCompanion(name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, "~$") || strings.HasSuffix(base, "~") { // an editor's lock or backup
		return true
	}
	return paperwork.MatchString(base) && !slices.Contains(dataExts, Ext(name))
}
