// Package debezium decodes Debezium's change events.
package debezium

import (
	"context"
	"errors"
	"log/slog"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/registry"
)

// Database is the kind of database whose log position orders the events.
type Database string

// The databases that HoodieStreamer has a Debezium source for.
const (
	Postgres Database = "postgres"
	MySQL    Database = "mysql"
)

// Decoder is a [source.Decoder] of change events.
type Decoder struct {
	Database Database
	Registry *registry.Client
	Decimals string
	Logger   *slog.Logger
}

// Prepare implements [source.Decoder].
func (d *Decoder) Prepare(context.Context, source.Request) (source.Decoding, error) {
	return source.Decoding{}, errors.ErrUnsupported
}
