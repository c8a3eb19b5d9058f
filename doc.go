// Package hudi is the root of a library that writes and reads Apache Hudi tables
// with no JVM. Spark reads the tables that it writes, and can carry on writing them.
// It has no code itself: start with package table.
//
// # A table
//
// Struct tags give the schema, and say which fields are the key, the partition
// and the order of a row's versions:
//
//	type Order struct {
//		ID     int64  `hudi:"order_id,key"`
//		Status string `hudi:"status"`
//		TS     int64  `hudi:"ts,ordering"`
//		Day    string `hudi:"dt,partition"`
//	}
//
//	loc := storage.Dir("/data/orders") // or storage.In(bucket, "orders")
//	orders, err := table.OpenOrCreate(ctx, loc, table.Config{Schema: table.SchemaOf[Order]()})
//	defer orders.Close(ctx)
//
// A table remembers its settings, so table.Open needs only the location.
//
// # Writing
//
// Each write is one commit: durable when it returns, and whole or absent whatever
// fails. Rows come from structs, maps or Arrow batches, in slices or iterators.
//
//	commit, err := orders.Upsert(ctx, table.Structs(batch))
//
// Any number of goroutines and processes can write one table. Compaction,
// clustering, cleaning and archival run as the writes go on.
//
// # Reading
//
// A snapshot is immutable. It streams its rows, and skips what a filter rules out.
//
//	snapshot, err := orders.Snapshot(ctx) // or AsOf, or Incremental
//	for order, err := range table.Scan[Order](ctx, snapshot, table.Where(filter.Eq("status", "paid"))) {
//		// …
//	}
//
// # Streams
//
// table.NewSink writes a stream exactly once, and Follow reads one:
//
//	for delta, err := range orders.Follow(ctx, table.FollowOptions{Consumer: "billing"}) {
//		for event, err := range table.Events[Order](ctx, delta) {
//			// …
//		}
//	}
//
// # The packages
//
//   - [github.com/hudi-go/hudi/table]: create, open, write, read, run services.
//   - [github.com/hudi-go/hudi/storage]: local folders and buckets; S3, GCS, Azure and HDFS in its sub-packages.
//   - [github.com/hudi-go/hudi/streamer]: feed a table from a [github.com/hudi-go/hudi/source], such as
//     Kafka, files or a database, through any [github.com/hudi-go/hudi/transform].
//   - [github.com/hudi-go/hudi/catalog]: register a table in a Hive Metastore or in Glue.
//   - [github.com/hudi-go/hudi/config]: every setting, with its default.
//     [github.com/hudi-go/hudi/templates] has sets of them for usual loads.
//   - [github.com/hudi-go/hudi/schema]: types, struct tags, Avro and Arrow schemas.
//   - [github.com/hudi-go/hudi/filter]: conditions on rows.
//   - [github.com/hudi-go/hudi/timeline]: instants and their metadata.
//   - [github.com/hudi-go/hudi/index] and [github.com/hudi-go/hudi/lock]: interfaces to implement yourself.
//   - [github.com/hudi-go/hudi/reader], [github.com/hudi-go/hudi/writer],
//     [github.com/hudi-go/hudi/service], [github.com/hudi-go/hudi/stats] and
//     [github.com/hudi-go/hudi/verify]: the types that table's calls return.
//   - [github.com/hudi-go/hudi/metrics/prometheus]: metrics and a health check, from a table's or a streamer's hooks.
//
// This is an independent project. It is not an Apache Software Foundation project, nor endorsed by it.
package hudi
