// Package stream tests the command hudi stream against real sources. The long run of the test that kills it is
//
//	go test -tags interop -timeout 1h ./interop/stream -run Kafka -kills 200
package stream
