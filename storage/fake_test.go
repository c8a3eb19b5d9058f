package storage_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/auth"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/azure"
	"github.com/hudi-go/hudi/storage/gcs"
	"github.com/hudi-go/hudi/storage/s3"
)

// secret is in all the credentials. The fake quotes each request in its refusals, as real stores can.
const secret = "hunter2"

// call is a request in any protocol.
type call struct {
	op        string // get, head, list, put or delete
	name      string
	ifAbsent  bool
	ifVersion string
	file
}

type file struct {
	data         []byte
	tag, version string
}

// protocol is as much of a store's as small files need. Its listings are empty.
type protocol struct {
	url     string
	opener  func(endpoint string) storage.Opener
	parse   func(*http.Request) call
	listing string
	// created and deleted are the statuses of success, and refusal formats a message.
	created, deleted int
	refusal          string
}

type token string

func (t token) Token(context.Context) (*auth.Token, error) { return &auth.Token{Value: string(t)}, nil }

var protocols = map[string]protocol{
	"s3": {
		url: "s3a://bucket/table",
		opener: func(endpoint string) storage.Opener {
			return s3.Opener{Endpoint: endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(secret, secret, "")}
		},
		parse: parseREST, listing: "<ListBucketResult/>", created: 200, deleted: 204, refusal: "<Error><Code>Refused</Code><Message>%s</Message></Error>",
	},
	"gcs": {
		url: "gs://bucket/table",
		opener: func(endpoint string) storage.Opener {
			return gcs.Opener{Endpoint: endpoint, Credentials: token(secret)}
		},
		parse: parseGCS, listing: "{}", created: 200, deleted: 204, refusal: `{"error": {"message": %q}}`,
	},
	"azure": {
		url: "abfss://bucket@account.dfs.core.windows.net/table",
		opener: func(endpoint string) storage.Opener {
			return azure.Opener{Endpoint: endpoint, SAS: "?sv=1&sig=" + secret}
		},
		parse: parseREST, listing: "<EnumerationResults/>", created: 201, deleted: 202, refusal: "<Error><Code>Refused</Code><Message>%s</Message></Error>",
	},
}

func parseREST(r *http.Request) call {
	c := call{
		op: strings.ToLower(r.Method), name: strings.TrimPrefix(r.URL.Path, "/bucket/"),
		ifAbsent: r.Header.Get("If-None-Match") == "*", ifVersion: r.Header.Get("If-Match"),
		file: file{data: must(io.ReadAll(r.Body)), tag: cmp.Or(r.Header.Get("X-Amz-Meta-Hudiwrite"), r.Header.Get("X-Ms-Meta-Hudiwrite"))},
	}
	if r.URL.Query().Has("prefix") {
		c.op = "list"
	}
	return c
}

func parseGCS(r *http.Request) call {
	_, name, _ := strings.Cut(r.URL.Path, "/o/")
	query := r.URL.Query()
	switch {
	case r.Method == http.MethodDelete:
		return call{op: "delete", name: name}
	case query.Has("prefix"):
		return call{op: "list"}
	case query.Has("alt"):
		return call{op: "get", name: name}
	case r.Method == http.MethodGet:
		return call{op: "head", name: name}
	}
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	parts := multipart.NewReader(r.Body, params["boundary"])
	var resource struct {
		Name     string
		Metadata struct{ Hudiwrite string }
	}
	must(0, json.NewDecoder(must(parts.NextPart())).Decode(&resource))
	generation := query.Get("ifGenerationMatch")
	return call{
		op: "put", name: resource.Name, ifAbsent: generation == "0", ifVersion: strings.TrimPrefix(generation, "0"),
		file: file{data: must(io.ReadAll(must(parts.NextPart()))), tag: resource.Metadata.Hudiwrite},
	}
}

// A fault is the status with which to refuse a call, or one of these.
const (
	noFault = -iota
	loseRequest
	loseReply
	cutBody
)

// fake is a store on 127.0.0.1.
type fake struct {
	protocol
	endpoint string

	mu     sync.Mutex
	files  map[string]file
	writes int
	fault  func(*call) int // which may also change the call
}

// eachCloud runs a test on each protocol at once, since retries mostly wait.
func eachCloud(t *testing.T, test func(*testing.T, *fake, storage.Location)) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	for name, p := range protocols {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				f := &fake{protocol: p, files: map[string]file{}, fault: func(*call) int { return noFault }}
				server := httptest.NewUnstartedServer(f)
				server.Config.SetKeepAlivesEnabled(false) // or net/http would itself repeat a request on a connection that drops
				server.Start()
				defer server.Close()
				f.endpoint = server.URL
				loc := must(storage.Open(t.Context(), p.url, p.opener(f.endpoint)))
				defer func() { must(0, loc.Close()) }()
				test(t, f, loc)
			})
		})
	}
}

func (f *fake) inject(fault func(*call) int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

// failFirst gives the next calls of one kind on the table's "file" a fault each. It returns a count of such calls.
func (f *fake) failFirst(op string, faults ...int) (count func() int) {
	calls := 0
	f.inject(func(c *call) int {
		if c.op == op && c.name == "table/file" {
			if calls++; calls <= len(faults) {
				return faults[calls-1]
			}
		}
		return noFault
	})
	return func() int {
		f.mu.Lock()
		defer f.mu.Unlock()
		return calls
	}
}

func (f *fake) fileCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.files)
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := f.parse(r)
	f.mu.Lock()
	defer f.mu.Unlock()
	fault := f.fault(&c)
	status, body := fault, ""
	if fault <= noFault && fault != loseRequest {
		status, body = f.apply(c, w.Header())
	}
	if fault == loseRequest || fault == loseReply {
		panic(http.ErrAbortHandler)
	}
	if status >= 400 {
		body = fmt.Sprintf(f.refusal, strings.ReplaceAll(r.URL.String(), "&", " ")+r.Header.Get("Authorization"))
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if fault == cutBody {
		body = body[:len(body)/2]
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // a reply to HEAD has none
}

func (f *fake) apply(c call, header http.Header) (status int, body string) {
	stored, found := f.files[c.name]
	switch {
	case c.op == "list":
		return http.StatusOK, f.listing
	case c.op == "put" && (c.ifAbsent && found || c.ifVersion != "" && c.ifVersion != stored.version):
		return http.StatusPreconditionFailed, ""
	case c.op == "put":
		f.writes++
		f.files[c.name] = file{c.data, c.tag, strconv.Itoa(f.writes)}
		return f.created, ""
	case !found:
		return http.StatusNotFound, ""
	case c.op == "delete":
		delete(f.files, c.name)
		return f.deleted, ""
	}
	for name, value := range map[string]string{"ETag": stored.version, "X-Goog-Generation": stored.version, "X-Amz-Meta-Hudiwrite": stored.tag, "X-Ms-Meta-Hudiwrite": stored.tag} {
		header.Set(name, value)
	}
	if c.op == "head" {
		return http.StatusOK, fmt.Sprintf(`{"generation": %q, "metadata": {"hudiwrite": %q}}`, stored.version, stored.tag)
	}
	return http.StatusOK, string(stored.data)
}
