package kubectl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/textfile"
)

func linkCommand(connect connector) *cobra.Command {
	return connect.run(&cobra.Command{
		Use:   "link LINKER [FILE...]",
		Short: "Link text with a Linker, through a port-forward",
		Long:  "Link text with a Linker, through a port-forward and with its token. Each line is a document: plain text, or a JSON object.",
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

// eachDocument visits the JSON form of each line that is not blank, in files or else on standard input.
func eachDocument(command *cobra.Command, files []string, visit func(place string, document []byte) error) error {
	read := func(name string, r io.Reader) error {
		return textfile.Lines(name, r, func(number int, line []byte) (err error) {
			place := fmt.Sprint(name, ":", number)
			switch trimmed := bytes.TrimSpace(line); {
			case len(trimmed) == 0:
			case trimmed[0] == '{' && json.Valid(trimmed):
				err = visit(place, trimmed)
			case bytes.HasPrefix(trimmed, []byte(`{"`)), string(trimmed) == "{", string(trimmed) == "[", bytes.HasPrefix(trimmed, []byte(`[{`)):
				err = errors.New("it starts as JSON and is not one object; put one whole object on each line")
			default:
				document, _ := json.Marshal(map[string]string{"text": string(line)}) // A string cannot fail.
				err = visit(place, document)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", place, err)
			}
			return nil
		})
	}
	if len(files) > 0 {
		return textfile.Walk(command.Context(), files, read)
	}
	const name = "standard input"
	r, err := textfile.Decode(name, command.InOrStdin())
	if err != nil {
		return err
	}
	return read(name, r)
}
