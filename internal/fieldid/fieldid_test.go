package fieldid_test

import (
	"errors"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
)

func FuzzLoad(f *testing.F) {
	type member struct {
		X int32 `hudi:"x"`
	}
	row := schema.Of[struct {
		A int64             `hudi:"a"`
		L []member          `hudi:"l"`
		M map[string]member `hudi:"m"`
	}]().Row()
	const (
		before = `{"version_id":1,"fields":[{"id":0,"name":"a","type":"long"},` +
			`{"id":1,"name":"l","type":{"element":{"fields":[{"id":3,"name":"x","type":"int"}]}}},` +
			`{"id":2,"name":"m","type":{"value":{"fields":[{"id":4,"name":"x","type":"int"}]}}}]}`
		after = `{"version_id":5,"fields":[{"id":1,"name":"list","type":{"element":{"fields":[{"id":3,"name":"y","type":"int"}]}}}]}`
	)
	f.Add([]byte(`{"schemas":[`+after+`,`+before+`]}`), after)
	f.Add([]byte(`{"schemas":[`+before+`]}`), "")
	f.Fuzz(func(t *testing.T, file []byte, latest string) {
		loc := storage.In(memblob.OpenBucket(&memblob.Options{NoMD5: true}), "")
		testkit.Must(0, loc.Put(t.Context(), ".hoodie/.schema/5_6.schemacommit", file, storage.PutOptions{}))
		history, err := fieldid.Load(t.Context(), loc, latest, func(string) bool { return true })
		if err != nil && !errors.Is(err, errs.Corrupt) {
			t.Fatal(err)
		}
		if renamed := history.Rename(row, "2"); len(renamed.Fields) != 3 || renamed.Fields[0].Type.Kind != schema.Long || row.Fields[1].Name != "l" {
			t.Errorf("%v became %v", row, renamed)
		}
	})
}
