package service

import (
	"time"

	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/state"
)

// Reported runs a service that has been given these options, and tells the table's hooks.
func Reported(t *state.Table, name event.Service, opts []Option, run func() (Result, error)) (Result, error) {
	return optionsOf(opts).reported(t, name, run)
}

func (o options) reported(t *state.Table, name event.Service, run func() (Result, error)) (Result, error) {
	if t.Events == nil || o.dryRun {
		return run()
	}
	started := time.Now()
	result, err := run()
	// Most automatic services look after every write. The metadata table's runs only when it is due, and has no result.
	if idle := o.automatic && name != event.ServiceCompactMetadata && len(result.Instants)+len(result.Removed) == 0; !idle || err != nil {
		t.Events.Served(event.ServiceRun{
			Service: name, Duration: time.Since(started), Err: err,
			Instants: result.Instants, Slices: len(result.Slices), Files: len(result.Files), Removed: len(result.Removed),
		})
	}
	return result, err
}
