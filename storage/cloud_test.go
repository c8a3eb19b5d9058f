package storage_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/internal/retry"
)

func create(t *testing.T, loc storage.Location, content string) error {
	return loc.Put(t.Context(), "file", []byte(content), storage.PutOptions{IfAbsent: true})
}

func errorOf[T any](_ T, err error) error { return err }

// failures tries the operations that make a request, and checks that each fails without giving a false answer or a secret.
func failures(t *testing.T, loc storage.Location) map[string]error {
	t.Helper()
	ctx := t.Context()
	results := map[string]error{
		"Read":    errorOf(loc.Read(ctx, "file")),
		"ReadAt":  errorOf(must(loc.Open(ctx, "file")).ReadAt(make([]byte, 1), 0)),
		"Stat":    errorOf(loc.Stat(ctx, "file")),
		"List":    errorOf(loc.List(ctx, "dir", storage.ListOptions{})),
		"Put":     create(t, loc, "x"),
		"Delete":  loc.Delete(ctx, "file"),
		"Discard": loc.Discard(ctx, "dir"),
	}
	for op, err := range results {
		if err == nil || errors.Is(err, errs.NotFound) || errors.Is(err, errs.Exists) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s gave %v", op, err)
		}
	}
	return results
}

func TestPassingFailuresAreRetried(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		puts := f.failFirst("put", http.StatusServiceUnavailable, loseRequest, http.StatusTooManyRequests)
		if err := create(t, loc, "content"); err != nil || puts() != 4 {
			t.Fatalf("%d writes gave %v", puts(), err)
		}
		gets := f.failFirst("get", http.StatusInternalServerError, cutBody)
		if data, err := loc.Read(t.Context(), "file"); string(data) != "content" || gets() != 3 {
			t.Errorf("%d reads gave %q, %v", gets(), data, err)
		}
	})
}

func TestRetriesAreBounded(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		// The last error is the network's, which in net/http quotes the URL.
		gets := f.failFirst("get", slices.Repeat([]int{http.StatusServiceUnavailable, loseRequest}, retry.Attempts)...)
		_, err := loc.Read(t.Context(), "file")
		if err == nil || errors.Is(err, errs.NotFound) || strings.Contains(err.Error(), secret) || gets() != retry.Attempts {
			t.Errorf("%d reads gave %v", gets(), err)
		}
	})
}

func TestCancellingEndsTheRetries(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		ctx, cancel := context.WithCancel(t.Context())
		f.inject(func(*call) int { cancel(); return http.StatusServiceUnavailable })
		if _, err := loc.Read(ctx, "file"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAWriteWhoseReplyWasLostIsReadBack(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		puts := f.failFirst("put", loseReply)
		if err := create(t, loc, "same"); err != nil || puts() != 2 {
			t.Errorf("%d writes, of which the first landed, gave %v", puts(), err)
		}
		f.failFirst("put", loseReply)
		if err := create(t, loc, "same"); !errors.Is(err, errs.Exists) {
			t.Errorf("a rival with the same content got %v", err)
		}

		swapper := loc.Driver.(storage.Swapper)
		_, version, err := swapper.ReadVersion(t.Context(), "file")
		must(0, err)
		for _, want := range []error{nil, errs.Conflict} {
			f.failFirst("put", loseReply)
			if err := swapper.Swap(t.Context(), "file", []byte("next"), version); !errors.Is(err, want) {
				t.Errorf("a swap gave %v, want %v", err, want)
			}
		}
	})
}

func TestAWriteThatCannotBeReadBackIsNotJudged(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		must(0, create(t, loc, "first"))
		f.failFirst("head", http.StatusForbidden)
		if err := create(t, loc, "second"); err == nil || errors.Is(err, errs.Exists) {
			t.Errorf("got %v", err)
		}
	})
}

func TestForbiddenIsNotAbsent(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		must(0, create(t, loc, "x"))
		f.inject(func(*call) int { return http.StatusForbidden })
		for op, err := range failures(t, loc) {
			if err != nil && (!strings.Contains(err.Error(), "403") || strings.Contains(err.Error(), "attempts")) {
				t.Errorf("%s gave %v", op, err)
			}
		}
	})
}

func TestAMissingBucketIsNotAMissingFile(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		f.inject(func(*call) int { return http.StatusNotFound })
		if err := failures(t, loc)["Stat"]; err != nil && !strings.Contains(err.Error(), "the bucket does not exist") {
			t.Errorf("got %v", err)
		}
		// Nor is that failure taken for a verdict on the store.
		f.inject(func(*call) int { return noFault })
		if _, err := loc.Stat(t.Context(), "file"); !errors.Is(err, errs.NotFound) || create(t, loc, "x") != nil {
			t.Errorf("once there is a bucket, got %v", err)
		}
	})
}

func TestAStoreThatIgnoresConditionsIsOnlyRead(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, trusting storage.Location) {
		must(0, create(t, trusting, "old"))
		f.inject(func(c *call) int { c.ifAbsent = false; return noFault })
		ctx := t.Context()
		loc := must(storage.Open(ctx, f.url, f.opener(f.endpoint)))
		for i, err := range []error{
			create(t, loc, "new"), errorOf(loc.Create(ctx, "large")), loc.MakeDir(ctx, "dir"), loc.Delete(ctx, "file"), loc.Discard(ctx, ""),
			loc.Driver.(storage.Swapper).Swap(ctx, "lock", nil, ""), loc.Traits().Unwritable,
		} {
			if !errors.Is(err, errs.Unsupported) || !strings.Contains(err.Error(), "If-None-Match") {
				t.Errorf("write %d gave %v", i, err)
			}
		}
		if data := must(loc.Read(ctx, "file")); string(data) != "old" || f.fileCount() != 1 {
			t.Errorf("the store has %d files, and one holds %q", f.fileCount(), data)
		}
	})
}

func TestAStoreThatIgnoresVersionsCannotSwap(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, loc storage.Location) {
		f.inject(func(c *call) int { c.ifVersion = ""; return noFault })
		if err := loc.Driver.(storage.Swapper).Swap(t.Context(), "lock", nil, ""); !errors.Is(err, errs.Unsupported) || f.fileCount() != 0 {
			t.Errorf("got %v, and %d files", err, f.fileCount())
		}
	})
}

func TestURLsGiveAwayNoSecrets(t *testing.T) {
	eachCloud(t, func(t *testing.T, f *fake, _ storage.Location) {
		scheme, _, _ := strings.Cut(f.url, ":")
		for _, text := range []string{
			f.url + "?sv=1&sig=" + secret, f.url + "?" + secret, f.url + "?key=%zz" + secret, f.url + "#" + secret, f.url + "?anonymous=" + secret,
			f.url + "?endpoint=" + f.endpoint + "%3Fsig=" + secret, f.url + "?endpoint=" + strings.Replace(f.endpoint, "//", "//user:"+secret+"@", 1),
			scheme + "://id:" + secret + "@bucket/table", scheme + "://id:" + secret + "/more@bucket/table", f.url + "/../" + secret,
		} {
			if _, err := storage.Open(t.Context(), text, f.opener(f.endpoint)); !errors.Is(err, errs.Invalid) || strings.Contains(err.Error(), secret) {
				t.Errorf("%s gave %v", text, err)
			}
		}
		loc := must(storage.Open(t.Context(), f.url+"/a%20b%25/?endpoint="+f.endpoint, f.opener(f.endpoint)))
		if loc.URI != f.url+"/a b%" {
			t.Errorf("the URI is %s", loc.URI)
		}
	})
}
