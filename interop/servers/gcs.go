package servers

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"cloud.google.com/go/auth"

	"github.com/hudi-go/hudi/storage/gcs"
)

type anyToken struct{}

func (anyToken) Token(context.Context) (*auth.Token, error) { return &auth.Token{Value: password}, nil }

// GCS starts fake-gcs-server.
func GCS(t testing.TB) Server {
	t.Helper()
	port, buckets := freePort(t), t.TempDir()
	address := "127.0.0.1:" + port
	check(t, os.Mkdir(filepath.Join(buckets, Bucket), 0o777))
	server := Server{
		Env:     []string{"STORAGE_EMULATOR_HOST=" + address},
		Opener:  gcs.Opener{Endpoint: "http://" + address, Credentials: anyToken{}},
		Address: address,
		root:    url.URL{Scheme: "gs", Host: Bucket},
	}
	start(t, exec.Command(installed(t, "gcs/fake-gcs-server"),
		"-scheme", "http", "-host", "127.0.0.1", "-port", port, "-backend", "memory", "-data", buckets, "-log-level", "error"), listening(address))
	return server
}
