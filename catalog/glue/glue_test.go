package glue_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/catalog/glue"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func options(endpoint string) glue.Options {
	return glue.Options{Endpoint: endpoint, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("tester", "not-a-secret", "")}
}

func TestConforms(t *testing.T) {
	catalogtest.Conform(t, testkit.Must(glue.New(t.Context(), options(catalogtest.ServeGlue(t).URL))), "s3://lake/conform")
}

func TestSyncFinishesWhatABatchLeftUndone(t *testing.T) {
	type order struct {
		ID  int64  `hudi:"id,key"`
		Day string `hudi:"day,partition"`
	}
	type noted struct {
		order
		Note *string `hudi:"note"`
	}
	ctx, server, loc := t.Context(), catalogtest.ServeGlue(t), storage.In(memblob.OpenBucket(nil), "orders")
	loc.URI = "s3a://lake/orders"
	orders := testkit.Must(table.Create(ctx, loc, table.Config{Schema: table.SchemaOf[order]()}))
	target := catalog.Target{Catalog: testkit.Must(glue.New(ctx, options(server.URL)))}
	syncOnSecondTry := func() {
		t.Helper()
		server.Refuse("tue")
		if _, err := catalog.Sync(ctx, orders, target); err == nil || !strings.Contains(err.Error(), `["tue"]: InternalServiceException`) {
			t.Fatalf("got %v", err)
		}
		server.Refuse("")
		testkit.Must(catalog.Sync(ctx, orders, target))
	}
	testkit.Must(orders.Upsert(ctx, table.Structs([]order{{1, "mon"}, {2, "tue"}})))
	syncOnSecondTry()
	server.Inspect("default.orders", func(stored *types.TableInput, _ []types.PartitionInput) {
		stored.Description, stored.StorageDescriptor.Columns[0].Parameters = new("ours"), map[string]string{"tag": "kept"}
	})
	testkit.Must(orders.Evolve(ctx, table.SchemaOf[noted]()))
	syncOnSecondTry()

	server.Inspect("default.orders", func(stored *types.TableInput, partitions []types.PartitionInput) {
		storage := stored.StorageDescriptor
		got := []string{*stored.Description, storage.Columns[0].Parameters["tag"], *storage.Location, storage.SerdeInfo.Parameters["path"]}
		for _, p := range partitions {
			got = append(got, *p.StorageDescriptor.Location+" "+*p.StorageDescriptor.Columns[6].Name)
		}
		testkit.SameLines(t, got, []string{"ours", "kept", "s3://lake/orders", "s3a://lake/orders", "s3://lake/orders/mon note", "s3://lake/orders/tue note"})
	})
}

func TestABadEndpointIsNotRepeated(t *testing.T) {
	if _, err := glue.New(t.Context(), options("http://me:hunter2@127.0.0.1")); !errors.Is(err, table.ErrInvalid) || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("got %v", err)
	}
}
