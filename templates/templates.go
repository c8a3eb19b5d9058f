// Code generated from the properties files by go generate. DO NOT EDIT.

package templates

import (
	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/schema"
)

// BulkLoad suits loading rows whose keys are new: no load rewrites the files of an earlier one.
// From Go, write with BulkInsert and table.SortBy(), as the streamer does.
func BulkLoad(s *schema.Schema) config.Config {
	c := config.Config{Schema: s}
	c.Type = "COPY_ON_WRITE"
	c.Files.SmallSize = -1
	return c
}

// FrequentUpdates suits many small upserts. An update only goes to a log, and
// reads merge the logs until a compaction, which comes every 10 commits.
func FrequentUpdates(s *schema.Schema) config.Config {
	c := config.Config{Schema: s}
	c.Type = "MERGE_ON_READ"
	c.Compaction.Commits = 10
	return c
}

// RareUpdates suits a table that is mostly read. An update rewrites its file,
// so that reads merge nothing, and files are compressed harder.
func RareUpdates(s *schema.Schema) config.Config {
	c := config.Config{Schema: s}
	c.Type = "COPY_ON_WRITE"
	c.Files.Codec = "zstd"
	return c
}
