package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
)

// maxManifestBytes is far above the 1 MB that a manifest of 1,024 shards takes.
const maxManifestBytes = 64 << 20

// Index is a finished index in a store.
type Index struct {
	Manifest
	store *store.Store
}

// Open reads the manifest at a local path or bucket URL.
func Open(ctx context.Context, location string) (*Index, error) {
	from, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	manifest, err := ReadManifest(ctx, from)
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Input("%s is not an index: it has no %s; make one with `linkfleet index build`", from, ManifestName)
	}
	if err != nil {
		return nil, errors.Join(err, from.Close())
	}
	return &Index{*manifest, from}, nil
}

// Fetch makes some of the index's files local, as Folder.Fetch does.
func (x *Index) Fetch(ctx context.Context, files Files) (root string, err error) {
	return Folder{x.store, x.Folder}.Fetch(ctx, files)
}

// Close releases the store. Fetched files stay.
func (x *Index) Close() error { return x.store.Close() }

// ReadManifest reads and checks a store's manifest. If there is none, the error is fs.ErrNotExist.
func ReadManifest(ctx context.Context, from *store.Store) (*Manifest, error) {
	r, err := from.Read(ctx, ManifestName)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, maxManifestBytes))
	if err != nil {
		return nil, fmt.Errorf("reading %s in %s: %w", ManifestName, from, err)
	}
	manifest, err := parseManifest(data)
	if err != nil {
		return nil, fault.Input("%s in %s: %w", ManifestName, from, err)
	}
	return manifest, nil
}

func parseManifest(data []byte) (*Manifest, error) {
	var manifest Manifest
	err := json.Unmarshal(data, &manifest)
	if manifest.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("it has format version %d and this build reads up to %d; upgrade linkfleet",
			manifest.FormatVersion, FormatVersion)
	}
	valid := err == nil && manifest.FormatVersion > 0 && len(manifest.Shards) > 0 && filepath.IsLocal(manifest.Folder)
	for _, file := range manifest.Files {
		valid = valid && filepath.IsLocal(file.Name)
	}
	if !valid {
		return nil, errors.New("it is damaged, or is not a Linkfleet manifest; use another folder, or remove the file and build again")
	}
	return &manifest, nil
}
