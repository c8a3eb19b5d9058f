package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/storage"
)

type client struct {
	*testing.T
	address string
}

// start runs the service until the test ends.
func start(t *testing.T, folder string) client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- serve(ctx, listener, storage.Dir(folder)) }()
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return client{t, listener.Addr().String()}
}

func (c client) expect(method, id, body string, status int, part string) {
	c.Helper()
	var response *http.Response
	request, err := http.NewRequestWithContext(c.Context(), method, "http://"+c.address+"/orders/"+id, strings.NewReader(body))
	if err == nil {
		response, err = http.DefaultClient.Do(request)
	}
	if err != nil {
		c.Error(err)
		return
	}
	defer response.Body.Close() //nolint:errcheck // it has been read
	if got, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(got), part) {
		c.Errorf("%s %s: got %d %s, %v; want %d %s", method, id, response.StatusCode, got, err, status, part)
	}
}

func TestTwoCopiesShareATable(t *testing.T) {
	folder := t.TempDir()
	copies := []client{start(t, folder), start(t, folder)}
	var writers sync.WaitGroup
	for version := range 12 {
		writers.Go(func() {
			copies[version%2].expect("PUT", "42", fmt.Sprintf(`{"status":"paid","version":%d}`, version), 200, `"instant"`)
		})
	}
	writers.Wait()
	copies[0].expect("GET", "42", "", 200, `{"id":"42","status":"paid","version":11}`)
	copies[0].expect("DELETE", "42", "", 200, `"deletes":1`)
	copies[1].expect("GET", "42", "", 404, "")
}

func TestABadOrderIsRefused(t *testing.T) {
	c := start(t, t.TempDir())
	c.expect("PUT", "1", `{"status":"lost"}`, 400, "status")
	c.expect("PUT", "1", `{`, 400, "EOF")
	c.expect("GET", "1", "", 404, "")
}
