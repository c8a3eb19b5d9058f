package streamer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// BadRecord is a row of the error table. It is committed before its round, and keyed so that a retry does not repeat it.
type BadRecord struct {
	Place string `hudi:"place,key"`
	// Digest is a hash of the record. It tells apart those of one place, as in a file that was replaced.
	Digest string `hudi:"digest,key"`
	Reason string `hudi:"reason"`
	// The record as it came is in Text if it is UTF-8, and otherwise in Bytes. If the source has not kept it, Text is its row as JSON.
	Text  *string   `hudi:"text"`
	Bytes []byte    `hudi:"bytes"`
	Seen  time.Time `hudi:"seen"`
}

// rejects is the way to the error table. It is safe for concurrent use.
type rejects struct {
	at      storage.Location
	options []table.Option

	mu      sync.Mutex
	table   *table.Table
	waiting []BadRecord
	bytes   int
}

func (r *rejects) isEnabled() bool { return r.at.Driver != nil }

func (r *rejects) add(ctx context.Context, bad source.BadRecord) error {
	const mostBytes, overhead = 16 << 20, 200
	if !r.isEnabled() {
		return errs.New(errs.Invalid, "%s: %w", bad.Place, bad.Err)
	}
	row := BadRecord{Place: strings.ToValidUTF8(bad.Place, "?"), Reason: strings.ToValidUTF8(fmt.Sprint(bad.Err), "?"), Seen: time.Now()}
	if row.Digest = fmt.Sprintf("%016x", xxh3.Hash(bad.Raw)); utf8.Valid(bad.Raw) {
		row.Text = new(string(bad.Raw))
	} else {
		row.Bytes = slices.Clone(bad.Raw)
	}
	r.mu.Lock()
	r.waiting, r.bytes = append(r.waiting, row), r.bytes+len(bad.Raw)+overhead
	full := r.bytes > mostBytes
	if r.mu.Unlock(); full {
		return r.flush(ctx)
	}
	return nil
}

func (r *rejects) flush(ctx context.Context) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) == 0 {
		return nil
	}
	if r.table == nil {
		r.table, err = table.OpenOrCreate(ctx, r.at, table.Config{Schema: table.SchemaOf[BadRecord]()}, r.options...)
	}
	if err == nil {
		_, err = r.table.Upsert(ctx, table.Structs(r.waiting))
	}
	if r.waiting, r.bytes = nil, 0; err != nil {
		return fmt.Errorf("writing the error table: %w", err)
	}
	return nil
}

// forget drops the records of a round that was given up.
func (r *rejects) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting, r.bytes = nil, 0
}

func (r *rejects) close(ctx context.Context) error {
	if r.table == nil {
		return nil
	}
	return r.table.Close(ctx)
}
