//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/avro"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/joda"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

// keygenScript gives the key or the partition path of each Avro record, or null where Hudi throws.
const keygenScript = `
import base64
from py4j.protocol import Py4JJavaError
hudi, avro = jvm.org.apache.hudi, jvm.org.apache.avro
properties = hudi.common.config.TypedProperties()
for name, value in args["properties"].items():
    properties.setProperty(name, value)
generator = getattr(jvm, args["class"])(properties)
generate = getattr(generator, args["method"])
read = avro.generic.GenericDatumReader(avro.Schema.Parser().parse(args["schema"])).read
decoder = avro.io.DecoderFactory.get().binaryDecoder(base64.b64decode(args["records"]), None)
result = []
for _ in range(args["count"]):
    record = read(None, decoder)
    try:
        result.append(generate(record))
    except Py4JJavaError:
        result.append(None)
`

// keygenField is a type of field, and a source of its values.
type keygenField struct {
	typ  schema.Type
	next func() any
}

// keygenRows returns n rows with fields a, b and so on, about one value in twenty null.
func keygenRows(t *testing.T, random *rand.Rand, n int, sources ...keygenField) (*schema.Schema, *column.Batch) {
	var fields []schema.Field
	for i, source := range sources {
		fields = append(fields, schema.Field{Name: string(rune('a' + i)), Type: source.typ.OrNull()})
	}
	b := column.NewBatch(fields)
	for b.Len = 0; b.Len < n; b.Len++ {
		for i, source := range sources {
			if random.IntN(20) == 0 {
				b.Cols[i].AppendNulls(1)
			} else if err := rows.AppendValue(b.Cols[i], source.next()); err != nil {
				t.Fatal(err)
			}
		}
	}
	return schema.New(fields...), b
}

// compareKeygen checks keys or, if c has no key fields, partition paths. We must
// refuse whatever Hudi does, and may refuse no more than the given share besides.
func compareKeygen(t *testing.T, c keygen.Config, s *schema.Schema, b *column.Batch, mayRefuse float64) {
	t.Helper()
	g, err := keygen.New(c, s.Row())
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for row, want := range hudiKeygen(t, c, s, b) {
		got, err := ourKeygen(c, g, b.Slice(row, row+1))
		switch {
		case err != nil && want != nil:
			refused++
		case err == nil && want == nil:
			t.Fatalf("%+v: %q gives %q, but Hudi refuses it", c, b.Cols[0].Text(nil, row), got)
		case err == nil && got != *want:
			t.Fatalf("%+v: %q gives %q, but %q in Hudi", c, b.Cols[0].Text(nil, row), got, *want)
		}
	}
	if float64(refused) > mayRefuse*float64(b.Len) {
		t.Errorf("%+v on %v: refused %d of %d rows that Hudi takes", c, s, refused, b.Len)
	}
}

func ourKeygen(c keygen.Config, g *keygen.Generator, row *column.Batch) (string, error) {
	if len(c.Key) == 0 {
		paths, _, err := g.Partitions(row)
		return strings.Join(paths, ""), err
	}
	keys, err := g.Keys(row)
	if err != nil {
		return "", err
	}
	return string(keys.At(0)), nil
}

func hudiKeygen(t *testing.T, c keygen.Config, s *schema.Schema, b *column.Batch) (texts []*string) {
	t.Helper()
	codec, err := avro.NewCodec(s.Avro("keys"))
	var records []byte
	for row := 0; row < b.Len && err == nil; row++ {
		records, err = codec.Append(records, b, row)
	}
	if err != nil {
		t.Fatal(err)
	}
	const prefix = "hoodie.datasource.write."
	properties := map[string]string{
		prefix + "recordkey.field":         strings.Join(c.Key, ","),
		prefix + "partitionpath.field":     strings.Join(c.Partition, ","),
		prefix + "hive_style_partitioning": strconv.FormatBool(c.HiveStyle),
		prefix + "partitionpath.urlencode": strconv.FormatBool(c.URLEncode),

		prefix + "keygenerator.consistent.logical.timestamp.enabled": strconv.FormatBool(c.TimestampAsText),
	}
	maps.Copy(properties, c.Time.Properties())
	method := "getRecordKey"
	if len(c.Key) == 0 {
		method, properties[prefix+"recordkey.field"] = "getPartitionPath", "a"
	}
	args := map[string]any{"class": c.Kind.Class(), "method": method, "properties": properties,
		"schema": s.Avro("keys"), "records": records, "count": b.Len}
	if err := sparkFor(t, "1.0.2").Python(keygenScript, args, &texts); err != nil || len(texts) != b.Len {
		t.Fatalf("%+v: %d results, %v", c, len(texts), err)
	}
	return texts
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// awkwardText returns up to most pieces that matter in a key or a path.
func awkwardText(random *rand.Rand, most int) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(oneOf(random, "a", "b", "7", ",", ",", ":", ":", " ", "é", "東", "\U0001F600", "__null__", "__empty__",
			string(rune(random.IntN(128)))))
	}
	return text.String()
}

func TestKeygenValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	number := func(bits int) func() any {
		return func() any { return int64(random.Uint64()) >> (63 - random.IntN(bits)) }
	}
	float := func() any {
		return oneOf(random, random.NormFloat64()*math.Pow10(random.IntN(20)-8), float64(random.IntN(1e6))/100,
			math.Ldexp(float64(random.IntN(8)), random.IntN(120)-60), math.Pow10(random.IntN(30)-10))
	}
	decimal := func(scale int) keygenField {
		return keygenField{*schema.DecimalOf(38, scale), func() any { return fmt.Sprintf("%de-%d", number(64)(), scale) }}
	}
	text := keygenField{schema.Type{Kind: schema.String}, func() any { return awkwardText(random, 4) }}
	for _, source := range []keygenField{
		text, decimal(0), decimal(7), decimal(25),
		{schema.Type{Kind: schema.Enum, Symbols: []string{"ON", "OFF"}}, func() any { return oneOf(random, "ON", "OFF") }},
		{schema.Type{Kind: schema.Boolean}, func() any { return oneOf(random, true, false) }},
		{schema.Type{Kind: schema.Int}, number(32)},
		{schema.Type{Kind: schema.Long}, number(64)},
		{schema.Type{Kind: schema.Float}, float},
		{schema.Type{Kind: schema.Double}, float},
		{schema.Type{Kind: schema.Date}, number(26)},
		{schema.Type{Kind: schema.Time}, func() any { return random.Int64N(86_400e6) }},
		{schema.Type{Kind: schema.Timestamp}, number(54)},
		{schema.Type{Kind: schema.Timestamp, Unit: schema.Millis}, number(44)},
		{schema.Type{Kind: schema.Timestamp, Local: true}, number(54)},
	} {
		s, b := keygenRows(t, random, 100, source, text)
		a, both := []string{"a"}, []string{"a", "b"}
		mayRefuse := 0.0
		if source.typ.Kind == schema.Float || source.typ.Kind == schema.Double {
			mayRefuse = 0.4
		}
		for _, c := range []keygen.Config{
			{Kind: keygen.Simple, Key: a, Partition: a},
			{Kind: keygen.Complex, Key: a, Partition: a, BareSingleKey: true, TimestampAsText: true},
			{Kind: keygen.NonPartitioned, Key: both},
			{Kind: keygen.Custom, Key: both, Partition: []string{"a:SIMPLE"}},
			{Kind: keygen.Complex, Partition: both, URLEncode: true, HiveStyle: true, TimestampAsText: true},
		} {
			compareKeygen(t, c, s, b, mayRefuse)
		}
		if source.typ.Kind == schema.String {
			mayRefuse = 0.4 // colons and control characters, unencoded
		}
		compareKeygen(t, keygen.Config{Kind: keygen.Simple, Partition: a}, s, b, mayRefuse)
	}
}

var keygenZones = strings.Fields(`UTC GMT GMT+8:00 GMT-0330 GMT+5 America/Sao_Paulo Australia/Lord_Howe Asia/Kathmandu
	ACT AET AGT ART AST BET BST CAT CET CNT CST CTT EAT ECT EST HST IET IST JST MET MIT MST NET NST PLT PNT PRT PST SST VST`)

// keygenInstant returns a time in the years on which Joda's zone data and ours surely agree.
func keygenInstant(random *rand.Rand) time.Time {
	return time.UnixMilli(315_532_800_000 + random.Int64N(40*365*86_400_000))
}

func TestKeygenNumbersAsTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	since := func(unit time.Duration) func() any {
		return func() any { return keygenInstant(random).UnixNano() / int64(unit) }
	}
	long := schema.Type{Kind: schema.Long}
	inputs := []struct {
		keygenField
		typ, unit string
	}{
		{keygenField{long, since(time.Millisecond)}, "EPOCHMILLISECONDS", ""},
		{keygenField{long, since(time.Nanosecond)}, "SCALAR", "nanoseconds"},
		{keygenField{schema.Type{Kind: schema.Timestamp}, since(time.Microsecond)}, "EPOCHMICROSECONDS", ""},
		{keygenField{schema.Type{Kind: schema.Int}, since(time.Second)}, "SCALAR", ""},
		{keygenField{schema.Type{Kind: schema.Double}, since(time.Second)}, "UNIX_TIMESTAMP", ""},
		{keygenField{*schema.DecimalOf(20, 4), since(time.Minute)}, "SCALAR", "MINUTES"},
		{keygenField{schema.Type{Kind: schema.Date}, since(24 * time.Hour)}, "SCALAR", "DAYS"},
	}
	pattern := func() string {
		var parts []string
		for range 1 + random.IntN(6) {
			parts = append(parts, strings.Repeat(oneOf(random, strings.Split("yYxMwDdeEaHkhKmsS", "")...), 1+random.IntN(5)))
		}
		return strings.Join(parts, oneOf(random, "/", "-", " ", "'T'", "''", "年"))
	}
	for i, zone := range slices.Concat(keygenZones, keygenZones) {
		input := inputs[i%len(inputs)]
		options := keygen.Time{Type: input.typ, ScalarUnit: input.unit, OutputZone: zone,
			OutputFormat: "yyyy/" + pattern() + oneOf(random, " Z", " ZZ")}
		s, b := keygenRows(t, random, 40, input.keygenField)
		compareKeygen(t, keygen.Config{Kind: keygen.Timestamp, Partition: []string{"a"}, Time: options,
			HiveStyle: i%2 == 0, URLEncode: i%3 == 0, TimestampAsText: i%5 < 2}, s, b, 0)
	}

	// With no zone, and far to both sides of 1970.
	s, b := keygenRows(t, random, 300, keygenField{long, func() any { return int64(random.Uint64()) >> (10 + random.IntN(50)) }})
	for _, typ := range []string{"EPOCHMILLISECONDS", "EPOCHMICROSECONDS"} {
		compareKeygen(t, keygen.Config{Kind: keygen.Custom, Partition: []string{"a:timestamp", "a:simple"}, HiveStyle: true,
			Time: keygen.Time{Type: typ, OutputFormat: "yyyy yy YYYY YY xxxx xx/ww/MM/dd HH:mm:ss.SSS"}}, s, b, 0)
	}
}

func TestKeygenStringsAsTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	formats := []string{
		"yyyy-MM-dd'T'HH:mm:ssZ", "yyyy-MM-dd'T'HH:mm:ss.SSSZZ", "yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyy-MM-dd hh:mm:ss",
		"yyyyMMdd", "yyMMddHHmm", "M/d/yy K:m a", "MMM d, YYYY", "d MMMM y kk", "yyyy-DDD", "xxxx-'W'ww-e", "xxxxww",
		"yyyy-MM", "MM/dd", "HH:mm", "EEE, dd MMM yyyy HH:mm:ss Z",
	}
	for _, format := range slices.Concat(formats, formats, formats) {
		options := keygen.Time{Type: "DATE_STRING", InputFormats: []string{format, oneOf(random, formats...)},
			OutputFormat: "yyyy-MM-dd/HH:mm:ss.SSS Z",
			InputZone:    oneOf(random, "", "GMT+8:00"), OutputZone: oneOf(random, "", "", "GMT-0330")}
		s, b := keygenRows(t, random, 60, keygenField{schema.Type{Kind: schema.String}, func() any {
			pattern, err := joda.Compile(oneOf(random, options.InputFormats...))
			if err != nil {
				t.Fatal(err)
			}
			text := pattern.Append(nil, keygenInstant(random).In(time.FixedZone("", 1800*(random.IntN(40)-20))))
			at := random.IntN(len(text))
			head, tail := string(text[:at]), string(text[at+1:])
			return oneOf(random, string(text), string(text), strings.ToLower(string(text)), head+tail,
				head+oneOf(random, "0", "3", "9", "-", "+", "Z", " ")+tail)
		}})
		// A damaged date can contradict its weekday, which only we refuse.
		mayRefuse := 0.0
		if strings.Contains(strings.Join(options.InputFormats, ""), "E") {
			mayRefuse = 0.2
		}
		compareKeygen(t, keygen.Config{Kind: keygen.Timestamp, Partition: []string{"a"}, Time: options}, s, b, mayRefuse)
	}

	// The nights on which clocks skip and repeat an hour.
	s, b := keygenRows(t, random, 200, keygenField{schema.Type{Kind: schema.String}, func() any {
		return fmt.Sprintf("2019-%s 0%d:%d0", oneOf(random, "03-10", "11-03", "04-07", "10-06"), random.IntN(4), random.IntN(6))
	}})
	for _, zone := range []string{"America/New_York", "Australia/Lord_Howe"} {
		compareKeygen(t, keygen.Config{Kind: keygen.Timestamp, Partition: []string{"a"}, Time: keygen.Time{
			Type: "MIXED", InputFormats: []string{"yyyy-MM-dd HH:mm"}, InputZone: zone, OutputFormat: "MM-dd/HH:mm Z"}}, s, b, 0)
	}
}

func TestKeygenBuckets(t *testing.T) {
	const script = `
bucket = jvm.org.apache.hudi.index.bucket.BucketIdentifier.getBucketId
result = [bucket(key, args["fields"], args["buckets"]) for key in args["keys"]]
`
	const buckets = 1_000_003
	random := rand.New(rand.NewPCG(4, 4))
	var keys []string
	for range 500 {
		keys = append(keys, "x"+awkwardText(random, 8), "a:"+awkwardText(random, 3),
			"a:"+awkwardText(random, 3)+",b:"+awkwardText(random, 3))
	}
	// Hudi 1.0.2 loops forever on a colon in the value of a last field that is not hashed.
	colonInLast, lastIsB := regexp.MustCompile(`:[^,]*:[^:]*$`), regexp.MustCompile(`:.*,b:[^,]*$`)
	for _, release := range []string{"0.15.0", "1.0.2", "1.1.1"} {
		t.Run(release, func(t *testing.T) {
			for _, fields := range []string{"a", "b", "b,a"} {
				keys := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
					return release != "0.15.0" && strings.Contains(key, ",") && colonInLast.MatchString(key) &&
						(fields == "a" || !lastIsB.MatchString(key))
				})
				var want []int
				args := map[string]any{"keys": keys, "fields": fields, "buckets": buckets}
				if err := sparkFor(t, release).Python(script, args, &want); err != nil {
					t.Fatal(err)
				}
				bucketer := keygen.NewBucketer(nil, strings.Split(fields, ","), buckets, release == "0.15.0")
				for i, key := range keys {
					if got := bucketer.Bucket([]byte(key)); got != want[i] {
						t.Fatalf("%q hashed by %s: bucket %d, but %d in Hudi", key, fields, got, want[i])
					}
				}
			}
		})
	}
}
