package view

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/storage"
)

// PartitionMarker is the file that makes a folder a partition. It may have an extension.
const PartitionMarker = ".hoodie_partition_metadata"

// StorageLister lists a table's folders.
type StorageLister struct {
	Loc         storage.Location
	Partitioned bool
	// Unmarked includes the folders that are not partitions yet, where only uncommitted files can be.
	Unmarked bool
}

// Partition implements [Lister].
func (l StorageLister) Partition(ctx context.Context, partition string) ([]File, error) {
	entries, err := l.Loc.List(ctx, partition, storage.ListOptions{})
	return l.byPartition(entries, nil)[partition], err
}

// All implements [Lister].
func (l StorageLister) All(ctx context.Context) (map[string][]File, error) {
	var options storage.ListOptions
	var otherTables []string
	if l.Partitioned {
		options.Descend = func(dir string) bool {
			parent, name := path.Split(dir)
			if name == ".hoodie" && parent != "" {
				otherTables = append(otherTables, parent)
			}
			return name != ".hoodie"
		}
	}
	entries, err := l.Loc.List(ctx, "", options)
	return l.byPartition(entries, otherTables), err
}

// byPartition leaves out the folders that are not marked as partitions, as Hudi does, and those of other tables.
func (l StorageLister) byPartition(entries []storage.Entry, otherTables []string) map[string][]File {
	files, marked := map[string][]File{}, map[string]bool{}
	for _, entry := range entries {
		dir, name := path.Split(entry.Key)
		partition := strings.TrimSuffix(dir, "/")
		switch {
		case slices.ContainsFunc(otherTables, func(root string) bool { return strings.HasPrefix(dir, root) }):
		case strings.HasPrefix(name, PartitionMarker):
			marked[partition] = true
		default:
			files[partition] = append(files[partition], File{name, entry.Size})
		}
	}
	for partition := range files {
		if !marked[partition] && !l.Unmarked {
			delete(files, partition)
		}
	}
	return files
}
