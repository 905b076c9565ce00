package model

import (
	"bytes"
	"context"
	"embed"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// Default is the preset for those who name no model.
const Default = "small"

// presets maps a preset's name to its transformer. The rest of it is in shipped/<name>.
var presets = map[string]transformer.Source{"small": transformer.Small, "base": transformer.Base}

//go:embed shipped
var shipped embed.FS

// Walk visits each file of a model, by its name in a model folder. The
// reference is a preset's name, or the path or URL of a folder.
func Walk(ctx context.Context, reference string, visit func(name string, content io.Reader) error) error {
	source, isPreset := presets[reference]
	if !isPreset {
		return walkFolder(ctx, reference, visit)
	}
	encoder, err := source.Folder(ctx)
	if err != nil {
		return err
	}
	if err := walkFiles(os.DirFS(encoder), ".", EncoderFolder, visit); err != nil {
		return err
	}
	if err := walkFiles(shipped, "shipped/"+reference, "", visit); err != nil {
		return err
	}
	return visit(NamesFile, bytes.NewReader(names.Shipped()))
}

// Export copies a model into a folder.
func Export(ctx context.Context, reference string, to *store.Store) error {
	return Walk(ctx, reference, func(name string, content io.Reader) error {
		return to.Write(ctx, name, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	})
}

func walkFiles(files fs.FS, dir, prefix string, visit func(string, io.Reader) error) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, err := files.Open(path.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		err = visit(path.Join(prefix, entry.Name()), file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func walkFolder(ctx context.Context, location string, visit func(string, io.Reader) error) error {
	folder, err := store.Open(ctx, location)
	if err != nil {
		return err
	}
	defer folder.Close()
	present, err := folder.List(ctx, "")
	if err != nil {
		return err
	}
	required := []string{ConfigFile, HeadsFile, NamesFile}
	for _, name := range required {
		if !slices.Contains(present, name) {
			return fault.Input("model %q is neither a preset (small, base) nor a model folder: it has no %s", folder.String(), name)
		}
	}
	for _, name := range present {
		if !slices.Contains(required, name) && path.Dir(name) != EncoderFolder {
			continue
		}
		content, err := folder.Read(ctx, name)
		if err != nil {
			return err
		}
		err = visit(name, content)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
