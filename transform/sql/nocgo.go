//go:build !cgo

package sql

import (
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/transform"
)

func newTransformer(string, Options) (transform.Transformer, error) {
	return nil, errs.New(errs.Unsupported, "this program was built without cgo, so it has no SQL transformer: build it with CGO_ENABLED=1 and a C compiler")
}
