package txn

import (
	"cmp"
	"context"
	"errors"
	"path"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
)

// checkPartition notes a partition that the commit will have to mark, and refuses one that cannot be.
func (x *Txn) checkPartition(ctx context.Context, partition string) error {
	if _, err := x.Start.Loc.Stat(ctx, path.Join(partition, view.PartitionMarker)); !errors.Is(err, errs.NotFound) {
		return err
	}
	x.mu.Lock()
	x.unmarked = append(x.unmarked, partition)
	x.mu.Unlock()
	return x.checkNesting(ctx, partition)
}

// markPartitions comes last, so that a write that fails leaves no empty partition, and the syncs do not hold up the encoding.
func (x *Txn) markPartitions(ctx context.Context) error {
	const overlapping = 32
	return parallel.Each(ctx, len(x.unmarked), overlapping, func(ctx context.Context, i int) error { return x.markPartition(ctx, x.unmarked[i]) })
}

// markPartition writes the file without which Hudi does not see a folder as a partition.
func (x *Txn) markPartition(ctx context.Context, partition string) error {
	key := path.Join(partition, view.PartitionMarker)
	// Other writers take the mark to mean that the folder is durable.
	if x.Start.Loc.Traits().Path != "" {
		if err := x.Start.Loc.MakeDir(ctx, partition); err != nil {
			return err
		}
	}
	if err := x.Start.Loc.Put(ctx, key, props.PartitionMarker(partition, x.Instant.Time), storage.PutOptions{IfAbsent: true}); err != nil {
		if errors.Is(err, errs.Exists) {
			return nil
		}
		return err
	}
	// Another writer may have been making the other partition at the same time.
	err := x.checkNesting(ctx, partition)
	if errors.Is(err, errs.Invalid) {
		return errors.Join(err, x.Start.Loc.Delete(ctx, key))
	}
	return err
}

// checkNesting refuses a new partition that is inside another, or has another inside it.
func (x *Txn) checkNesting(ctx context.Context, partition string) (err error) {
	if partition == "" || x.Start.Props.Keys.URLEncode {
		return nil
	}
	nested := keygen.CheckNesting(partition, func(outer string) bool {
		_, statErr := x.Start.Loc.Stat(ctx, path.Join(outer, view.PartitionMarker))
		err = cmp.Or(err, ignoreMissing(statErr))
		return statErr == nil
	})
	inside, listErr := x.Start.Loc.List(ctx, partition, storage.ListOptions{Descend: always, KeysOnly: true})
	for _, entry := range inside {
		if path.Base(entry.Key) == view.PartitionMarker && nested == nil {
			nested = keygen.CheckNesting(partitionOf(entry.Key), func(outer string) bool { return outer == partition })
		}
	}
	if nested != nil {
		return errs.New(errs.Invalid, "%w", nested)
	}
	return cmp.Or(err, listErr)
}
