package indexer

import (
	"context"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/links"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// sources is what a build has read: the entities, and the texts that link to them.
type sources struct {
	*spool
	anchors *useSet
}

// readSources reads and checks the whole KB and the links. A dump of Wikipedia
// may be either, and in both cases it adds to the entities.
func readSources(ctx context.Context, options Options) (*sources, error) {
	dumps := links.NewExtraction()
	defer dumps.Close()
	anchors := &useSet{table: lexicon.Anchors, locations: slices.Clone(options.Links)}
	options.Reading.Wikipedia = func(ctx context.Context, name string, r io.Reader) error {
		anchors.locations = append(anchors.locations, name)
		return dumps.AddEntities(ctx, name, r)
	}
	entities, err := fillSpool(ctx, "Reading entities", func(add func(kb.Entity, kb.Place) error) error {
		if len(options.KB) == 0 { // Imported vectors need no KB.
			return nil
		}
		return options.Reading.Read(ctx, options.KB, add)
	})
	if err != nil {
		return nil, err
	}
	if err := anchors.read(func(visit func(links.Link) error) error { return dumps.Read(ctx, options.Links, visit) }); err != nil {
		entities.close()
		return nil, err
	}
	if dumps.Empty() {
		return &sources{entities, anchors}, nil
	}
	defer entities.close()
	completed, err := fillSpool(ctx, "Joining Wikipedia's articles", func(add func(kb.Entity, kb.Place) error) error {
		err := entities.each(ctx, func(entity kb.Entity) error {
			dumps.Complete(&entity)
			return add(entity, kb.Place{File: "the knowledge base"})
		})
		for entity := range dumps.Entities() {
			if err != nil {
				break
			}
			err = add(entity, kb.Place{File: entity.URL})
		}
		return err
	})
	return &sources{completed, anchors}, err
}

// fillSpool returns a spool of the entities that fill adds, which must have distinct ids.
func fillSpool(ctx context.Context, what string, fill func(add func(kb.Entity, kb.Place) error) error) (*spool, error) {
	entities, err := newSpool()
	if err != nil {
		return nil, err
	}
	bar := progress.Start(ctx, what, 0)
	defer bar.Done()
	err = fill(func(entity kb.Entity, place kb.Place) error {
		bar.Add(1)
		return entities.add(entity, place)
	})
	if err == nil {
		err = entities.checkIDs(ctx)
	}
	if err != nil {
		entities.close()
		return nil, err
	}
	return entities, nil
}
