package hive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// record is a Thrift struct, by field id. An update sends a whole table back, so values are kept
// as they came: generated types would lose the fields of any newer metastore.
//
// A value is a bool, int8, int16, int32, int64, float64, string, record or collection.
type record map[int16]any

// collection is a list, a set, or a map whose keys and values alternate.
type collection struct {
	kind  thrift.TType
	types []thrift.TType // of the element, or of the key and the value
	items []any
}

// field returns the zero value for a field that is absent or has another type.
func field[T any](r record, id int16) T {
	value, _ := r[id].(T)
	return value
}

// with returns a copy in which some fields are set.
func (r record) with(fields record) record {
	all := record{}
	maps.Copy(all, r)
	maps.Copy(all, fields)
	return all
}

func listOf[T string | record](items []T) collection {
	var zero T
	c := collection{kind: thrift.LIST, types: []thrift.TType{typeOf(zero)}}
	for _, item := range items {
		c.items = append(c.items, item)
	}
	return c
}

func list[T string | record](r record, id int16) (items []T) {
	for _, item := range field[collection](r, id).items {
		if value, ok := item.(T); ok {
			items = append(items, value)
		}
	}
	return items
}

func mapOf(entries map[string]string) collection {
	c := collection{kind: thrift.MAP, types: []thrift.TType{thrift.STRING, thrift.STRING}}
	for key, value := range entries {
		c.items = append(c.items, key, value)
	}
	return c
}

func textMap(r record, id int16) map[string]string {
	entries := map[string]string{}
	for texts := list[string](r, id); len(texts) >= 2; texts = texts[2:] {
		entries[texts[0]] = texts[1]
	}
	return entries
}

func typeOf(value any) thrift.TType {
	switch v := value.(type) {
	case bool:
		return thrift.BOOL
	case int8:
		return thrift.BYTE
	case int16:
		return thrift.I16
	case int32:
		return thrift.I32
	case int64:
		return thrift.I64
	case float64:
		return thrift.DOUBLE
	case string:
		return thrift.STRING
	case collection:
		return v.kind
	}
	return thrift.STRUCT
}

// wire speaks Thrift's binary protocol, in which only a struct has an end to write or read.
type wire struct{ *thrift.TBinaryProtocol }

func (w wire) send(ctx context.Context, method string, kind thrift.TMessageType, body record) error {
	if err := w.WriteMessageBegin(ctx, method, kind, 0); err != nil {
		return err
	}
	if err := w.write(ctx, body); err != nil {
		return err
	}
	return w.Flush(ctx)
}

func (w wire) receive(ctx context.Context) (method string, kind thrift.TMessageType, body record, err error) {
	if method, kind, _, err = w.ReadMessageBegin(ctx); err == nil {
		body, err = w.readRecord(ctx, thrift.DEFAULT_RECURSION_DEPTH)
	}
	return method, kind, body, err
}

func (w wire) write(ctx context.Context, value any) (err error) {
	switch v := value.(type) {
	case bool:
		return w.WriteBool(ctx, v)
	case int8:
		return w.WriteByte(ctx, v)
	case int16:
		return w.WriteI16(ctx, v)
	case int32:
		return w.WriteI32(ctx, v)
	case int64:
		return w.WriteI64(ctx, v)
	case float64:
		return w.WriteDouble(ctx, v)
	case string:
		return w.WriteString(ctx, v)
	case collection:
		if v.kind == thrift.MAP {
			err = w.WriteMapBegin(ctx, v.types[0], v.types[1], len(v.items)/2)
		} else {
			err = w.WriteListBegin(ctx, v.types[0], len(v.items))
		}
		for i := 0; err == nil && i < len(v.items); i++ {
			err = w.write(ctx, v.items[i])
		}
		return err
	case record:
		for _, id := range slices.Sorted(maps.Keys(v)) {
			if err := w.WriteFieldBegin(ctx, "", typeOf(v[id]), id); err != nil {
				return err
			}
			if err := w.write(ctx, v[id]); err != nil {
				return err
			}
		}
		return w.WriteFieldStop(ctx)
	}
	return fmt.Errorf("a %T has no Thrift type", value)
}

func (w wire) read(ctx context.Context, kind thrift.TType, depth int) (any, error) {
	if depth == 0 {
		return nil, errors.New("the reply is nested too deeply")
	}
	switch kind {
	case thrift.BOOL:
		return w.ReadBool(ctx)
	case thrift.BYTE:
		return w.ReadByte(ctx)
	case thrift.I16:
		return w.ReadI16(ctx)
	case thrift.I32:
		return w.ReadI32(ctx)
	case thrift.I64:
		return w.ReadI64(ctx)
	case thrift.DOUBLE:
		return w.ReadDouble(ctx)
	case thrift.STRING:
		return w.ReadString(ctx)
	case thrift.STRUCT:
		return w.readRecord(ctx, depth-1)
	case thrift.LIST, thrift.SET, thrift.MAP:
		return w.readCollection(ctx, kind, depth-1)
	}
	return nil, fmt.Errorf("the reply has a value of the unknown type %d", kind)
}

func (w wire) readRecord(ctx context.Context, depth int) (record, error) {
	for r := (record{}); ; {
		_, kind, id, err := w.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return r, err
		}
		if r[id], err = w.read(ctx, kind, depth); err != nil {
			return nil, err
		}
	}
}

func (w wire) readCollection(ctx context.Context, kind thrift.TType, depth int) (c collection, err error) {
	var size int
	if c.kind, c.types = kind, make([]thrift.TType, 2); kind == thrift.MAP {
		c.types[0], c.types[1], size, err = w.ReadMapBegin(ctx)
	} else {
		c.types = c.types[:1]
		c.types[0], size, err = w.ReadListBegin(ctx)
	}
	for i := 0; err == nil && i < size*len(c.types); i++ {
		var item any
		item, err = w.read(ctx, c.types[i%len(c.types)], depth)
		c.items = append(c.items, item)
	}
	return c, err
}
