package fileslice

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

func (s Source) eachCDCBlock(ctx context.Context, id view.GroupID, files []view.File, use func(key string, data logfile.Data) error) error {
	for _, file := range files {
		key := id.Key(file.Name)
		content, err := s.State.Loc.Read(ctx, key)
		if err != nil {
			return err
		}
		if int64(len(content)) < file.Size {
			return errs.CorruptFile(key, fmt.Errorf("its %d bytes are fewer than were committed", len(content)))
		}
		for _, b := range logfile.Split(content) {
			if b.Type != logfile.CDCData {
				return damaged(block{b, key})
			}
			data, err := b.Data(key)
			if err == nil {
				err = use(key, data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func decodeFields(key string, data logfile.Data, kind schema.Kind, names ...string) (*column.Batch, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i] = data.Row.FieldIndex(name); columns[i] < 0 || data.Row.Fields[columns[i]].Type.Kind != kind {
			return nil, errs.CorruptFile(key, fmt.Errorf("its records have no %v field %q", kind, name))
		}
	}
	return data.Decode(columns)
}

// SuspectCDC adds the keys in change logs of the two modes that record them.
func (d *Diff) SuspectCDC(ctx context.Context, files []view.File) error {
	return d.after.source.eachCDCBlock(ctx, d.after.GroupID, files, func(key string, data logfile.Data) error {
		keys, err := decodeFields(key, data, schema.String, logfile.CDCKey)
		if err == nil {
			d.Suspect(keys.Cols[0])
		}
		return err
	})
}

// FitsImages reports whether the scan needs no meta column, which the images in a change log lack.
func (scan Scan) FitsImages() bool {
	return scan.Keys == nil && !slices.ContainsFunc(slices.Concat(scan.Columns, scan.Filter.Columns()), func(c int) bool { return c < meta.Count })
}

var errStopped = errors.New("stopped")

// ReadImages is like [Diff.Compare], for the change logs of a base file that have both images. It opens no other file.
func (s Source) ReadImages(ctx context.Context, slice view.Slice, files []view.File, scan Scan, emit func(Events) bool) error {
	err := s.eachCDCBlock(ctx, slice.GroupID, files, func(key string, data logfile.Data) error {
		images, err := decodeFields(key, data, schema.Struct, logfile.CDCBefore, logfile.CDCAfter)
		if err != nil {
			return err
		}
		var sides [2]*column.Batch
		var kept [2][]bool
		for i, image := range images.Cols {
			if sides[i], err = s.storedLayout(image, slice.Instant, slices.Concat(scan.Columns, scan.Filter.Columns())); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			kept[i] = make([]bool, image.Len)
			for _, row := range scan.passing(sides[i]) {
				kept[i][row] = !image.IsNull(int(row))
			}
		}
		where := func(before, after bool) []int32 {
			return column.Where(images.Len, func(row int) bool { return kept[0][row] == before && kept[1][row] == after })
		}
		if updated := where(true, true); !scan.emitEvents(sides[0], sides[1], where(true, false), updated, updated, where(false, true), emit) {
			return errStopped
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

func (s Source) storedLayout(image *column.Vector, instant string, columns []int) (*column.Batch, error) {
	target := s.Shape.Target
	plan := target.Plan(target.IDs.Rename(image.Type, instant), columns)
	read := &column.Batch{Len: image.Len}
	for _, c := range plan.Read {
		read.Cols = append(read.Cols, image.Member([]int{c}))
	}
	return plan.Apply(read)
}
