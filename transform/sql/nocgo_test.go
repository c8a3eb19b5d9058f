//go:build !cgo

package sql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/transform/sql"
)

func TestABuildWithoutCgoSaysSo(t *testing.T) {
	if _, err := sql.New("SELECT * FROM <SRC>", sql.Options{}); !errors.Is(err, errs.Unsupported) || !strings.Contains(err.Error(), "cgo") {
		t.Errorf("got %v", err)
	}
}
