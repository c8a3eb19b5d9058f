package lsm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/storage"
)

const (
	mergeAt        = 10 // files of one level
	maxMergedBytes = 64 << 20
	keptManifests  = 3 // for readers that are under way
)

// Append adds entries, which are in order of time. The caller holds the table's lock, and confirm fails once it has lost it.
func (h *History) Append(ctx context.Context, entries []Entry, confirm func(context.Context) error) error {
	h.confirm = confirm
	added, err := h.write(ctx, *entries[0].Time, *entries[len(entries)-1].Time, 0, func(yield func(Entry, error) bool) {
		for i := 0; i < len(entries) && yield(entries[i], nil); i++ {
		}
	})
	if err != nil {
		return err
	}
	h.Files = append(h.Files, added)
	for level, merged := 0, true; merged; level++ {
		if merged, err = h.merge(ctx, level); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(h)
	if err != nil {
		return err
	}
	h.version++
	if err := confirm(ctx); err != nil {
		return err
	}
	if err := h.loc.Put(ctx, h.manifestKey(h.version), manifest, storage.PutOptions{IfAbsent: true}); errors.Is(err, errs.Exists) {
		return errs.New(errs.Conflict, "another writer has archived meanwhile")
	} else if err != nil {
		return err
	}
	if err := h.Announce(ctx); err != nil {
		return err
	}
	return h.collectGarbage(ctx)
}

// Announce names the manifest in the file that Java goes by.
func (h *History) Announce(ctx context.Context) error {
	return h.loc.Put(ctx, h.dir+"/"+versionFile, []byte(strconv.Itoa(h.version)), storage.PutOptions{})
}

// merge joins the files of a level into one of the next, if there are enough.
func (h *History) merge(ctx context.Context, level int) (bool, error) {
	var inputs, others []File
	var size int64
	for _, f := range h.Files {
		if _, _, own := f.Span(); own == level {
			inputs, size = append(inputs, f), size+f.Size
		} else {
			others = append(others, f)
		}
	}
	if len(inputs) < mergeAt || size > maxMergedBytes {
		return false, nil
	}
	slices.SortFunc(inputs, func(a, b File) int { return cmp.Compare(a.Name, b.Name) })
	first, last, _ := inputs[0].Span()
	for _, f := range inputs {
		_, end, _ := f.Span()
		last = max(last, end)
	}
	merged, err := h.write(ctx, first, last, level+1, func(yield func(Entry, error) bool) {
		for _, f := range inputs {
			for entry, err := range h.Read(ctx, f, "", true) {
				if !yield(entry, err) {
					return
				}
			}
		}
	})
	h.Files = append(others, merged)
	return true, err
}

func (h *History) write(ctx context.Context, first, last string, level int, entries iter.Seq2[Entry, error]) (File, error) {
	f := File{Name: fmt.Sprintf("%s_%s_%d.parquet", first, last, level)}
	if slices.ContainsFunc(h.Files, func(listed File) bool { return listed.Name == f.Name }) {
		return f, errs.CorruptFile(h.manifestKey(h.version), fmt.Errorf("it lists %s, which lacks some of its instants", f.Name))
	}
	// Each entry repeats its Avro schema, which a strong codec all but removes.
	layout, err := parquet.NewLayout(entrySchema.Row(), parquet.Options{Codec: parquet.Gzip})
	if err != nil {
		return f, err
	}
	key := h.dir + "/" + f.Name
	if err := h.confirm(ctx); err != nil {
		return f, err
	}
	if err := h.loc.Delete(ctx, key); err != nil { // left by an attempt that died
		return f, err
	}
	out, err := h.loc.Create(ctx, key)
	if err != nil {
		return f, err
	}
	defer out.Abort()
	w := parquet.NewWriter(out, layout)
	for chunk, err := range rows.StructSeq[Entry](entries).Chunks(ctx, rows.Want{Row: entrySchema.Row()}) {
		var in *rows.Input
		if err == nil {
			in, err = chunk()
		}
		if err == nil {
			err = w.Append(layout.Encode([]column.Span{in.All()}))
		}
		if err != nil {
			return f, err
		}
	}
	if err := w.Close(); err != nil {
		return f, err
	}
	f.Size = w.Size()
	return f, out.Close()
}

// collectGarbage deletes old manifests, and the files that no remaining one lists.
func (h *History) collectGarbage(ctx context.Context) error {
	live := map[string]bool{}
	for version := max(h.version-keptManifests+1, 1); version <= h.version; version++ {
		files, err := h.readManifest(ctx, version)
		if err != nil && !errors.Is(err, errs.NotFound) {
			return err
		}
		for _, f := range files {
			live[f.Name] = true
		}
	}
	entries, err := h.loc.List(ctx, h.dir, storage.ListOptions{KeysOnly: true})
	if err == nil {
		err = h.confirm(ctx)
	}
	if err != nil {
		return err
	}
	var garbage []string
	for _, entry := range entries {
		version := manifestVersion(entry.Key)
		if version > 0 && version <= h.version-keptManifests || strings.HasSuffix(entry.Key, ".parquet") && !live[path.Base(entry.Key)] {
			garbage = append(garbage, entry.Key)
		}
	}
	return h.loc.Delete(ctx, garbage...)
}
