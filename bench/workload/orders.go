// Package workload makes the rows that the benchmarks write. Each row follows
// from its number and version alone, so any run can be checked without keeping them.
package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// Order is a row of the partitioned, flat workload.
type Order struct {
	ID       int64   `hudi:"id,key"`
	Customer string  `hudi:"customer"`
	Product  string  `hudi:"product"`
	Status   string  `hudi:"status"`
	City     string  `hudi:"city"`
	Note     string  `hudi:"note"`
	Quantity int32   `hudi:"quantity"`
	Price    float64 `hudi:"price"`
	TS       int64   `hudi:"ts,ordering"`
	Day      string  `hudi:"day,partition"`
}

// Days is the number of partitions. Each has consecutive ids.
const Days = 20

var (
	statuses = []string{"new", "paid", "packed", "shipped", "returned"}
	cities   = words(1, 300)
	terms    = words(2, 2000)
	days     = func() (all [Days]string) {
		for i := range all {
			all[i] = time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
		return all
	}()
)

func words(seed uint64, n int) []string {
	r := rand.New(rand.NewPCG(seed, 0))
	all := make([]string, n)
	for i := range all {
		for range 2 + r.IntN(3) {
			all[i] += fmt.Sprintf("%c%c", "bcdfghklmnprstvz"[r.IntN(16)], "aeiou"[r.IntN(5)])
		}
	}
	return all
}

// draw is a stream of numbers that depends only on its start.
type draw uint64

func (d *draw) below(n int) int {
	*d += 0x9e3779b97f4a7c15
	z := (uint64(*d) ^ uint64(*d)>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return int((z ^ z>>31) % uint64(n))
}

// NewOrder returns a version of one of total orders. Later versions differ from
// the first in status, price and ts, or with everyColumn in all but id and day.
// An id from total on belongs to the last day.
func NewOrder(id, total int64, version int, everyColumn bool) Order {
	changing := draw(uint64(id)<<20 + uint64(version))
	lasting := draw(uint64(id)<<20 + 1<<19)
	if everyColumn {
		lasting += draw(version)
	}
	return Order{
		ID:       id,
		Customer: "cust-" + strconv.Itoa(1_000_000+lasting.below(500_000)),
		Product:  "sku-" + strconv.Itoa(10_000+lasting.below(5_000)),
		Status:   statuses[changing.below(len(statuses))],
		City:     cities[lasting.below(len(cities))],
		Note:     terms[lasting.below(len(terms))] + " " + terms[lasting.below(len(terms))],
		Quantity: int32(1 + lasting.below(20)),
		Price:    float64(100+changing.below(100_000)) / 100,
		TS:       1_704_067_200_000 + 300*id + int64(changing.below(300)) + int64(version)*1e10,
		Day:      days[min(id*Days/total, Days-1)],
	}
}
