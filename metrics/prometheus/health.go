package prometheus

import (
	"errors"
	"fmt"
	"sync"
	"time"
)

// health is the state of a streamer's rounds.
type health struct {
	mu        sync.Mutex
	streaming bool
	failing   bool
	progress  time.Time
}

func (h *health) advanced(now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.progress = now
}

func (h *health) roundEnded(now time.Time, failed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streaming, h.failing, h.progress = true, failed, now
}

// Health fails while the streamer's last round has failed, or once nothing has advanced for [Options.StallAfter]. A round that
// finds nothing new is progress, and so are the rows and slices of long work. Without StreamerHooks it is always nil.
//
// The error leaves out a failure's cause, which can quote a record. That is in the streamer's log.
func (m *Metrics) Health() error {
	h := &m.health
	h.mu.Lock()
	defer h.mu.Unlock()
	switch idle := m.options.Now().Sub(h.progress); {
	case h.failing:
		return errors.New("the last round failed")
	case h.streaming && idle > m.options.StallAfter:
		return fmt.Errorf("no progress for %v", idle.Round(time.Second))
	}
	return nil
}
