// Package debezium decodes Debezium's change events: plain JSON, JSON with a
// schema envelope, and Avro that is framed for a Schema Registry.
package debezium

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

// Decoder is a [source.Decoder] of one table's change events. It tells their form from
// each message. It remembers the columns that it has seen, so give each stream its own.
type Decoder struct {
	// Database, if set, adds HoodieStreamer's columns, by which the table's merge rule for that
	// database orders and deletes. Otherwise only [source.DeletedField] is added, as in Flink.
	Database Database
	// Registry is needed for Avro.
	Registry *registry.Client
	// Key names the table's record key. An update that changes it becomes a delete and an
	// insert. If it is empty, the fields of a message's JSON key are used.
	Key []string
	// Decimals is the connector's decimal.handling.mode: "precise", "string" or "double". It is
	// needed only for plain JSON, and only if a string could be both digits and base64.
	Decimals string
	// Times is the unit of the times and timestamps that plain JSON has as numbers: "millis",
	// "micros" or "nanos". It is needed only if a number's size does not tell.
	Times string
	// Logger is told, once each, of fields that the schema lacks. It may be nil.
	Logger *slog.Logger

	mu      sync.Mutex
	learned *schema.Schema // the columns of every layout so far
	warned  sync.Map       // by path
}

// Prepare implements [source.Decoder].
func (d *Decoder) Prepare(ctx context.Context, req source.Request) (source.Decoding, error) {
	r, err := d.newRound(ctx, req)
	if err != nil {
		return source.Decoding{}, err
	}
	return source.Decoding{
		Schema: r.output,
		Traits: source.Traits{Changelog: true, GlobalKeys: true, Merge: mergeRules[d.Database], Unchanged: unavailable},
		Decode: r.decode,
	}, nil
}

func (d *Decoder) check() error {
	_, knownUnit := units[d.Times]
	switch {
	case d.Database != "" && d.Database != Postgres && d.Database != MySQL:
		return errs.New(errs.Invalid, "debezium: Database is %q, not %q or %q", d.Database, Postgres, MySQL)
	case d.Decimals != "" && d.Decimals != precise && d.Decimals != asString && d.Decimals != asDouble:
		return errs.New(errs.Invalid, "debezium: Decimals is %q, not %q, %q or %q", d.Decimals, precise, asString, asDouble)
	case d.Times != "" && !knownUnit:
		return errs.New(errs.Invalid, `debezium: Times is %q, not "millis", "micros" or "nanos"`, d.Times)
	}
	return nil
}

func (d *Decoder) warnUnknown(path string) {
	if _, done := d.warned.LoadOrStore(path, true); !done && d.Logger != nil {
		d.Logger.Warn("a field of the change events is not in the schema, and is left out", "field", path)
	}
}

// fault is the failure of a whole part, where any other error makes a bad record.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

func isFault(err error) bool {
	_, is := errors.AsType[fault](err)
	return is
}
