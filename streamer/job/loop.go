package job

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

const kafkaKey = streamerKey + "source.kafka."

var operations = map[string]timeline.Operation{
	"UPSERT": timeline.OpUpsert, "INSERT": timeline.OpInsert, "BULK_INSERT": timeline.OpBulkInsert, "INSERT_OVERWRITE": timeline.OpInsertOverwrite,
	"INSERT_OVERWRITE_TABLE": timeline.OpInsertOverwriteTable, "DELETE": timeline.OpDelete, "DELETE_PARTITION": timeline.OpDeletePartition,
}

// isFlink reports whether the job is described in Flink's terms.
func (j *Job) isFlink() bool { return j.settings.has("connector") }

func (j *Job) describeLoop() {
	s, st := j.settings, &j.Streamer
	j.target = s.required("--target-base-path", "path", "hoodie.base.path")
	s.within(s.isOn(false, "hoodie.errortable.enable"), func() { j.errors = s.required("hoodie.errortable.base.path") })
	j.describeWrite()
	st.Limit, st.RowsPerSecond = s.number(0, "--source-limit"), float64(s.number(0, "write.rate.limit"))
	st.Checkpoint, st.IgnoreCheckpoint = s.text("--checkpoint"), s.text("--ignore-checkpoint")
	st.SkipCheckpoint, st.CommitUnchanged = s.isOn(false, streamerKey+"checkpoint.force.skip"), s.isOn(false, "--allow-commit-on-no-checkpoint-change")
	st.DropDeletes = s.isOn(false, "--drop-deletes")

	flinkInterval := parsed(s, 0, parseFlinkDuration, "execution.checkpointing.interval")
	st.Interval = cmp.Or(s.seconds(0, "--min-sync-interval-seconds", kafkaKey+"checkpoint.interval"), flinkInterval)
	st.Continuous = s.isOn(flinkInterval > 0, "--continuous")
	s.within(choice(s, false, map[string]bool{"NoNewDataTerminationStrategy": true}, "--post-write-termination-strategy-class"), func() {
		if rounds := s.count(3, "max.rounds.without.new.data.to.shutdown"); !s.idle {
			st.IdleRounds = max(rounds, 1)
		}
	})
	s.within(s.isOn(false, "--retry-on-source-failures"), func() {
		if attempts, interval := s.count(3, "--max-retry-count"), s.seconds(30, "--retry-interval-seconds"); !s.idle {
			st.Attempts, st.RetryInterval = attempts, interval
		}
	})
}

func (j *Job) describeWrite() {
	s, st := j.settings, &j.Streamer
	st.Operation = choice(s, "", operations, "--op", "--operation", writeKey+"operation", "write.operation")
	if s.isOn(false, "--filter-dupes", writeKey+"insert.drop.duplicates") {
		if st.Operation != timeline.OpInsert && st.Operation != timeline.OpBulkInsert {
			s.lack("--filter-dupes needs --op INSERT or BULK_INSERT")
		}
		st.Operation, st.WriteOptions = timeline.OpUpsert, append(st.WriteOptions, table.OnlyNewKeys())
	}
	if s.isOn(false, "hoodie.write.set.null.for.missing.columns") {
		st.WriteOptions = append(st.WriteOptions, table.AllowMissingFields())
	}
	s.within(st.Operation == timeline.OpBulkInsert, func() {
		sorts := map[string]bool{"NONE": false, "PARTITION_PATH_REPARTITION": false, "PARTITION_PATH_REPARTITION_AND_SORT": false, "GLOBAL_SORT": true, "PARTITION_SORT": true}
		if choice(s, false, sorts, "hoodie.bulkinsert.sort.mode") || s.isOn(false, "write.bulk_insert.sort_input.by_record_key") {
			st.WriteOptions = append(st.WriteOptions, table.SortBy())
		}
	})
}

var flinkDuration = regexp.MustCompile(`^(\d+)\s*(ms|milli|s|m|h|$)[a-z]*$`)

// parseFlinkDuration reads such text as "30s" or "1 min". A bare number is milliseconds.
func parseFlinkDuration(text string) (time.Duration, error) {
	parts := flinkDuration.FindStringSubmatch(strings.ToLower(text))
	if parts == nil || strings.Contains(text, "micro") {
		return 0, errors.New("give a time such as 30s or 1min")
	}
	if parts[2] == "" || parts[2] == "milli" {
		parts[2] = "ms"
	}
	return time.ParseDuration(parts[1] + parts[2])
}
