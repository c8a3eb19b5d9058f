//go:build interop

package interop_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/interop/spark"
)

var (
	sessionsMu sync.Mutex
	sessions   = map[string]*spark.Session{} // by Hudi release
)

// quickJVM suits tiny jobs, on which the optimizing compiler and the concurrent collector cost more than they save.
var quickJVM = map[string]string{"spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"}

func TestMain(m *testing.M) {
	code := m.Run()
	for release, session := range sessions {
		if err := session.Close(); err != nil {
			fmt.Fprintf(os.Stderr, "stopping Hudi %s: %v\n", release, err)
			code = 1
		}
	}
	os.Exit(code)
}

// sparkFor returns the session that all tests share for a Hudi release.
func sparkFor(t testing.TB, release string) *spark.Session {
	t.Helper()
	sessionsMu.Lock()
	defer sessionsMu.Unlock()
	if sessions[release] == nil {
		session, err := spark.Start(context.Background(), release, quickJVM)
		requirePeer(t, err)
		sessions[release] = session
	}
	return sessions[release]
}

// requirePeer ends the test if finding or starting a peer failed. A missing peer
// is a reason to skip, except in CI.
func requirePeer(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, spark.ErrNotInstalled) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
