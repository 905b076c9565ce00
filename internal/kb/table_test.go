package kb

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/table"
)

// workbook has the same bytes on each run, so that seeded damage to it does too.
func workbook(t testing.TB) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	var failures []error
	for _, sheet := range []struct {
		name string
		rows map[string][]any
	}{
		{"Sheet1", map[string][]any{"A1": {"Notes on this file"}}},
		{"Agents", map[string][]any{"B1": {"Our agents"}, "B3": {"ID", "Name", "Aliases", "Popularity"}, "B4": {7, "Bond", "JB\n007", 1234}, "B6": {4006381333931, "Pen", nil, 1.125}}},
		{"Places", map[string][]any{"A1": {"id", "label"}, "A2": {"t", "東京"}}},
		{"Old", map[string][]any{"A1": {"id", "label"}, "A2": {"e", "Edo"}}},
	} {
		_, err := book.NewSheet(sheet.name)
		for _, cell := range slices.Sorted(maps.Keys(sheet.rows)) {
			failures = append(failures, err, book.SetSheetRow(sheet.name, cell, new(sheet.rows[cell])))
		}
	}
	for _, styled := range [][2]string{{"B4", "000"}, {"E4", "#,##0"}, {"B6", "0.00E+00"}} {
		cell, format := styled[0], styled[1]
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		failures = append(failures, err, book.SetCellStyle("Agents", cell, cell, style))
	}
	var content bytes.Buffer
	if err := errors.Join(append(failures, book.SetSheetVisible("Old", false), book.Write(&content))...); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestWorkbook(t *testing.T) {
	want := []Entity{
		{ID: "007", Labels: texts{"mul": "Bond"}, Aliases: lists{"mul": {"JB", "007"}}, Popularity: 1234},
		{ID: "4006381333931", Labels: texts{"mul": "Pen"}, Popularity: 1.125},
		{ID: "t", Labels: texts{"mul": "東京"}},
	}
	content := workbook(t)
	got, lines, err := parse(t.Context(), "kb.xlsx", content)
	if diff := cmp.Diff(want, got) + cmp.Diff([]int{4, 6, 2}, lines); diff != "" || err != nil {
		t.Error(err, diff)
	}
	if got, _, err := (Options{Sheet: "old"}).parse(t.Context(), "kb.xlsx", content); err != nil || len(got) != 1 || got[0].ID != "e" {
		t.Errorf("a hidden sheet that is asked for gives %v, %v", got, err)
	}
	for sheet, want := range map[string]string{"Sheet1": "kb.xlsx[Sheet1]: found no header", "New": `kb.xlsx has no sheet "New"; its sheets are ["Sheet1" "Agents"`} {
		if _, _, err := (Options{Sheet: sheet}).parse(t.Context(), "kb.xlsx", content); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func parquetFile(t testing.TB) string {
	t.Helper()
	type row struct {
		Label      *string
		ID         int64
		Embedding  []float32         `parquet:"embedding,list"`
		Aliases    []string          `parquet:"aliases,list"`
		Texts      map[string]string `parquet:"descriptions"`
		Popularity float64
		Lang       string
	}
	var content bytes.Buffer
	if err := parquet.Write(&content, []row{
		{new("Bond"), 7, []float32{1}, []string{"a|b", "JB"}, texts{"de": "Spion"}, 1.125, "en"},
		{nil, 1 << 60, nil, []string{"Q"}, nil, math.NaN(), ""},
		{new("James Bond"), 7, nil, nil, nil, 0, "de"},
	}); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestParquet(t *testing.T) {
	want := []Entity{
		{ID: "1152921504606846976", Aliases: lists{"mul": {"Q"}}},
		{ID: "7", Labels: texts{"en": "Bond", "de": "James Bond"}, Aliases: lists{"en": {"a|b", "JB"}}, Descriptions: texts{"de": "Spion"}, Popularity: 1.125},
	}
	got, lines, err := parse(t.Context(), "part-0", parquetFile(t))
	if diff := cmp.Diff(want, got) + cmp.Diff([]int{2, 1}, lines); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestParquetListsByLanguage(t *testing.T) {
	schema := parquet.NewSchema("kb", parquet.Group{
		"id": parquet.Decimal(0, 9, parquet.Int32Type), "aliases": parquet.Map(parquet.String(), parquet.List(parquet.String())),
	})
	text := func(value string, repetition, definition, column int) parquet.Value {
		return parquet.ValueOf(value).Level(repetition, definition, column)
	}
	var content bytes.Buffer
	w := parquet.NewWriter(&content, schema)
	_, err := w.WriteRows([]parquet.Row{{text("de", 0, 1, 0), text("Köln", 0, 2, 1), text("Cöln", 2, 2, 1), parquet.Int32Value(123456789).Level(0, 0, 2)}})
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	got, _, err := parse(t.Context(), "kb.parquet", content.String())
	if diff := cmp.Diff([]Entity{{ID: "123456789", Aliases: lists{"de": {"Köln", "Cöln"}}}}, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestMappedColumns(t *testing.T) {
	var o Options
	for _, pair := range []string{"id=SKU", "label_de = Artikel", "aliases=Kurz", "ignore=lables"} {
		if err := o.Columns.Set(pair); err != nil {
			t.Fatal(err)
		}
	}
	want := []Entity{{ID: "007", Labels: texts{"de": "Stift"}, Aliases: lists{"mul": {"St", "Pen"}}}}
	for _, content := range []string{
		"id;sku;ARTIKEL;Kurz;synonyms;lables\n1;007;Stift;St;\"[\"\"Pen\"\"]\";x\n",
		`{"id":1,"sku":"007","Artikel":"Stift","kurz":"St","synonyms":["Pen"],"lables":"x"}`,
	} {
		got, _, err := o.parse(t.Context(), "kb", content)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", content, err, diff)
		}
	}
	for want, mapped := range map[string]table.Mapped{"no file has a column": {Field: "aliases", Heading: "Short"}, "the field comes first": {Field: "sku", Heading: "id"}} {
		if _, _, err := (Options{Columns: table.Mapping{mapped}}).parse(t.Context(), "kb", good); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTabsWithoutQuoting(t *testing.T) {
	got, _, err := parse(t.Context(), "kb.tsv", "id\tlabel\na\t\"Weird Al\" Yankovic\nb\t\"say \"\"hi\"\"\"\n")
	if err != nil || len(got) != 2 || got[0].Label() != `"Weird Al" Yankovic` || got[1].Label() != `say "hi"` {
		t.Errorf("got %v, %v", got, err)
	}
}

// A damaged file is refused as bad input, and never crashes the program.
func FuzzBinaryTables(f *testing.F) {
	f.Add(workbook(f))
	f.Add(parquetFile(f))
	f.Fuzz(func(t *testing.T, content string) {
		if _, _, err := parse(t.Context(), "kb", content); err != nil && !fault.IsInput(err) {
			t.Fatal(err)
		}
	})
}
