package main

import (
	"fmt"
	"math"
	"strings"
)

// absent stands for a figure that was not measured.
const absent = "–"

// markdownTable is a heading and the rows beneath it.
type markdownTable [][]string

// add appends a row, which may be shorter than the heading.
func (t *markdownTable) add(cells ...string) {
	*t = append(*t, append(cells, make([]string, len((*t)[0])-len(cells))...))
}

func (t markdownTable) String() string {
	var text strings.Builder
	for i, row := range t {
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

// figure gives a number to about three digits, with a unit.
func figure(n float64, unit string) string {
	switch {
	case math.IsNaN(n):
		return absent
	case n >= 100 || n == 0:
		return fmt.Sprintf("%.0f%s", n, unit)
	case n >= 10:
		return fmt.Sprintf("%.1f%s", n, unit)
	}
	return fmt.Sprintf("%.2f%s", n, unit)
}

func times(ratio float64) string { return figure(ratio, "x") }

func duration(seconds float64) string {
	if seconds < 1 {
		return figure(seconds*1e3, " ms")
	}
	return figure(seconds, " s")
}

func size(bytes float64) string {
	if bytes < 1<<20 {
		return figure(bytes/(1<<10), " KiB")
	}
	return figure(bytes/(1<<20), " MiB")
}
