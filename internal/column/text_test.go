package column

import (
	"math/big"
	"testing"

	"github.com/hudi-go/hudi/schema"
)

func TestText(t *testing.T) {
	price, long := schema.DecimalOf(4, 2), &schema.Type{Kind: schema.Long}
	millis, date := &schema.Type{Kind: schema.Timestamp, Unit: schema.Millis}, &schema.Type{Kind: schema.Date}
	const refused = ""
	for _, c := range []struct {
		t          *schema.Type
		text, want string
	}{
		{price, "39.9", "39.90"}, {price, "-.05", "-0.05"}, {price, "+1.5E1", "15.00"}, {price, "0099.990", "99.99"}, {price, "0e30", "0.00"},
		{price, "100", refused}, {price, "0.001", refused}, {price, "1,5", refused}, {price, ".", refused}, {price, "1e", refused},
		{long, "-9223372036854775808", "-9223372036854775808"}, {long, "1e3", "1000"}, {long, "9223372036854775808", refused}, {long, "1.5", refused},
		{&schema.Type{Kind: schema.Float}, "1.1", "1.1"}, {&schema.Type{Kind: schema.Float}, "1e39", refused}, {&schema.Type{Kind: schema.Double}, "0x10", refused},
		{millis, "2024-01-31 10:00:00.1239+01:00", "2024-01-31T09:00:00.123Z"}, {millis, "1969-12-31T23:59:59.9999", "1969-12-31T23:59:59.999Z"},
		{&schema.Type{Kind: schema.Timestamp, Local: true}, "2024-01-31T10:00:00+01:00", "2024-01-31T10:00:00"},
		{date, "1969-12-31", "1969-12-31"}, {date, "2024-01-31T10:00:00Z", refused}, {date, "2024-02-30", refused},
		{&schema.Type{Kind: schema.Time}, "23:59:59.5", "23:59:59.5"},
	} {
		v, got := New(c.t), refused
		if v.AppendText(c.text) == nil {
			got = string(v.Text(nil, 0))
		}
		if got != c.want {
			t.Errorf("%q as %v: got %q, want %q", c.text, c.t, got, c.want)
		}
	}
}

func FuzzDecimal(f *testing.F) {
	f.Add("-1234567890123456789012345678.0123456789", 10)
	f.Add("12.5e-1", 2)
	f.Fuzz(func(t *testing.T, text string, scale int) {
		v := New(schema.DecimalOf(schema.MaxPrecision, int(uint(scale)%39)))
		if v.AppendText(text) != nil {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		got, _ := new(big.Rat).SetString(string(v.Text(nil, 0)))
		stored, err := DecimalFromBigEndian(AppendBigEndian(nil, v.Decimal(0), 0))
		if want == nil || got.Cmp(want) != 0 || err != nil || stored != v.Decimal(0) || v.Check(nil) != nil {
			t.Errorf("%q became %v, and was stored as %v", text, got, stored)
		}
	})
}
