package metatable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/hfile"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/storage"
)

// schemaKey names the value in which an HFile keeps its Avro schema.
const schemaKey = "schema"

// layer is a base file or a log block. It is immutable.
type layer struct {
	key   string
	whole []byte // the file, if it is small

	instant  string   // empty for a base file
	voids    string   // the instant that a command block rolls back
	replaces []string // the instants whose blocks a log compaction's block repeats
	damage   error    // which matters only if the instant counts
	nameless bool     // the damage hides whose block it is, so instant is from the file's name

	records *hfile.File
	schema  *metarecord.Schema
	deleted [][]byte // in order
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

func (t *Table) open(ctx context.Context, l *layer) (storage.Reader, error) {
	if l.whole != nil {
		return inMemory{bytes.NewReader(l.whole)}, nil
	}
	return t.Loc.Open(ctx, l.key)
}

// layersOf returns all that a file holds.
func (t *Table) layersOf(ctx context.Context, partition string, file view.File) (layers []*layer, err error) {
	t.mu.Lock()
	layers, known := t.opened[partition][file]
	t.mu.Unlock()
	if known {
		return layers, nil
	}
	if layers, err = t.parse(ctx, keyOf(partition, file.Name), file); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened == nil {
		t.opened = map[string]map[view.File][]*layer{}
	}
	if t.opened[partition] == nil {
		t.opened[partition] = map[view.File][]*layer{}
	}
	t.opened[partition][file] = layers
	return layers, nil
}

func (t *Table) parse(ctx context.Context, key string, file view.File) (layers []*layer, err error) {
	const small = 256 << 10
	template := layer{key: key}
	if file.Size <= small {
		if template.whole, err = t.Loc.Read(ctx, key); err != nil {
			return nil, err
		}
		file.Size = int64(len(template.whole))
	}
	source, err := t.open(ctx, &template)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // it was only read
	if name, _ := view.ParseName(file.Name); !name.IsLog() {
		return []*layer{&template}, template.openRecords(source, 0, file.Size, "")
	}
	blocks, err := logfile.Heads(source, file.Size)
	if file.Size == 0 {
		blocks = []logfile.Block{{Type: logfile.Damaged}}
	}
	for _, b := range blocks {
		l := template
		if l.instant = b.Header[logfile.InstantTime]; b.Header[logfile.CompactedTimes] != "" {
			l.replaces = strings.Split(b.Header[logfile.CompactedTimes], ",")
		}
		if l.damage = l.openBlock(source, b); l.damage != nil && !IsUnusable(l.damage) {
			return nil, l.damage
		}
		if l.instant == "" {
			l.instant, l.nameless = instantOf(file), true
		}
		layers = append(layers, &l)
	}
	return layers, err
}

func (l *layer) openBlock(source io.ReaderAt, b logfile.Block) error {
	switch b.Type {
	case logfile.Command:
		l.voids = b.Header[logfile.TargetInstant]
		return nil
	case logfile.HFileData:
		return l.openRecords(source, b.From, b.To-b.From, b.Header[logfile.Schema])
	case logfile.Damaged:
		return errs.CorruptFile(l.key, errors.New("a committed block is damaged"))
	case logfile.Deletes:
		b.Content = make([]byte, b.To-b.From)
		if n, err := source.ReadAt(b.Content, b.From); n < len(b.Content) {
			return err
		}
		deleted, err := b.Deleted(l.key, nil)
		for i := 0; err == nil && i < deleted.Keys.Len; i++ {
			l.deleted = append(l.deleted, deleted.Keys.At(i))
		}
		slices.SortFunc(l.deleted, bytes.Compare)
		l.deleted = slices.CompactFunc(l.deleted, bytes.Equal)
		return err
	}
	return errs.New(errs.Unsupported, "%s has a block of type %d, which is not supported", l.key, b.Type)
}

func (l *layer) openRecords(source io.ReaderAt, start, size int64, schemaText string) (err error) {
	if l.records, err = hfile.Open(source, l.key, start, size); err != nil {
		return err
	}
	if schemaText == "" {
		schemaText = l.records.Info[schemaKey]
	}
	if l.schema, err = metarecord.ParseSchema(schemaText); err != nil {
		return errs.CorruptFile(l.key, err)
	}
	return nil
}

func (l *layer) decode(value []byte) (metarecord.Record, error) {
	r, err := l.schema.Decode(value)
	if errors.Is(err, errs.Unsupported) {
		return r, fmt.Errorf("%s: %w", l.key, err)
	} else if err != nil {
		return r, errs.CorruptFile(l.key, err)
	}
	return r, nil
}

const parallelFiles = 16

// layers returns those of a slice that count, oldest first.
func (s *Snapshot) layers(ctx context.Context, slice view.Slice) (live []*layer, _ error) {
	files := slice.Files()
	all := make([][]*layer, len(files))
	err := parallel.Each(ctx, len(files), parallelFiles, func(ctx context.Context, i int) (err error) {
		if all[i], err = s.layersOf(ctx, slice.Partition, files[i]); err != nil {
			return err
		}
		return s.checkLogged(keyOf(slice.Partition, files[i].Name), all[i])
	})
	if err != nil {
		return nil, err
	}
	if slice.HasBase() {
		live, all = slices.Clone(all[0]), all[1:]
	}
	blocks, vouched := slices.Concat(all...), map[string]bool{}
	// The blocks that a log compaction repeats are still there, and are read in its place.
	for _, l := range slices.Backward(blocks) {
		for _, instant := range l.replaces {
			vouched[instant] = vouched[instant] || vouched[l.instant] || s.counts(l.instant)
		}
	}
	for _, l := range blocks {
		if l.voids != "" {
			live = slices.DeleteFunc(live, func(other *layer) bool { return other.instant == l.voids })
		} else if l.nameless && s.Timeline.Layout().Legacy {
			continue // as a writer that died leaves it; the name is only its slice's
		} else if l.replaces == nil && (s.counts(l.instant) || vouched[l.instant]) {
			live = append(live, l)
		}
	}
	if i := slices.IndexFunc(live, func(l *layer) bool { return l.damage != nil }); i >= 0 {
		return nil, live[i].damage
	}
	return live, nil
}
