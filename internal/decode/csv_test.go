package decode_test

import (
	"errors"
	"testing"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

var csvLayouts = []string{
	"id,name,x\n1,a b,2.5\n2,,\n",
	" ID , Name ,X\r\n1,a b, 2.5 \r\n\r\n,,\r\n2,,",
	"id, name, x\n1, a b, 2.5\n2, , \n",
	"id;name;x\r1;a b;2,5\r2;;\r",
	"id\tname\tx\t\n1\ta b\t2.5\t\n2\t\t\n",
	"sep=|\nid|name|x\n1|a b|2.5\n2||\n",
	"Orders, January\nby Ann\n\nid;name;x\n1;a b;2,5\n2;;\n",
	"Orders,,,\n,id,name,x\n,1, \"a b\" ,2.5\n,2,,\"\"\n",
	"\"id\",\"name\",\"x\"\n\"1\",\"a b\",\"2.5\"\n\"\",\"\",\"\"\n\"2\",,\"\"\n",
	"_hoodie_record_key,x,name,id\nk,2.5,a b,1\nk,NULL,,2\n",
}

func TestCSVLayouts(t *testing.T) {
	for _, text := range csvLayouts {
		expectRows(t, csvOf(text), wantTable, "id=1 name=\"a b\" x=2.5\nid=2")
		if s, err := csvOf(text).Schema(t.Context()); err != nil || len(s.Fields()) != 3 {
			t.Errorf("%q: inferred %v, %v", text, s, err)
		}
	}
	if in := must(inputs(csvOf("id\n1\n"), wantTable))[0]; in.Cols[1] != nil {
		t.Error("a column that the header lacks is not nil")
	}
	expectRows(t, csvOf("other,id\na,1\n"), rows.Want{Row: table.Row(), IgnoreOthers: true}, "id=1")
}

func TestCSVCells(t *testing.T) {
	dayFirst, monthFirst := decode.CSVOptions{DateOrder: decode.DayFirst}, decode.CSVOptions{DateOrder: decode.MonthFirst}
	point, comma := decode.CSVOptions{DecimalMark: '.'}, decode.CSVOptions{DecimalMark: ','}
	for _, c := range []struct {
		options            decode.CSVOptions
		column, cell, want string
	}{
		{column: "name", cell: `""`, want: `""`},
		{column: "name", cell: ` 5" pipe`, want: `" 5\" pipe"`},
		{column: "name", cell: `'=1`, want: `"'=1"`},
		{column: "name", cell: `"'=1"`, want: `"=1"`},
		{decode.CSVOptions{Raw: true}, "name", `"'=1"`, `"'=1"`},
		{column: "ok", cell: "No", want: "false"},
		{column: "x", cell: `"-1,234.5"`, want: "-1234.5"},
		{column: "x", cell: "1'234'567", want: "1234567"},
		{column: "x", cell: "\u22121.234", want: "-1.234"},
		{point, "x", `"1,234"`, "1234"},
		{comma, "x", `"1,234"`, "1.234"},
		{comma, "x", "1.234", "1234"},
		{column: "day", cell: "2024/1/31", want: `"2024-01-31"`},
		{column: "day", cell: "20240131", want: `"2024-01-31"`},
		{column: "day", cell: "31-JAN-2024", want: `"2024-01-31"`},
		{column: "day", cell: `"Wednesday, January 31st, 2024"`, want: `"2024-01-31"`},
		{column: "day", cell: "01.02.2024", want: `"2024-02-01"`},
		{column: "day", cell: "1/31/2024 12:00 AM", want: `"2024-01-31"`},
		{column: "day", cell: "31/1/2024", want: `"2024-01-31"`},
		{dayFirst, "day", "01/02/2024", `"2024-02-01"`},
		{monthFirst, "day", "01/02/2024", `"2024-01-02"`},
		{column: "at", cell: "31 Jan 2024 3:04:05.5 pm +01:00", want: `"2024-01-31T14:04:05.5Z"`},
		{column: "at", cell: "2024-01-31 15:04:05 UTC", want: `"2024-01-31T15:04:05Z"`},
		{column: "clock", cell: "3:04 PM", want: `"15:04:00"`},
	} {
		source := decode.CSV(file("a.csv", "id,"+c.column+"\n0,"+c.cell), c.options)
		expectRows(t, source, wantTable, "id=0 "+c.column+"="+c.want)
	}
	expectRowError(t, decode.CSV(file("a.csv", "day\n1/31/2024"), dayFirst), "does not fit date")
	expectRowError(t, decode.CSV(file("a.csv", "x\n1.5"), comma), "not a number with the decimal mark ','")
}

var csvFaults = map[string]string{
	"\n":                     "the file has no header",
	"id,nope\n1,2":           `a.csv line 1, field "nope": the table has no such field`,
	"id,ID\n1,2":             `field "ID": it is given twice`,
	"id,name\n1,\"a\nb\"\n2": "line 4: the row has 1 cells, but the header on line 1 has 2",
	"id,name\n1,a,b\n2,c,d":  `line 2: "b" is in column 3`,
	"id,name\n1,a\nid,name":  "line 3: the row repeats the header",
	"id,name\n1,\"a\n2,b\n":  "line 2: a quote is not closed",
	"id,name\n1,\"a\"b\n":    "line 2: text follows a closing quote",
	"id,name\n1,\xe9\n":      "line 2: the text is not valid UTF-8",
	"id,\xe9\n1,a\n":         "line 1: the text is not valid UTF-8",
	"id,day\n1,01/02/2024":   `line 2, field "day": "01/02/2024" could be 1 February or 2 January: say which with --date-order`,
	"id,day\n1,31/02/2024":   `"31/02/2024" does not fit date`,
	"id,day\n1,31/01/24":     `"31/01/24" does not fit date`,
	"id,x\n1,\"1,234\"":      `"1,234" could be 1234 or 1.234: say which with --decimal-mark`,
	"id,x\n1,\"1,5\"":        "seems to have a decimal comma",
	"id;x\n1;1.234":          `"1.234" could be 1.234 or 1234`,
	"id,x\n1.000,1":          `"1.000" could be 1.000 or 1000`,
	"id,x\n1,$5":             `"$5" does not fit double`,
	"id,tags\n1,[] []":       "more text follows the value",
}

func TestCSVFaults(t *testing.T) {
	for text, message := range csvFaults {
		expectRowError(t, csvOf(text), message)
	}
	for _, options := range []decode.CSVOptions{{Separator: '"'}, {DecimalMark: ';'}, {DateOrder: "ymd"}} {
		if _, err := inputs(decode.CSV(file("a.csv", "id\n1"), options), wantTable); !errors.Is(err, errs.Invalid) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func FuzzCSV(f *testing.F) {
	for text := range csvFaults {
		f.Add(text)
	}
	for _, text := range csvLayouts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkRows(t, csvOf(text)) })
}
