package compile

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// many is the most arguments of a function that takes any number.
const many = math.MaxInt

type builder func(c *compiler, args []value) value

// function is a scalar function or operator of Spark's.
type function struct {
	least, most int
	build       builder
}

var synonyms = map[string]string{
	"==": "=", "!=": "<>", "||": "concat", "mod": "%", "nvl": "coalesce", "ifnull": "coalesce",
	"ceiling": "ceil", "power": "pow", "random": "rand", "sign": "signum",
	"ucase": "upper", "lcase": "lower", "substr": "substring", "char_length": "length", "character_length": "length", "len": "length",
	"regexp": "rlike", "regexp_like": "rlike", "sha": "sha1",
	"now": "current_timestamp", "curdate": "current_date", "dayofmonth": "day", "to_unix_timestamp": "unix_timestamp",
	"dateadd": "date_add", "date_diff": "datediff", "cardinality": "size",
}

// native is a function that a DuckDB template computes, from arguments of the given types.
func native(result *schema.Type, template string, params ...*schema.Type) function {
	return function{len(params), len(params), func(c *compiler, args []value) value {
		return format(result, template, c.coerceAll(args, params...)...)
	}}
}

// inGo is a function that Go computes, from arguments of the given types. The name tells it from others with those types.
func inGo(name string, result *schema.Type, f rowFunc, params ...*schema.Type) function {
	return function{len(params), len(params), func(c *compiler, args []value) value {
		return c.callGo(name, result, f, c.coerceAll(args, params...)...)
	}}
}

// withDefaults makes the last arguments of f optional.
func (f function) withDefaults(defaults ...value) function {
	return function{f.most - len(defaults), f.most, func(c *compiler, args []value) value {
		return f.build(c, slices.Concat(args, defaults[len(defaults)-(f.most-len(args)):]))
	}}
}

// row is the arguments of one call, of which none is null.
type row struct {
	args []*column.Vector
	i    int
}

func (r row) bytes(n int) []byte   { return r.args[n].At(r.i) }
func (r row) text(n int) string    { return column.StringOf(r.bytes(n)) }
func (r row) int(n int) int64      { return r.args[n].Int(r.i) }
func (r row) float(n int) float64  { return r.args[n].Float(r.i) }
func (r row) time(n int) time.Time { return r.args[n].Time(r.i) }

// rowFunc returns nil for null, an error, or a string, []string, []byte, bool, int64, float64, *big.Rat or time.Time.
// The text that it is given may be part of the result, but must not be kept.
type rowFunc func(row) any

// callGo calls f for the rows where no argument is null. The key must name f and all that it has captured.
func (c *compiler) callGo(key string, result *schema.Type, f rowFunc, args ...value) value {
	params := mapped(args, func(v value) *schema.Type { return stored(v.typ) })
	key = fmt.Sprint(key, params, result)
	if c.functions[key] == "" {
		c.functions[key] = fmt.Sprintf("go%d", len(c.functions))
		c.plan.Functions = append(c.plan.Functions, Function{c.functions[key], params, result, func(args *column.Batch) (*column.Vector, error) {
			out := column.New(result)
			for i := range args.Len {
				if slices.ContainsFunc(args.Cols, func(v *column.Vector) bool { return v.IsNull(i) }) {
					out.AppendNulls(1)
				} else if err := appendResult(out, f(row{args.Cols, i})); err != nil {
					return nil, err
				}
			}
			return out, nil
		}})
	}
	return format(result, c.functions[key]+"($*)", args...)
}

func appendResult(out *column.Vector, result any) error {
	switch result := result.(type) {
	case error:
		return result
	case string:
		out.PushBytes(column.View(strings.ToValidUTF8(result, "\ufffd")))
	case []byte:
		out.PushBytes(result)
	case []string:
		for _, s := range result {
			out.Children[0].PushBytes(column.View(s))
		}
		out.EndList()
	case bool:
		return out.AppendBool(result)
	case int64:
		if out.Width == 4 { // wraps, as Java's cast does
			column.Push(out, int32(result))
		} else {
			column.Push(out, result)
		}
	case float64:
		if out.Width == 4 {
			column.Push(out, float32(result))
		} else {
			column.Push(out, result)
		}
	case *big.Rat:
		appendDecimal(out, result)
	case time.Time:
		if out.Type.Kind == schema.Date {
			column.Push(out, int32(column.FloorDiv(result.Unix(), secondsPerDay)))
		} else {
			column.Push(out, result.UnixMicro())
		}
	default:
		out.AppendNulls(1)
	}
	return nil
}
