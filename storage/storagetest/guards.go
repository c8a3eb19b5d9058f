package storagetest

import (
	"context"
	"fmt"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

func identity(f *fixture) {
	traits := f.loc.Traits()
	f.check(traits.Unwritable)
	if again := f.open(""); again.Traits().Identity != traits.Identity || again.URI != f.loc.URI {
		f.Errorf("%s has another identity when it is opened again", f.loc)
	}
	if other := f.open("2"); other.Traits().Identity == traits.Identity || other.URI == f.loc.URI {
		f.Errorf("%s and %s have one identity", f.loc, other)
	}
}

// wantRefusals tries every operation on a key.
func (f *fixture) wantRefusals(ctx context.Context, key string, want error) {
	f.Helper()
	results := map[string]error{
		"Read":    errorOf(f.loc.Read(ctx, key)),
		"Open":    errorOf(f.loc.Open(ctx, key)),
		"Stat":    errorOf(f.loc.Stat(ctx, key)),
		"List":    errorOf(f.loc.List(ctx, key, storage.ListOptions{})),
		"Put":     f.loc.Put(ctx, key, nil, storage.PutOptions{}),
		"Create":  errorOf(f.loc.Create(ctx, key)),
		"Delete":  f.loc.Delete(ctx, key),
		"MakeDir": f.loc.MakeDir(ctx, key),
		"Discard": f.loc.Discard(ctx, key),
	}
	if swapper, ok := f.loc.Driver.(storage.Swapper); ok {
		_, _, results["ReadVersion"] = swapper.ReadVersion(ctx, key)
		results["Swap"] = swapper.Swap(ctx, key, nil, "")
	}
	for operation, err := range results {
		f.wantError(fmt.Sprintf("%s(%q)", operation, key), err, want)
	}
}

func keysThatClimbOut(f *fixture) {
	f.put("a/b")
	for _, key := range []string{"..", "../other", "a/../../other", "a/./b", "/a/b", "a//b", "a/b/"} {
		f.wantRefusals(f.Context(), key, errs.Corrupt)
	}
	f.wantContent("a/b", "a/b")
}

func cancelledContexts(f *fixture) {
	f.put("file")
	ctx, cancel := context.WithCancel(f.Context())
	cancel()
	f.wantRefusals(ctx, "file", context.Canceled)
	f.wantRefusals(ctx, "new", context.Canceled)
	f.wantContent("file", "file")
	f.wantKeys("", everywhere, "file")
}
