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
}

// Partition implements [Lister].
func (l StorageLister) Partition(ctx context.Context, partition string) ([]File, error) {
	entries, err := l.Loc.List(ctx, partition, storage.ListOptions{})
	return byPartition(entries, nil)[partition], err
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
	return byPartition(entries, otherTables), err
}

// byPartition leaves out the folders that are not marked as partitions, as Hudi does, and those of other tables.
func byPartition(entries []storage.Entry, otherTables []string) map[string][]File {
	files, marked := map[string][]File{}, map[string]bool{}
	for _, entry := range entries {
		dir, name := path.Split(entry.Key)
		partition := strings.TrimSuffix(dir, "/")
		if !strings.HasPrefix(name, PartitionMarker) {
			files[partition] = append(files[partition], File{name, entry.Size})
		} else if !slices.ContainsFunc(otherTables, func(root string) bool { return strings.HasPrefix(dir, root) }) {
			marked[partition] = true
		}
	}
	for partition := range files {
		if !marked[partition] {
			delete(files, partition)
		}
	}
	return files
}
