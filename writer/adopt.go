package writer

import (
	"cmp"
	"context"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// adopt makes sure, before the first write to a table that another engine created,
// that we would make its keys, partitions and buckets as they were made. Spark
// records less than these depend on. What the stored rows reveal is saved.
func adopt(ctx context.Context, now *state.State, op timeline.Operation) (*state.State, error) {
	if now.Props.MergeAssumed && op == timeline.OpUpsert {
		return nil, errs.New(errs.Invalid, "the table does not record how it merges rows: set Config.Merge (--merge) to %s "+
			"if Spark writes it with the default payload of Hudi 0.x, or to %s", config.CommitTime, config.EventTime)
	}
	if now.Adopted.Load() == now.Props || now.Schema == nil {
		return now, nil
	}
	if now.Props.Settings.Created { // Spark's CREATE TABLE can have rewritten its properties
		return settle(ctx, now, now.Props.ReadyForLogs(), op)
	}
	if _, err := now.Zone(ctx); err != nil {
		return nil, err
	}
	if _, err := now.Keys(); err != nil {
		return nil, err
	}
	samples, err := sampleRows(ctx, now)
	if err != nil || len(samples) == 0 {
		return now, err
	}
	if err := checkBucketLayout(ctx, now, samples); err != nil {
		return nil, err
	}
	var first error
	for _, guess := range guesses(now.Props.ReadyForLogs()) {
		err := fits(guess, now, samples)
		if first = cmp.Or(first, err); err == nil {
			return settle(ctx, now, guess, op)
		}
	}
	return nil, first
}

// settle saves the description that fits the table, if it is new, and spares later writes the check.
func settle(ctx context.Context, now *state.State, fitting *props.Table, op timeline.Operation) (*state.State, error) {
	if fitting == now.Props {
		now.Adopted.Store(fitting)
		return now, nil
	}
	err := txn.Insist(ctx, now.Table, func(ctx context.Context, l *txn.Locked) error {
		if l.Props != now.Props {
			return nil // another writer was first
		}
		return l.Save(ctx, fitting)
	})
	if err == nil {
		now, err = now.Refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return adopt(ctx, now, op)
}

// sample is some rows of one slice.
type sample struct {
	view.Slice
	*column.Batch
}

// sampleRows reads the first rows of the most recently written slices.
func sampleRows(ctx context.Context, now *state.State) (samples []sample, _ error) {
	const sampledSlices, sampledRows = 16, 256
	live, err := now.AllSlices(ctx, view.Horizon{})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(live, func(a, b view.Slice) int { return cmp.Compare(b.Instant, a.Instant) })
	source := fileslice.Source{State: now, Shape: now.Shape}
	scan := fileslice.Scan{Columns: append(now.ColumnsOf(slices.Concat(now.Props.Key, now.Props.Partition)), meta.RecordKey)}
	for i := 0; i < len(live) && len(samples) < sampledSlices; i++ {
		if r, err := source.Open(ctx, live[i]); err != nil {
			return nil, err
		} else if r.File != nil && r.File.Row().FieldIndex(meta.Operation) >= 0 {
			return nil, errs.New(errs.Unsupported, "the table has the column %s, which a write from here would not fill", meta.Operation)
		}
		for batch, err := range source.Scan(ctx, live[i:i+1], scan) {
			if err != nil {
				return nil, err
			}
			samples = append(samples, sample{live[i], batch.Slice(0, min(batch.Len, sampledRows))})
			break
		}
	}
	return samples, nil
}

func checkBucketLayout(ctx context.Context, now *state.State, samples []sample) error {
	bucketed := !slices.ContainsFunc(samples, func(s sample) bool { _, ok := s.Bucket(); return !ok })
	other, err := now.Loc.List(ctx, ".hoodie/.bucket_index", storage.ListOptions{Descend: func(string) bool { return true }, KeysOnly: true})
	switch {
	case err != nil:
		return err
	case len(other) > 0:
		return errs.New(errs.Unsupported, "the table has consistent-hashing buckets, or a bucket count for each partition")
	case bucketed && now.Bucketer() == nil:
		return errs.New(errs.Invalid, "the table has a bucket index but does not record it: set Config.Index to the bucket type, "+
			"with the job's hoodie.bucket.index.num.buckets and hash fields (--index bucket --buckets N)")
	case !bucketed && now.Bucketer() != nil:
		return errs.New(errs.Invalid, "Config.Index is the bucket index, but the table's files are not buckets")
	}
	return nil
}

// guesses returns the table as it is described, then with each combination of the choices that stored rows can settle.
func guesses(described *props.Table) []*props.Table {
	all := []*props.Table{described}
	vary := func(change func(*props.Settings)) {
		for _, t := range all {
			all = append(all, t.WithSettings(change))
		}
	}
	if described.Keys.Generator == config.ComplexKeys && described.Keys.SingleField == "" {
		vary(func(s *props.Settings) {
			if s.Config.Keys.SingleField = config.ValueOnly; described.KeyConfig().BareSingleKey {
				s.Config.Keys.SingleField = config.FieldPrefixed
			}
		})
	}
	vary(func(s *props.Settings) { s.Config.Keys.TimestampAsText = true })
	if described.Version == 6 {
		vary(func(s *props.Settings) { s.LegacyBuckets = !described.Settings.LegacyBuckets })
	}
	return all
}

func fits(t *props.Table, now *state.State, samples []sample) error {
	generator, err := keygen.New(t.KeyConfig(), now.Schema.Row())
	if err != nil {
		return err
	}
	mismatch := func(what, stored, ours, fix string) error {
		return errs.New(errs.Invalid, "a stored row has the %s %q, but would be given %q: %s", what, stored, ours, fix)
	}
	for _, s := range samples {
		stored := s.Cols[meta.RecordKey]
		keys := stored
		if len(t.Key) > 0 {
			if keys, err = generator.Keys(fieldsOf(s.Batch)); err != nil {
				return errs.New(errs.Invalid, "the keys of the stored rows in %s cannot be recomputed: %v", s.Key(s.FileID), err)
			}
		}
		paths, _, err := generator.Partitions(fieldsOf(s.Batch))
		if err != nil {
			return errs.New(errs.Invalid, "the partitions of the stored rows in %s cannot be recomputed: %v", s.Key(s.FileID), err)
		}
		// A global index that does not move rows leaves some in a partition that is not theirs.
		if other := slices.IndexFunc(paths, func(path string) bool { return path != s.Partition }); other >= 0 && (!t.Index.Global || len(paths) == 1) {
			return mismatch("partition", s.Partition, paths[other], "set Config.Keys to the job's key generator options, such as Time.OutputZone")
		}
		bucketer := t.Bucketer()
		for row := range s.Len {
			if string(keys.At(row)) != string(stored.At(row)) {
				return mismatch("key", string(stored.At(row)), string(keys.At(row)), "set Config.Keys to the job's key generator options")
			}
			if bucket, _ := s.Bucket(); bucketer != nil && bucketer.Bucket(stored.At(row)) != bucket {
				return errs.New(errs.Invalid, "the stored key %q is in bucket %d, but would go to %d: set Config.Index.Buckets (--buckets) "+
					"and BucketFields to the job's", stored.At(row), bucket, bucketer.Bucket(stored.At(row)))
			}
		}
	}
	return nil
}
