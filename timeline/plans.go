package timeline

// The records in this file are the plans and results of table services, field
// for field as Hudi stores them.

// CompactionPlan is the requested file of a compaction.
type CompactionPlan struct {
	Operations       []CompactionOperation `json:"operations"`
	Extra            map[string]string     `json:"extraMetadata"`
	Version          int32                 `json:"version" avro:"default=1"` // 2 if the paths are bare names
	PreserveMetadata bool                  `json:"preserveHoodieMetadata" avro:"default=false"`
}

// CompactionOperation is the compaction of one file slice.
type CompactionOperation struct {
	BaseInstant string             `json:"baseInstantTime" avro:"nodefault"`
	LogFiles    []string           `json:"deltaFilePaths"`
	BaseFile    string             `json:"dataFilePath" avro:"nullzero"`
	FileID      string             `json:"fileId" avro:"nodefault"`
	Partition   string             `json:"partitionPath"`
	Metrics     map[string]float64 `json:"metrics"`
}

// RequestedReplaceMetadata is the requested file of a clustering or an overwrite.
type RequestedReplaceMetadata struct {
	Operation Operation         `json:"operationType" avro:"nullzero"`
	Plan      *ClusteringPlan   `json:"clusteringPlan"`
	Extra     map[string]string `json:"extraMetadata"`
	Version   int32             `json:"version" avro:"nullzero,default=1"`
}

// ClusteringPlan lists the file slices that a clustering rewrites.
type ClusteringPlan struct {
	Groups           []ClusteringGroup   `json:"inputGroups"`
	Strategy         *ClusteringStrategy `json:"strategy"`
	Extra            map[string]string   `json:"extraMetadata"`
	Version          int32               `json:"version" avro:"default=1"`
	PreserveMetadata bool                `json:"preserveHoodieMetadata"`
}

// ClusteringGroup is file slices that are rewritten together.
type ClusteringGroup struct {
	Slices  []SliceInfo        `json:"slices"`
	Metrics map[string]float64 `json:"metrics"`
	Outputs int32              `json:"numOutputFileGroups" avro:"default=1"`
	Extra   map[string]string  `json:"extraMetadata"`
	Version int32              `json:"version" avro:"default=1"`
}

// SliceInfo names a file slice's files, by absolute URI.
type SliceInfo struct {
	BaseFile      string   `json:"dataFilePath"`
	LogFiles      []string `json:"deltaFilePaths"`
	FileID        string   `json:"fileId" avro:"nodefault"`
	Partition     string   `json:"partitionPath"`
	BootstrapFile string   `json:"bootstrapFilePath"`
	Version       int32    `json:"version" avro:"default=1"`
}

// ClusteringStrategy says how Java would run a clustering.
type ClusteringStrategy struct {
	Class      string            `json:"strategyClassName"`
	Parameters map[string]string `json:"strategyParams"`
	Version    int32             `json:"version" avro:"default=1"`
}

// CleanerPlan is the requested and the inflight file of a clean.
type CleanerPlan struct {
	EarliestRetained *ActionInstant             `json:"earliestInstantToRetain"`
	LastCommit       string                     `json:"lastCompletedCommitTimestamp" avro:"required,default=\"\""`
	Policy           string                     `json:"policy" avro:"required"`
	LegacyFiles      map[string][]string        `json:"filesToBeDeletedPerPartition"`
	Version          int32                      `json:"version" avro:"default=1"`
	Files            map[string][]CleanFileInfo `json:"filePathsToBeDeletedPerPartition"`
	Partitions       []string                   `json:"partitionsToBeDeleted"`
	Extra            map[string]string          `json:"extraMetadata"`
}

// ActionInstant names an instant inside a plan.
type ActionInstant struct {
	Time   string `json:"timestamp" avro:"required"`
	Action Action `json:"action" avro:"required"`
	State  string `json:"state" avro:"required"`
}

// CleanFileInfo names a file to delete, by absolute URI.
type CleanFileInfo struct {
	Path        string `json:"filePath"`
	IsBootstrap bool   `json:"isBootstrapBaseFile"`
}

// CleanMetadata is the completed file of a clean.
type CleanMetadata struct {
	Time             string                            `json:"startCleanTime" avro:"required"`
	Milliseconds     int64                             `json:"timeTakenInMillis" avro:"required"`
	FilesDeleted     int32                             `json:"totalFilesDeleted" avro:"required"`
	EarliestRetained string                            `json:"earliestCommitToRetain" avro:"required"`
	LastCommit       string                            `json:"lastCompletedCommitTimestamp" avro:"required,default=\"\""`
	Partitions       map[string]CleanPartitionMetadata `json:"partitionMetadata" avro:"required"`
	Version          int32                             `json:"version" avro:"default=1"`
	Bootstrap        map[string]CleanPartitionMetadata `json:"bootstrapPartitionMetadata"`
	Extra            map[string]string                 `json:"extraMetadata"`
}

// CleanPartitionMetadata lists, by bare name, what a clean deleted from a partition.
type CleanPartitionMetadata struct {
	Partition        string   `json:"partitionPath" avro:"required"`
	Policy           string   `json:"policy" avro:"required"`
	Planned          []string `json:"deletePathPatterns" avro:"required"`
	Deleted          []string `json:"successDeleteFiles" avro:"required"`
	Failed           []string `json:"failedDeleteFiles" avro:"required"`
	PartitionDeleted bool     `json:"isPartitionDeleted"`
}

// InstantInfo names an instant that is undone.
type InstantInfo struct {
	Time   string `json:"commitTime" avro:"required"`
	Action Action `json:"action" avro:"required"`
}

// RollbackPlan is the requested file of a rollback.
type RollbackPlan struct {
	Target   *InstantInfo      `json:"instantToRollback"`
	Requests []RollbackRequest `json:"RollbackRequests"`
	Version  int32             `json:"version" avro:"default=1"`
}

// RollbackRequest lists what to undo in a partition, by absolute URI.
type RollbackRequest struct {
	Partition   string           `json:"partitionPath" avro:"required"`
	FileID      string           `json:"fileId"`
	BaseInstant string           `json:"latestBaseInstant"`
	Files       []string         `json:"filesToBeDeleted" avro:"required,default=[]"`
	LogBlocks   map[string]int64 `json:"logBlocksToBeDeleted"`
}

// RollbackMetadata is the completed file of a rollback.
type RollbackMetadata struct {
	Time         string                               `json:"startRollbackTime" avro:"required"`
	Milliseconds int64                                `json:"timeTakenInMillis" avro:"required"`
	FilesDeleted int32                                `json:"totalFilesDeleted" avro:"required"`
	Commits      []string                             `json:"commitsRollback" avro:"required"`
	Partitions   map[string]RollbackPartitionMetadata `json:"partitionMetadata" avro:"required"`
	Version      int32                                `json:"version" avro:"default=1"`
	Instants     []InstantInfo                        `json:"instantsRollback" avro:"required,default=[]"`
}

// RollbackPartitionMetadata lists what a rollback did in a partition.
type RollbackPartitionMetadata struct {
	Partition    string           `json:"partitionPath" avro:"required"`
	Deleted      []string         `json:"successDeleteFiles" avro:"required"`
	Failed       []string         `json:"failedDeleteFiles" avro:"required"`
	RollbackLogs map[string]int64 `json:"rollbackLogFiles"`
	FailedLogs   map[string]int64 `json:"logFilesFromFailedCommit"`
}

// SavepointMetadata is the completed file of a savepoint.
type SavepointMetadata struct {
	By         string                                `json:"savepointedBy" avro:"required"`
	At         int64                                 `json:"savepointedAt" avro:"required"`
	Comment    string                                `json:"comments" avro:"required"`
	Partitions map[string]SavepointPartitionMetadata `json:"partitionMetadata" avro:"required"`
	Version    int32                                 `json:"version" avro:"default=1"`
}

// SavepointPartitionMetadata lists, by bare name, the files that a savepoint protects in a partition.
type SavepointPartitionMetadata struct {
	Partition string   `json:"partitionPath" avro:"required"`
	Files     []string `json:"savepointDataFile" avro:"required"`
}

// RestorePlan is the requested file of a restore.
type RestorePlan struct {
	Instants  []InstantInfo `json:"instantsToRollback" avro:"required,default=[]"` // newest first
	Version   int32         `json:"version" avro:"default=2"`
	Savepoint string        `json:"savepointToRestoreTimestamp"`
}

// RestoreMetadata is the completed file of a restore.
type RestoreMetadata struct {
	Time         string                        `json:"startRestoreTime" avro:"required"`
	Milliseconds int64                         `json:"timeTakenInMillis" avro:"required"`
	Times        []string                      `json:"instantsToRollback" avro:"required"`
	Rollbacks    map[string][]RollbackMetadata `json:"hoodieRestoreMetadata" avro:"required,nullitems"`
	Version      int32                         `json:"version" avro:"default=1"`
	Instants     []InstantInfo                 `json:"restoreInstantInfo" avro:"required,default=[]"`
}
