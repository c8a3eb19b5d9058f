package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/timeline"
)

// Outlook is what the planners make of a table. Programs see it through table.Table.Stats.
type Outlook struct {
	// Compaction is the slices that are due to be compacted, and in no plan yet.
	Compaction []reader.FileSlice
	// Clustering is the slices that are due to be merged. Crowded are the partitions where they are many.
	Clustering []reader.FileSlice
	Crowded    []string
	// CanCluster is false for a table of buckets.
	CanCluster bool
	// TargetSize is the size of a merged file, and SmallSize that below which a file is merged.
	TargetSize, SmallSize int64

	// HasRetention is false for a table that must not be cleaned, and Unattended is true if no write will clean it.
	HasRetention, Unattended bool
	// Expired counts the files that a clean would delete, if the table has a retention, or else if it kept Retention.
	Expired   int
	Retention config.Retention
	// Archivable counts the instants that are due to be archived.
	Archivable int
	// MostActive is how many commits the active timeline has at most, unless archival is held back.
	MostActive int
	// Lagging are the consumers for whom more is kept than the retention asks for.
	Lagging []timeline.Consumer
}

// Survey runs every planner, and changes nothing.
func Survey(ctx context.Context, s *state.State) (v Outlook, err error) {
	if v.Compaction, err = planCompaction(ctx, s, options{automatic: true}); err != nil || s.Schema == nil {
		return v, err
	}
	return v, errors.Join(v.surveyClustering(ctx, s), v.surveyHistory(ctx, s))
}

func (v *Outlook) surveyClustering(ctx context.Context, s *state.State) (err error) {
	if v.TargetSize, err = targetSize(s); err != nil {
		return err
	}
	v.SmallSize = smallSize(s, v.TargetSize)
	if _, err := planClustering(ctx, s, options{}); errors.Is(err, errs.Unsupported) {
		return nil
	}
	v.CanCluster = true
	groups, err := planClustering(ctx, s, options{automatic: true})
	v.Clustering = slices.Concat(groups...)
	for _, group := range groups {
		// Smaller sets become due as they age, on any table, and wait for the next write to their partition.
		if len(group) >= cmp.Or(s.Props.Clustering.MinFiles, defaultMinFiles) {
			v.Crowded = append(v.Crowded, group[0].Partition)
		}
	}
	v.Crowded = slices.Compact(v.Crowded)
	return err
}

func (v *Outlook) surveyHistory(ctx context.Context, s *state.State) error {
	o := options{automatic: true}
	if v.Retention, v.HasRetention = o.retentionOf(s); !v.HasRetention {
		v.Retention.Age = 0 // which would need the timeline's zone
	}
	v.Unattended = modesOf(s)[2] == config.Manual
	_, v.MostActive = activeCommits(s, v.Retention)
	plan, err := o.planClean(ctx, s, v.Retention)
	if v.Expired = len(filesIn(plan)); err != nil || !v.HasRetention {
		return err
	}
	archivable, err := planArchival(ctx, s, o, "")
	if v.Archivable = len(archivable); err != nil {
		return err
	}
	// Any consumer is a few commits behind, which is too far for a retention of versions or of one commit.
	const leeway = 10
	earliest, err := earliestRetained(ctx, s, config.Retention{Commits: max(v.Retention.Commits, leeway), Age: v.Retention.Age})
	if err != nil {
		return err
	}
	consumers, err := s.Consumers(ctx)
	v.Lagging = slices.DeleteFunc(consumers, func(c timeline.Consumer) bool { return !c.Expires.After(s.Now()) || c.Holds >= earliest })
	return err
}
