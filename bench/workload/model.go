package workload

import (
	"fmt"
	"slices"
)

// Model says what rows a table should have, from the generator alone.
type Model struct {
	data   *Dataset
	loaded map[string]Checksum // by query, for the rows as first loaded, which are dear to generate
}

// NewModel returns the model of a dataset's tables.
func NewModel(data *Dataset) *Model { return &Model{data, map[string]Checksum{}} }

// After returns the checksum of a query's result after some steps on an empty
// table. Their loads, if there are any, come first and hold each row of the dataset once.
func (m *Model) After(history []Step, q Query) (sum Checksum, err error) {
	if q.LastCommit {
		writes := slices.DeleteFunc(slices.Clone(history), func(s Step) bool { return !s.Writes() })
		history = writes[len(writes)-1:]
	}
	var loadedRows int64
	latest := map[int64]edit{}
	for _, step := range history {
		switch step.Action {
		case Load:
			loadedRows = m.data.Rows
		case Upsert:
			for _, e := range step.Batch.edits() {
				latest[e.id] = e
			}
		}
	}
	if loadedRows > 0 {
		if sum, err = m.asLoaded(q); err != nil {
			return Checksum{}, err
		}
	}
	var replaced, written []edit
	for id, e := range latest {
		if id < loadedRows {
			replaced = append(replaced, edit{id: id})
		}
		if !e.deletes {
			written = append(written, e)
		}
	}
	gone, err := m.sum(replaced, q)
	if err != nil {
		return Checksum{}, err
	}
	come, err := m.sum(written, q)
	return Checksum{Rows: sum.Rows - gone.Rows + come.Rows, Sum: sum.Sum - gone.Sum + come.Sum}, err
}

func (m *Model) asLoaded(q Query) (sum Checksum, err error) {
	key := fmt.Sprint(q)
	sum, known := m.loaded[key]
	if !known {
		if sum, err = m.sum(m.data.load().Batch.edits(), q); err == nil {
			m.loaded[key] = sum
		}
	}
	return sum, err
}

func (m *Model) sum(edits []edit, q Query) (sum Checksum, _ error) {
	for batch := range m.data.types.of(edits, false).arrow() {
		if err := sum.add(batch, q); err != nil {
			return Checksum{}, err
		}
	}
	return sum, nil
}
