// Package verify checks that a table's files are what its timeline says, and that its
// rows are where its indexes look for them. Programs call table.Table.Verify.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metaindex"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
)

// Kind is a class of fault.
type Kind string

// The kinds.
const (
	// Missing is a file that the table's rows, or a savepoint's, are in.
	Missing Kind = "missing"
	// Truncated is a file that is shorter than its commit says.
	Truncated Kind = "truncated"
	// Corrupt is a file that cannot be read.
	Corrupt Kind = "corrupt"
	// Orphan is a data file that no write, completed or pending, accounts for.
	Orphan Kind = "orphan"
	// DuplicateKey is a key that is twice in a partition or, under a global index, in the table.
	DuplicateKey Kind = "duplicate-key"
	// WrongBucket is a row that is not in the bucket that its key hashes to.
	WrongBucket Kind = "wrong-bucket"
	// WrongBloom is a key that its file's bloom filter or key range denies.
	WrongBloom Kind = "wrong-bloom"
	// StaleIndex is a file, a partition or a file group of which the metadata table is wrong. Rebuilding that mends it.
	StaleIndex Kind = "stale-index"
	// Stuck is an instant whose writer has died, or a plan that has waited for a day.
	Stuck Kind = "stuck"
)

// Fault is something wrong with a file.
type Fault struct {
	Kind Kind `json:"kind"`
	// Path is from the table's root.
	Path   string `json:"path"`
	Detail string `json:"detail"`
}

func (f Fault) String() string { return fmt.Sprintf("%s: %s: %s", f.Kind, f.Path, f.Detail) }

// Report is what a check found.
type Report struct {
	// Faults has at most one of each kind for a file, in order of path.
	Faults []Fault `json:"faults"`
	// Files and Rows are those of the current snapshot that were read.
	Files int   `json:"files"`
	Rows  int64 `json:"rows"`
}

func (r *Report) note(kind Kind, path, format string, args ...any) {
	r.Faults = append(r.Faults, Fault{kind, path, fmt.Sprintf(format, args...)})
}

// noteDamage records the fault that an error stands for, if it does, and otherwise returns it.
func (r *Report) noteDamage(path string, err error) error {
	if !errors.Is(err, errs.Corrupt) {
		return err
	}
	r.note(Corrupt, path, "%v", err)
	return nil
}

// Table reads all of a table, and changes nothing. Writers and services can run meanwhile.
func Table(ctx context.Context, open *state.Table) (*Report, error) {
	options := open.Options
	options.ListStorage = true
	t := state.New(open.Loc, options) // what is cached may have been damaged since
	report, err := checkMetadata(ctx, t)
	if err == nil && len(report.Faults) > 0 {
		// A file that a writer or the cleaner was busy with looks right a moment later.
		first := report.Faults
		if report, err = checkMetadata(ctx, t); err == nil {
			seen := make(map[Fault]bool, len(first))
			for _, fault := range first {
				seen[fault] = true
			}
			report.Faults = slices.DeleteFunc(report.Faults, func(f Fault) bool { return !seen[f] })
		}
	}
	if err == nil && t.Last() != nil {
		err = report.checkRows(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(report.Faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind)) })
	report.Faults = slices.CompactFunc(report.Faults, func(a, b Fault) bool { return a.Path == b.Path && a.Kind == b.Kind })
	return report, nil
}

func checkMetadata(ctx context.Context, t *state.Table) (*Report, error) {
	report := &Report{Faults: []Fault{}}
	var err error
	// An instant can be archived or undone between listing it and reading it.
	for range attempts {
		var s *state.State
		if s, err = t.Refresh(ctx); err == nil {
			err = errors.Join(report.checkInstants(ctx, s), report.checkFiles(ctx, s),
				metaindex.Check(ctx, s, func(path, detail string) { report.note(StaleIndex, path, "%s", detail) }))
		}
		if !errors.Is(err, errs.NotFound) {
			break
		}
	}
	return report, report.noteDamage(".hoodie", err)
}

const attempts = 5

func (r *Report) checkInstants(ctx context.Context, s *state.State) error {
	pending, err := txn.PendingInstants(ctx, s)
	for _, p := range pending {
		if p.Stuck && p.Waiting {
			r.note(Stuck, s.Timeline.Key(p.Instant), "nobody has run this plan, and it holds back cleaning and archival")
		} else if p.Stuck {
			r.note(Stuck, s.Timeline.Key(p.Instant), "its writer has stopped; the next write, or run of that service, settles it")
		}
	}
	return err
}
