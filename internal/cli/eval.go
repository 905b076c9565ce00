package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/eval"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/router/candidates"
)

func evalCommand() *cobra.Command {
	var pipeline pipelineFlags
	var out output
	var options eval.Options
	var page, predictions string
	command := &cobra.Command{
		Use:   "eval --index DIR FILE...",
		Short: "Measure accuracy, by language and by candidate source",
		Long: `Measure accuracy, by language and by candidate source. Files hold linked documents, in
Linkfleet's form, BELA's or ELEVANT's, or are LANG.tsv tables of a name and its entity's id.`,
		Example: `  linkfleet eval --index index gold.jsonl
  linkfleet eval --index index --sources=-transliteration -k 10 am.tsv si.tsv`,
		Args: cobra.MinimumNArgs(1),
	}
	pipeline.register(command)
	pipeline.registerThreshold(command)
	out.register(command)
	command.Flags().IntVarP(&options.K, "top", "k", 5, "the rank at which recall is taken")
	command.Flags().BoolVar(&options.ByFile, "by-file", false, "give a row to each file, not each language")
	command.Flags().StringVar(&page, "html", "", "also write a report to this file, with a precision-recall curve and the errors in their text")
	command.Flags().StringVar(&predictions, "elevant", "", "also write the links to this file, as ELEVANT's simple-jsonl predictions")
	command.RunE = func(command *cobra.Command, files []string) error {
		if err := out.start(command); err != nil {
			return err
		}
		p, err := pipeline.open(command)
		if err != nil {
			return err
		}
		defer p.Close()
		options.Files = files
		report, err := eval.Run(command.Context(), p, options)
		if err != nil {
			return err
		}
		return errors.Join(out.evaluation(report.Rows, options.K), saveReport(page, report.WriteHTML), saveReport(predictions, report.WriteELEVANT))
	}
	return command
}

// saveReport does nothing without a path.
func saveReport(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o644)
}

func (o *output) evaluation(rows []eval.Row, k int) error {
	if !o.pretty {
		for _, row := range rows {
			if err := printJSON(o.w, row); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(o.w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\tmentions\taccuracy\ttop %d\tproposed\ttoken coverage\tprecision\trecall\tF1\tbag F1\tcalibration error\t\n", k)
	for _, row := range rows {
		linking := "\t\t\t\t"
		if l := row.Linking; l != nil {
			linking = fmt.Sprintf("%.1f\t%.1f\t%.1f\t%.1f\t%.1f", l.Precision, l.Recall, l.F1, l.BagF1, l.CalibrationError)
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.1f\t%.1f\t%s\t\n",
			inert.Line(row.Group), row.Mentions, row.Accuracy, row.RecallAtK, row.CandidateRecall, row.TokenCoverage, linking)
	}
	fmt.Fprint(table, "\nsource\tproposed anything\tthe right entity\tit alone\t\n")
	for _, name := range candidates.All.Names() {
		if source, answered := rows[len(rows)-1].Sources[name]; answered {
			fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t\n", name, source.Coverage, source.Recall, source.Alone)
		}
	}
	return table.Flush()
}
