//go:build interop

package catalog

import (
	"testing"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/glue"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/table"
)

func TestGlue(t *testing.T) {
	endpoint, keys := servers.Glue(t)
	moto := must(glue.New(t.Context(), glue.Options{Endpoint: endpoint, Region: "us-east-1", Credentials: keys}))
	catalogtest.Conform(t, moto, "s3://lake/conform")
	evolveWithOddPartitions(t, catalog.Target{Catalog: moto, Database: "shop", Table: "it's-odd"}, table.MergeOnRead, func([]string, bool) {})
}
