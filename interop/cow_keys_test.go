//go:build interop

package interop_test

import (
	"slices"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/table"
)

// Spark is given no key options: it must make our keys and paths from the table's properties alone.
func TestCOWSparkMakesOurKeys(t *testing.T) {
	id, hours := []string{"id"}, config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM/dd/HH", OutputZone: "GMT+8:00"}
	days := config.Time{InputFormats: []string{"yyyy-MM-dd HH:mm"}, InputZone: "UTC", OutputFormat: "yyyyMMdd", OutputZone: "Asia/Tokyo"}
	complexKeys := func(form config.SingleFieldKey) table.Keys {
		return table.Keys{Generator: config.ComplexKeys, SingleField: form}
	}
	// Hudi 1.1 will not write a complex key of one field before version 9 until it is told not to worry.
	unchecked := cowOptions{"hoodie.write.complex.keygen.validation.enable": "false"}
	tests := []struct {
		name           string
		key, partition []string
		keys           table.Keys
		peers          []cowPeer
		options        cowOptions
	}{
		{"simple", id, []string{"place"}, table.Keys{}, cowPeers, nil},
		{"hive style and encoded", []string{"price"}, []string{"place"}, table.Keys{HiveStyle: true, URLEncode: true}, cowPeers, nil},
		{"complex", []string{"n", "id"}, []string{"part", "epoch"}, table.Keys{HiveStyle: true}, cowPeers, nil},
		{"complex, value only", id, []string{"part"}, complexKeys(config.ValueOnly), []cowPeer{cowV6, cowV8, {"1.1.1", 8}}, unchecked},
		{"complex, field prefixed", id, []string{"part"}, complexKeys(config.FieldPrefixed), []cowPeer{{"1.1.1", 8}, cowV9}, unchecked},
		{"not partitioned", []string{"id", "n"}, nil, table.Keys{}, cowPeers, nil},
		{"timestamp", id, []string{"epoch"}, table.Keys{Time: hours}, cowPeers, nil},
		{"custom", id, []string{"part", "day"}, table.Keys{Time: days, TimeFields: []string{"day"}, HiveStyle: true}, cowPeers, nil},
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
				c.check()
			})
		})
	}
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
