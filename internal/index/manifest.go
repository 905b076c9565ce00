// Package index defines how an index is laid out in a store, and opens one.
package index

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// FormatVersion is the version of the layout that this build reads and writes.
const FormatVersion = 1

// ManifestName is the one file at the root of an index. It is written last, so
// a location without it is not an index.
const ManifestName = "manifest.json"

// Folders of an index, below Manifest.Folder.
const (
	ModelFolder   = "model/"
	EncoderFolder = ModelFolder + "encoder/"
	LexiconFolder = "lexicon/"
)

// AffixesFile holds the morphological rules, as JSON.
const AffixesFile = LexiconFolder + "affixes.json"

// Files of a shard, below its ShardFolder.
const (
	EntityTable = "entities.safetensors"
	EntityIndex = "entities.faiss"
	NameIndex   = "names.faiss"
	// NameSample is a JSON array of Sampled.
	NameSample = "sample.json"
	// ImportedVectors is there only if Manifest.Imported is set.
	ImportedVectors = "imported.bin"
)

// Sampled is one of a few entities with which a shard can be checked without its table.
type Sampled struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// ShardFolder is the folder of the i-th shard.
func ShardFolder(i int) string { return fmt.Sprintf("shards/%d/", i) }

// ShardOf is the shard that holds an entity. Stored indexes depend on it never changing.
func ShardOf(id string, shards int) int { return int(xxhash.Sum64String(id) % uint64(shards)) }

// Manifest describes a finished index.
type Manifest struct {
	FormatVersion int `json:"formatVersion"`
	// Folder holds the files. A rebuild in place fills another, then swaps the manifest.
	Folder      string `json:"folder"`
	ModelDigest string `json:"modelDigest"`
	Dimension   int    `json:"dimension"`
	Entities    int    `json:"entities"`
	// QuantizedFor is how many entities there were when the quantisers were trained.
	QuantizedFor int `json:"quantizedFor"`
	// Imported is set if the entity vectors came with the model, and are compared by inner product.
	Imported bool `json:"imported,omitempty"`
	// MaxPopularity lets the ranker read popularity on any KB's own scale.
	MaxPopularity      float64 `json:"maxPopularity"`
	Shards             []Shard `json:"shards"`
	EncoderMemoryBytes int64   `json:"encoderMemoryBytes"`
	RouterMemoryBytes  int64   `json:"routerMemoryBytes"`
	Files              Files   `json:"files"`
}

// Shard describes one part of the entities.
type Shard struct {
	Entities    int   `json:"entities"`
	Names       int   `json:"names"`
	MemoryBytes int64 `json:"memoryBytes"`
	// Plain is set if none of its entities has types, a URL or a title, so that a link needs no call for them.
	Plain bool `json:"plain,omitempty"`
}

// Digest identifies the index by its files, wherever they are stored, and by the numbers here that change answers.
func (m *Manifest) Digest() string {
	sum := sha256.Sum256(fmt.Appendln(nil, m.Files.Digest(), m.Entities, m.MaxPopularity, m.Imported))
	return hex.EncodeToString(sum[:])
}

// File is one file of an index.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Files is a list of files, sorted by name.
type Files []File

// Under selects the files in a folder and in the folders below it.
func (files Files) Under(folder string) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !strings.HasPrefix(f.Name, folder) })
}

// In selects the files directly in a folder.
func (files Files) In(folder string) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return path.Dir(f.Name)+"/" != folder })
}

// Size is the sum of the files' sizes.
func (files Files) Size() (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}

// Digest is a hash of the files' names and contents.
func (files Files) Digest() string {
	var listing []byte
	for _, file := range files {
		listing = fmt.Appendf(listing, "%s  %s\n", file.SHA256, file.Name)
	}
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:])
}

// Sort orders the files by name.
func (files Files) Sort() {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
}
