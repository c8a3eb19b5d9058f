package jdbc

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func TestNamesAreQuoted(t *testing.T) {
	for _, c := range []struct {
		*dialect
		table, want string
	}{
		{postgres, `Shop.Ordérs`, `"shop"."ordérs"`},
		{postgres, `"My.Shop"."a""b"`, `"My.Shop"."a""b"`},
		{postgres, " (select (1)\nas n) AS q", "(select (1)\nas n) AS q"},
		{mySQL, "shop-1.`Or``der`", "`shop-1`.`Or``der`"},
		{postgres, `orders; SELECT 1`, ""},
		{postgres, `(select 1)`, ""},
		{mySQL, ``, ""},
	} {
		if got, _, err := c.relation(c.table); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %s, %v", c.table, got, err)
		}
	}
}

func TestTiesTellNewRows(t *testing.T) {
	listed := func(fingerprints ...uint64) tie { return tie{int64(len(fingerprints)), fingerprints} }
	for i, c := range []struct {
		before, now tie
		want        bool
	}{
		{listed(1, 2), listed(1, 2), false},
		{listed(1, 2), listed(2), false},
		{listed(1, 2), listed(3), true},
		{listed(1, 2), listed(1, 1), true},
		{listed(1, 2), tie{count: 5000}, true},
		{tie{count: 5000}, listed(3), false},
		{tie{count: 5000}, tie{count: 5001}, true},
	} {
		if got := testkit.Must(parseTie(c.before.String())).grewTo(c.now); got != c.want {
			t.Errorf("case %d: got %v", i, got)
		}
	}
	if _, err := parseTie("topic-id"); err == nil {
		t.Error("another source's state was accepted")
	}
}

func TestMySQLValuesGoIntoSparksTable(t *testing.T) {
	var fields []field
	for _, name := range []string{"BIT", "TINYINT", "UNSIGNED BIGINT", "TIME", "DATETIME"} {
		f := field{name: name, sqlType: mySQL.describe(name)}
		if f.natural = (&schema.Type{Kind: f.kind, Nullable: true}); f.digits > 0 {
			f.natural = decimalType(f.digits, 0)
		}
		fields = append(fields, f)
	}
	stored := schema.Of[struct {
		TinyInt bool
		Time    time.Time
	}]()
	c := newCells(fields)
	for _, row := range [][]any{
		{[]byte{1, 2}, int64(1), uint64(1 << 63), []byte("10:00:00.5"), time.Date(2024, 3, 1, 10, 0, 0, 0, time.FixedZone("", 3600))},
		{nil, nil, nil, []byte("838:59:59"), nil},
		{nil, int64(0), []byte("1"), nil, []byte("0000-00-00 00:00:00")},
	} {
		for i, value := range row {
			testkit.Must(0, c.dests[i].(*cell).Scan(value))
		}
	}
	to := conversion{table: "t", incremental: 2, schema: testkit.Must(schemaOf(fields, stored)), from: []int{0, 1, 2, 3, 4}, zeroIsNull: true}
	batch := to.batch(c)
	values, _, err := rows.FromArrow(batch.Rows, 0, int(batch.Rows.NumRows()))
	var got []string
	for row := range testkit.Must(values, err).Len {
		got = append(got, fmt.Sprint(rows.ToMap(values, to.schema.Fields(), row)))
	}
	if want := []string{
		"map[BIT:258 DATETIME:2024-03-01 10:00:00 +0000 UTC TIME:1970-01-01 10:00:00.5 +0000 UTC TINYINT:true UNSIGNED_BIGINT:9223372036854775808]",
		"map[BIT:<nil> DATETIME:<nil> TIME:<nil> TINYINT:false UNSIGNED_BIGINT:1]",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if len(batch.Bad) != 1 || !strings.Contains(string(batch.Bad[0].Raw), `"TIME":"838:59:59"`) || !strings.HasSuffix(batch.Origin(1).Place, " at UNSIGNED BIGINT 1") {
		t.Errorf("got the bad records %v, and the place %s", batch.Bad, batch.Origin(1).Place)
	}
}
