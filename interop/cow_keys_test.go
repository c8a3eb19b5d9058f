//go:build interop

package interop_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
)

// Spark is given no key options that it can do without: it must make our keys and paths from the table's properties alone.
func TestCOWSparkMakesOurKeys(t *testing.T) {
	id, hours := []string{"id"}, config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM/dd/HH", OutputZone: "GMT+8:00"}
	days := config.Time{InputFormats: []string{"yyyy-MM-dd HH:mm"}, InputZone: "UTC", OutputFormat: "yyyyMMdd", OutputZone: "Asia/Tokyo"}
	complexKeys := func(form config.SingleFieldKey) table.Keys {
		return table.Keys{Generator: config.ComplexKeys, SingleField: form}
	}
	// Hudi 1.1 will not write a complex key of one field before version 9 until it is told not to worry.
	unchecked := cowOptions{"hoodie.write.complex.keygen.validation.enable": "false"}
	// Version 6 has no place for the kinds of a custom generator's fields, and 0.15 then wants the time options too.
	typed := cowOptions{
		"hoodie.datasource.write.partitionpath.field": "part:SIMPLE,day:TIMESTAMP",
		"hoodie.keygen.timebased.timestamp.type":      "DATE_STRING",
		"hoodie.keygen.timebased.input.dateformat":    days.InputFormats[0],
		"hoodie.keygen.timebased.input.timezone":      days.InputZone,
		"hoodie.keygen.timebased.output.dateformat":   days.OutputFormat,
		"hoodie.keygen.timebased.output.timezone":     days.OutputZone,
	}
	custom := table.Keys{Time: days, TimeFields: []string{"day"}, HiveStyle: true}
	tests := []struct {
		name           string
		key, partition []string
		keys           table.Keys
		peers          []cowPeer
		options        cowOptions
		shown          func(cowPeer, spark.Row) spark.Row // where Spark takes a column from the folder's name
	}{
		{"simple", id, []string{"place"}, table.Keys{}, cowPeers, nil, cowPlaceShown},
		{"hive style and encoded", []string{"price"}, []string{"place"}, table.Keys{HiveStyle: true, URLEncode: true}, cowPeers, nil, nil},
		{"complex", []string{"n", "id"}, []string{"part", "epoch"}, table.Keys{HiveStyle: true}, cowPeers, nil, nil},
		{"complex, value only", id, []string{"part"}, complexKeys(config.ValueOnly), []cowPeer{cowV6, cowV8, {"1.1.1", 8}}, unchecked, nil},
		{"complex, field prefixed", id, []string{"part"}, complexKeys(config.FieldPrefixed), []cowPeer{{"1.1.1", 8}, cowV9}, unchecked, nil},
		{"not partitioned", []string{"id", "n"}, nil, table.Keys{}, cowPeers, nil, nil},
		{"timestamp", id, []string{"epoch"}, table.Keys{Time: hours}, cowPeers, nil, cowEpochShown},
		{"custom", id, []string{"part", "day"}, custom, []cowPeer{cowV8, cowV9}, nil, nil},
		{"custom, spelt out", id, []string{"part", "day"}, custom, []cowPeer{cowV6}, typed, cowDayShown},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cowEach(t, test.peers, func(t *testing.T, peer cowPeer) {
				settings := cowItemConfig()
				settings.Key, settings.Partition, settings.Keys = test.key, test.partition, test.keys
				c := cowCreate(t, peer, settings)
				c.upsert(cowItems(1, cowSpan(0, 9, 1)...))
				changed := cowItems(1, cowSpan(3, 11, 1)...)
				for _, row := range changed {
					row["note"] = "from Spark"
				}
				c.sparkWrite(changed, test.options)
				c.upsert(cowItems(1, 0, 9, 11))

				want := c.rows()
				c.same("our snapshot", c.read(c.ours.Snapshot(t.Context())), want)
				for i := 0; i < len(want) && test.shown != nil; i++ {
					want[i] = cowWith(want[i], test.shown(peer, want[i]))
				}
				c.same("Spark's snapshot", c.sparkRead(nil), want)
			})
		})
	}
}

// cowPlaceShown is how Spark misreads a folder that is not URL-encoded, in the rows that it wrote itself too.
func cowPlaceShown(_ cowPeer, row spark.Row) spark.Row {
	return spark.Row{"place": strings.NewReplacer("東京=", "", "%2F", "/").Replace(fmt.Sprint(row["place"]))}
}

// cowEpochShown is a timestamp-keyed column as Spark has it: as text, which in 0.15 is the folder's name.
func cowEpochShown(peer cowPeer, row spark.Row) spark.Row {
	if peer == cowV6 {
		return spark.Row{"epoch": map[any]string{1706742000: "2024/02/01/07", 1706749200: "2024/02/01/09"}[row["epoch"]]}
	}
	return spark.Row{"epoch": fmt.Sprint(row["epoch"])}
}

// cowDayShown is the folder's name, which 0.15 gives for a custom generator's time too.
func cowDayShown(_ cowPeer, row spark.Row) spark.Row {
	return spark.Row{"day": map[any]string{"2024-02-28 23:30": "20240229", "2024-02-29 23:30": "20240301"}[row["day"]]}
}

func TestCOWGeneratedKeys(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		settings := cowItemConfig()
		settings.Key, settings.Ordering = nil, nil
		c := cowCreate(t, peer, settings)
		c.write(c.ours.Insert, cowItems(1, cowSpan(0, 5, 1)...))
		c.sparkWrite(cowItems(1, 6, 7), cowOptions{cowOperation: "insert"})
		c.write(c.ours.Insert, cowItems(1, 8, 9))
		// Without a key field, only SQL can change a row: it goes by the stored key.
		c.register()
		c.sql("UPDATE $t SET note = 'by SQL' WHERE n IN (0, 9)")
		c.model[cowKey(0)]["note"], c.model[cowKey(9)]["note"] = "by SQL", "by SQL"
		c.check()

		var keys []string
		for _, row := range c.read(c.ours.Snapshot(t.Context())) {
			keys = append(keys, cowText(row["_hoodie_record_key"]))
		}
		if slices.Sort(keys); len(slices.Compact(slices.Clone(keys))) != len(c.model) {
			t.Errorf("the generated keys are not distinct: %s", keys)
		}
	})
}
