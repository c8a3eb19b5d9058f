package engine

/*
void hudi_sql_bind(void *);
void hudi_sql_init(void *);
void hudi_sql_feed(void *, void *);
void hudi_sql_call(void *, void *, void *);
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"strconv"
	"unsafe"

	duck "github.com/duckdb/duckdb-go-bindings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/compile"
)

const feedName = "feed"

// feed is the table function through which a batch enters.
type feed struct {
	types []duck.LogicalType
	rows  *column.Batch
	done  int
	first int64 // the number of the batch's first row
}

func (f *feed) set(rows *column.Batch, first int64) { f.rows, f.done, f.first = rows, 0, first }

func (f *feed) fill(chunk duck.DataChunk) error {
	if f.rows == nil || f.done == f.rows.Len {
		return nil
	}
	part := f.rows.Slice(f.done, min(f.rows.Len, f.done+int(duck.VectorSize())))
	for i, v := range part.Cols {
		if err := write(duck.DataChunkGetVector(chunk, duck.IdxT(i)), v); err != nil {
			return err
		}
	}
	numbers := view[int64](duck.DataChunkGetVector(chunk, duck.IdxT(len(part.Cols))), part.Len)
	for i := range numbers {
		numbers[i] = f.first + int64(f.done+i)
	}
	f.done += part.Len
	duck.DataChunkSetSize(chunk, duck.IdxT(part.Len))
	return nil
}

// handle returns what C may keep in place of a Go value, until the engine is closed.
func (e *Engine) handle(value any) unsafe.Pointer {
	h := cgo.NewHandle(value)
	e.handles = append(e.handles, h)
	e.pins.Pin(&h)
	return unsafe.Pointer(&h)
}

func handled[T any](pointer unsafe.Pointer) T { return (*cgo.Handle)(pointer).Value().(T) }

// logicalType has DuckDB parse a type's name, so that types are mapped in one place.
func (e *Engine) logicalType(t *schema.Type) (duck.LogicalType, error) {
	var probe duck.PreparedStatement
	defer duck.DestroyPrepare(&probe)
	if err := e.statement("SELECT CAST(NULL AS "+compile.TypeName(t)+")", &probe); err != nil {
		return duck.LogicalType{}, err
	}
	return duck.PreparedStatementColumnLogicalType(probe, 0), nil
}

func (e *Engine) registerFeed(types []*schema.Type) error {
	for _, t := range types {
		logical, err := e.logicalType(t)
		if err != nil {
			return err
		}
		e.feed.types = append(e.feed.types, logical)
	}
	f := duck.CreateTableFunction()
	defer duck.DestroyTableFunction(&f)
	duck.TableFunctionSetName(f, feedName)
	duck.TableFunctionSetExtraInfo(f, e.handle(&e.feed), nil)
	duck.TableFunctionSetBind(f, C.hudi_sql_bind)
	duck.TableFunctionSetInit(f, C.hudi_sql_init)
	duck.TableFunctionSetFunction(f, C.hudi_sql_feed)
	if duck.RegisterTableFunction(e.conn, f) != duck.StateSuccess {
		return errors.New("DuckDB refuses the input's function")
	}
	return nil
}

func (e *Engine) registerFunction(function compile.Function) error {
	f := duck.CreateScalarFunction()
	defer duck.DestroyScalarFunction(&f)
	duck.ScalarFunctionSetName(f, function.Name)
	for i, t := range append([]*schema.Type{function.Result}, function.Params...) {
		logical, err := e.logicalType(t)
		if err != nil {
			return err
		}
		if i == 0 {
			duck.ScalarFunctionSetReturnType(f, logical)
		} else {
			duck.ScalarFunctionAddParameter(f, logical)
		}
		duck.DestroyLogicalType(&logical)
	}
	duck.ScalarFunctionSetSpecialHandling(f)
	duck.ScalarFunctionSetExtraInfo(f, e.handle(function), nil)
	duck.ScalarFunctionSetFunction(f, C.hudi_sql_call)
	if duck.RegisterScalarFunction(e.conn, f) != duck.StateSuccess {
		return fmt.Errorf("DuckDB refuses the function %s", function.Name)
	}
	return nil
}

//export hudi_sql_bind
func hudi_sql_bind(pointer unsafe.Pointer) {
	info := duck.BindInfo{Ptr: pointer}
	for i, t := range handled[*feed](duck.BindGetExtraInfo(info)).types {
		duck.BindAddResultColumn(info, "c"+strconv.Itoa(i), t)
	}
}

// hudi_sql_init has nothing to do, but a table function must have one.
//
//export hudi_sql_init
func hudi_sql_init(unsafe.Pointer) {}

//export hudi_sql_feed
func hudi_sql_feed(pointer, output unsafe.Pointer) {
	info := duck.FunctionInfo{Ptr: pointer}
	if err := handled[*feed](duck.FunctionGetExtraInfo(info)).fill(duck.DataChunk{Ptr: output}); err != nil {
		duck.FunctionSetError(info, err.Error())
	}
}

//export hudi_sql_call
func hudi_sql_call(pointer, input, output unsafe.Pointer) {
	info := duck.FunctionInfo{Ptr: pointer}
	f := handled[compile.Function](duck.ScalarFunctionGetExtraInfo(info))
	args := &column.Batch{}
	for _, t := range f.Params {
		args.Cols = append(args.Cols, column.New(t))
	}
	readChunk(args, duck.DataChunk{Ptr: input})
	result, err := f.Call(args)
	if err == nil {
		err = write(duck.Vector{Ptr: output}, result)
	}
	if err != nil {
		duck.ScalarFunctionSetError(info, err.Error())
	}
}
