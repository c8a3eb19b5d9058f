// Package parquet reads, writes and patches Parquet files page by page.
//
// It reads what other engines write, and writes only the profile that Spark
// and Flink both read: version 1 pages with checksums, PLAIN or dictionary
// values, RLE levels, three-level lists, fixed-length decimals and a page index.
//
// Row groups are encoded apart from any file, so that several cores can work
// on one file. A patched row group keeps the bytes of every chunk and page
// whose values did not change.
package parquet
