package cli

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/links"
	"github.com/linkfleet/linkfleet/internal/store"
)

func wikipediaCommand() *cobra.Command {
	var dumps, kb []string
	var out string
	command := step(&cobra.Command{
		Use:   "wikipedia --dump FILE --out DIR",
		Short: "Make a knowledge base and linked documents of Wikipedia dumps",
		Long:  "Write kb.jsonl, with an entity for each article, and documents.jsonl, with each paragraph that links to one.",
		Example: `  linkfleet wikipedia --dump swwiki-latest-pages-articles.xml.bz2 --out sw
  linkfleet train --kb sw/kb.jsonl --linked sw/documents.jsonl --out model`,
	}, &out, func(ctx context.Context, to *store.Store) (any, error) {
		extraction, err := links.Extract(ctx, dumps, kb)
		if err != nil {
			return nil, err
		}
		defer extraction.Close()
		counts := map[string]int{}
		write := func(name string, values func(emit func(any) error) error) error {
			return to.Write(ctx, name, func(w io.Writer) error {
				buffered := bufio.NewWriter(w)
				return errors.Join(values(func(value any) error { counts[name]++; return printJSON(buffered, value) }), buffered.Flush())
			})
		}
		if err := write("documents.jsonl", func(emit func(any) error) error {
			return extraction.Documents(ctx, func(d corpus.Document) error { return emit(d) })
		}); err != nil {
			return nil, err
		}
		return counts, write("kb.jsonl", func(emit func(any) error) error {
			for entity := range extraction.Entities() {
				if err := emit(entity); err != nil {
					return err
				}
			}
			return nil
		})
	})
	command.Flags().StringArrayVar(&dumps, "dump", nil, "a pages-articles dump or an Enterprise snapshot, or a folder of them; repeatable")
	command.Flags().StringArrayVar(&kb, "kb", nil, "entities with sitelinks, whose ids the articles take and which join their editions")
	return required(outFlag(command, &out), "dump")
}
