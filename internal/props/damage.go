package props

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/errs"
)

// checkWhole finds what it can of damage to the properties. Hudi's checksum covers only the table's name.
func (p Properties) checkWhole() error {
	sum, hasSum := p[keyChecksum]
	if p[keyName] == "" || hasSum && sum != p.checksum() {
		return errors.New("the table's name is missing or does not match the checksum")
	}
	// Tables from before versions were recorded have no checksum either.
	if _, err := strconv.Atoi(p[keyVersion]); err != nil && hasSum {
		return errors.New("the table's version is missing or is not a number")
	}
	for _, key := range []string{"hoodie.timeline.path", "hoodie.timeline.history.path", "hoodie.archivelog.folder"} {
		if path.IsAbs(p[key]) || slices.Contains(strings.Split(p[key], "/"), "..") {
			return fmt.Errorf("the path %q, of %s, is not inside the table", p[key], key)
		}
	}
	return nil
}

// checkSettings refuses the values that we would not have saved. A table that we created
// records its layout twice, and damage to either copy would hide rows or misplace new ones.
func (t *Table) checkSettings() error {
	saved := &Table{Config: t.Settings.Config}
	err := saved.validateServices()
	if t.Settings.Created {
		err = saved.validate(nil)
	}
	if err != nil {
		return errs.CorruptFile(SettingsKey, errors.New(err.Error())) // the caller has passed nothing invalid
	}
	var differs string
	switch p := t.Properties; {
	case !t.Settings.Created:
	case !slices.EqualFunc(t.Key, saved.Key, strings.EqualFold):
		differs = "key"
	case !slices.EqualFunc(t.Partition, saved.Partition, strings.EqualFold), t.Keys.HiveStyle != saved.Keys.HiveStyle, t.Keys.URLEncode != saved.Keys.URLEncode:
		differs = "partitions"
	case p[keyBuckets] != "" && t.Index.Type == config.BucketIndex && p[keyBuckets] != strconv.Itoa(t.Index.Buckets):
		differs = "buckets"
	case p[keyType] == "":
		differs = "type"
	case !t.Layout.Legacy && t.Layout.HistoryDir != ".hoodie/timeline/history":
		differs = "timeline's folder"
	}
	if differs != "" {
		return errs.New(errs.Corrupt, "%s or %s is corrupt: they disagree about the table's %s", PropertiesKey, SettingsKey, differs)
	}
	return nil
}
