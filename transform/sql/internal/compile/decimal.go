package compile

import (
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// powersOfTen must not be changed.
var powersOfTen = func() (powers [schema.MaxPrecision + 1]*big.Int) {
	for i := range powers {
		powers[i] = decimal128.GetScaleMultiplier(i).BigInt()
	}
	return powers
}()

// rat returns an argument that is a decimal or an integer.
func (r row) rat(n int) *big.Rat {
	if v := r.args[n]; v.Type.Kind == schema.Decimal {
		return new(big.Rat).SetFrac(v.Decimal(r.i).BigInt(), powersOfTen[v.Type.Scale])
	}
	return big.NewRat(r.int(n), 1)
}

// decimalFloat returns the double that is nearest to a decimal argument.
func (r row) decimalFloat(n int) float64 {
	unscaled, scale := r.args[n].Decimal(r.i), r.args[n].Type.Scale
	if scale <= 22 && unscaled.FitsInPrecision(15) { // both are exact, so the quotient is rounded once
		return float64(int64(unscaled.LowBits())) / math.Pow10(scale)
	}
	f, _ := r.rat(n).Float64()
	return f
}

// exact returns the number that f prints as, or nil if it is not finite.
func exact(f float64) any {
	if n, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64)); ok {
		return n
	}
	return nil
}

func truncate(n *big.Rat) *big.Int { return new(big.Int).Quo(n.Num(), n.Denom()) }

func low64(n *big.Int) int64 {
	return int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

// halfUp divides, rounding halves away from zero. The divisor is positive.
func halfUp(n, by *big.Int) *big.Int {
	quotient, rest := new(big.Int).QuoRem(n, by, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(by) >= 0 {
		quotient.Add(quotient, rest.SetInt64(int64(n.Sign())))
	}
	return quotient
}

func unscaled(n *big.Rat, scale int) *big.Int {
	return halfUp(new(big.Int).Mul(n.Num(), powersOfTen[scale]), n.Denom())
}

func rounded(n *big.Rat, scale int) *big.Rat {
	if scale >= 0 {
		return new(big.Rat).SetFrac(unscaled(n, scale), powersOfTen[scale])
	}
	count := halfUp(n.Num(), new(big.Int).Mul(n.Denom(), powersOfTen[-scale]))
	return new(big.Rat).SetInt(count.Mul(count, powersOfTen[-scale]))
}

// appendDecimal rounds n to the vector's scale, and appends null if it then does not fit.
func appendDecimal(out *column.Vector, n *big.Rat) {
	if digits := unscaled(n, out.Type.Scale); digits.CmpAbs(powersOfTen[out.Type.Precision]) < 0 {
		column.Push(out, decimal128.FromBigInt(digits))
	} else {
		out.AppendNulls(1)
	}
}

// decimalOperand gives an integer literal only the digits that it needs.
func decimalOperand(v value) *schema.Type {
	if n, ok := v.constInt(); ok {
		return decimalOf(len(strconv.Itoa(max(n, -n))), 0)
	}
	return asDecimal(v.typ)
}

// decimalArithmetic applies + - * / or % to exact numbers. A result of more than 38 digits gives up scale, down to 6.
func (c *compiler) decimalArithmetic(op string, a, b value) value {
	x, y := decimalOperand(a), decimalOperand(b)
	scale := max(x.Scale, y.Scale)
	whole := max(x.Precision-x.Scale, y.Precision-y.Scale) + 1
	switch op {
	case "*":
		scale = x.Scale + y.Scale
		whole = x.Precision + y.Precision + 1 - scale
	case "/":
		scale, whole = max(6, x.Scale+y.Precision+1), x.Precision-x.Scale+y.Scale
	case "%":
		whole = min(x.Precision-x.Scale, y.Precision-y.Scale)
	}
	if precision := whole + scale; precision <= schema.MaxPrecision && op != "/" && op != "%" {
		if op != "*" {
			x, y = decimalOf(precision, scale), decimalOf(precision, scale)
		}
		return format(decimalOf(precision, scale), "$1 "+op+" $2", typed(a.sql, decimalOf(precision, x.Scale)), typed(b.sql, decimalOf(precision, y.Scale)))
	}
	result := decimalOf(whole+scale, min(scale, max(schema.MaxPrecision-whole, min(scale, 6))))
	return c.callGo(op, result, exactly(op), a, b)
}

func exactly(op string) rowFunc {
	return func(r row) any {
		switch a, b := r.rat(0), r.rat(1); {
		case op == "+":
			return a.Add(a, b)
		case op == "-":
			return a.Sub(a, b)
		case op == "*":
			return a.Mul(a, b)
		case b.Sign() == 0:
			return nil
		case op == "/":
			return a.Quo(a, b)
		case op == "div":
			return low64(truncate(a.Quo(a, b)))
		default:
			times := new(big.Rat).SetInt(truncate(new(big.Rat).Quo(a, b)))
			return a.Sub(a, b.Mul(b, times))
		}
	}
}
