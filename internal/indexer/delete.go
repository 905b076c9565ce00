package indexer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"syscall"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/store"
)

// builtFile matches the keys that a build writes. An unfinished build has no manifest to list them.
var builtFile = regexp.MustCompile(`^(` + firstFolder + `|` + secondFolder + `)/(` +
	index.ModelFolder + `|` + index.LexiconFolder + `|` + quantizerFolder + `|` + runFolder + `|` + workFolder + `|shards/\d+/)`)

// Delete removes the index at a location, and what unfinished builds left there,
// and returns the number of files. It touches no other file, and can be run again.
func Delete(ctx context.Context, location string) (int, error) {
	out, err := store.Open(ctx, location)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	dir, local := out.LocalPath("")
	if local {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return 0, nil
		}
		unlock, err := lock(dir)
		if err != nil {
			return 0, err
		}
		defer unlock()
	}
	keys, err := builtFiles(ctx, out)
	if err != nil {
		return 0, err
	}
	for i, key := range keys {
		if err := out.Delete(ctx, key); err != nil {
			return i, err
		}
	}
	if err := out.DeletePending(); err != nil {
		return len(keys), err
	}
	if local && len(keys) > 0 {
		_ = syscall.Rmdir(dir) // It refuses a folder that holds anything else, a link and a mount point.
	}
	return len(keys), nil
}

// builtFiles lists the manifest first, so that a deletion that is cut short leaves no index with files missing.
func builtFiles(ctx context.Context, out *store.Store) (keys []string, err error) {
	for _, folder := range []string{firstFolder, secondFolder} {
		listed, err := out.List(ctx, folder+"/")
		if err != nil {
			return nil, err
		}
		keys = append(keys, slices.DeleteFunc(listed, func(key string) bool { return !builtFile.MatchString(key) })...)
	}
	manifest, err := index.ReadManifest(ctx, out)
	switch {
	case errors.Is(err, fs.ErrNotExist), fault.IsInput(err) && len(keys) == 0: // The second is another program's manifest.
		return keys, nil
	case err != nil:
		return nil, err
	}
	// The manifest is exact about the folder that it describes.
	listed, finished := map[string]bool{}, index.Folder{Store: out, Name: manifest.Folder}
	for _, file := range manifest.Files {
		listed[finished.Key(file.Name)] = true
	}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		parts := builtFile.FindStringSubmatch(key)
		return parts[1] == manifest.Folder && parts[2] != workFolder && !listed[key]
	})
	return slices.Insert(keys, 0, index.ManifestName), nil
}
