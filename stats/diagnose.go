package stats

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/internal/txn"
	"github.com/hudi-go/hudi/timeline"
)

func (s *survey) find(kind Kind, detail string, fix ...step) {
	s.report.Findings = append(s.report.Findings, Finding{Kind: kind, Detail: detail, steps: fix})
}

// diagnose puts first what stands in the way of the other fixes.
func (s *survey) diagnose() {
	s.findStuckInstants()
	s.findHolds()
	s.findDefaultPartition()
	s.findDueRewrites()
	s.findSkew()
	s.findOldFiles()
}

// commitsSince counts those that an instant at the given time keeps on the active timeline.
func (s *survey) commitsSince(time string) int {
	return len(slices.DeleteFunc(s.Timeline.Commits(), func(i timeline.Instant) bool { return i.Time < time }))
}

func (s *survey) findStuckInstants() {
	for _, p := range s.pending {
		if !p.Stuck && (!p.Waiting || s.commitsSince(p.Time) <= s.outlook.MostActive) {
			continue
		}
		detail := fmt.Sprintf("The writer of %s %s has stopped, which holds back cleaning and archival. If it is another engine, make sure that it has ended.", p.Action, p.Time)
		if p.Waiting {
			detail = fmt.Sprintf("Nobody has run the plan of %s %s, which holds back cleaning and archival.", p.Action, p.Time)
		}
		switch {
		case p.Action == timeline.Compaction:
			s.find(StuckInstant, detail, hudi("compact", "--instant", p.Time))
		case p.Clustering != nil && p.Clustering.Extra[txn.YieldsKey] == "":
			s.find(StuckInstant, detail, hudi("cluster"))
		case p.Action == timeline.Clean:
			s.find(StuckInstant, detail, s.clean())
		case p.Action.WritesData() || p.Action == timeline.Rollback:
			// Every service rolls back first, and this one deletes no history.
			s.find(StuckInstant, detail, hudi("compact"))
		}
	}
}

func (s *survey) findHolds() {
	for _, savepoint := range s.Timeline.Select(func(i timeline.Instant) bool { return i.Action == timeline.Savepoint }) {
		if held := s.commitsSince(savepoint.Time); held > s.outlook.MostActive {
			s.find(OldSavepoint, fmt.Sprintf("Savepoint %s keeps %d commits from being archived, and every read and write lists them. Without it the table cannot be restored to that commit.", savepoint.Time, held),
				hudi("savepoint", savepoint.Time, "--delete"))
		}
	}
	for _, c := range s.outlook.Lagging {
		s.find(LaggingConsumer, fmt.Sprintf("Consumer %q keeps the files of at least %d commits from being cleaned. Let it catch up, or drop it, which loses its position.", c.Name, s.commitsSince(c.Holds)),
			hudi("consumers", "--drop", c.Name))
	}
}

func (s *survey) findDefaultPartition() {
	var bytes int64
	var paths, literals []string
	for _, p := range s.report.Partitions.Default {
		bytes, paths, literals = bytes+p.Bytes, append(paths, p.Path), append(literals, "'"+strings.ReplaceAll(p.Path, "'", "''")+"'")
	}
	all := s.report.Files.BaseBytes + s.report.Files.LogBytes
	if bytes == 0 || bytes < all/5 {
		return
	}
	// The name changes with each write, so that a second run cannot overwrite what the first one saved.
	save := hudi("read", "--where", "_hoodie_partition_path IN ("+strings.Join(literals, ", ")+")", "--format", "parquet")
	save.output = "default-partition-" + s.Timeline.Latest() + ".parquet"
	s.find(DefaultPartition, fmt.Sprintf("%d%% of the table is rows whose %s is null or empty, so the source may lack that field. With the writers stopped, the fix moves those rows out of the table into a file, to be mended and written again.",
		100*bytes/all, strings.Join(s.Props.Partition, " or ")), save, hudi("delete", inPartitions(paths...)...))
}

func (s *survey) findDueRewrites() {
	logs := 0
	for _, slice := range s.outlook.Compaction {
		logs += len(slice.Logs)
	}
	if logs > 0 {
		s.find(CompactionDue, fmt.Sprintf("Compaction is due and has not run, so every read merges %d log files.", logs), hudi("compact"))
	}
	const mostNamed = 10
	crowded, cluster := s.outlook.Crowded, hudi("cluster")
	if len(crowded) == 0 {
		return
	}
	if len(crowded) <= mostNamed && crowded[0] != "" {
		cluster.args = inPartitions(crowded...)
	}
	s.find(SmallFiles, fmt.Sprintf("Clustering is due and has not run, so reads and writes open %d small files that could be merged.", len(s.outlook.Clustering)), cluster)
}

// findSkew cannot have a partition split, but sorted files let a key be found in one of them.
func (s *survey) findSkew() {
	const skewed, manyFiles = 10, 4
	sortBy := s.Props.Clustering.SortBy
	if len(sortBy) == 0 {
		sortBy = s.Props.Key
	}
	median := max(s.report.Partitions.MedianBytes, 1)
	for _, p := range s.report.Partitions.Largest {
		if p.Bytes < max(skewed*median, manyFiles*s.outlook.TargetSize) || p.isDefault() || !s.outlook.CanCluster || len(sortBy) == 0 {
			continue
		}
		// Whether older files were ever sorted is not on the active timeline.
		var unsorted int64
		for _, slice := range s.live {
			if slice.Partition == p.Path && s.recent[slice.GroupID] {
				unsorted += slice.Size()
			}
		}
		if unsorted > p.Bytes/2 {
			s.find(SkewedPartition, fmt.Sprintf("Partition %q is %d times the median size, and a lookup there may open all %d of its files. Sorting them narrows that; only a new table with other partition fields evens out the sizes.", p.Path, p.Bytes/median, p.Groups),
				hudi("cluster", append(inPartitions(p.Path), "--sort-by", strings.Join(sortBy, ","))...))
		}
	}
}

// clean gives a retention to a table that has none.
func (s *survey) clean() step {
	if s.outlook.HasRetention {
		return hudi("clean")
	}
	return hudi("clean", "--retain-commits", strconv.Itoa(s.outlook.Retention.Commits))
}

func (s *survey) findOldFiles() {
	o := s.outlook
	wasCleaned := slices.ContainsFunc(s.Timeline.Instants(), func(i timeline.Instant) bool { return i.Action == timeline.Clean })
	switch {
	case !o.HasRetention && o.Expired > 0 && !wasCleaned:
		s.find(NoRetention, fmt.Sprintf("Another engine created the table, and nothing cleans it. Keeping %d commits would delete %d files, and the older history with them.", o.Retention.Commits, o.Expired), s.clean())
	case o.HasRetention && o.Unattended && o.Expired+o.Archivable > 0:
		s.find(CleaningDue, fmt.Sprintf("Cleaning is manual, and %d files and %d instants are past the retention.", o.Expired, o.Archivable), s.clean())
	}
}
