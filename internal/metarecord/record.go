// Package metarecord is the records of Hudi's metadata table: their keys, their Avro form, and how they merge.
package metarecord

import (
	"cmp"
	"crypto/md5" //nolint:gosec // Hudi's choice, for a name and not for security
	"encoding/base64"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Type is the kind of a record, by Hudi's numbers.
type Type int64

// The kinds that we maintain.
const (
	PartitionList  Type = 1
	FileList       Type = 2
	FileStats      Type = 3
	KeyPlace       Type = 5
	PartitionStats Type = 6
)

// Record is the value of a key. Its type says which other field is set.
type Record struct {
	Type  Type
	Files map[string]int64 // sizes by name, or Removed
	Stats *Stats
	Place *Place
}

// Removed stands for the size of a file or partition that a record takes off the list.
const Removed = -1

// Place is the file group that holds a record key.
type Place struct {
	Partition, FileID string
	// Millis is the time of the commit that put it there.
	Millis int64
}

// Stats bound the values of one column in a file, or in a partition.
type Stats struct {
	File, Column         string
	Min, Max             Value
	Rows, Nulls          int64 // Nulls is -1 if it is not known
	Bytes, BytesInMemory int64
	Deleted              bool
	// Tight says that it replaces the record before, and is not added to it.
	Tight bool
	// Logical is the column's type in version 2 of the statistics, with a decimal's precision and scale.
	Logical        Logical
	PrecisionScale string
}

// Merge returns the effect of a record on the one before it. Both may be changed.
func Merge(older, newer Record) Record {
	switch a, b := older.Stats, newer.Stats; {
	case older.Files != nil:
		for name, size := range newer.Files {
			if size != Removed { // a version 6 log can grow
				size = max(size, older.Files[name])
			}
			older.Files[name] = size
		}
		return older
	case a != nil && b != nil && !a.Deleted && !b.Deleted && !b.Tight:
		b.Min, b.Max = outer(a.Min, b.Min, b.Logical, -1), outer(a.Max, b.Max, b.Logical, 1)
		b.Rows, b.Bytes, b.BytesInMemory = a.Rows+b.Rows, a.Bytes+b.Bytes, a.BytesInMemory+b.BytesInMemory
		if min(a.Nulls, b.Nulls) < 0 {
			b.Nulls = -1
		} else {
			b.Nulls += a.Nulls
		}
	}
	return newer
}

// AllPartitions is the key of the list of partitions.
const AllPartitions = "__all_partitions__"

// PartitionKey returns the name of a partition in keys and lists.
func PartitionKey(path string) string { return cmp.Or(path, ".") }

// PartitionPath is the inverse of PartitionKey.
func PartitionPath(key string) string {
	if key == "." {
		return ""
	}
	return key
}

// NameID returns the part of a statistic's key that stands for a column, or for a partition's key.
// A partition's statistic has the key column + partition, and a file's column + partition + file.
func NameID(name string) string {
	const seed = 0xffff_ffff_daba_daba
	hash := xxhash.NewWithSeed(seed)
	_, _ = hash.WriteString(name)
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, hash.Sum64()))
}

// FileID is like NameID for the name of a file.
func FileID(name string) string {
	sum := md5.Sum([]byte(name)) //nolint:gosec // as above
	return base64.StdEncoding.EncodeToString(sum[:])
}

// GroupOf returns which of a partition's file groups has a key.
func GroupOf(key []byte, groups int) int {
	var hash int32 // Java's, of UTF-16
	for i := 0; i < len(key); {
		r, size := rune(key[i]), 1
		if r >= utf8.RuneSelf {
			if r, size = utf8.DecodeRune(key[i:]); utf16.RuneLen(r) == 2 {
				var high rune
				high, r = utf16.EncodeRune(r)
				hash = 31*hash + high
			}
		}
		hash, i = 31*hash+r, i+size
	}
	return int(max(int64(hash), -int64(hash)) % int64(groups))
}
