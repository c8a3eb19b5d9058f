// Package catalog tests catalog sync against a real Hive Metastore, Spark SQL, Hudi's own sync tool and moto.
//
//	go test -tags interop ./interop/catalog [-release 0.15.0]
package catalog
