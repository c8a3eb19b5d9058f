package view

import "github.com/hudi-go/hudi/timeline"

// Metrics returns the figures without which Java cannot run a plan.
func Metrics(inputs ...Slice) map[string]float64 {
	const megabyte = 1 << 20
	var logs, base, all int64
	for _, slice := range inputs {
		logs, base, all = logs+int64(len(slice.Logs)), base+slice.Base.Size, all+slice.Size()
	}
	return map[string]float64{
		"TOTAL_LOG_FILES": float64(logs), "TOTAL_LOG_FILES_SIZE": float64(all - base),
		"TOTAL_IO_READ_MB": float64(all / megabyte), "TOTAL_IO_WRITE_MB": float64(base / megabyte), "TOTAL_IO_MB": float64((all + base) / megabyte),
	}
}

// CompactionOperation returns the slice as a compaction's plan names it.
func (s *Slice) CompactionOperation() timeline.CompactionOperation {
	op := timeline.CompactionOperation{
		BaseInstant: s.Instant, BaseFile: s.Base.Name, LogFiles: []string{}, FileID: s.FileID, Partition: s.Partition, Metrics: Metrics(*s),
	}
	for _, log := range s.Logs {
		op.LogFiles = append(op.LogFiles, log.Name)
	}
	return op
}
