package timeline

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/internal/avrometa"
)

// Operation is what a write did, in Hudi's words.
type Operation string

// The operations that this library performs. Other engines have more.
const (
	OpUpsert               Operation = "UPSERT"
	OpInsert               Operation = "INSERT"
	OpBulkInsert           Operation = "BULK_INSERT"
	OpDelete               Operation = "DELETE"
	OpInsertOverwrite      Operation = "INSERT_OVERWRITE"
	OpInsertOverwriteTable Operation = "INSERT_OVERWRITE_TABLE"
	OpDeletePartition      Operation = "DELETE_PARTITION"
	OpAlterSchema          Operation = "ALTER_SCHEMA"
	OpCompact              Operation = "COMPACT"
	OpCluster              Operation = "CLUSTER"
)

// IsService reports whether the operation only moves rows that were there already.
func (o Operation) IsService() bool {
	return o == OpCompact || o == OpCluster || o == "LOG_COMPACT" || o == "INDEX"
}

// SchemaKey is the entry of CommitMetadata.Extra that holds the table's Avro schema.
const SchemaKey = "schema"

// CommitMetadata is the content of a completed commit, deltacommit or replacecommit.
type CommitMetadata struct {
	_         struct{}               `avro:"HoodieReplaceCommitMetadata"`
	Files     map[string][]WriteStat `json:"partitionToWriteStats"` // by partition
	Compacted bool                   `json:"compacted"`
	Extra     map[string]string      `json:"extraMetadata"` // the schema, and the caller's own entries
	Version   int32                  `json:"version,omitempty" avro:"nullzero,default=1"`
	Operation Operation              `json:"operationType"`
	Replaced  map[string][]string    `json:"partitionToReplaceFileIds,omitzero"` // file ids by partition
}

// plainCommit is CommitMetadata as the actions that replace nothing store it.
type plainCommit struct {
	_         struct{}               `avro:"HoodieCommitMetadata"`
	Files     map[string][]WriteStat `json:"partitionToWriteStats"`
	Compacted bool                   `json:"compacted"`
	Extra     map[string]string      `json:"extraMetadata"`
	Version   int32                  `json:"version,omitempty" avro:"nullzero,default=1"`
	Operation Operation              `json:"operationType"`
	Replaced  map[string][]string    `json:"-" avro:"-"`
}

// WriteStat describes one file that a commit wrote.
type WriteStat struct {
	FileID string `json:"fileId"`
	Path   string `json:"path"` // from the table's root
	// PrevCommit is the instant of the slice that the file follows, or "null" in a new file group.
	PrevCommit       string `json:"prevCommit"`
	Rows             int64  `json:"numWrites"` // in the file, changed or not
	Deletes          int64  `json:"numDeletes"`
	Updates          int64  `json:"numUpdateWrites"`
	BytesWritten     int64  `json:"totalWriteBytes"`
	Errors           int64  `json:"totalWriteErrors"`
	Partition        string `json:"partitionPath"`
	LogRecords       int64  `json:"totalLogRecords"`
	RecordsCompacted int64  `json:"totalUpdatedRecordsCompacted"`
	Inserts          int64  `json:"numInserts"`
	LogBlocks        int64  `json:"totalLogBlocks"`
	CorruptBlocks    int64  `json:"totalCorruptLogBlock"`
	RollbackBlocks   int64  `json:"totalRollbackBlocks"`
	Size             int64  `json:"fileSizeInBytes"`

	LogVersion int32            `json:"logVersion,omitempty" avro:"nullzero"`
	LogOffset  int64            `json:"logOffset,omitempty"`
	BaseFile   string           `json:"baseFile,omitempty"`
	LogFiles   []string         `json:"logFiles,omitempty"`
	CDCFiles   map[string]int64 `json:"cdcStats,omitempty"`

	LogFilesCompacted int64 `json:"totalLogFilesCompacted"`
	LogReadTime       int64 `json:"totalLogReadTimeMs,omitempty"`
	LogBytesCompacted int64 `json:"totalLogSizeCompacted"`
}

// Stats yields the statistics of every file, by partition.
func (m *CommitMetadata) Stats() iter.Seq[WriteStat] {
	return func(yield func(WriteStat) bool) {
		for _, partition := range slices.Sorted(maps.Keys(m.Files)) {
			for _, stat := range m.Files[partition] {
				if stat.Partition = partition; !yield(stat) {
					return
				}
			}
		}
	}
}

// Totals sums a commit's statistics.
type Totals struct {
	Inserts int64 `json:"inserts"`
	Updates int64 `json:"updates"`
	Deletes int64 `json:"deletes"`
	Files   int   `json:"files"`
	Bytes   int64 `json:"bytes"`
}

// Plus returns the sum of two.
func (t Totals) Plus(u Totals) Totals {
	return Totals{t.Inserts + u.Inserts, t.Updates + u.Updates, t.Deletes + u.Deletes, t.Files + u.Files, t.Bytes + u.Bytes}
}

// Totals sums the statistics of every file.
func (m *CommitMetadata) Totals() (sum Totals) {
	for stat := range m.Stats() {
		sum = sum.Plus(Totals{stat.Inserts, stat.Updates, stat.Deletes, 1, stat.BytesWritten})
	}
	return sum
}

// Encode returns the completed file of the given action.
func (m *CommitMetadata) Encode(action Action, layout Layout) ([]byte, error) {
	switch plain := (*plainCommit)(m); {
	case layout.Legacy && action.Final() == ReplaceCommit:
		return json.Marshal(m)
	case layout.Legacy:
		return json.Marshal(plain)
	case action.Final() == ReplaceCommit:
		return avrometa.Marshal(m)
	default:
		return avrometa.Marshal(plain)
	}
}
