// Package keygen derives record keys, partition paths and bucket numbers from
// rows, byte for byte as Hudi's key generators do. A value whose text it cannot
// be sure of is refused, since another key would be a silent duplicate.
package keygen

import (
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
)

// Kind is one of Hudi's key generators, named as in hoodie.table.keygenerator.type.
type Kind string

// The key generators.
const (
	Simple         Kind = "SIMPLE"        // one key field, one partition field
	Complex        Kind = "COMPLEX"       // any number of each; keys name their fields
	Timestamp      Kind = "TIMESTAMP"     // as Simple, with the partition formatted as a time
	NonPartitioned Kind = "NON_PARTITION" // any number of key fields
	Custom         Kind = "CUSTOM"        // each partition field is Simple or Timestamp
)

var classStems = map[Kind]string{
	Simple: "Simple", Complex: "Complex", Timestamp: "TimestampBased", NonPartitioned: "Nonpartitioned", Custom: "Custom",
}

const classPackage = "org.apache.hudi.keygen."

// ParseKind reads a value of hoodie.table.keygenerator.type or .class. The Avro
// variants, which Flink and the Java client record, give the same keys as Spark's.
func ParseKind(typeOrClassName string) (Kind, bool) {
	name := strings.TrimSpace(typeOrClassName)
	for kind, stem := range classStems {
		if string(kind) == strings.TrimSuffix(strings.ToUpper(name), "_AVRO") ||
			name == kind.Class() || name == classPackage+stem+"AvroKeyGenerator" {
			return kind, true
		}
	}
	return "", false
}

// Class returns the name of Spark's class for k, or "" if k is unknown.
func (k Kind) Class() string {
	if stem, ok := classStems[k]; ok {
		return classPackage + stem + "KeyGenerator"
	}
	return ""
}

// Config is everything that a table's keys and partition paths depend on.
type Config struct {
	Kind      Kind
	Key       []string // dotted paths; empty means generated keys
	Partition []string // dotted paths; for Custom, name:SIMPLE or name:TIMESTAMP

	HiveStyle       bool // folders are field=value
	URLEncode       bool // special characters in folders are %XX
	BareSingleKey   bool // Complex with one key field gives 1 instead of id:1
	TimestampAsText bool // Hudi's consistent.logical.timestamp option, in UTC
	Time            Time
}

// partitioning returns the entries of Partition that count: NonPartitioned ignores them, as in Hudi.
func (c Config) partitioning() []string {
	if c.Kind == NonPartitioned {
		return nil
	}
	return c.Partition
}

// split returns the field of a Partition entry, and how its value is written.
func (c Config) split(entry string) (field string, kind Kind) {
	field, suffix, _ := strings.Cut(entry, ":")
	switch c.Kind {
	case Custom:
		return field, Kind(strings.ToUpper(suffix))
	case Timestamp:
		return field, Timestamp
	default:
		return field, Simple
	}
}

// PartitionFields returns the dotted paths of the partition fields.
func (c Config) PartitionFields() []string {
	var fields []string
	for _, entry := range c.partitioning() {
		field, _ := c.split(entry)
		fields = append(fields, field)
	}
	return fields
}

// NeedsTime reports whether partition paths depend on c.Time.
func (c Config) NeedsTime() bool {
	return slices.ContainsFunc(c.partitioning(), func(entry string) bool {
		_, kind := c.split(entry)
		return kind == Timestamp
	})
}

func (c Config) check() error {
	if c.Kind.Class() == "" {
		return errs.New(errs.Invalid, "unknown key generator %q", c.Kind)
	}
	if (c.Kind == Simple || c.Kind == Timestamp) && max(len(c.Key), len(c.Partition)) > 1 {
		return errs.New(errs.Invalid, "the %s key generator takes one key field and one partition field, not %q and %q: use %s or %s",
			c.Kind, c.Key, c.Partition, Complex, Custom)
	}
	for _, entry := range c.partitioning() {
		if field, kind := c.split(entry); kind != Simple && kind != Timestamp {
			return errs.New(errs.Invalid, "the %s key generator needs partition field %q as %[3]s:SIMPLE or %[3]s:TIMESTAMP",
				c.Kind, entry, field)
		}
	}
	return nil
}
