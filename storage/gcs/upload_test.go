package gcs

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage/internal/object"
)

// The protocol lets a server keep only the start of a part, which the emulator never does.
func TestAnUploadRepeatsAPartThatWasHalfStored(t *testing.T) {
	var mu sync.Mutex
	var stored []byte
	var hash string
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var start, end int
		var size string
		testkit.Must(fmt.Sscanf(r.Header.Get("Content-Range"), "bytes %d-%d/%s", &start, &end, &size))
		part := testkit.Must(io.ReadAll(r.Body))
		if requests++; requests%2 == 1 {
			part = part[:256<<10]
		}
		stored, hash = append(stored, part[len(stored)-start:]...), r.Header.Get("X-Goog-Hash")
		if fmt.Sprint(len(stored)) != size {
			w.Header().Set("Range", fmt.Sprint("bytes=0-", len(stored)-1))
			w.WriteHeader(http.StatusPermanentRedirect)
		}
	}))
	defer server.Close()

	data := make([]byte, object.PartSize+300<<10)
	testkit.Must(rand.Read(data))
	u := &upload{client: &client{http: object.NewClient(nil)}, session: server.URL}
	for _, want := range []error{errPartial, nil} {
		if err := u.Part(t.Context(), 0, data[:object.PartSize]); !errors.Is(err, want) {
			t.Fatalf("the first part gave %v, want %v", err, want)
		}
	}
	for _, want := range []error{errPartial, nil} {
		if err := u.Finish(t.Context(), 1, data[object.PartSize:]); !errors.Is(err, want) {
			t.Fatalf("the last part gave %v, want %v", err, want)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if !bytes.Equal(stored, data) || hash != "crc32c="+formatCRC(crc32.Checksum(data, castagnoli)) {
		t.Errorf("the server has %d bytes, and the hash %s", len(stored), hash)
	}
}
