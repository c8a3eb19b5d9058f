// Package jdbc reads a table or query of PostgreSQL or MySQL, as HoodieStreamer's JdbcSource does.
package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

// Options say what to read.
type Options struct {
	// URL starts with jdbc:postgresql: or jdbc:mysql:. User and Password beat those that it has.
	URL, User, Password string
	// DB is used instead of URL. It stays the caller's to close. A MySQL session must be in UTC.
	DB *sql.DB
	// Table is a name, or a query in parentheses with an alias.
	Table string
	// Column is the incremental column, whose value must grow with each change. If it is empty, each round reads everything.
	Column string
	// Properties are more parameters of the URL, and options of Spark's reader: HoodieStreamer's extra.options.
	Properties map[string]string
	// Logger may be nil.
	Logger *slog.Logger
}

// Source is a [source.Source] of a database's rows. Its limit is in rows, and by default there is none.
type Source struct {
	db         *sql.DB
	owned      bool
	dialect    *dialect
	table      string // as the user names it
	from       string // in SQL
	column     string
	zeroIsNull bool // as in [conversion]
	log        *slog.Logger
	warned     map[string]bool // the columns that a declared schema lacks
	release    func()          // ends the latest round's transaction
}

// Open connects to the database, and checks the table and the column.
func Open(ctx context.Context, o Options) (*Source, error) {
	if (o.DB == nil) == (o.URL == "") {
		return nil, errs.New(errs.Invalid, "jdbc: give either a URL or a DB")
	}
	s := &Source{db: o.DB, column: o.Column, log: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), warned: map[string]bool{}, release: func() {}}
	if o.DB == nil {
		if err := s.connect(o); err != nil {
			return nil, fmt.Errorf("jdbc: %w", err)
		}
	}
	if err := s.check(ctx, o); err != nil {
		return nil, errors.Join(s.explain(ctx, err), s.Close())
	}
	return s, nil
}

func (s *Source) connect(o Options) error {
	a, err := parseURL(o)
	if err != nil {
		return err
	}
	if s.dialect = a.dialect; s.dialect == mySQL {
		if s.zeroIsNull, err = zeroDateIsNull(a.parameters); err != nil {
			return err
		}
	}
	connector, err := s.dialect.connector(a)
	if err == nil {
		s.db, s.owned = sql.OpenDB(connector), true
	}
	return err
}

func (s *Source) check(ctx context.Context, o Options) (err error) {
	if s.dialect == nil {
		if s.dialect, err = dialectOf(ctx, s.db); err != nil {
			return err
		}
		if err := newParameters(nil, o.Properties).refuseOthers(); err != nil {
			return err
		}
	}
	if s.from, s.table, err = s.dialect.relation(o.Table); err != nil {
		return err
	}
	_, err = s.begin(ctx, source.Request{})
	s.release()
	return err
}

// Next implements [source.Source]. A round is read from one snapshot of the database.
func (s *Source) Next(ctx context.Context, req source.Request) (*source.Round, error) {
	r, err := s.begin(ctx, req)
	var round *source.Round
	if err == nil {
		round, err = r.plan(req)
	}
	if err != nil || round.Parts == nil {
		s.release()
	}
	return round, s.explain(ctx, err)
}

// Close closes the connections, unless they are the caller's.
func (s *Source) Close() error {
	if s.release(); s.owned {
		return s.db.Close()
	}
	return nil
}

// explain names the table, and marks a failure that may pass.
func (s *Source) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, network := errors.AsType[net.Error](err); network || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.ErrUnexpectedEOF) || postgresMayRecover(err) || mysqlMayRecover(err) {
		err = fmt.Errorf("%w: %w", source.ErrUnavailable, err)
	}
	if s.table == "" {
		return fmt.Errorf("jdbc: %w", err)
	}
	return fmt.Errorf("jdbc: %s: %w", s.table, err)
}
