package lock

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
)

var errLost = errs.New(errs.LockLost, "the table's lock was taken over after its lease ran out")

// waitFor repeats try for as long as it fails with errLost.
func waitFor(ctx context.Context, try func() error) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		if !errors.Is(err, errLost) {
			return fmt.Errorf("waiting for the table's lock: %w", err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done(): // which fails the next try
		}
	}
}

// confirmOwn ends a wait for Java's lock if ours has been lost meanwhile.
func confirmOwn(ctx context.Context, own Lease) error {
	err := own.Confirm(ctx)
	if errors.Is(err, errLost) {
		return errs.New(errs.LockLost, "%v", err)
	}
	return err
}
