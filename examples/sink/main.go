// Sink is a stream processor that writes each message exactly once, although it is restarted in mid-stream.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

// Session is a user who is logged in.
type Session struct {
	User string `hudi:"user,key"`
	Page string `hudi:"page"`
}

// topic stands for a log that can be read from any offset. An empty page is a logout.
var topic = []Session{{"ada", "/"}, {"bo", "/"}, {"ada", "/cart"}, {"bo", ""}, {"cy", "/"}}

// process consumes the topic from where the table says that the last instance stopped.
func process(ctx context.Context, sessions *table.Table, messages []Session) (err error) {
	sink, err := table.NewSink[Session](ctx, sessions, "clicks", table.SinkOptions{
		Rows:     2,
		OnCommit: func(_ *table.Commit, c table.Checkpoint) { fmt.Println("committed up to", c.Position) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sink.Close(ctx)) }()
	offset, err := strconv.Atoi(cmp.Or(sink.Checkpoint().Position, "0"))
	fmt.Println("starting at", offset)
	for ; err == nil && offset < len(messages); offset++ {
		message := messages[offset]
		err = sink.Apply(ctx, strconv.Itoa(offset+1), table.Change[Session]{Row: message, Delete: message.Page == ""})
	}
	return err
}

func main() {
	ctx := context.Background()
	sessions, err := table.Create(ctx, storage.In(memblob.OpenBucket(nil), "sessions"), table.Config{Schema: table.SchemaOf[Session](), Type: table.MergeOnRead})
	if err == nil {
		err = errors.Join(process(ctx, sessions, topic[:3]), process(ctx, sessions, topic), sessions.Close(ctx))
	}
	if err != nil {
		log.Fatal(err)
	}
}
