// Maps writes and reads a table whose schema is known only at run time.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

const productSchema = `{"type": "record", "name": "product", "fields": [
	{"name": "sku", "type": "string"},
	{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 8, "scale": 2}},
	{"name": "stock", "type": "int", "default": 0},
	{"name": "tags", "type": ["null", {"type": "array", "items": "string"}], "default": null}
]}`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	fields, err := schema.ParseAvro(productSchema)
	if err != nil {
		return err
	}
	products, err := table.Create(ctx, storage.In(memblob.OpenBucket(nil), "products"), table.Config{Schema: fields, Key: []string{"sku"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, products.Close(ctx)) }()

	_, err = products.Upsert(ctx, table.Maps([]map[string]any{
		{"sku": "kettle", "price": "24.90", "stock": 3, "tags": []string{"kitchen", "steel"}},
		{"sku": "lamp", "price": 12}, // a field that is left out takes its default
	}))
	if err != nil {
		return err
	}

	// A value that does not fit its field fails the whole write.
	_, err = products.Upsert(ctx, table.Maps([]map[string]any{
		{"sku": "lamp", "price": "13.00"},
		{"sku": "rug", "price": "ask us"},
	}))
	refused, ok := errors.AsType[*table.RowError](err)
	if !ok {
		return err
	}
	fmt.Printf("refused the %s of row %d\n", refused.Field, refused.Row)

	snapshot, err := products.Snapshot(ctx)
	if err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	for product, err := range snapshot.Maps(ctx, table.WithKeys("lamp")) {
		if err == nil {
			err = out.Encode(product)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
