// Command image writes an OCI archive that holds some programs and nothing but
// what they need to run. It needs no container engine and no base image.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/linkfleet/linkfleet/hack/bundle"
)

func main() {
	log.SetFlags(0)
	imageName := flag.String("name", "", "the image's name and tag")
	out := flag.String("out", "", "the archive to write")
	toolchain := flag.String("toolchain", ".toolchain/env", "the conda environment that the programs were built with")
	cuda := flag.String("cuda", "", "the conda environment whose libraries they link instead, for the CUDA variant")
	flag.Parse()
	if *imageName == "" || *out == "" || flag.NArg() == 0 {
		log.Fatal("usage: image -name NAME:TAG -out FILE ENTRYPOINT [PROGRAM...]")
	}
	if err := run(*imageName, *out, bundle.Toolchain(*toolchain), bundle.Toolchain(*cuda), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(imageName, out string, toolchain, cuda bundle.Toolchain, programs []string) error {
	tag, err := name.NewTag(imageName)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(out), ".image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	// The libraries seldom change, so they have a layer that nodes can keep.
	system, commands := filepath.Join(work, "system"), filepath.Join(work, "commands")
	libraries, err := installSystem(system, toolchain, cuda, programs)
	if err != nil {
		return err
	}
	environments := slices.Compact([]bundle.Toolchain{toolchain, cmp.Or(cuda, toolchain)})
	if err := bundle.WriteNotices(filepath.Join(commands, "usr/share/doc/linkfleet"), programs, libraries, environments...); err != nil {
		return err
	}
	for _, program := range programs {
		if err := toolchain.InstallStripped(program, filepath.Join(commands, "bin", filepath.Base(program))); err != nil {
			return err
		}
	}
	image, err := assemble(filepath.Base(programs[0]), system, commands)
	if err != nil {
		return err
	}
	archive, err := writeArchive(filepath.Join(work, "archive"), tag, image)
	if err != nil {
		return err
	}
	if err := os.Rename(archive, out); err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s\n", imageName, out)
	return nil
}

// assemble makes an image with one layer for each folder.
func assemble(entrypoint string, folders ...string) (oci.Image, error) {
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(image, &oci.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: oci.RootFS{Type: "layers"},
		Config: oci.Config{
			User:       "65532:65532", // numeric, so that a kubelet can tell it is not root
			Entrypoint: []string{entrypoint},
			Env: []string{
				"PATH=/bin", "HOME=/tmp",
				// NVIDIA's runtime mounts the driver in one of these, and there is no loader cache to find it by.
				"LD_LIBRARY_PATH=/lib64:/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/local/nvidia/lib64", "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		file, err := pack(folder)
		if err != nil {
			return nil, err
		}
		layer, err := tarball.LayerFromFile(file,
			tarball.WithMediaType(types.OCILayer), tarball.WithCompressionLevel(6), tarball.WithCompressedCaching)
		if err != nil {
			return nil, err
		}
		if image, err = mutate.AppendLayers(image, layer); err != nil {
			return nil, err
		}
	}
	return image, nil
}
