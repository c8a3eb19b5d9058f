package main

import (
	"maps"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

func Example() {
	main()
	// Output:
	// starting at 0
	// committed up to 2
	// committed up to 3
	// starting at 3
	// committed up to 5
}

func TestARestartAtAnyOffsetLeavesTheSameRows(t *testing.T) {
	ctx := t.Context()
	for stop := range len(topic) + 1 {
		sessions := testkit.Must(table.Create(ctx, storage.In(memblob.OpenBucket(nil), "sessions"), table.Config{Schema: table.SchemaOf[Session]()}))
		for _, messages := range [][]Session{topic[:stop], topic} {
			if err := process(ctx, sessions, messages); err != nil {
				t.Fatal(err)
			}
		}
		got := map[Session]int{}
		for session, err := range table.Scan[Session](ctx, testkit.Must(sessions.Snapshot(ctx))) {
			got[testkit.Must(session, err)]++
		}
		if !maps.Equal(got, map[Session]int{{"ada", "/cart"}: 1, {"cy", "/"}: 1}) {
			t.Errorf("restarted at %d: %v", stop, got)
		}
	}
}
