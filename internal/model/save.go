package model

import (
	"context"
	"encoding/json"
	"io"
	"path"

	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// Create writes a whole model folder, with the name encoder that is built in.
func Create(ctx context.Context, to *store.Store, encoder transformer.Checkpoint, config Config, heads Heads) error {
	if err := encoder.Save(func(name string, fill func(io.Writer) error) error {
		return to.Write(ctx, path.Join(EncoderFolder, name), fill)
	}); err != nil {
		return err
	}
	if err := to.Write(ctx, NamesFile, func(w io.Writer) error {
		_, err := w.Write(names.Shipped())
		return err
	}); err != nil {
		return err
	}
	return Save(ctx, to, config, heads)
}

// Save writes the heads of a model folder, and then its configuration.
func Save(ctx context.Context, to *store.Store, config Config, heads Heads) error {
	encode := tensorfile.F16 // It halves what the binary carries.
	if config.Architecture == BELA {
		encode = tensorfile.F32
	}
	tensors := map[string]tensorfile.Tensor{}
	for name, net := range heads.byName() {
		net.Save(name, tensors, encode)
	}
	if err := to.Write(ctx, HeadsFile, func(w io.Writer) error { return tensorfile.Write(w, tensors) }); err != nil {
		return err
	}
	config.FormatVersion = FormatVersion
	return to.Write(ctx, ConfigFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(config) })
}
