package timeline

import (
	"fmt"
	"path"
	"strings"
)

// pathChecker keeps the first fault in the parts of a record from which paths are made.
type pathChecker struct{ err error }

func (c *pathChecker) require(ok bool, text string) {
	if !ok && c.err == nil {
		c.err = fmt.Errorf("the path %q is not inside the table", text)
	}
}

// anywhere checks paths that may be absolute. Their root is checked only when a
// plan is run, since a table that has been moved keeps its old plans.
func (c *pathChecker) anywhere(paths ...string) {
	for _, p := range paths {
		c.require(!strings.Contains(p, "..") || !strings.Contains("/"+p+"/", "/../"), p)
	}
}

// relative checks paths from the table's root.
func (c *pathChecker) relative(paths ...string) {
	c.anywhere(paths...)
	for _, p := range paths {
		scheme, _, isURI := strings.Cut(p, ":/")
		c.require(!path.IsAbs(p) && (!isURI || strings.ContainsAny(scheme, "/=")), p)
	}
}

// names checks file ids and bare file names.
func (c *pathChecker) names(names ...string) {
	for _, name := range names {
		c.require(!strings.Contains(name, "/") && name != "..", name)
	}
}

// instants checks those that are undone, whose files and marker folders are named for them.
func (c *pathChecker) instants(infos ...InstantInfo) {
	for _, info := range infos {
		if c.err == nil && (!isDigits(info.Time) || info.Action.Final() == "") {
			c.err = fmt.Errorf("%q with the action %q is not an instant", info.Time, info.Action)
		}
	}
}

// checkPaths refuses a record that would lead this library, or Spark after it, outside the table.
func checkPaths(record any) error {
	var c pathChecker
	switch r := record.(type) {
	case *CommitMetadata:
		c.commit(r)
	case *CompactionPlan:
		for _, op := range r.Operations {
			c.slice(SliceInfo{Partition: op.Partition, FileID: op.FileID, BaseFile: op.BaseFile, LogFiles: op.LogFiles})
		}
	case *RequestedReplaceMetadata:
		for i := 0; r.Plan != nil && i < len(r.Plan.Groups); i++ {
			for _, slice := range r.Plan.Groups[i].Slices {
				c.slice(slice)
			}
		}
	case *CleanerPlan:
		c.clean(r)
	case *CleanMetadata:
		for partition, result := range r.Partitions {
			c.relative(partition)
			c.anywhere(result.Planned...)
		}
	case *RollbackPlan:
		if r.Target != nil {
			c.instants(*r.Target)
		}
		for _, request := range r.Requests {
			c.slice(SliceInfo{Partition: request.Partition, FileID: request.FileID, LogFiles: request.Files})
			for log := range request.LogBlocks {
				c.anywhere(log)
			}
		}
	case *SavepointMetadata:
		for partition, saved := range r.Partitions {
			c.relative(partition)
			c.relative(saved.Files...)
		}
	case *RestorePlan:
		c.instants(r.Instants...)
	}
	return c.err
}

func (c *pathChecker) commit(m *CommitMetadata) {
	for partition, stats := range m.Files {
		c.relative(partition)
		for i := range stats {
			c.relative(stats[i].Path)
			c.names(stats[i].FileID)
			c.anywhere(stats[i].BaseFile)
			c.anywhere(stats[i].LogFiles...)
			for log := range stats[i].CDCFiles {
				c.relative(log)
			}
		}
	}
	for partition, ids := range m.Replaced {
		c.relative(partition)
		c.names(ids...)
	}
}

func (c *pathChecker) slice(s SliceInfo) {
	c.relative(s.Partition)
	c.names(s.FileID)
	c.anywhere(s.BaseFile)
	c.anywhere(s.LogFiles...)
}

func (c *pathChecker) clean(plan *CleanerPlan) {
	c.relative(plan.Partitions...)
	for partition, files := range plan.Files {
		c.relative(partition)
		for _, file := range files {
			c.anywhere(file.Path)
		}
	}
	for partition, names := range plan.LegacyFiles {
		c.relative(partition)
		c.relative(names...)
	}
}
