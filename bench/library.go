package main

import (
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/bench/workload"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// library runs jobs through package table, with rows as Arrow, structs or maps.
type library struct {
	data   *workload.Dataset
	inputs []table.Rows // for each step
	table  *table.Table // open from a run's first step to its last
}

func newLibrary(data *workload.Dataset, j *job) *library {
	l := &library{data: data, inputs: make([]table.Rows, len(j.Steps))}
	for i, s := range j.Steps {
		switch {
		case !s.Writes():
		case j.Engine == workload.Structs:
			l.inputs[i] = data.Structs(s.Batch)
		case j.Engine == workload.Maps:
			l.inputs[i] = data.Maps(s.Batch)
		default:
			l.inputs[i] = table.Arrow(slices.Collect(data.Arrow(s.Batch))...)
		}
	}
	return l
}

func (l *library) step(ctx context.Context, j *job, i int, r *reply) (err error) {
	if i == 0 {
		if l.table, err = l.open(ctx, j); err != nil {
			return err
		}
	}
	switch j.Steps[i].Action {
	case workload.Load:
		_, err = l.table.BulkInsert(ctx, l.inputs[i])
	case workload.Upsert:
		_, err = l.table.Upsert(ctx, l.inputs[i])
	case workload.Compact:
		err = didWork(l.table.Compact(ctx))
	case workload.Cluster:
		err = didWork(l.table.Cluster(ctx))
	case workload.Scan:
		r.Scanned = new(int64)
		*r.Scanned, err = l.count(ctx, j)
	}
	if err == nil && i == len(j.Steps)-1 {
		err = l.table.Close(ctx)
	}
	return err
}

// open makes a new table with services off if it is a fixture of several
// steps, so that its logs and small files remain. All else is the default.
func (l *library) open(ctx context.Context, j *job) (*table.Table, error) {
	if !j.Create {
		return table.Open(ctx, storage.Dir(j.Table))
	}
	config := table.Config{Schema: l.data.Schema}
	if j.MergeOnRead {
		config.Type = table.MergeOnRead
	}
	if len(j.Steps) > 1 && !j.Services {
		config.Compaction.Mode, config.Clustering.Mode = table.Manual, table.Manual
	}
	return table.Create(ctx, storage.Dir(j.Table), config)
}

// didWork keeps a service that found nothing to do from passing for a fast one.
func didWork(result table.Result, err error) error {
	if err == nil && len(result.Instants) == 0 {
		return errors.New("the service found nothing to do")
	}
	return err
}

func (l *library) count(ctx context.Context, j *job) (rows int64, err error) {
	snapshot, err := l.table.Incremental(ctx, table.Range{Since: j.Since})
	if err != nil {
		return 0, err
	}
	if j.Engine == workload.Arrow {
		return countArrow(ctx, snapshot, j.Query)
	}
	err = l.visitRows(ctx, snapshot, j, func(any) { rows++ })
	return rows, err
}

func countArrow(ctx context.Context, s *table.Snapshot, q workload.Query) (rows int64, _ error) {
	for batch, err := range s.Arrow(ctx, q.Options()...) {
		if err != nil {
			return 0, err
		}
		rows += batch.NumRows()
		batch.Release()
	}
	return rows, nil
}

func (l *library) visitRows(ctx context.Context, s *table.Snapshot, j *job, visit func(row any)) error {
	if j.Engine == workload.Maps {
		return workload.Visit(s.Maps(ctx, j.Query.Options()...), visit)
	}
	return l.data.ScanStructs(ctx, s, j.Query, visit)
}

// result checks a scan by the way that was timed, and a write through Arrow.
func (l *library) result(ctx context.Context, j *job) (reply, error) {
	if j.Engine == workload.Arrow || j.Steps[0].Action != workload.Scan {
		return sumTable(ctx, j)
	}
	snapshot, err := freshSnapshot(ctx, j)
	if err != nil {
		return reply{}, err
	}
	sum, err := l.data.SumRows(func(visit func(any)) error { return l.visitRows(ctx, snapshot, j, visit) }, j.Query.Columns)
	return reply{Checksum: &sum}, err
}

func sumTable(ctx context.Context, j *job) (reply, error) {
	snapshot, err := freshSnapshot(ctx, j)
	if err != nil {
		return reply{}, err
	}
	sum, err := workload.SumBatches(snapshot.Arrow(ctx, j.Query.Options()...), j.Query.Columns)
	return reply{Checksum: &sum}, err
}

// freshSnapshot sees only what is on storage, and nothing that a writer remembers.
func freshSnapshot(ctx context.Context, j *job) (*table.Snapshot, error) {
	t, err := table.Open(ctx, storage.Dir(j.Table))
	if err != nil {
		return nil, err
	}
	snapshot, err := t.Incremental(ctx, table.Range{Since: j.Since})
	return snapshot, errors.Join(err, t.Close(ctx))
}
