package state

import (
	"context"
	"slices"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/timeline"
)

// Zone returns the zone of the timeline's instants. Where none is recorded it is
// the writer's own, so ours will do only if the newest instant shows it to be the same.
func (s *State) Zone(ctx context.Context) (*time.Location, error) {
	zone, err := s.Props.Zone()
	if err != nil || s.Props.TimelineZone != "" || s.zoneChecked.Load() {
		return zone, err
	}
	for _, instant := range slices.Backward(s.Timeline.Commits()) {
		requested, err := timeline.ParseTime(instant.Time, zone)
		if err != nil {
			continue
		}
		file, err := s.Loc.Stat(ctx, s.Timeline.Key(instant.In(timeline.Requested)))
		if err != nil {
			return nil, err
		}
		if offset := requested.Sub(file.Modified); offset.Abs() > 10*time.Minute {
			return nil, errs.New(errs.Invalid, "the table does not record the time zone of its instants, and its last one, %s, is %v off the time "+
				"of its file here: set Config.TimelineZone (--timeline-zone) to the zone of the Spark job", instant.Time, offset.Round(time.Minute))
		}
		s.zoneChecked.Store(true)
		break
	}
	return zone, nil
}
