// Customindex upserts through an index of its own, which stays right when
// another writer changes the table.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// Account is a row.
type Account struct {
	Name    string `hudi:"name,key"`
	Balance int64  `hudi:"balance"`
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	loc := storage.In(memblob.OpenBucket(nil), "accounts")
	ours, err := table.Create(ctx, loc, table.Config{
		Schema: table.SchemaOf[Account](),
		Files:  table.Files{SmallSize: -1}, // new keys make new files, so that there are several to search
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.Close(ctx)) }()
	theirs, err := table.Open(ctx, loc)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, theirs.Close(ctx)) }()

	cache := &keyCache{}
	cached := []table.WriteOption{table.WithIndex(cache)}
	for _, step := range []struct {
		title   string
		writer  *table.Table
		opts    []table.WriteOption
		account Account
	}{
		{"we add ada", ours, cached, Account{"ada", 10}},
		{"we add bob", ours, cached, Account{"bob", 20}},
		{"they add cy", theirs, nil, Account{"cy", 30}},
		{"we update cy", ours, cached, Account{"cy", 31}},
		{"we update ada", ours, cached, Account{"ada", 11}},
	} {
		commit, err := step.writer.Upsert(ctx, table.Structs([]Account{step.account}), step.opts...)
		if err != nil {
			return err
		}
		fmt.Printf("%-13s  inserted %d, updated %d, slices cached %d\n", step.title, commit.Inserts, commit.Updates, cache.loads.Swap(0))
	}

	snapshot, err := ours.Snapshot(ctx)
	if err != nil {
		return err
	}
	cy, err := table.Get[Account](ctx, snapshot, "cy") // which would fail if the key were there twice
	if err != nil {
		return err
	}
	fmt.Printf("%+v\n", cy)
	return nil
}
