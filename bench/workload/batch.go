package workload

import (
	"math/rand/v2"
	"slices"
)

// Batch describes the input of one commit. It is small, and can be sent as JSON.
type Batch struct {
	Spans       []Span
	Version     int  // 0 for rows as they are first loaded
	EveryColumn bool // whether the version changes all columns, or 3
	Shuffled    bool
	DeleteEvery int // makes every nth row a delete, unless it is 0
}

// Span is one row from each of Count runs of Stride rows, from row First on:
// the first of the run, or if Scattered any of them.
type Span struct {
	First, Stride, Count int64
	Scattered            bool
}

// consecutive returns count rows from first on.
func consecutive(first, count int64) Span { return Span{First: first, Stride: 1, Count: count} }

// scattered returns count rows that are spread over [first, end), or all of those if they are fewer.
func scattered(first, end, count int64) Span {
	count = min(count, end-first)
	return Span{First: first, Stride: (end - first) / max(count, 1), Count: count, Scattered: true}
}

// edit is one row of a batch.
type edit struct {
	id                   int64
	version              int32
	everyColumn, deletes bool
}

func (b Batch) edits() []edit {
	var all []edit
	scatter := draw(b.Version)
	for _, span := range b.Spans {
		all = slices.Grow(all, int(span.Count))
		for i := range span.Count {
			id := span.First + i*span.Stride
			if span.Scattered {
				id += int64(scatter.below(int(span.Stride)))
			}
			deletes := b.DeleteEvery > 0 && (len(all)+1)%b.DeleteEvery == 0
			all = append(all, edit{id, int32(b.Version), b.EveryColumn, deletes})
		}
	}
	if b.Shuffled {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	return all
}
