//go:build interop

package interop_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/azure"
	"github.com/hudi-go/hudi/storage/s3"
	"github.com/hudi-go/hudi/table"
)

func storageOpen(t *testing.T, url string, opener storage.Opener) storage.Location {
	t.Helper()
	loc, err := storage.Open(t.Context(), url, opener)
	storageCheck(t, err)
	t.Cleanup(func() { storageCheck(t, loc.Close()) })
	return loc
}

// storageRefuses checks that opening a table fails for the given reason, and not as if there were no table.
func storageRefuses(t *testing.T, loc storage.Location, reason string) {
	t.Helper()
	if _, err := table.Open(t.Context(), loc); err == nil || errors.Is(err, table.ErrNotFound) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a word of %q", err, reason)
	}
}

// storageWritesFiles creates a small file and one of several parts, and reads them back.
func storageWritesFiles(t *testing.T, loc storage.Location) {
	t.Helper()
	ctx, large := t.Context(), bytes.Repeat([]byte("0123456"), 1<<20)
	storageCheck(t, loc.Put(ctx, "small", []byte("ours"), storage.PutOptions{IfAbsent: true}))
	if err := loc.Put(ctx, "small", []byte("ours"), storage.PutOptions{IfAbsent: true}); !errors.Is(err, table.ErrExists) {
		t.Errorf("a second create gave %v", err)
	}
	w, err := loc.Create(ctx, "large")
	storageCheck(t, err)
	_, err = w.Write(large)
	storageCheck(t, errors.Join(err, w.Close()))
	if files := testkit.Contents(ctx, loc); len(files) != 2 || string(files["small"]) != "ours" || !bytes.Equal(files["large"], large) {
		t.Errorf("there are %d files, with %q and %d bytes", len(files), files["small"], len(files["large"]))
	}
}

func storageMissingBucket(t *testing.T, server servers.Server) {
	if _, err := table.Open(t.Context(), server.Open(t, "no table")); !errors.Is(err, table.ErrNotFound) {
		t.Errorf("an empty folder gave %v", err)
	}
	storageRefuses(t, storageOpen(t, strings.Replace(server.URL("t"), servers.Bucket, "missing", 1), server.Opener), "the bucket does not exist")
}

// storageLostReplies loses the first reply to each write. GCS is left out, since its emulator appends a part that is repeated.
func storageLostReplies(t *testing.T, server servers.Server) {
	var seen sync.Map
	var lost atomic.Int32
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Method+r.RequestURI, nil); again || r.Method == http.MethodGet || r.Method == http.MethodHead {
			forward.ServeHTTP(w, r)
			return
		}
		forward.ServeHTTP(httptest.NewRecorder(), r)
		lost.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer proxy.Close()
	storageWritesFiles(t, storageOpen(t, strings.Replace(server.URL("lossy"), server.Address, proxy.Listener.Addr().String(), 1), server.Opener))
	if lost.Load() < 4 { // the small file, two parts and their joining
		t.Errorf("only %d replies were lost", lost.Load())
	}
}

func s3WrongKey(t *testing.T, server servers.Server) {
	opener := server.Opener.(s3.Opener)
	opener.Credentials = credentials.NewStaticCredentialsProvider("nobody", "wrong", "")
	storageRefuses(t, storageOpen(t, server.URL("t"), opener), "403")
}

func azureURLs(t *testing.T, server servers.Server) {
	storageCheck(t, server.Open(t, "urls").Put(t.Context(), "file", nil, storage.PutOptions{}))
	for text, uri := range map[string]string{
		"abfs://tables@tester.dfs.core.windows.net/urls/":  "abfs://tables@tester.dfs.core.windows.net/urls",
		"wasb://tables@tester.blob.core.windows.net/urls":  "wasb://tables@tester.blob.core.windows.net/urls",
		"wasbs://tables@tester.blob.core.windows.net/urls": "wasbs://tables@tester.blob.core.windows.net/urls",
		"azblob://tables/urls":                             "abfss://tables@tester.dfs.core.windows.net/urls",
	} {
		loc := storageOpen(t, text, server.Opener)
		if _, err := loc.Stat(t.Context(), "file"); err != nil || loc.URI != uri {
			t.Errorf("%s is at %s, and gave %v", text, loc, err)
		}
	}
}

func azureSignature(t *testing.T, server servers.Server) {
	owner := server.Opener.(azure.Opener)
	grant := sas.BlobSignatureValues{ContainerName: servers.Bucket, Permissions: "rcwdl", ExpiryTime: time.Now().Add(time.Hour)}
	signature := testkit.Must(grant.SignWithSharedKey(testkit.Must(container.NewSharedKeyCredential(owner.Account, owner.Key))))
	storageWritesFiles(t, storageOpen(t, server.URL("signed"), azure.Opener{SAS: signature.Encode()}))
	storageRefuses(t, storageOpen(t, server.URL("signed"), azure.Opener{SAS: strings.Replace(signature.Encode(), "sig=", "sig=A", 1)}), "403")
}
