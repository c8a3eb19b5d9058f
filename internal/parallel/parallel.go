// Package parallel runs work on several goroutines that never outlive the call.
package parallel

import (
	"context"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to n-1, at most limit at a time, and returns the first error.
func Each(ctx context.Context, n, limit int, do func(ctx context.Context, i int) error) error {
	run := func(ctx context.Context, i int) error { return Safely(func() error { return do(ctx, i) }) }
	if n == 1 && ctx.Err() == nil {
		return run(ctx, 0)
	}
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(max(limit, 1))
	for i := 0; i < n && inner.Err() == nil; i++ {
		group.Go(func() error { return run(inner, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Safely turns a panic into an error: on a goroutine of ours, nothing of the caller's could recover it.
func Safely(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// Flatten runs up to workers tasks at once and yields their results in task
// order. Each task may run up to buffer results ahead of the consumer. The
// tasks sequence is pulled on the caller's goroutine.
func Flatten[T any](ctx context.Context, workers, buffer int, tasks iter.Seq2[Task[T], error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()

		var zero T
		var queue []*stream[T]
		drainOldest := func() bool {
			oldest := queue[0]
			queue = queue[1:]
			for result := range oldest.results {
				if !yield(result, nil) {
					return false
				}
			}
			if oldest.err == nil {
				oldest.err = ctx.Err()
			}
			if oldest.err != nil {
				yield(zero, oldest.err)
			}
			return oldest.err == nil
		}
		for task, err := range tasks {
			if err != nil {
				// Earlier tasks may hold an earlier error, which should win.
				task = func(context.Context, func(T) bool) error { return err }
			}
			s := &stream[T]{results: make(chan T, buffer)}
			queue = append(queue, s)
			running.Go(func() { s.run(ctx, task) })
			if err != nil {
				break
			}
			if len(queue) > workers && !drainOldest() {
				return
			}
		}
		for len(queue) > 0 && drainOldest() {
		}
	}
}

// Task produces results through emit, and stops when emit returns false.
type Task[T any] func(ctx context.Context, emit func(T) bool) error

// One makes a task of a function with a single result.
func One[T any](compute func(ctx context.Context) (T, error)) Task[T] {
	return func(ctx context.Context, emit func(T) bool) error {
		result, err := compute(ctx)
		if err == nil {
			emit(result)
		}
		return err
	}
}

type stream[T any] struct {
	results chan T
	err     error // set before results is closed
}

func (s *stream[T]) run(ctx context.Context, task Task[T]) {
	defer close(s.results)
	emit := func(result T) bool {
		select {
		case s.results <- result:
			return true
		case <-ctx.Done():
			return false
		}
	}
	s.err = Safely(func() error { return task(ctx, emit) })
}

// Every calls do at intervals until stop is called, even after ctx has ended.
func Every(ctx context.Context, interval time.Duration, do func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
				do(ctx)
			}
		}
	})
	return func() { cancel(); running.Wait() }
}
