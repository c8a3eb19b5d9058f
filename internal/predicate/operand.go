package predicate

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/internal/tags"
	"github.com/hudi-go/hudi/schema"
)

// The operators that keep the same rows once a bound has moved to a neighbour that the column can hold.
var (
	afterLowering = map[filter.Op]filter.Op{filter.OpLt: filter.OpLe, filter.OpGe: filter.OpGt}
	afterRaising  = map[filter.Op]filter.Op{filter.OpLe: filter.OpLt, filter.OpGt: filter.OpGe}
)

// appendOperand appends a value to compare with. If the column cannot hold it, a
// bound moves and takes the operator with it, and a member of a list is left out.
func (p *Predicate) appendOperand(values *column.Vector, value any) error {
	kind, before := p.typ.Kind, values.Len
	err := rows.AppendValue(values, value)
	// A list has what a write would store, so that a row is found by the value it was given.
	if err == nil && (p.op == filter.OpIn || kind == schema.Float || kind == schema.Double) {
		return nil
	}
	exact := measure(value, p.typ)
	if exact == nil {
		return err
	}
	values.Truncate(before)
	moved := appendNeighbour(values, exact)
	switch {
	case p.op == filter.OpIn && (moved == 0 || kind == schema.Date):
		return err // a float that may have been rounded, or a date with a time of day
	case p.op == filter.OpIn:
		values.Truncate(before)
	case moved < 0:
		p.op = cmp.Or(afterLowering[p.op], p.op)
	case moved > 0:
		p.op = cmp.Or(afterRaising[p.op], p.op)
	}
	return nil
}

// appendNeighbour appends the nearest value on one side of exact, and returns how it compares with exact.
func appendNeighbour(v *column.Vector, exact *big.Rat) int {
	if v.Type.Kind == schema.Float || v.Type.Kind == schema.Double {
		if v.Width == 4 {
			f, _ := exact.Float32()
			column.Push(v, f)
		} else {
			f, _ := exact.Float64()
			column.Push(v, f)
		}
		if f := v.Float(v.Len - 1); !math.IsInf(f, 0) {
			return new(big.Rat).SetFloat64(f).Cmp(exact)
		}
		return exact.Sign()
	}
	n := new(big.Int).Div(exact.Num(), exact.Denom())
	if limit := new(big.Int).Lsh(big.NewInt(1), uint(8*v.Width-1)); n.CmpAbs(limit) >= 0 {
		if n.Sign() < 0 {
			n.Neg(limit)
		} else {
			n.Sub(limit, big.NewInt(1))
		}
	}
	switch v.Width {
	case 4:
		column.Push(v, int32(n.Int64()))
	case 8:
		column.Push(v, n.Int64())
	default:
		low := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64))
		column.Push(v, decimal128.New(new(big.Int).Rsh(n, 64).Int64(), low.Uint64()))
	}
	return new(big.Rat).SetInt(n).Cmp(exact)
}

// measure returns a value exactly, in the units that t stores, or nil if it is not on t's scale.
func measure(value any, t *schema.Type) *big.Rat {
	if t.Kind == schema.Boolean || t.Kind == schema.Fixed || column.WidthOf(t) == 0 {
		return nil
	}
	v := reflect.ValueOf(value)
	switch number, isNumber := value.(json.Number); {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return measure(v.Elem().Interface(), t)
	case tags.IsOptional(v.Type()):
		return measure(tags.ValueOf(v), t)
	case tags.IsTime(v.Type()):
		return measureTime(tags.TimeOf(v), t)
	case isNumber:
		return measureNumber(string(number), t)
	case v.Type() == reflect.TypeFor[time.Duration]() && t.Kind == schema.Time:
		return big.NewRat(v.Int(), 1e9/t.Unit.PerSecond())
	case (v.Kind() == reflect.String || tags.IsText(v.Type())) && (t.Kind < schema.Int || t.Kind > schema.Double):
		return measureText(value, t)
	case v.CanInt():
		return measureNumber(strconv.FormatInt(v.Int(), 10), t)
	case v.CanUint():
		return measureNumber(strconv.FormatUint(v.Uint(), 10), t)
	case v.CanFloat():
		finite := max(-math.MaxFloat64, min(v.Float(), math.MaxFloat64))
		if t.Kind == schema.Decimal && finite == v.Float() {
			return measureNumber(strconv.FormatFloat(finite, 'g', -1, v.Type().Bits()), t) // so that 9.99 is 9.99
		}
		return new(big.Rat).SetFloat64(finite)
	}
	return nil
}

func measureText(value any, t *schema.Type) *big.Rat {
	texts := column.New(&schema.Type{Kind: schema.String})
	if rows.AppendValue(texts, value) != nil {
		return nil
	}
	text := string(texts.At(0))
	if t.Kind == schema.Decimal {
		return measureNumber(text, t)
	}
	if at, ok := column.ParseTimestamp(text); ok {
		return measureTime(at, t)
	}
	if clock := column.New(&schema.Type{Kind: schema.Time, Unit: schema.Nanos}); t.Kind == schema.Time && clock.AppendText(text) == nil {
		return measure(clock.Duration(0), t)
	}
	return nil
}

// big.Rat alone would also take fractions, other bases and exponents that are slow to expand.
var decimalNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

func measureNumber(text string, t *schema.Type) *big.Rat {
	if !decimalNumber.MatchString(text) {
		return nil
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil
	}
	return n.Mul(n, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)))
}

func measureTime(at time.Time, t *schema.Type) *big.Rat {
	seconds := big.NewRat(int64(at.Nanosecond()), 1e9)
	seconds.Add(seconds, big.NewRat(at.Unix(), 1))
	if _, offset := at.Zone(); t.Kind == schema.Date || t.Local {
		seconds.Add(seconds, big.NewRat(int64(offset), 1))
	}
	switch t.Kind {
	case schema.Date:
		return seconds.Mul(seconds, big.NewRat(1, 24*60*60))
	case schema.Timestamp:
		return seconds.Mul(seconds, big.NewRat(t.Unit.PerSecond(), 1))
	}
	return nil
}
