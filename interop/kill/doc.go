// Package kill tests real writer processes that are killed and paused at random. The long run is
//
//	go test -tags interop -timeout 1h ./interop/kill -kills 500
package kill
