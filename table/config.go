package table

import "github.com/hudi-go/hudi/config"

// Config describes a table. Package [config] documents its parts.
type Config = config.Config

// The parts of a Config.
type (
	Keys       = config.Keys
	Index      = config.Index
	Files      = config.Files
	Compaction = config.Compaction
	Clustering = config.Clustering
	Retention  = config.Retention
	Metadata   = config.Metadata
)

// The table types, the built-in indexes, the usual merge rules and the modes of services.
const (
	CopyOnWrite = config.CopyOnWrite
	MergeOnRead = config.MergeOnRead

	SimpleIndex = config.SimpleIndex
	BloomIndex  = config.BloomIndex
	BucketIndex = config.BucketIndex
	RecordIndex = config.RecordIndex

	EventTime     = config.EventTime
	CommitTime    = config.CommitTime
	PartialUpdate = config.PartialUpdate

	Inline     = config.Inline
	Background = config.Background
	Manual     = config.Manual
)
