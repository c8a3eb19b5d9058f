package debezium_test

import (
	"testing"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
)

func TestValuesOfPlainJSON(t *testing.T) {
	for _, c := range []struct{ column, value, option, want string }{
		{money, `39.90`, "", "39.90"},
		{money, `3.99E1`, "", "39.90"},
		{money, `"39.90"`, "", "39.90"},
		{money, `"D5Y="`, "", "39.90"},
		{money, `"\/w=="`, "", "-0.01"},
		{money, `"AJiW"`, "", "390.62"},
		{money, `"123"`, "", "123.00"},
		{money, `"12345678"`, "", "12345678.00"}, // as base64 it has too many digits
		{money, `"1234"`, "", "!set the option Decimals"},
		{money, `"1234"`, "string", "1234.00"},
		{money, `"1234"`, "precise", "-26588.24"},
		{money, `"39.90"`, "precise", "!not base64"},
		{money, `"D5Y="`, "string", "!not a number"},
		{money, `"Infinity"`, "", "!not a number"},
		{money, `"gAAAAAAAAAAAAAAAAAAAAA=="`, "", "!too large"},
		{money, `""`, "", "!0 bytes"},
		{money, `{"scale":1,"value":"AY8="}`, "", "39.90"},
		{money, `{"scale":-2,"value":"/w=="}`, "", "-100.00"},
		{money, `{"scale":3,"value":"AY8="}`, "", "!too many decimal places"},
		{money, `{"value":"AY8="}`, "", "!must have a scale"},
		{date, `19783`, "", "2024-03-01"},
		{date, `"2024-03-01Z"`, "", "2024-03-01"},
		{date, `1709251200000`, "", "!not a count of days"},
		{micros, `1709287200125`, "", "2024-03-01T10:00:00.125Z"},
		{micros, `1709287200123457`, "", "2024-03-01T10:00:00.123457Z"},
		{micros, `1709287200123457999`, "", "2024-03-01T10:00:00.123457Z"},
		{micros, `-631152000000`, "", "1950-01-01T00:00:00Z"},
		{micros, `-631152000000000`, "", "1950-01-01T00:00:00Z"},
		{micros, `0`, "", "1970-01-01T00:00:00Z"},
		{micros, `"2024-03-01T12:00:00.5+02:00"`, "", "2024-03-01T10:00:00.5Z"},
		{micros, `1709287200`, "", "!debezium.time.unit"},
		{micros, `253402214400000`, "", "!debezium.time.unit"},
		{micros, `253402214400000`, "millis", "9999-12-31T00:00:00Z"},
		{micros, `253402214400000`, "micros", "1978-01-11T21:30:14.4Z"},
		{millis, `253402214400000`, "micros", "9999-12-31T00:00:00Z"},
		{millis, `1709287200123457`, "", "2024-03-01T10:00:00.123Z"},
		{clock, `36000000001`, "", "10:00:00.000001"},
		{clock, `36000000`, "", "!debezium.time.unit"},
		{clock, `36000000`, "millis", "10:00:00"},
		{clock, `"10:00:00Z"`, "", "10:00:00"},
		{clock, `-5`, "micros", "!does not fit"},
		{`"boolean"`, `1`, "", "true"},
		{`"boolean"`, `2`, "", "!does not fit"},
		{`{"type":"array","items":` + money + `}`, `["D5Y=",1]`, "", `["39.90","1.00"]`},
		{`{"type":"map","values":"string"}`, `{"a":"b"}`, "", `{"a":"b"}`},
		{`{"type":"array","items":"string"}`, `["__debezium_unavailable_value"]`, "", "!REPLICA IDENTITY FULL"},
	} {
		t.Run(c.value+c.option, func(t *testing.T) {
			d := &debezium.Decoder{Times: c.option}
			if c.column == money {
				d = &debezium.Decoder{Decimals: c.option}
			}
			decode(t, d, source.Request{Schema: single(c.column)}, created(`{"v":`+c.value+`}`)).expectValue(t, c.want)
		})
	}
}

func TestValuesWithASchema(t *testing.T) {
	const (
		decimal  = `"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2","connect.decimal.precision":"10"}`
		variable = `"type":"struct","name":"io.debezium.data.VariableScaleDecimal","fields":[{"type":"int32","field":"scale"},{"type":"bytes","field":"value"}]`
		numbers  = `"type":"array","items":{"type":"int32"}`
	)
	named := func(wire, name string) string { return `"type":"` + wire + `","name":"io.debezium.time.` + name + `"` }
	for _, c := range []struct{ connect, value, stored, want string }{
		{decimal, `"1234"`, "", "-26588.24"},
		{decimal, `39.9`, "", "39.90"},
		{decimal, `"D5Y="`, `{"type":"bytes","logicalType":"decimal","precision":20,"scale":4}`, "39.9000"},
		{`"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"-2","connect.decimal.precision":"3"}`, `"ew=="`, "", "12300"},
		{variable, `{"scale":4,"value":"AY8="}`, "", "0.039900000000000000"},
		{`"type":"string"`, `"1234"`, money, "1234.00"},
		{`"type":"double"`, `39.9`, money, "39.90"},
		{`"type":"int16"`, `1`, `"boolean"`, "true"},
		{`"type":"bytes","name":"io.debezium.data.Bits"`, `"AgE="`, `"long"`, "258"},
		{`"type":"boolean"`, `true`, `"long"`, "1"},
		{named("int32", "Date"), `-1`, "", "1969-12-31"},
		{named("int32", "Time"), `1500`, "", "00:00:01.5"},
		{named("int64", "MicroTime"), `1500`, "", "00:00:00.0015"},
		{named("int64", "MicroTime"), `90000000000`, "", "!does not fit"},
		{named("int64", "MicroTime"), `1500`, micros, "1970-01-01T00:00:00.0015Z"},
		{named("int64", "Timestamp"), `-1500`, "", "1969-12-31T23:59:58.5Z"},
		{named("int64", "MicroTimestamp"), `1500`, "", "1970-01-01T00:00:00.0015Z"},
		{named("int64", "NanoTimestamp"), `1500`, "", "1970-01-01T00:00:00.000001Z"},
		{named("string", "ZonedTimestamp"), `"2024-03-01T10:00:00.500000Z"`, "", "2024-03-01T10:00:00.5Z"},
		{numbers, `[1,null]`, "", "[1,null]"},
		// The forms in which HoodieStreamer stores values.
		{named("int64", "MicroTimestamp"), `1500`, `"long"`, "1500"},
		{named("string", "ZonedTimestamp"), `"2024-03-01T10:00:00.500000Z"`, `"string"`, "2024-03-01T10:00:00.500000Z"},
		{variable, `{"scale":4,"value":"AY8="}`, `{"type":"record","name":"d","fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`, `{"scale":4,"value":"AY8="}`},
		{numbers, `[1,null]`, `"string"`, "[1, null]"},
		{numbers, `[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]`, `"string"`, "__debezium_unavailable_value"},
	} {
		t.Run(c.value, func(t *testing.T) {
			var req source.Request
			if c.stored != "" {
				req.Fallback = single(c.stored)
			}
			decode(t, &debezium.Decoder{}, req, enveloped(`{`+c.connect+`,"field":"v"}`, `{"op":"u","after":{"v":`+c.value+`}}`)).expectValue(t, c.want)
		})
	}
}
