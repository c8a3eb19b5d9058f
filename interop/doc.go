// Package interop tests this module against real peers, above all Apache Hudi
// on Spark. The tests are behind a build tag, since they need Java and Python:
//
//	interop/peers.sh
//	go test -tags interop ./interop
//
// The peers are kept in .cache/peers, or in the folder that HUDI_PEERS names. A
// test whose peer is missing is skipped, or fails if CI is set.
package interop
