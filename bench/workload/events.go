package workload

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Event is a row of the unpartitioned, nested workload.
//
// Its decimal is wide for the sake of Hudi 1.0.2: beside one of under 18 digits, a
// bulk insert writes lists in a legacy form that the next rewrite turns into nulls.
type Event struct {
	ID       string    `hudi:"id,key"`
	Kind     string    `hudi:"kind"`
	Account  *int64    `hudi:"account"`
	Severity int32     `hudi:"severity"`
	Amount   *string   `hudi:"amount,decimal(20,2)"`
	Occurred time.Time `hudi:"occurred"`
	Tags     []string  `hudi:"tags"`
	Device   *Device   `hudi:"device"`
	TS       int64     `hudi:"ts,ordering"`
}

// Device is where an Event came from.
type Device struct {
	Model string `hudi:"model"`
	Build int32  `hudi:"build"`
}

var (
	kinds  = words(3, 12)
	models = words(4, 50)
)

// NewEvent returns a version of an event. Later versions differ from the first
// in kind, amount and ts, or with everyColumn in all but id.
func NewEvent(id int64, version int, everyColumn bool) Event {
	changing := draw(uint64(id)<<20 + uint64(version))
	lasting := draw(uint64(id)<<20 + 1<<19)
	key := randomUUID(&lasting)
	if everyColumn {
		lasting += draw(version)
	}
	event := Event{
		ID:       key,
		Kind:     kinds[changing.below(len(kinds))],
		Severity: int32(1 + lasting.below(20)),
		Occurred: time.UnixMicro(1_704_067_200_000_000 + 100_000*id + int64(lasting.below(100_000))).UTC(),
		TS:       id + int64(version)*1e10,
	}
	if lasting.below(10) > 0 {
		event.Account = new(int64(lasting.below(1_000_000)))
	}
	if changing.below(4) > 0 {
		event.Amount = new(fmt.Sprintf("%d.%02d", changing.below(10_000), changing.below(100)))
	}
	if lasting.below(10) > 0 {
		event.Tags = make([]string, lasting.below(4))
		for i := range event.Tags {
			event.Tags[i] = terms[lasting.below(len(terms))]
		}
	}
	if lasting.below(10) > 0 {
		event.Device = &Device{Model: models[lasting.below(len(models))], Build: int32(lasting.below(200))}
	}
	return event
}

func randomUUID(d *draw) string {
	var id uuid.UUID
	for i := 0; i < len(id); i += 2 {
		binary.BigEndian.PutUint16(id[i:], uint16(d.below(1<<16)))
	}
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, and the RFC's variant
	return id.String()
}
