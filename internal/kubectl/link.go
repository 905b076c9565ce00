package kubectl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/textfile"
)

func linkCommand(connect connector) *cobra.Command {
	return connect.run(&cobra.Command{
		Use:   "link LINKER [FILE...]",
		Short: "Link text with a Linker, through a port-forward",
		Long:  "Link text with a Linker, through a port-forward and with its token. The input is plain text or JSON Lines, with a document on each line.",
		Example: `  echo "Marie Curie was born in Warsaw." | kubectl linkfleet link news
  kubectl linkfleet link news examples/sentences.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}, func(c *cluster, command *cobra.Command, args []string) error {
		linker, err := c.linker(command.Context(), args[0])
		if err != nil {
			return err
		}
		router, err := c.openTunnel(command.Context(), linker, linker.Status.Serving())
		if err != nil {
			return err
		}
		return eachDocument(command, args[1:], func(_ string, document []byte) error {
			linked, _, err := router.link(command.Context(), document)
			if err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n", linked)
			}
			return err
		})
	})
}

// eachDocument visits the JSON form of each document, in files or else on standard input.
func eachDocument(command *cobra.Command, files []string, visit func(place string, document []byte) error) error {
	return textfile.WalkArgs(command.Context(), files, command.InOrStdin(), func(name string, r io.Reader) error {
		return textfile.Documents(name, r, textfile.AnyForm, func(number int, line []byte, form textfile.Form) error {
			place := fmt.Sprint(name, ":", number)
			if form == textfile.PlainText {
				line, _ = json.Marshal(map[string]string{"text": string(line)}) // A string cannot fail.
			} else if line = bytes.TrimSpace(line); line[0] != '{' || !json.Valid(line) {
				return fmt.Errorf(`%s: the input starts as JSON, and this is not an object; put one such as {"text":"…"} on each line`, place)
			}
			if err := visit(place, line); err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
			return nil
		})
	})
}
