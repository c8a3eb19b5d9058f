// Package jdbc reads a table or query of PostgreSQL or MySQL, as HoodieStreamer's JdbcSource does.
package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"

	"github.com/hudi-go/hudi/source"
)

// Options say what to read.
type Options struct {
	URL, User, Password string
	DB                  *sql.DB
	Table               string
	Column              string
	Properties          map[string]string
	Logger              *slog.Logger
}

// Source is a [source.Source] of a database's rows.
type Source struct{}

// Open connects to the database.
func Open(context.Context, Options) (*Source, error) { return nil, errors.ErrUnsupported }

// Next implements [source.Source].
func (s *Source) Next(context.Context, source.Request) (*source.Round, error) {
	return nil, errors.ErrUnsupported
}

// Close implements [source.Source].
func (s *Source) Close() error { return nil }
