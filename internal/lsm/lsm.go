// Package lsm reads and extends the archived timeline of table versions 8 and 9:
// Parquet files of instants, a manifest that lists them, and a file that names the manifest.
package lsm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
)

// Entry is one archived instant.
type Entry struct {
	Time      *string `hudi:"instantTime"`
	Completed *string `hudi:"completionTime"`
	Action    *string `hudi:"action"`
	Metadata  []byte  `hudi:"metadata"` // the completed file
	Plan      []byte  `hudi:"plan"`     // the requested file, for actions that have a plan
	Version   int32   `hudi:"version"`
}

var entrySchema = schema.Of[Entry]()

// File is one Parquet file of the history.
type File struct {
	Name string `json:"fileName"`
	Size int64  `json:"fileLen"`
}

// Span returns the least and greatest requested time in the file, and how many merges made it.
func (f File) Span() (first, last string, level int) {
	first, rest, _ := strings.Cut(strings.TrimSuffix(f.Name, ".parquet"), "_")
	last, rest, _ = strings.Cut(rest, "_")
	level, _ = strconv.Atoi(rest)
	return first, last, level
}

// History is one version of the manifest.
type History struct {
	loc     storage.Location
	dir     string
	version int
	confirm func(context.Context) error
	last    string // what LastCompleted found
	Files   []File `json:"files"`
}

const (
	versionFile    = "_version_"
	manifestPrefix = "manifest_"
)

func (h *History) manifestKey(version int) string {
	return h.dir + "/" + manifestPrefix + strconv.Itoa(version)
}

// Load reads the current manifest. A table that has archived nothing has no files.
func Load(ctx context.Context, loc storage.Location, dir string) (*History, error) {
	h := &History{loc: loc, dir: dir}
	// The version file is written after the manifest, and a crash can come between.
	entries, err := loc.List(ctx, dir, storage.ListOptions{KeysOnly: true})
	for _, entry := range entries {
		h.version = max(h.version, manifestVersion(entry.Key))
	}
	if err == nil && h.version > 0 {
		h.Files, err = h.readManifest(ctx, h.version)
	} else if err == nil && slices.ContainsFunc(entries, func(e storage.Entry) bool { return path.Base(e.Key) == versionFile }) {
		// It is a NotFound too, since a listing that runs beside archival can miss every manifest.
		err = errs.CorruptFile(dir+"/"+versionFile, errs.New(errs.NotFound, "the manifest that it names is missing"))
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

var fileName = regexp.MustCompile(`^\d+_\d+_\d+\.parquet$`)

// readManifest is strict, because archival deletes the files that no manifest lists.
func (h *History) readManifest(ctx context.Context, version int) ([]File, error) {
	text, err := h.loc.Read(ctx, h.manifestKey(version))
	if err != nil {
		return nil, err
	}
	var listed History
	if err = json.Unmarshal(text, &listed); err == nil && listed.Files == nil {
		err = errors.New("it has no list of files")
	}
	if i := slices.IndexFunc(listed.Files, func(f File) bool { return !fileName.MatchString(f.Name) }); i >= 0 {
		err = fmt.Errorf("%q is not the name of a history file", listed.Files[i].Name)
	}
	if err != nil {
		return nil, errs.CorruptFile(h.manifestKey(version), err)
	}
	return listed.Files, nil
}

// manifestVersion returns 0 for a file that is not a manifest.
func manifestVersion(key string) int {
	number, isManifest := strings.CutPrefix(path.Base(key), manifestPrefix)
	if version, err := strconv.Atoi(number); isManifest && err == nil {
		return version
	}
	return 0
}

// LastCompleted returns a time by which every entry had completed.
func (h *History) LastCompleted(ctx context.Context) (last string, _ error) {
	for i := 0; h.last == "" && i < len(h.Files); i++ {
		// The statistics spare all but the row groups that raise it.
		for entry, err := range h.Read(ctx, h.Files[len(h.Files)-1-i], last, false) {
			if err != nil {
				return "", err
			}
			last = max(last, *cmp.Or(entry.Completed, entry.Time, new("")))
		}
	}
	h.last = cmp.Or(h.last, last)
	return h.last, nil
}

// Read yields a file's entries, skipping row groups in which all completed at or
// before completedAfter. Without content, Metadata and Plan are not read.
func (h *History) Read(ctx context.Context, f File, completedAfter string, content bool) iter.Seq2[Entry, error] {
	fields := entrySchema.Fields()
	if !content {
		fields = fields[:3]
	}
	return rows.ToValues[Entry](h.batches(ctx, f, completedAfter, fields), fields)
}

func (h *History) batches(ctx context.Context, f File, completedAfter string, fields []schema.Field) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		if err := h.scan(ctx, f, completedAfter, fields, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (h *History) scan(ctx context.Context, f File, completedAfter string, fields []schema.Field, yield func(*column.Batch, error) bool) error {
	key := h.dir + "/" + f.Name
	source, err := h.loc.Open(ctx, key)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	footer, err := parquet.ReadFooter(source, key, f.Size)
	if err != nil {
		return err
	}
	columns := make([]int, len(fields))
	for i, field := range fields {
		if columns[i] = footer.Row().FieldIndex(field.Name); columns[i] < 0 || footer.Row().Fields[columns[i]].Type.Kind != field.Type.Kind {
			return errs.CorruptFile(key, fmt.Errorf("it has no %v column %s", field.Type, field.Name))
		}
	}
	latest := footer.GroupBounds(columns[1:2]).Max
	for group := range footer.Groups() {
		if !latest.IsNull(group) && string(latest.At(group)) <= completedAfter {
			continue
		}
		selection := parquet.Selection{Group: group, Columns: columns, Ranges: footer.AllRows(group)}
		for batch, err := range (parquet.File{Footer: footer, Source: source}).Read(selection) {
			if err != nil || !yield(batch, nil) {
				return err
			}
		}
	}
	return nil
}
