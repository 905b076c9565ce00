package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/spill"
)

// readParquet visits a Parquet file as a table whose lines are its rows, from 1.
func readParquet(name string, r io.Reader, layout Layout, visit func(*Table) error) error {
	// The file is read from its end, which a bucket's stream or a decompressor cannot do.
	copied, err := spill.File()
	if err != nil {
		return err
	}
	defer copied.Close()
	size, err := io.Copy(copied, r)
	if err != nil {
		return err
	}
	t := &Table{Name: name}
	var fields []parquet.Field
	var rows int64
	var reader *parquet.GenericReader[any]
	wanted := parquet.Group{}
	if err := decoding(name, "Parquet", func() error {
		file, err := parquet.OpenFile(copied, size, parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(64<<10))
		if err != nil {
			return fmt.Errorf("opening it: %w", err)
		}
		fields, rows = file.Schema().Fields(), file.NumRows()
		for _, field := range fields {
			t.Header, t.Nested = append(t.Header, field.Name()), append(t.Nested, !field.Leaf() || field.Repeated())
			if layout.Ignores == nil || !layout.Ignores(field.Name()) {
				wanted[field.Name()] = exactly(field)
			}
		}
		reader = parquet.NewGenericReader[any](file, parquet.NewSchema("wanted", wanted))
		return nil
	}); err != nil {
		return err
	}
	defer reader.Close()
	if !layout.IsHeader(t.Header) {
		return fault.Input("%s has the columns %.40q; a table needs the columns %s", name, t.Header, layout.Columns)
	}

	var batch []any
	line := 0
	t.next = func() (Row, error) {
		if len(batch) == 0 {
			if err := decoding(name, "Parquet", func() (err error) { batch, err = readBatch(reader, rows-int64(line)); return err }); err != nil {
				return Row{}, err
			}
		}
		values, _ := batch[0].(map[string]any)
		batch, line = batch[1:], line+1
		row := Row{make([]string, len(fields)), line}
		for i, field := range fields {
			if row.Cells[i] = cellOf(field, values[field.Name()]); !utf8.ValidString(row.Cells[i]) {
				return row, t.Invalid(line, fmt.Errorf("the column %.40q holds bytes that are not UTF-8; store it as strings", field.Name()))
			}
		}
		return row, nil
	}
	return visit(t)
}

func readBatch(reader *parquet.GenericReader[any], left int64) ([]any, error) {
	batch := make([]any, 256)
	n, err := reader.Read(batch)
	switch {
	case n > 0 && errors.Is(err, io.EOF):
		err = nil
	case n == 0 && (err == nil || left > 0 && errors.Is(err, io.EOF)):
		err = fmt.Errorf("%d rows are missing", left)
	}
	return batch[:n], err
}

// exactly returns the type to read a column as. The library would round a whole decimal, such as a database's key, to a float.
func exactly(field parquet.Field) parquet.Node {
	if decimal, is := logicalType(field).(*format.DecimalType); is && decimal.Scale == 0 && field.Type().Kind() <= parquet.Int64 {
		return parquet.Optional(parquet.Leaf(parquet.Int64Type))
	}
	return field
}

func logicalType(field parquet.Field) format.LogicalTypeValue {
	if !field.Leaf() || field.Repeated() || field.Type().LogicalType() == nil {
		return nil
	}
	return field.Type().LogicalType().Value
}

func cellOf(field parquet.Field, value any) string {
	if raw, is := value.([]byte); is && len(raw) == len(uuid.UUID{}) {
		if _, is := logicalType(field).(*format.UUIDType); is {
			return uuid.UUID(raw).String()
		}
	}
	switch v := asText(reflect.ValueOf(value)).(type) {
	case nil:
		return ""
	case string:
		return v
	default:
		encoded, _ := json.Marshal(v) // Strings in maps and lists cannot fail.
		return string(encoded)
	}
}

// asText turns a value, or each one inside it, into a string. Inside a map, the library gives values of types that it makes up.
func asText(value reflect.Value) any {
	if !value.IsValid() {
		return nil
	}
	switch v := value.Interface().(type) {
	case []byte:
		return string(v)
	case *big.Float:
		return v.Text('f', -1)
	}
	switch value.Kind() {
	case reflect.String:
		return value.String()
	case reflect.Float32, reflect.Float64:
		if math.IsNaN(value.Float()) { // as data frames write a missing value
			return nil
		}
		return strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits())
	case reflect.Pointer, reflect.Interface:
		return asText(value.Elem())
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = asText(value.Index(i))
		}
		return items
	case reflect.Map:
		members := map[string]any{}
		for key, member := range value.Seq2() {
			members[fmt.Sprint(key)] = asText(member)
		}
		return members
	case reflect.Struct:
		members := map[string]any{}
		for field, member := range value.Fields() {
			if field.IsExported() {
				members[field.Name] = asText(member)
			}
		}
		if value.NumField() == 1 && len(members) == 1 { // a level of a list
			return members[value.Type().Field(0).Name]
		}
		return members
	default:
		return fmt.Sprint(value)
	}
}
