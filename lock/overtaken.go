package lock

import (
	"context"
	"errors"
	"path"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

const overtakenDir = ".hoodie/.locks/hudi-go-overtaken"

func noteOvertaken(ctx context.Context, loc storage.Location, key string, now time.Time) error {
	return loc.Put(ctx, overtakenDir+"/"+path.Base(key), now.UTC().AppendFormat(nil, time.RFC3339Nano), storage.PutOptions{})
}

// Overtaken returns the names of the files that a successor has published since the given time
// for a holder that stopped, and forgets earlier ones. Such a holder may only have stalled, and
// be about to create its file. Had that been archived meanwhile, it would return to the timeline.
func Overtaken(ctx context.Context, loc storage.Location, since time.Time) (names []string, _ error) {
	entries, err := loc.List(ctx, overtakenDir, storage.ListOptions{KeysOnly: true})
	if err != nil {
		return nil, err
	}
	var old []string
	for _, entry := range entries {
		text, err := loc.Read(ctx, entry.Key)
		if err != nil && !errors.Is(err, errs.NotFound) {
			return nil, err
		}
		if at, err := time.Parse(time.RFC3339Nano, string(text)); err == nil && at.After(since) {
			names = append(names, path.Base(entry.Key))
		} else {
			old = append(old, entry.Key)
		}
	}
	return names, loc.Delete(ctx, old...)
}
