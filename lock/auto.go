package lock

import (
	"context"
	"strings"
	"time"

	"github.com/hudi-go/hudi/storage"
)

// Auto is the default provider. It takes the lock of ours that suits the storage,
// which fences our writers, and then the one that a Java writer would take there.
//
//	Local folder      Kernel, and FileSystemBasedLockProvider's files
//	S3, GCS, Azure    Records, and StorageBasedLockProvider's file
//	HDFS              Records, and FileSystemBasedLockProvider's files
//	Any other bucket  Records
type Auto struct {
	// Lease is how long the [Records] lock of a writer that has stopped is respected. The default is 30 seconds.
	Lease time.Duration
	// JavaLease is the same for Java's locks. The default is Java's, 5 minutes.
	// Our own writers never wait for it.
	JavaLease time.Duration
	// ClockSkew holds the lock for this long after each use, so that a Java writer whose clock is
	// behind picks later instants than ours. Java waits 200 ms for the same reason.
	ClockSkew time.Duration
	// Now is the clock. The default is time.Now.
	Now func() time.Time
}

// Acquire implements [Provider].
func (a Auto) Acquire(ctx context.Context, loc storage.Location) (Lease, error) {
	if a.Now == nil {
		a.Now = time.Now
	}
	if a.JavaLease == 0 {
		a.JavaLease = 5 * time.Minute
	}
	var own Provider = Records{Lease: a.Lease, Now: a.Now}
	if loc.Traits().Path != "" {
		own = Kernel{}
	}
	lease, err := own.Acquire(ctx, loc)
	if java := a.javaLocksAt(loc); err == nil && len(java) > 0 {
		return a.withJava(ctx, lease, java)
	}
	return lease, err
}

func (a Auto) javaLocksAt(loc storage.Location) []javaLock {
	if swapper, ok := loc.Driver.(storage.Swapper); ok {
		return []javaLock{&javaStorageLock{Auto: a, store: swapper, owner: newJavaOwner()}}
	}
	if loc.Traits().Path == "" && !isHDFS(loc) {
		return nil
	}
	// The first is where the provider locks by default, and the second where Hudi's stock configuration has it lock.
	owner := newJavaOwner()
	return []javaLock{&javaFileLock{a, loc, ".hoodie/lock", owner}, &javaFileLock{a, loc, ".hoodie/.aux/lock", owner}}
}

func isHDFS(loc storage.Location) bool { return strings.HasPrefix(loc.URI, "hdfs:") }
