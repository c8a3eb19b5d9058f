// Mergeonread makes many small commits to a merge-on-read table, which compacts
// itself in the background, while a consumer reads only what is new.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"slices"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// Reading is the latest value of a sensor.
type Reading struct {
	Sensor string `hudi:"sensor,key"`
	Tick   int    `hudi:"tick,ordering"`
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// A service that fails never fails a write, so only the log shows it.
	failures := slog.New(slog.NewTextHandler(log.Writer(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	readings, err := table.Create(ctx, storage.In(memblob.OpenBucket(nil), "readings"), table.Config{
		Schema:     table.SchemaOf[Reading](),
		Type:       table.MergeOnRead,
		Compaction: table.Compaction{Mode: table.Background, Commits: 4},
	}, table.WithLogger(failures))
	if err != nil {
		return err
	}
	// Close waits for a compaction that is under way. The table can still be read.
	if err := errors.Join(produceAndConsume(ctx, readings), readings.Close(ctx)); err != nil {
		return err
	}
	line, err := readings.Timeline(ctx)
	if err != nil {
		return err
	}
	fmt.Println("compacted:", slices.ContainsFunc(line.Commits(), func(i timeline.Instant) bool { return i.Action == timeline.Compaction }))
	return nil
}

func produceAndConsume(ctx context.Context, readings *table.Table) error {
	sensors := []string{"attic", "cellar", "porch"}
	var position string // a real consumer stores this with its output
	for tick := 1; tick <= 12; tick++ {
		reading := Reading{Sensor: sensors[tick%len(sensors)], Tick: tick}
		if _, err := readings.Upsert(ctx, table.Structs([]Reading{reading})); err != nil {
			return err
		}
		if tick%2 == 1 {
			continue
		}
		var err error
		if position, err = consume(ctx, readings, position); err != nil {
			return err
		}
	}
	return nil
}

// consume prints the rows written after a position, and returns the next one.
// Compaction only moves rows, so it brings none back.
func consume(ctx context.Context, readings *table.Table, position string) (string, error) {
	changes, err := readings.Incremental(ctx, table.Range{Since: position})
	if err != nil {
		return "", err
	}
	var changed []Reading
	for reading, err := range table.Scan[Reading](ctx, changes) {
		if err != nil {
			return "", err
		}
		changed = append(changed, reading)
	}
	slices.SortFunc(changed, func(a, b Reading) int { return a.Tick - b.Tick })
	fmt.Println("new:", changed)
	return changes.Position(), nil
}
