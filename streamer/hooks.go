package streamer

import (
	"context"
	"reflect"
	"slices"

	"github.com/hudi-go/hudi/table"
)

// Hooks are told what a streamer does. Any may be nil. They must be quick, and safe for concurrent use.
type Hooks struct {
	// Table are those of the target table. Unlike hooks among TableOptions, they hear nothing of the error table.
	Table table.Hooks
	// Opened is given the target table once it exists. It stays the streamer's to write and to close.
	Opened func(*table.Table)
	// Round follows each round that was committed, had nothing to write, or failed.
	Round func(RoundEvent)
}

// RoundEvent is a round that has ended.
type RoundEvent struct {
	// Rows counts those that the source gave, and Bad the records that went to the error table.
	Rows, Bad int64
	// Lag is that of [source.Round]. It is nil if the source does not tell, or the round failed.
	Lag *int64
	// Err is why the round failed. It is then tried again, or the run ends.
	Err error
}

func (r *run) targetOptions() []table.Option {
	if reflect.ValueOf(r.Hooks.Table).IsZero() {
		return r.TableOptions
	}
	return append(slices.Clip(r.TableOptions), table.WithHooks(r.Hooks.Table))
}

func (r *run) tellOpened() {
	if r.Hooks.Opened != nil {
		r.Hooks.Opened(r.table)
	}
}

func (r *run) tellRound(p *pipeline) {
	if r.Hooks.Round != nil {
		r.Hooks.Round(RoundEvent{Rows: p.rows, Bad: p.bad.Load(), Lag: p.Lag})
	}
}

// tellFailure leaves out a run that was told to stop.
func (r *run) tellFailure(ctx context.Context, err error) {
	if r.Hooks.Round != nil && err != nil && ctx.Err() == nil {
		r.Hooks.Round(RoundEvent{Err: err})
	}
}
