package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/view"
)

// Files describes those that a read of the table opens. Older versions are left out.
type Files struct {
	Groups    int   `json:"groups"`
	Base      int   `json:"base"`
	BaseBytes int64 `json:"baseBytes"`
	Logs      int   `json:"logs"`
	LogBytes  int64 `json:"logBytes"`
	// SmallShare is the part of the groups, from 0 to 1, that are with their logs below SmallSize, the table's size for clustering.
	SmallShare float64 `json:"smallShare"`
	SmallSize  int64   `json:"smallSize"`
	// Sizes is a histogram, smallest first.
	Sizes []SizeRange `json:"sizes"`
}

// SizeRange counts the files of at least From bytes, and fewer than the next range's.
type SizeRange struct {
	From int64 `json:"from"`
	Base int   `json:"base"`
	Logs int   `json:"logs"`
}

func filesOf(live []view.Slice, smallSize int64) Files {
	f := Files{Groups: len(live), SmallSize: smallSize}
	for _, mebibytes := range []int64{0, 1, 4, 16, 64, 256} {
		f.Sizes = append(f.Sizes, SizeRange{From: mebibytes << 20})
	}
	rangeOf := func(file view.File) *SizeRange {
		at := len(f.Sizes) - 1
		for at > 0 && file.Size < f.Sizes[at].From {
			at--
		}
		return &f.Sizes[at]
	}
	small := 0
	for _, slice := range live {
		if slice.HasBase() {
			f.Base, f.BaseBytes = f.Base+1, f.BaseBytes+slice.Base.Size
			rangeOf(slice.Base).Base++
		}
		for _, log := range slice.Logs {
			f.Logs, f.LogBytes = f.Logs+1, f.LogBytes+log.Size
			rangeOf(log).Logs++
		}
		if slice.Size() < smallSize {
			small++
		}
	}
	f.SmallShare = float64(small) / float64(max(len(live), 1))
	return f
}

// Partitions describes how the table's bytes are spread. An unpartitioned table has one, whose path is empty.
type Partitions struct {
	Count       int   `json:"count"`
	MedianBytes int64 `json:"medianBytes"`
	// Skew is the size of the largest over that of the median.
	Skew float64 `json:"skew"`
	// Largest has up to five, largest first.
	Largest []Partition `json:"largest"`
	// Default are those of the rows whose partition value is null or empty, largest first.
	Default []Partition `json:"default,omitempty"`
}

// Partition is the size of one partition.
type Partition struct {
	Path   string `json:"path"`
	Groups int    `json:"groups"`
	Bytes  int64  `json:"bytes"`
}

func (p Partition) isDefault() bool { return strings.Contains(p.Path, keygen.DefaultPartition) }

func partitionsOf(live []view.Slice) Partitions {
	byPath := map[string]Partition{}
	for _, slice := range live {
		p := byPath[slice.Partition]
		byPath[slice.Partition] = Partition{slice.Partition, p.Groups + 1, p.Bytes + slice.Size()}
	}
	all := slices.SortedFunc(maps.Values(byPath), func(a, b Partition) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Path, b.Path)) })
	spread := Partitions{Count: len(all), Largest: append([]Partition{}, all[:min(len(all), 5)]...)}
	if len(all) > 0 {
		spread.MedianBytes = all[len(all)/2].Bytes
		spread.Skew = float64(all[0].Bytes) / float64(max(spread.MedianBytes, 1))
	}
	spread.Default = slices.DeleteFunc(all, func(p Partition) bool { return !p.isDefault() })
	return spread
}
