package jdbc

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// conversion turns cells into rows of a round's schema.
type conversion struct {
	table       string
	incremental int // among the cells; -1 if there is none
	schema      *schema.Schema
	from        []int // the cell of each of the schema's fields, or -1
	zeroIsNull  bool  // MySQL's date 0000-00-00
}

func (to *conversion) batch(c *cells) source.Batch {
	var b source.Batch
	var origins []int32
	out, arrays := column.NewBatch(to.schema.Fields()), &arrayParser{}
	for row := range c.len() {
		if err := to.appendRow(out, c, row, arrays); err != nil {
			b.Bad = append(b.Bad, source.BadRecord{Record: to.record(c, row), Err: err})
			for _, v := range out.Cols {
				v.Truncate(out.Len)
			}
			continue
		}
		out.Len, origins = out.Len+1, append(origins, int32(row))
	}
	b.Rows = rows.ToArrow(out, to.schema.Arrow())
	b.Origin = func(row int) source.Record { return to.record(c, int(origins[row])) }
	return b
}

func (to *conversion) appendRow(out *column.Batch, c *cells, row int, arrays *arrayParser) (err error) {
	for i, from := range to.from {
		dst := out.Cols[i]
		if from < 0 {
			err = rows.AppendDefault(dst, to.schema.Fields()[i])
		} else {
			f, text := &c.fields[from], column.StringOf(c.cols[from].At(row))
			switch isDate := f.kind == schema.Date || f.kind == schema.Timestamp; {
			case c.cols[from].IsNull(row), to.zeroIsNull && isDate && strings.HasPrefix(text, "0000-00-00"):
				dst.AppendNulls(1)
			case f.array && dst.Type.Kind == schema.List:
				err = arrays.append(dst, f.kind, text)
			default:
				err = appendCell(dst, f.kind, text)
			}
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", to.schema.Fields()[i].Name, err)
		}
	}
	return nil
}

// appendCell appends the text of a value that has the given kind in the database.
func appendCell(dst *column.Vector, kind schema.Kind, text string) error {
	switch to := dst.Type.Kind; {
	case to == schema.Bytes, to == schema.Fixed:
		return dst.AppendBytes(column.View(text))
	case to == schema.Boolean:
		if b, err := strconv.ParseBool(text); err == nil {
			return dst.AppendBool(b)
		}
	case to == schema.Timestamp && kind == schema.Time:
		return dst.AppendText("1970-01-01T" + text) // as Spark has it
	case to == schema.Timestamp:
		if t, err := time.Parse(time.DateTime, text); err == nil { // sooner than trying every layout
			return dst.AppendTime(t)
		}
	}
	return dst.AppendText(text)
}

// arrayParser reads PostgreSQL's text of an array.
type arrayParser struct {
	plan  pgtype.ScanPlan
	array pgtype.Array[pgtype.Text]
}

func (p *arrayParser) append(dst *column.Vector, kind schema.Kind, text string) error {
	if p.plan == nil {
		p.plan = pgtype.NewMap().PlanScan(pgtype.TextArrayOID, pgtype.TextFormatCode, &p.array)
	}
	if err := p.plan.Scan(column.View(text), &p.array); err != nil {
		return err
	}
	if len(p.array.Dims) > 1 {
		return errors.New("an array of several dimensions does not fit a list: cast it to text in a query")
	}
	for _, e := range p.array.Elements {
		if !e.Valid {
			dst.Children[0].AppendNulls(1)
			continue
		}
		if kind == schema.Bytes {
			raw, err := hex.DecodeString(strings.TrimPrefix(e.String, `\x`))
			if err != nil {
				return err
			}
			e.String = column.StringOf(raw)
		}
		if err := appendCell(dst.Children[0], kind, e.String); err != nil {
			return err
		}
	}
	dst.EndList()
	return nil
}

// record places a row by its content, since a database's rows have no order. Its raw form is a JSON object of its cells.
func (to *conversion) record(c *cells, row int) source.Record {
	place := fmt.Sprintf("%s row %016x", to.table, c.fingerprint(row))
	if i := to.incremental; i >= 0 && !c.cols[i].IsNull(row) {
		place += fmt.Sprintf(" at %s %s", c.fields[i].name, c.cols[i].At(row))
	}
	var raw jx.Encoder
	raw.ObjStart()
	for i, v := range c.cols {
		switch raw.FieldStart(c.fields[i].name); {
		case v.IsNull(row):
			raw.Null()
		case c.fields[i].natural.Kind == schema.Bytes:
			raw.Base64(v.At(row))
		default:
			raw.ByteStr(v.At(row))
		}
	}
	raw.ObjEnd()
	return source.Record{Place: place, Raw: raw.Bytes()}
}
