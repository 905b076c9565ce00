package kubectl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/internal/linkdiff"
)

func diffCommand(connect connector) *cobra.Command {
	var against string
	command := connect.run(&cobra.Command{
		Use:   "diff LINKER [FILE...]",
		Short: "Show the links that two revisions make differently",
		Long: `Show the links that two revisions make differently: a Linker's serving revision, and the
one that it is rolling out or that another Linker serves. Pause the Linker before you change
it, and the new revision starts but gets no traffic.`,
		Example: `  kubectl linkfleet diff news examples/sentences.jsonl
  kubectl linkfleet diff news --against staging examples/sentences.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		sides, err := c.openSides(command.Context(), args[0], against)
		if err != nil {
			return err
		}
		table, documents, changed := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 3, ' ', 0), 0, 0
		fmt.Fprintf(table, "DOCUMENT\tSPAN\tTEXT\t%s\t%s\n", sides[0].revision, sides[1].revision)
		err = eachDocument(command, args[1:], func(place string, document []byte) error {
			links, texts := [2]linkdiff.Links{{}, {}}, map[linkdiff.Span]string{}
			for i, side := range sides {
				linked, err := side.linkItself(command.Context(), document)
				if err != nil {
					return err
				}
				for _, m := range linked.Mentions {
					links[i][m.Span], texts[m.Span] = m.Entity, m.Text
				}
				place = cmp.Or(linked.ID, place)
			}
			documents++
			for _, span := range linkdiff.Changed(links[0], links[1]) {
				changed++
				fmt.Fprintf(table, "%s\t%d-%d\t%s\t%s\t%s\n", inert.Line(place), span.Start, span.End, inert.Line(texts[span]), entityCell(links[0][span]), entityCell(links[1][span]))
			}
			return nil
		})
		if err = cmp.Or(table.Flush(), err); err == nil {
			command.PrintErrf("%d mentions differ in %d documents.\n", changed, documents)
		}
		return err
	})
	command.Flags().StringVar(&against, "against", "", "another Linker, whose serving revision is the second")
	return command
}

func (c *cluster) openSides(ctx context.Context, name, against string) (sides [2]*tunnel, err error) {
	for i, name := range []string{name, cmp.Or(against, name)} {
		linker, err := c.linker(ctx, name)
		if err != nil {
			return sides, err
		}
		revision := linker.Status.Serving()
		if i == 1 && against == "" {
			if revision = linker.Status.InRole(v1.RoleStarting); revision == nil {
				return sides, fmt.Errorf("no revision of Linker %s is being rolled out; pause it before the next change, or name another with --against", linker.Name)
			}
		}
		if sides[i], err = c.openTunnel(ctx, linker, revision); err != nil {
			return sides, err
		}
	}
	return sides, nil
}

type linkedDocument struct {
	ID       string
	Mentions []struct {
		linkdiff.Span
		Text, Entity string
	}
}

// linkItself asks again when the router passes the request to a canary.
func (t *tunnel) linkItself(ctx context.Context, document []byte) (linked linkedDocument, err error) {
	const attempts = 200
	for range attempts {
		answer, revision, err := t.link(ctx, document)
		if err != nil {
			return linked, err
		}
		if revision == t.revision {
			return linked, json.Unmarshal(answer, &linked)
		}
	}
	return linked, fmt.Errorf("revision %s passes all its requests to the new one; compare at an earlier step", t.revision)
}
