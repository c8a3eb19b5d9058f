// Package engine runs plans on a private DuckDB that can reach neither files nor the network.
// It uses the C interface, since database/sql would box every value. Without cgo it is empty.
package engine
