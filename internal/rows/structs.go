package rows

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/tags"
	"github.com/hudi-go/hudi/schema"
)

// blockRows is how many structs are converted column by column at a time: few
// enough to stay in the processor's cache from one column to the next.
const blockRows = 256

// run is n Go values of one type, stride bytes apart: a slice, or one field of a slice of structs.
type run struct {
	base   unsafe.Pointer
	stride uintptr
	n      int
}

func runOf[T any](values []T) run {
	var zero T
	return run{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(zero), len(values)}
}

func (r run) at(i int) unsafe.Pointer { return unsafe.Add(r.base, uintptr(i)*r.stride) }

func (r run) field(offset uintptr) run { return run{unsafe.Add(r.base, offset), r.stride, r.n} }

func one(p unsafe.Pointer) run { return run{p, 0, 1} }

// sliceHeader is the layout of every Go slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// rowStruct returns the struct type that T is, or points to.
func rowStruct[T any]() (goType reflect.Type, isPointer bool, err error) {
	if goType = reflect.TypeFor[T](); goType.Kind() == reflect.Pointer {
		goType, isPointer = goType.Elem(), true
	}
	if goType.Kind() != reflect.Struct {
		err = errs.New(errs.Invalid, "a row must be a struct or a pointer to one, not %v", goType)
	}
	return goType, isPointer, err
}

func membersOf(goType reflect.Type) ([]tags.Member, error) {
	members, err := tags.Members(goType)
	if err != nil {
		return nil, errs.New(errs.Invalid, "%w", err)
	}
	return members, nil
}

func memberNames(members []tags.Member) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return names
}

// structWriter converts structs to the wanted fields.
type structWriter[T any] struct {
	fields    []schema.Field
	members   []memberEncoder
	isPointer bool
	deleting  bool // the rows being added are deletes
}

func newStructWriter[T any](want Want) (*structWriter[T], error) {
	goType, isPointer, err := rowStruct[T]()
	if err != nil {
		return nil, err
	}
	members, err := compileMembers(goType, want)
	return &structWriter[T]{fields: want.Row.Fields, members: members, isPointer: isPointer}, err
}

func (w *structWriter[T]) start() *Input {
	in := &Input{Batch: column.Batch{Cols: make([]*column.Vector, len(w.fields))}}
	for _, m := range w.members {
		in.Cols[m.position] = column.New(w.fields[m.position].Type)
	}
	return in
}

func (w *structWriter[T]) add(in *Input, values []T) error {
	all := runOf(values)
	if !w.isPointer {
		return w.addRun(in, all)
	}
	for i := range values {
		row := *(*unsafe.Pointer)(all.at(i))
		if row == nil {
			return errs.AtRow(in.Len, errors.New("the row is a nil pointer"))
		}
		if err := w.addRun(in, one(row)); err != nil {
			return err
		}
	}
	return nil
}

func (w *structWriter[T]) addRun(in *Input, structs run) error {
	for _, m := range w.members {
		v := in.Cols[m.position]
		if m.encode(v, structs.field(m.Offset)) == nil {
			continue
		}
		v.Truncate(in.Len)
		if err := w.addSparingDeletes(v, m, structs); err != nil {
			return err
		}
	}
	in.Len += structs.n
	return nil
}

// addSparingDeletes adds a member row by row. A row that flags a delete need not
// set it, so there a zero value that does not fit the column becomes null.
func (w *structWriter[T]) addSparingDeletes(v *column.Vector, m memberEncoder, structs run) error {
	for i := range structs.n {
		row, value := v.Len, structs.field(m.Offset).at(i)
		if err := m.encode(v, one(value)); err != nil {
			if !w.deleting && !w.flagsDelete(structs.at(i)) || !reflect.NewAt(m.Type, value).Elem().IsZero() {
				return errs.At(row, m.Name, err)
			}
			v.Truncate(row)
			v.AppendNulls(1)
		}
	}
	return nil
}

func (w *structWriter[T]) flagsDelete(row unsafe.Pointer) bool {
	for _, m := range w.members {
		if f := w.fields[m.position]; strings.EqualFold(f.Name, meta.IsDeleted) {
			flag := column.New(f.Type)
			return m.encode(flag, one(row).field(m.Offset)) == nil && Value(flag, 0) == true
		}
	}
	return false
}

func (w *structWriter[T]) convert(values []T) (*Input, error) {
	in := w.start()
	for block := range slices.Chunk(values, blockRows) {
		if err := w.add(in, block); err != nil {
			return nil, err
		}
		if in.Len == blockRows {
			for _, m := range w.members {
				in.Cols[m.position].Reserve(len(values))
			}
		}
	}
	return in, nil
}

// StructSlice is a source of structs, or pointers to them, that stay unchanged until the write returns.
type StructSlice[T any] []T

// Chunks implements [Source].
func (s StructSlice[T]) Chunks(_ context.Context, want Want) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		w, err := newStructWriter[T](want)
		if err != nil {
			yield(nil, err)
			return
		}
		for rest := s; len(rest) > 0; {
			some := rest[:chunkLength(min(len(rest), ChunkRows), w.start(), func(sample *Input, row int) error {
				return w.add(sample, rest[row:row+1])
			})]
			if rest = rest[len(some):]; !yield(func() (*Input, error) { return w.convert(some) }, nil) {
				return
			}
		}
	}
}

// StructSeq is a source of structs whose memory may be reused once they have been yielded.
type StructSeq[T any] iter.Seq2[T, error]

// Chunks implements [Source].
func (s StructSeq[T]) Chunks(ctx context.Context, want Want) iter.Seq2[Chunk, error] {
	return gather(ctx, iter.Seq2[T, error](s), want)
}

// DeclaredSchema implements [Typed].
func (StructSlice[T]) DeclaredSchema(ctx context.Context) (*schema.Schema, error) {
	return Declares[T]{}.DeclaredSchema(ctx)
}

// DeclaredSchema implements [Typed].
func (StructSeq[T]) DeclaredSchema(ctx context.Context) (*schema.Schema, error) {
	return Declares[T]{}.DeclaredSchema(ctx)
}
