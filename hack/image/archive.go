package main

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeArchive lays the image out in folder and returns the path of that
// layout as a tar file.
func writeArchive(folder string, tag name.Tag, image oci.Image) (string, error) {
	store, err := layout.Write(folder, empty.Index)
	if err != nil {
		return "", err
	}
	err = store.AppendImage(image, layout.WithPlatform(oci.Platform{OS: "linux", Architecture: "amd64"}), layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          tag.String(),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	}))
	if err != nil {
		return "", err
	}

	// `docker load` and crane look for this file instead of the OCI index.
	manifest, err := image.Manifest()
	if err != nil {
		return "", err
	}
	blob := func(d oci.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	entry := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{tag.String()}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blob(layer))
	}
	content, err := json.Marshal(tarball.Manifest{entry})
	if err != nil {
		return "", err
	}
	if err := store.WriteFile("manifest.json", content, 0o644); err != nil {
		return "", err
	}
	return pack(folder)
}

// pack writes folder as a tar file beside it. It keeps no times, owners or
// umask, so the same files give the same digest on any machine.
func pack(folder string) (string, error) {
	file, err := os.Create(folder + ".tar")
	if err != nil {
		return "", err
	}
	archive, files := tar.NewWriter(file), os.DirFS(folder)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case name == "tmp":
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
		case entry.IsDir():
			return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(files, name)
			return errors.Join(err, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}))
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	return file.Name(), errors.Join(err, archive.Close(), file.Close())
}
