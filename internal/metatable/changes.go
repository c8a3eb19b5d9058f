package metatable

import (
	"bytes"
	"runtime"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/metarecord"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/schema"
)

// Changes gathers the records of one partition in any order, spilling past its limits. It is safe for concurrent use.
type Changes struct {
	Partition string
	Groups    int
	// Unique makes it an error for a key to be given two shared records.
	Unique bool

	schema *metarecord.Schema
	limits spool.Limits
	rows   *spool.Spool[int] // by group: the key, the value if it has its own, and otherwise the number of a shared one
	mu     sync.Mutex
	shared [][]byte
}

var (
	bytesType  = &schema.Type{Kind: schema.Bytes}
	numberType = &schema.Type{Kind: schema.Int}
)

// notShared sorts first, so that of a delete and a write of one key, the write stands.
const notShared = -1

// NewChanges returns no changes to a partition with that many file groups. The caller must close them.
func NewChanges(s *metarecord.Schema, partition string, groups int, limits spool.Limits) *Changes {
	limits.Memory /= 2 // the other half is for sorting
	return &Changes{Partition: partition, Groups: groups, schema: s, limits: limits, rows: spool.New[int](limits)}
}

// Close frees the memory and any spilled file.
func (c *Changes) Close() { c.rows.Close() }

// Put adds records by key.
func (c *Changes) Put(records map[string]metarecord.Record) error {
	keys, values := column.New(bytesType), column.New(bytesType)
	var value []byte
	for key, r := range records {
		value = c.schema.Append(value[:0], r)
		keys.PushBytes(column.View(key))
		values.PushBytes(value)
	}
	return c.add(keys, values, notShared)
}

// Sharing returns a function that gives many keys the same record.
func (c *Changes) Sharing(r metarecord.Record) func(keys *column.Vector) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shared = append(c.shared, c.schema.Append(nil, r))
	number := int32(len(c.shared) - 1)
	return func(keys *column.Vector) error { return c.add(keys, nil, number) }
}

// Delete removes keys, unless they are also given a record.
func (c *Changes) Delete(keys *column.Vector) error { return c.add(keys, nil, notShared) }

func (c *Changes) add(keys, values *column.Vector, shared int32) error {
	if keys.Len == 0 {
		return nil
	}
	groupOf, numbers := make([]int32, keys.Len), make([]int32, keys.Len)
	for i := range groupOf {
		groupOf[i], numbers[i] = int32(metarecord.GroupOf(keys.At(i), c.Groups)), shared
	}
	if values == nil {
		values = column.Repeat(bytesType, "", keys.Len)
	}
	b := &column.Batch{Len: keys.Len, Cols: []*column.Vector{
		{Type: bytesType, Len: keys.Len, Values: keys.Values}, values,
		{Type: numberType, Len: keys.Len, Values: column.Values{Width: 4, Data: column.BytesOf(numbers)}},
	}}
	members, starts := column.GroupBy(groupOf, c.Groups)
	for group := range c.Groups {
		if own := members[starts[group]:starts[group+1]]; len(own) > 0 {
			if err := c.rows.Add(group, b.Take(own).All(), false); err != nil {
				return err
			}
		}
	}
	return nil
}

// workers returns how many groups may be sorted at once.
func (c *Changes) workers() int {
	const small = 4 << 20
	if held, _ := c.rows.Held(); held < small && !c.rows.HasSpilled() {
		return parallelFiles
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls visit with each key of a group once, in order. The value of a delete is empty.
func (c *Changes) Each(group int, visit func(key, value []byte) error) error {
	limits := c.limits
	limits.Memory /= c.workers()
	var key, value []byte // held back until a different key shows that they are its last
	for span, err := range spool.Sort(c.rows.Spans(group), [][]int{{0}, {2}}, limits) {
		for row := span.From; row < span.To && err == nil; row++ {
			next := span.Batch.Cols[0].At(row)
			if key != nil && !bytes.Equal(key, next) {
				err = visit(key, value)
			} else if key != nil && c.Unique && !bytes.Equal(value, c.shared[span.Batch.Cols[2].Int(row)]) {
				err = errs.New(errs.Invalid, "the key %s is in two file groups, and the record index can hold only one", column.Quote(string(key)))
			}
			if key, value = next, span.Batch.Cols[1].At(row); span.Batch.Cols[2].Int(row) != notShared {
				value = c.shared[span.Batch.Cols[2].Int(row)]
			}
		}
		if err != nil {
			return err
		}
	}
	if key == nil {
		return nil
	}
	return visit(key, value)
}
