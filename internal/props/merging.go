package props

import (
	"cmp"
	"maps"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
)

const (
	keyMergeMode     = "hoodie.record.merge.mode"
	keyStrategy      = "hoodie.record.merge.strategy.id"
	keyPayload       = "hoodie.compaction.payload.class"
	keyLegacyPayload = "hoodie.table.legacy.payload.class"
	keyPartialMode   = "hoodie.table.partial.update.mode"
	mergeProperty    = "hoodie.record.merge.property."
	keyDeleteField   = "hoodie.payload.delete.field"
	keyDeleteMarker  = "hoodie.payload.delete.marker"
	keyUnavailable   = "hoodie.write.partial.update.unavailable.value"

	eventTimeMode  = "EVENT_TIME_ORDERING"
	commitTimeMode = "COMMIT_TIME_ORDERING"
	ignoreDefaults = "IGNORE_DEFAULTS"
	fillUnavail    = "FILL_UNAVAILABLE"

	payloadPackage  = "org.apache.hudi.common.model."
	payloadStrategy = "00000000-0000-0000-0000-000000000000"
)

var strategies = map[string]string{
	eventTimeMode:  "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5",
	commitTimeMode: "ce9acb64-bde0-424c-9b91-f6ebba25356d",
}

var rules = map[config.MergeRule]struct {
	payload string
	merge.Spec
}{
	config.EventTime:            {"DefaultHoodieRecordPayload", merge.Spec{EventTime: true}},
	config.CommitTime:           {"OverwriteWithLatestAvroPayload", merge.Spec{}},
	config.PartialUpdate:        {"PartialUpdateAvroPayload", merge.Spec{EventTime: true, SkipNulls: true}},
	config.OverwriteNonDefaults: {"OverwriteNonDefaultsWithLatestAvroPayload", merge.Spec{SkipDefaults: true}},
	config.DMS:                  {"AWSDmsAvroPayload", merge.Spec{DeleteField: "Op", DeleteMarker: "D"}},
	config.PostgresDebezium: {"debezium.PostgresDebeziumAvroPayload", merge.Spec{EventTime: true, Ordering: []string{"_event_lsn"},
		Unavailable: "__debezium_unavailable_value", DeleteField: meta.ChangeOperation, DeleteMarker: "d"}},
	config.MySQLDebezium: {"debezium.MySqlDebeziumAvroPayload", merge.Spec{EventTime: true, Ordering: []string{merge.BinlogPosition},
		DeleteField: meta.ChangeOperation, DeleteMarker: "d"}},
}

// RuleOfPayload returns the rule of one of Hudi's payload classes, named with or without its package, or "".
func RuleOfPayload(class string) config.MergeRule {
	is := func(payload string) bool {
		return class == payloadPackage+payload || class == strings.TrimPrefix(payload, "debezium.")
	}
	if is("EventTimeAvroPayload") {
		return config.EventTime
	}
	for rule, known := range rules {
		if is(known.payload) {
			return rule
		}
	}
	return ""
}

func usualRule(ordering []string) config.MergeRule {
	if len(ordering) > 0 {
		return config.EventTime
	}
	return config.CommitTime
}

func (t *Table) describeMerging() {
	p := t.Properties
	mode, payload := p[keyMergeMode], cmp.Or(p[keyPayload], p[keyLegacyPayload])
	strategy := cmp.Or(p[keyStrategy], p["hoodie.compaction.record.merger.strategy"], payloadStrategy)
	recorded, unknown := RuleOfPayload(payload), ""
	isPlain := recorded == "" || recorded == config.EventTime || recorded == config.CommitTime
	switch {
	case mode == eventTimeMode && isPlain:
		recorded = config.EventTime
	case mode == commitTimeMode && isPlain:
		recorded = config.CommitTime
	case strategy != payloadStrategy && strategy != strategies[eventTimeMode] && strategy != strategies[commitTimeMode]:
		unknown = "the merge strategy " + strategy
	case recorded == "" && (payload != "" || mode != ""):
		unknown = "the payload class " + payload
	}
	t.MergeAssumed = recorded == "" && t.Merge == "" && len(t.Ordering) > 0
	if t.Merge = cmp.Or(recorded, t.Merge); !t.MergeAssumed {
		t.Merge = cmp.Or(t.Merge, usualRule(t.Ordering))
	}
	m := rules[cmp.Or(t.Merge, usualRule(t.Ordering))].Spec
	if m.Unknown = unknown; t.Version >= 9 && p[keyPayload] == "" {
		m.Ordering, m.SkipNulls, m.SkipDefaults = nil, false, p[keyPartialMode] == ignoreDefaults
		if p[keyPartialMode] == fillUnavail {
			m.Unavailable = p[mergeProperty+keyUnavailable]
		}
	}
	m.DeleteField = cmp.Or(p[mergeProperty+keyDeleteField], p[keyDeleteField], m.DeleteField)
	m.DeleteMarker = cmp.Or(p[mergeProperty+keyDeleteMarker], p[keyDeleteMarker], m.DeleteMarker)
	if m.Ordering == nil {
		m.Ordering = t.Ordering
	}
	t.Merging = m
}

// recordMerging writes a new table's rule as its version expects.
func (p Properties) recordMerging(c *config.Config) {
	rule := rules[c.Merge]
	mode, payload := commitTimeMode, payloadPackage+rule.payload
	if rule.EventTime {
		mode = eventTimeMode
	}
	isPlain := c.Merge == config.EventTime || c.Merge == config.CommitTime
	orderingKey := keyPrecombine
	switch {
	case c.Version == 6:
		p[keyPayload] = payload
	case c.Version == 8 && isPlain:
		p[keyMergeMode], p[keyStrategy], p[keyPayload] = mode, strategies[mode], payload
	case c.Version == 8:
		p[keyMergeMode], p[keyStrategy], p[keyPayload] = "CUSTOM", payloadStrategy, payload
	default:
		if p[keyMergeMode], orderingKey = mode, keyOrdering; !isPlain {
			p[keyLegacyPayload] = payload
		}
		if rule.SkipNulls || rule.SkipDefaults {
			p[keyPartialMode] = ignoreDefaults
		}
		if rule.Unavailable != "" {
			p[keyPartialMode], p[mergeProperty+keyUnavailable] = fillUnavail, rule.Unavailable
		}
		if rule.DeleteField != "" {
			p[mergeProperty+keyDeleteField], p[mergeProperty+keyDeleteMarker] = rule.DeleteField, rule.DeleteMarker
		}
	}
	if len(c.Ordering) > 0 {
		p[orderingKey] = strings.Join(c.Ordering, ",")
	}
	p.repeatOrdering()
}

// repeatOrdering copies the ordering field of versions 6 and 8 to the only place where Spark's
// compaction procedure looks for it before 1.1. Without it, that loses rows that follow a delete.
func (p Properties) repeatOrdering() {
	if p[keyPrecombine] != "" && p[keyPrecombineOption] == "" {
		p[keyPrecombineOption] = p[keyPrecombine]
	}
}

// ReadyForLogs returns the table with what Spark needs to compact our logs, or t if it lacks nothing.
func (t *Table) ReadyForLogs() *Table {
	ready := *t
	ready.Properties = maps.Clone(t.Properties)
	if ready.Properties.repeatOrdering(); t.Type != config.MergeOnRead || maps.Equal(ready.Properties, t.Properties) {
		return t
	}
	return &ready
}
