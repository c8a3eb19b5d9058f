package table

import "github.com/hudi-go/hudi/storage"

// Location returns where the table is.
func (t *Table) Location() storage.Location { return t.state.Loc }
