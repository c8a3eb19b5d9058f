package debezium

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
)

// Debezium's operations.
const (
	opRead   = 'r'
	opCreate = 'c'
	opUpdate = 'u'
	opDelete = 'd'
)

// event is a change, as its message encodes it. It is valid until the next message is read.
type event struct {
	op                    []byte
	time                  int64
	timed                 bool
	before, after, source image
}

// image is a struct of an event: row 0 of its columns, which are nil if the struct is null.
type image struct {
	cols   []*column.Vector
	absent map[int][]int32 // as in [rows.Input]
}

// part decodes some messages on one goroutine.
type part struct {
	*round
	out     *column.Batch
	own     []*column.Vector // the table's columns of out
	stamper stamper
	origins []int32 // each row's message

	json       jsonReader
	avro       avroReader
	keys       []int         // the positions of Decoder.Key
	keyValues  *column.Batch // scratch, for a key before and after
	keyColumns []int         // scratch
}

func (r *round) decode(messages []source.Message) (source.Batch, error) {
	p := r.newPart()
	var batch source.Batch
	var changed error
	for i := range messages {
		err := p.add(&messages[i])
		switch {
		case err == nil:
			for len(p.origins) < p.out.Len {
				p.origins = append(p.origins, int32(i))
			}
			continue
		case errors.Is(err, source.ErrSchemaChanged):
			changed = err // going on learns the part's other schemas in the same attempt
		case isFault(err) && changed == nil:
			return source.Batch{}, err
		default:
			batch.Bad = append(batch.Bad, source.BadRecord{Record: messages[i].Record(), Err: err})
		}
		p.out.Len = len(p.origins)
		for _, v := range p.out.Cols {
			v.Truncate(p.out.Len)
		}
	}
	if changed != nil {
		return source.Batch{}, changed
	}
	if origins := p.origins; len(origins) > 0 {
		batch.Rows = rows.ToArrow(p.out, r.output.Arrow())
		batch.Origin = func(row int) source.Record { return messages[origins[row]].Record() }
	}
	return batch, nil
}

func (r *round) newPart() *part {
	p := &part{round: r, out: &column.Batch{}}
	p.json.round, p.avro.round = r, r
	if r.output == nil {
		return p
	}
	p.out, p.keyValues = column.NewBatch(r.output.Fields()), column.NewBatch(r.columns.Fields())
	leading, trailing := r.Database.added()
	from, to := len(leading), len(p.out.Cols)-len(trailing)
	p.own = p.out.Cols[from:to]
	p.stamper = stamper{database: r.Database, block: sourceBlocks[r.Database], leading: p.out.Cols[:from], trailing: p.out.Cols[to:]}
	for _, name := range r.Key {
		p.keys = append(p.keys, r.columns.Row().FieldIndex(name))
	}
	if slices.Contains(p.keys, -1) {
		p.keys = nil // a transformer makes the key
	}
	return p
}

func (p *part) add(m *source.Message) (err error) {
	var e event
	var to *mappings
	switch {
	case len(m.Value) == 0: // a tombstone, which follows the delete's own event
	case m.Value[0] == 0:
		to, err = p.avro.read(m.Value, &e)
	default:
		to, err = p.json.read(m, &e)
	}
	if to == nil || err != nil {
		return err
	}
	op := e.op[0]
	if op == opDelete {
		return p.addRow(op, "before", e.before, &e, to)
	}
	rekeyed := op == opUpdate && p.keyChanges(m.Key, &e, to.row)
	if rekeyed {
		if err := p.addRow(opDelete, "before", e.before, &e, to); err != nil {
			return err
		}
	}
	if err := p.addRow(op, "after", e.after, &e, to); err != nil || op == opUpdate && !rekeyed {
		return err
	}
	return p.checkWhole()
}

// checkWhole refuses the last row, whose key is new, if it stands on a stored value.
func (p *part) checkWhole() error {
	for c, v := range p.own {
		if spellsUnavailable(v, v.Len-1) {
			return fmt.Errorf("the row has a new key, but the event leaves out the value of %q: set the table's REPLICA IDENTITY FULL, and update the row", p.columns.Fields()[c].Name)
		}
	}
	return nil
}

// checkOp refuses any operation that is not a change of one row.
func checkOp(op []byte) error {
	switch string(op) {
	case "r", "c", "u", "d":
		return nil
	case "t":
		return errors.New("the table was truncated, and the event does not name the rows: load the table again, or add t to the connector's skipped.operations")
	case "":
		return errors.New("the message has no op, so it is not a change event: read a topic that ExtractNewRecordState has flattened as JSON or Avro")
	}
	return fmt.Errorf("the op %s is none of r, c, u and d", column.Quote(string(op)))
}

func (p *part) addRow(op byte, name string, row image, e *event, to *mappings) error {
	if row.cols == nil {
		return fmt.Errorf("the op is %c, but %s is null", op, name)
	}
	if err := to.row.appendImage(p.own, row); err != nil {
		return err
	}
	p.out.Len++
	return p.stamper.stamp(op, e, to.source)
}

// keyChanges reports whether an update has an old key that is not its new one. A value that cannot be read is met again in the row.
func (p *part) keyChanges(messageKey []byte, e *event, row mapping) (changes bool) {
	if e.before.cols == nil || e.after.cols == nil {
		return false
	}
	keys := p.keys
	if keys == nil {
		p.keyColumns = p.json.keyColumns(p.keyColumns[:0], messageKey)
		keys = p.keyColumns
	}
	for _, c := range keys {
		v := p.keyValues.Cols[c]
		v.Truncate(0)
		if row[c].append(v, e.before.cols, 0) != nil || v.IsNull(0) || row[c].append(v, e.after.cols, 0) != nil {
			return false
		}
		changes = changes || !column.Equal(v, 0, v, 1)
	}
	return changes
}
