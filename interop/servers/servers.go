// Package servers starts real storage servers for tests: MinIO, fake-gcs-server,
// Azurite and an HDFS cluster, as interop/peers.sh installs them. Each listens on
// 127.0.0.1, starts empty, and stops when the test ends.
//
//	server := servers.S3(t)
//	loc := server.Open(t, "orders") // in this process
//
//	child := exec.Command("hudi", "read", server.URL("orders")) // or in another
//	child.Env = append(os.Environ(), server.Env...)
//
// A test whose server is not installed is skipped, or fails if CI is set.
package servers

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/hudi-go/hudi/storage"
)

// Bucket is the name of each server's bucket or container.
const Bucket = "tables"

const user, password = "tester", "not-a-secret"

// Server is a running server, with one bucket or file system.
type Server struct {
	// Env is what another process must add to its environment, to open a URL with the zero value of its opener.
	Env []string
	// Opener opens the server's URLs whatever the environment.
	Opener storage.Opener
	// Address is the host and port.
	Address string

	root url.URL
}

// URL returns the URL of a folder on the server.
func (s Server) URL(folder string) string {
	s.root.Path = "/" + folder
	return s.root.String()
}

// Open returns the location of a folder, which is closed when the test ends.
func (s Server) Open(t testing.TB, folder string) storage.Location {
	t.Helper()
	loc, err := storage.Open(t.Context(), s.URL(folder), s.Opener)
	check(t, err)
	t.Cleanup(func() { check(t, loc.Close()) })
	return loc
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed returns the absolute path of a file that interop/peers.sh installs.
func installed(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("HUDI_PEERS")
	if dir == "" {
		_, source, _, _ := runtime.Caller(0)
		dir = filepath.Join(source, "../../../.cache/peers")
	}
	path, err := filepath.Abs(filepath.Join(dir, name))
	check(t, err)
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") == "" {
		t.Skipf("run interop/peers.sh: %v", err)
	} else if err != nil {
		t.Fatalf("run interop/peers.sh: %v", err)
	}
	return path
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func listening(address string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// start runs a server until the test ends, and returns once ready succeeds.
func start(t testing.TB, server *exec.Cmd, ready func() error) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	server.Stdout, server.Stderr = log, log
	dieWithParent(server)
	check(t, server.Start())
	check(t, log.Close())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // it ends by being killed
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have died
		<-exited
	})
	deadline := time.After(90 * time.Second)
	for err = ready(); err != nil; err = ready() {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not start: %v\n%s", server.Path, err, output[max(0, len(output)-4000):])
	}
}
