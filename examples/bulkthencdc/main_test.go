package main

import (
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
)

func TestChangesFollowTheLoadAcrossARestart(t *testing.T) {
	ctx, loc := t.Context(), storage.In(memblob.OpenBucket(nil), "orders")
	cluster := testkit.Must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic)))
	defer cluster.Close()
	broker := cluster.ListenAddrs()[0]
	producer := testkit.Must(kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic)))
	defer producer.Close()

	for _, events := range [][]string{{
		`{"op":"c","after":{"id":1,"status":"draft","version":0}}`, // older than the dump
		`{"op":"u","after":{"id":2,"status":"paid","version":2}}`,
		`{"op":"d","before":{"id":3}}`,
	}, {
		`{"op":"c","after":{"id":10001,"status":"new","version":1}}`,
	}} {
		for _, event := range events {
			if err := producer.ProduceSync(ctx, kgo.StringRecord(event)).FirstErr(); err != nil {
				t.Fatal(err)
			}
		}
		if err := run(ctx, broker, streamer.Streamer{Target: loc}); err != nil {
			t.Fatal(err)
		}
	}

	want := map[Order]int{{2, "paid", 2}: 1, {10001, "new", 1}: 1}
	for order, err := range dump {
		if order.ID != 2 && order.ID != 3 {
			want[testkit.Must(order, err)] = 1
		}
	}
	got := map[Order]int{}
	for order, err := range table.Scan[Order](ctx, testkit.Must(testkit.Must(table.Open(ctx, loc)).Snapshot(ctx))) {
		got[testkit.Must(order, err)]++
	}
	if !maps.Equal(got, want) {
		t.Errorf("the table's %d different rows are not the %d wanted, once each", len(got), len(want))
	}
}
