package jdbc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// fullRead starts the checkpoint of a round that has no incremental column, and the round's number follows.
const fullRead = "full-read-"

func (r *snapshot) plan(req source.Request) (*source.Round, error) {
	number, wasFull := strings.CutPrefix(req.From.Checkpoint, fullRead)
	if r.to.incremental >= 0 {
		if wasFull {
			req.From = source.Position{}
		}
		return r.planIncrement(req)
	}
	last := 0
	if wasFull {
		last, _ = strconv.Atoi(number) // any other text starts the count again
	}
	return &source.Round{
		End:     source.Position{Checkpoint: fullRead + strconv.Itoa(last+1)},
		Summary: "all of " + r.table, Schema: r.to.schema, Parts: r.parts(selection{}),
	}, nil
}

func (r *snapshot) planIncrement(req source.Request) (*source.Round, error) {
	round := &source.Round{End: req.From, Schema: r.to.schema}
	name := r.fields[r.to.incremental].name
	after, start := condition{operator: "IS NOT NULL"}, "the start"
	var selections []selection
	var summary []string
	var behind *selection
	var err error
	if req.From.Checkpoint != "" {
		if start, err = r.canonical(req.From.Checkpoint); err != nil {
			return nil, errs.New(errs.Invalid, "the checkpoint is no value of %s: %w", name, err)
		}
		after = condition{">", &start}
		if behind, err = r.lateRows(start, &round.End); behind != nil {
			summary = append(summary, fmt.Sprintf("late rows with %s = %s", name, start))
		}
	} else if behind, err = r.nullRows(&round.End); behind != nil {
		summary = append(summary, "rows with no "+name)
	}
	if err != nil {
		return nil, err
	}
	if behind != nil {
		selections = append(selections, *behind)
	}
	end, err := r.findEnd(after, req.Limit)
	if err != nil {
		return nil, err
	}
	if end != "" {
		last, err := r.tieAt(end)
		if err != nil {
			return nil, err
		}
		round.End = source.Position{Checkpoint: end, State: last.String()}
		selections = append(selections, selection{conditions: []condition{after, {"<=", &end}}, ordered: true})
		summary = append(summary, fmt.Sprintf("%s after %s up to %s", name, start, end))
	}
	if len(selections) == 0 {
		round.Summary = fmt.Sprintf("%s has no row with %s after %s", r.table, name, start)
		return round, nil
	}
	round.Summary, round.Parts = r.table+": "+strings.Join(summary, ", and "), r.parts(selections...)
	return round, nil
}

// canonical checks a value of the incremental column, and returns it as HoodieStreamer would write it.
func (r *snapshot) canonical(value string) (string, error) {
	f := &r.fields[r.to.incremental]
	v := column.New(f.natural)
	switch err := v.AppendText(value); {
	case err != nil:
		return "", err
	case f.kind == schema.Timestamp:
		return v.Time(0).Format(timestampLayout), nil
	}
	return string(v.Text(nil, 0)), nil
}

// findEnd returns the value of the limit-th row, or of the last if there are fewer, or "" if there is none.
func (r *snapshot) findEnd(after condition, limit int64) (_ string, err error) {
	f, name := r.fields[r.to.incremental], r.quotedColumn()
	var end *string
	if limit > 0 {
		end, err = r.first(f, name, fmt.Sprintf(" ORDER BY %s LIMIT 1 OFFSET %d", name, limit-1), after)
	}
	if end == nil && err == nil {
		end, err = r.first(f, name, " ORDER BY "+name+" DESC LIMIT 1", after) // MAX does not take a UUID
	}
	if end == nil || err != nil {
		return "", err
	}
	value, err := r.canonical(*end)
	if err != nil {
		return "", errs.New(errs.Invalid, "a value of %s cannot be a checkpoint: %w", f.name, err)
	}
	return value, nil
}

// nullRows selects the rows that no later round can find. Only the first reads them, and it notes that in the position.
func (r *snapshot) nullRows(p *source.Position) (*selection, error) {
	if p.State != "" {
		return nil, nil
	}
	isNull := condition{operator: "IS NULL"}
	if found, err := r.first(field{}, "1", " LIMIT 1", isNull); found == nil || err != nil {
		return nil, err
	}
	p.State = tie{}.String()
	return &selection{conditions: []condition{isNull}}, nil
}

// lateRows selects the rows that have arrived with the checkpoint's own value, and notes them in the position.
// A position with no state is taken to be after all such rows, as HoodieStreamer takes it.
func (r *snapshot) lateRows(value string, p *source.Position) (*selection, error) {
	if p.State == "" {
		return nil, nil
	}
	before, err := parseTie(p.State)
	if err != nil {
		return nil, err
	}
	now, err := r.tieAt(value)
	if err != nil || !before.grewTo(now) {
		return nil, err
	}
	if !before.isListed() {
		r.log.Warn("rows have joined too many others at the checkpoint to be told from them, so all are read again", "checkpoint", value, "rows", now.count)
	}
	p.State = now.String()
	return &selection{conditions: []condition{{"=", &value}}, skip: before.seen()}, nil
}

func (r *snapshot) tieAt(value string) (t tie, _ error) {
	equal := condition{"=", &value}
	count, err := r.first(field{}, "COUNT(*)", "", equal)
	if err != nil {
		return t, err
	}
	if t.count, err = strconv.ParseInt(*count, 10, 64); err != nil || t.count > maxFingerprints {
		return t, err
	}
	_, err = r.each(selection{conditions: []condition{equal}}, func(c *cells) bool {
		for row := range c.len() {
			t.fingerprints = append(t.fingerprints, c.fingerprint(row))
		}
		return true
	})
	slices.Sort(t.fingerprints)
	return t, err
}
