package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
)

type writerFunc func(p []byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func TestStreamServesMetrics(t *testing.T) {
	sh := withJob(t)
	sh.land("a.json", 10, record(1)+record(2))
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var log, served strings.Builder
	// The commit is printed while the job runs.
	scrape := writerFunc(func([]byte) {
		address := regexp.MustCompile(`address=(127\.0\.0\.1:\d+)`).FindStringSubmatch(log.String())[1]
		for _, path := range []string{"/metrics", "/healthz"} {
			response := testkit.Must(client.Get("http://" + address + path))
			testkit.Must(io.Copy(&served, response.Body))
			testkit.Must(0, response.Body.Close())
		}
	})
	if status := run(t.Context(), words(stream+"--metrics-address 127.0.0.1:0"), nil, scrape, &log); status != 0 {
		t.Fatal(&log)
	}
	sh.mentions(served.String(), "\nhudi_streamer_source_rows_total 2\n", "\nhudi_table_base_files 1\n", "\nok\n")
}
