package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

const racers, rounds = 8, 12

// rivals returns locations for the table that share no state, as if in several processes.
func (f *fixture) rivals() (locations [racers]storage.Location) {
	for i := range locations {
		locations[i] = f.open("")
	}
	return locations
}

// race returns the one racer that succeeds. All the others must fail with the given error.
func (f *fixture) race(loss error, run func(racer int) error) (winner int) {
	f.Helper()
	var results [racers]error
	var running sync.WaitGroup
	start := make(chan struct{})
	for racer := range racers {
		running.Go(func() {
			<-start
			results[racer] = run(racer)
		})
	}
	close(start)
	running.Wait()
	winners := 0
	for racer, err := range results {
		if err == nil {
			winner, winners = racer, winners+1
		} else {
			f.wantError("losing a race", err, loss)
		}
	}
	if winners != 1 {
		f.Fatalf("%d racers won: %v", winners, results)
	}
	return winner
}

func racingCreates(f *fixture) {
	rivals := f.rivals()
	// Where contents are equal, a driver cannot tell by them who won.
	contents := []func(racer int) string{
		func(racer int) string { return fmt.Sprint(racer) }, func(int) string { return "same" }, func(int) string { return "" },
	}
	var keys []string
	for round := range rounds {
		key, content := fmt.Sprint("race/", round/2, "/", round), contents[round%len(contents)]
		winner := f.race(errs.Exists, func(racer int) error {
			return rivals[racer].Put(f.Context(), key, []byte(content(racer)), storage.PutOptions{IfAbsent: true})
		})
		f.wantContent(key, content(winner))
		keys = append(keys, key)
	}
	f.wantKeys("", everywhere, keys...)
}

func atomicPuts(f *fixture) {
	const size = 200_000
	reader, done := f.open(""), make(chan struct{})
	var reading sync.WaitGroup
	defer reading.Wait()
	defer close(done)
	reading.Go(func() {
		for seen := false; ; {
			select {
			case <-done:
				return
			default:
			}
			data, err := reader.Read(f.Context(), "file")
			if !seen && errors.Is(err, errs.NotFound) {
				continue
			}
			if seen = true; err != nil || len(data) < size || len(data) != size+int(data[0]) || bytes.Count(data, data[:1]) != len(data) {
				f.Errorf("a reader saw %d bytes that are no whole version, or %v", len(data), err)
				return
			}
		}
	})
	for version := range rounds {
		f.check(f.loc.Put(f.Context(), "file", bytes.Repeat([]byte{byte(version)}, size+version), storage.PutOptions{IfAbsent: version == 0}))
	}
}

func (f *fixture) swapper(loc storage.Location) storage.Swapper {
	swapper, ok := loc.Driver.(storage.Swapper)
	if !ok {
		f.Skip("the driver is no Swapper")
	}
	return swapper
}

func (f *fixture) versionOf(key, wantContent string) string {
	f.Helper()
	data, version, err := f.swapper(f.loc).ReadVersion(f.Context(), key)
	f.check(err)
	if string(data) != wantContent || version == "" {
		f.Fatalf("%s has %q at version %q, want %q", key, data, version, wantContent)
	}
	return version
}

func swaps(f *fixture) {
	swap := func(content, version string) error {
		return f.swapper(f.loc).Swap(f.Context(), "lock", []byte(content), version)
	}
	_, _, err := f.swapper(f.loc).ReadVersion(f.Context(), "lock")
	f.wantError("reading a missing file", err, errs.NotFound)
	f.check(swap("first", ""))
	f.wantError("creating it again", swap("again", ""), errs.Conflict)
	first := f.versionOf("lock", "first")
	f.check(swap("second", first))
	f.wantError("swapping an old version", swap("stale", first), errs.Conflict)
	f.versionOf("lock", "second")
	f.wantKeys("", everywhere, "lock")
}

func racingSwaps(f *fixture) {
	f.swapper(f.loc)
	rivals, version := f.rivals(), ""
	for round := range rounds {
		winner := f.race(errs.Conflict, func(racer int) error {
			return f.swapper(rivals[racer]).Swap(f.Context(), "lock", fmt.Append(nil, round, racer), version)
		})
		version = f.versionOf("lock", fmt.Sprint(round, winner))
	}
}
