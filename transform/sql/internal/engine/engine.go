//go:build cgo

package engine

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime"
	"runtime/cgo"
	"slices"
	"strings"
	"sync"
	"time"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/compile"
)

// A result is cut into batches of about this size.
const (
	batchRows  = 32 << 10
	batchBytes = 4 << 20
)

// ErrValue marks a failure that some value has caused, rather than the engine.
var ErrValue = errors.New("the query fails on a value")

var valueFaults = []duck.ErrorType{duck.ErrorTypeOutOfRange, duck.ErrorTypeConversion, duck.ErrorTypeInvalidInput}

var rowNumber = &schema.Type{Kind: schema.Long}

// Engine is a database that runs one plan. It is for one goroutine.
type Engine struct {
	db            duck.Database
	conn          duck.Connection
	query, insert duck.PreparedStatement
	result        []schema.Field
	feed          feed
	loaded        int64
	spill         string
	handles       []cgo.Handle
	pins          runtime.Pinner
	unwatch       func()
}

// Open prepares a plan, which ctx interrupts. A plan that needs a whole round may spill to a new folder in spillDir.
func Open(ctx context.Context, plan *compile.Plan, in *schema.Schema, memory int, spillDir string) (*Engine, error) {
	e := &Engine{result: plan.Schema.Fields(), unwatch: func() {}}
	if !plan.Whole {
		e.result = append(slices.Clip(e.result), schema.Field{Type: rowNumber})
	}
	var err error
	if plan.Whole {
		if e.spill, err = os.MkdirTemp(spillDir, "hudi-sql-"); err != nil {
			return nil, err
		}
	}
	if err = e.connect(memory); err == nil {
		e.watch(ctx)
		err = e.prepare(plan, in)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) connect(memory int) error {
	var config duck.Config
	defer duck.DestroyConfig(&config)
	if duck.CreateConfig(&config) != duck.StateSuccess {
		return errors.New("DuckDB has no memory for its settings")
	}
	for _, setting := range [][2]string{
		{"threads", "1"},                      // keeps the order of rows, and calls the feed from one goroutine
		{"enable_caching_operators", "false"}, // they let the rows of a full chunk overtake those of a sparse one
		{"disabled_optimizers", "common_subexpressions,common_subplan"}, // they take 0.0 and -0.0 for one constant
		{"memory_limit", fmt.Sprintf("%dB", memory)},
		{"temp_directory", e.spill},
		{"autoinstall_known_extensions", "false"},
		{"autoload_known_extensions", "false"},
		{"allow_community_extensions", "false"},
		{"allow_persistent_secrets", "false"},
		{"enable_external_access", "false"},
		{"lock_configuration", "true"},
	} {
		if duck.SetConfig(config, setting[0], setting[1]) != duck.StateSuccess {
			return fmt.Errorf("DuckDB refuses %s=%s", setting[0], setting[1])
		}
	}
	var message string
	if duck.OpenExt("", &e.db, config, &message) != duck.StateSuccess || duck.Connect(e.db, &e.conn) != duck.StateSuccess {
		return fmt.Errorf("starting DuckDB: %s", message)
	}
	return nil
}

// watch interrupts again and again once ctx is done, since a statement that starts clears the interruption.
func (e *Engine) watch(ctx context.Context) {
	closing := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-closing:
			return
		case <-ctx.Done():
		}
		for tick := time.Tick(10 * time.Millisecond); ; {
			duck.Interrupt(e.conn)
			select {
			case <-closing:
				return
			case <-tick:
			}
		}
	})
	e.unwatch = func() { close(closing); watcher.Wait() }
}

func (e *Engine) prepare(plan *compile.Plan, in *schema.Schema) error {
	if err := e.registerFeed(append(column.ChildTypes(in.Row()), rowNumber)); err != nil {
		return err
	}
	for _, f := range plan.Functions {
		if err := e.registerFunction(f); err != nil {
			return err
		}
	}
	const fed = " SELECT * FROM " + feedName + "()"
	var err error
	if !plan.Whole {
		err = e.exec("CREATE VIEW " + compile.Input + " AS" + fed)
	} else if err = e.exec("CREATE TABLE " + compile.Input + " AS" + fed); err == nil {
		err = e.statement("INSERT INTO "+compile.Input+fed, &e.insert)
	}
	if err != nil {
		return err
	}
	return e.statement(plan.SQL, &e.query)
}

func (e *Engine) statement(sql string, into *duck.PreparedStatement) error {
	if duck.Prepare(e.conn, sql, into) != duck.StateSuccess {
		return failure(duck.PrepareError(*into))
	}
	return nil
}

func (e *Engine) exec(sql string) error {
	var result duck.Result
	defer duck.DestroyResult(&result)
	duck.Query(e.conn, sql, &result)
	return failure(duck.ResultError(&result))
}

// failure keeps a message's first line. The rest quotes the translated query, or advises settings that are locked.
func failure(message string) error {
	if message == "" {
		return nil
	}
	line, _, _ := strings.Cut(message, "\n")
	return errors.New(line)
}

// Load adds rows to the input of a plan that needs a whole round.
func (e *Engine) Load(rows *column.Batch) error {
	e.feed.set(rows, e.loaded)
	e.loaded += int64(rows.Len)
	var result duck.Result
	defer duck.DestroyResult(&result)
	duck.ExecutePrepared(e.insert, &result)
	return failure(duck.ResultError(&result))
}

// Run runs the plan on some rows, which it numbers from 0, or on all that were loaded if rows is nil.
func (e *Engine) Run(rows *column.Batch) iter.Seq2[*column.Batch, error] {
	return func(yield func(*column.Batch, error) bool) {
		e.feed.set(rows, 0)
		var result duck.Result
		defer duck.DestroyResult(&result)
		running := duck.ExecutePreparedStreaming(e.query, &result) == duck.StateSuccess
		for running {
			out := column.NewBatch(e.result)
			for running && out.Len < batchRows && out.All().Size() < batchBytes {
				chunk := duck.FetchChunk(result)
				if running = chunk.Ptr != nil; running {
					readChunk(out, chunk)
					duck.DestroyDataChunk(&chunk)
				}
			}
			if duck.ResultError(&result) == "" && out.Len > 0 && !yield(out, nil) {
				return
			}
		}
		if err := failure(duck.ResultError(&result)); err != nil {
			if slices.Contains(valueFaults, duck.ResultErrorType(&result)) {
				err = errs.New(ErrValue, "%w", err)
			}
			yield(nil, err)
		}
	}
}

// Close frees the database and removes what it spilt.
func (e *Engine) Close() error {
	e.unwatch()
	duck.DestroyPrepare(&e.query)
	duck.DestroyPrepare(&e.insert)
	duck.Disconnect(&e.conn)
	duck.Close(&e.db)
	for i := range e.feed.types {
		duck.DestroyLogicalType(&e.feed.types[i])
	}
	e.pins.Unpin()
	for _, h := range e.handles {
		h.Delete()
	}
	return os.RemoveAll(e.spill)
}
