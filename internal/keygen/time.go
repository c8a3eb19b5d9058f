package keygen

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Time holds the hoodie.keygen.timebased options.
type Time struct {
	// Type says what the field holds. For numbers: UNIX_TIMESTAMP (seconds),
	// EPOCHMILLISECONDS, EPOCHMICROSECONDS or SCALAR. For strings: DATE_STRING or MIXED.
	Type string
	// ScalarUnit is the unit of a SCALAR, from NANOSECONDS to DAYS. The default is SECONDS.
	ScalarUnit string
	// InputFormats are the Joda patterns that a string may follow.
	InputFormats []string
	// OutputFormat is the Joda pattern of the path.
	OutputFormat string
	// InputZone is the Java zone id of strings that have no offset. The default is UTC.
	InputZone string
	// OutputZone is the Java zone id of the path. Without it a number is shown in
	// UTC, and a string in InputZone or else at its own offset.
	OutputZone string
}

const (
	timePrefix    = "hoodie.keygen.timebased."
	oldTimePrefix = "hoodie.deltastreamer.keygen.timebased."

	typeOption         = "timestamp.type"
	scalarUnitOption   = "timestamp.scalar.time.unit"
	inputFormatOption  = "input.dateformat"
	delimiterOption    = "input.dateformat.list.delimiter.regex"
	outputFormatOption = "output.dateformat"
	inputZoneOption    = "input.timezone"
	outputZoneOption   = "output.timezone"
	bothZonesOption    = "timezone"
)

// TimeFromProperties reads the options under their present or their former
// names. get returns "" for a property that is not set.
func TimeFromProperties(get func(key string) string) Time {
	option := func(name string) string { return cmp.Or(get(timePrefix+name), get(oldTimePrefix+name)) }
	word := func(name string) string { return strings.TrimSpace(option(name)) }
	return Time{
		Type:         word(typeOption),
		ScalarUnit:   word(scalarUnitOption),
		InputFormats: splitFormats(option(inputFormatOption), cmp.Or(word(delimiterOption), ",")),
		OutputFormat: option(outputFormatOption),
		InputZone:    cmp.Or(word(bothZonesOption), word(inputZoneOption)),
		OutputZone:   cmp.Or(word(bothZonesOption), word(outputZoneOption)),
	}
}

// splitFormats takes a delimiter that is no regular expression to Go as plain text.
func splitFormats(list, delimiter string) []string {
	pieces := strings.Split(list, delimiter)
	if expression, err := regexp.Compile(delimiter); err == nil {
		pieces = expression.Split(list, -1)
	}
	var formats []string
	for _, piece := range pieces {
		if format := strings.TrimSpace(piece); format != "" {
			formats = append(formats, format)
		}
	}
	return formats
}

// Properties returns the options that are set, as Hudi names them.
func (t Time) Properties() map[string]string {
	delimiter := ","
	for slices.ContainsFunc(t.InputFormats, func(format string) bool { return strings.Contains(format, delimiter) }) {
		delimiter += ";"
	}
	properties := map[string]string{
		timePrefix + typeOption:         t.Type,
		timePrefix + scalarUnitOption:   t.ScalarUnit,
		timePrefix + inputFormatOption:  strings.Join(t.InputFormats, delimiter),
		timePrefix + outputFormatOption: t.OutputFormat,
		timePrefix + inputZoneOption:    t.InputZone,
		timePrefix + outputZoneOption:   t.OutputZone,
	}
	if delimiter != "," {
		properties[timePrefix+delimiterOption] = delimiter
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties
}
