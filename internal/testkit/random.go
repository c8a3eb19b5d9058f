package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hudi-go/hudi/schema"
)

// RandomType returns any type that a table can hold, nested up to the given depth.
func RandomType(r *rand.Rand, depth int) *schema.Type {
	kinds := int(schema.Map)
	if depth == 0 {
		kinds = int(schema.Timestamp)
	}
	t := &schema.Type{Kind: schema.Kind(1 + r.IntN(kinds))}
	if depth > 0 && r.IntN(3) == 0 {
		t.Kind = schema.Struct + schema.Kind(r.IntN(3))
	}
	switch t.Kind {
	case schema.Fixed:
		t.Size = 1 + r.IntN(20)
	case schema.Enum:
		t.Symbols = []string{"A", "B", "C"}
	case schema.Decimal:
		precision := 1 + r.IntN(schema.MaxPrecision)
		t = schema.DecimalOf(precision, r.IntN(precision+1))
	case schema.Time:
		t.Unit = schema.Unit(r.IntN(2))
	case schema.Timestamp:
		t.Unit, t.Local = schema.Unit(r.IntN(3)), r.IntN(2) == 0
	case schema.Struct:
		t.Fields = RandomFields(r, 1+r.IntN(3), depth-1)
	case schema.List, schema.Map:
		t.Elem = RandomType(r, depth-1)
	}
	t.Nullable = r.IntN(3) > 0
	return t
}

// RandomFields returns n fields of random types.
func RandomFields(r *rand.Rand, n, depth int) []schema.Field {
	fields := make([]schema.Field, n)
	for i := range fields {
		fields[i] = schema.Field{Name: fmt.Sprint("f", i), Type: RandomType(r, depth)}
	}
	return fields
}

// RandomValue returns a value as a read into maps gives it. A scalar is one of about variety values.
func RandomValue(r *rand.Rand, t *schema.Type, variety int) any {
	if t.Nullable && r.IntN(5) == 0 {
		return nil
	}
	switch t.Kind {
	case schema.Struct:
		members := map[string]any{}
		for _, f := range t.Fields {
			members[f.Name] = RandomValue(r, f.Type, variety)
		}
		return members
	case schema.List:
		elements := make([]any, r.IntN(4))
		for i := range elements {
			elements[i] = RandomValue(r, t.Elem, variety)
		}
		return elements
	case schema.Map:
		entries := map[string]any{}
		for range r.IntN(3) {
			entries[fmt.Sprint("k", r.IntN(5))] = RandomValue(r, t.Elem, variety)
		}
		return entries
	}
	return randomScalar(rand.New(rand.NewPCG(uint64(r.IntN(variety)), 7)), t)
}

func randomScalar(r *rand.Rand, t *schema.Type) any {
	n := int64(r.Uint64()) >> r.IntN(64)
	bytes := make([]byte, max(t.Size, r.IntN(40)))
	for i := range bytes {
		bytes[i] = byte(r.Uint32() | r.Uint32())
	}
	tick := time.Second / time.Duration(t.Unit.PerSecond())
	switch t.Kind {
	case schema.Boolean:
		return n%2 == 0
	case schema.Int:
		return int32(n)
	case schema.Long:
		return n
	case schema.Float:
		return float32(n) / 8
	case schema.Double:
		return []float64{float64(n) / 3, float64(n), math.Inf(-1), 0}[r.IntN(16)/5]
	case schema.String:
		return strings.Repeat([]string{"a", "é", "日", "😀", "shared prefix "}[r.IntN(5)], r.IntN(3)*r.IntN(30)) + strings.Repeat(fmt.Sprint(n), r.IntN(2))
	case schema.Bytes:
		return bytes
	case schema.Fixed:
		return bytes[:t.Size]
	case schema.Enum:
		return t.Symbols[r.IntN(len(t.Symbols))]
	case schema.Decimal:
		return randomDecimal(r, t)
	case schema.Date:
		return time.Unix(n%100_000*86400, 0).UTC()
	case schema.Time:
		return time.Duration(r.Int64N(int64(24*time.Hour/tick))) * tick
	default:
		return time.Unix(0, n/int64(tick)/2*int64(tick)).UTC()
	}
}

func randomDecimal(r *rand.Rand, t *schema.Type) string {
	digits := func(n int) (text string) {
		for range n {
			text += fmt.Sprint(r.IntN(10))
		}
		return text
	}
	text := strings.TrimLeft(digits(r.IntN(t.Precision-t.Scale+1)), "0")
	if text == "" {
		text = "0"
	}
	if t.Scale > 0 {
		text += "." + digits(t.Scale)
	}
	if strings.Trim(text, "0.") != "" && r.IntN(2) == 0 {
		return "-" + text
	}
	return text
}
