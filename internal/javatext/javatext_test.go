package javatext_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/javatext"
)

func TestAppendLong(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MaxInt64}
	for power := int64(1); power <= 1e18 && power > 0; power *= 10 {
		numbers = append(numbers, power-1, power, -power)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range int64(20_000) {
		numbers = append(numbers, i*10_001, int64(random.Uint64())>>random.IntN(64))
	}
	for _, n := range numbers {
		if got := string(javatext.AppendLong([]byte("x"), n)); got != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d: got %s", n, got)
		}
	}
}

func TestAppendFloat(t *testing.T) {
	const refused = ""
	for _, c := range []struct {
		f    float64
		bits int
		want string
	}{
		{1, 64, "1.0"}, {9999999, 64, "9999999.0"}, {1e7, 64, "1.0E7"}, {0.001, 64, "0.001"}, {1e-4, 64, "1.0E-4"},
		{-1.25e-300, 64, "-1.25E-300"}, {0.30000000000000004, 64, "0.30000000000000004"}, {1e20, 64, "1.0E20"},
		{0, 64, "0.0"}, {math.Copysign(0, -1), 32, "-0.0"}, {0.5, 32, "0.5"}, {float64(float32(1.1)), 32, "1.1"},
		{math.NaN(), 64, "NaN"}, {math.Inf(1), 32, "Infinity"}, {math.Inf(-1), 64, "-Infinity"},
		{2e23, 64, refused}, {0x1p-44, 64, refused}, {5e-324, 64, refused}, {float64(float32(123456789)), 32, refused},
	} {
		got, err := javatext.AppendFloat([]byte("."), c.f, c.bits)
		if string(got) != "."+c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%v in %d bits: got %q, %v; want %q", c.f, c.bits, got[1:], err, c.want)
		}
	}
}

func TestAppendDecimalInPlace(t *testing.T) {
	for plain, want := range map[string]string{
		"0": "0", "1.50": "1.50", "10.0000001": "10.0000001", "0.000001": "0.000001", "0.000000": "0.000000",
		"0.0000001": "1E-7", "0.0000000000": "0E-10", "-0.00000012340": "-1.2340E-7",
	} {
		buffer := []byte(plain)
		if got := string(javatext.AppendDecimal(buffer[:0], buffer)); got != want {
			t.Errorf("%s: got %s, want %s", plain, got, want)
		}
	}
}

func TestDistantYears(t *testing.T) {
	for year, want := range map[int]string{-1: "-0001-02-03", 999: "0999-02-03", 10000: "+10000-02-03"} {
		day := time.Date(year, 2, 3, 0, 0, 0, 0, time.UTC)
		if got := string(javatext.AppendDate(nil, day)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if got, err := javatext.AppendTimestamp(nil, day.UnixMilli()); err == nil {
			t.Errorf("a timestamp in %d gave %s", year, got)
		}
	}
}
