package job

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/source/incremental"
	"github.com/hudi-go/hudi/source/jdbc"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

const sourceFlag = "--source-class"

var (
	fileSources  = map[string]dfs.Format{"JsonDFSSource": dfs.JSON, "CsvDFSSource": dfs.CSV, "ParquetDFSSource": dfs.Parquet, "AvroDFSSource": dfs.Avro, "DFSSource": ""}
	kafkaSources = []string{"JsonKafkaSource", "AvroKafkaSource", "KafkaSource", "PostgresDebeziumSource", "MysqlDebeziumSource"}
	replacements = map[string]string{
		"HiveIncrPullSource": "use HoodieIncrSource on the table's path", "SqlSource": "use HoodieIncrSource or a DFS source, with SqlQueryBasedTransformer",
		"ORCDFSSource": "convert the files for ParquetDFSSource", "ProtoKafkaSource": "write a source.Decoder for the messages",
	}
)

func (j *Job) sourceClass() string {
	if j.isFlink() && !j.settings.has(sourceFlag) {
		return "KafkaSource"
	}
	return cmp.Or(simpleName(j.settings.text(sourceFlag)), "JsonDFSSource")
}

// properties lets code of the user's own ask for settings.
func (j *Job) properties(suffix string) Properties {
	return func(key string) string { return j.settings.text(canonical(key)+suffix, canonical(key)) }
}

type opener = func(context.Context) (source.Source, error)

func (j *Job) describeSource(ctx context.Context) {
	s, class := j.settings, j.sourceClass()
	if own := j.env.Sources[s.text(sourceFlag)]; own != nil {
		made, err := own(ctx, j.properties("")) // now, so that it is known which settings it takes
		if j.open, class = func(context.Context) (source.Source, error) { return made, nil }, ""; err != nil {
			s.find(sourceFlag).refuse("%v", err)
		}
	}
	_, readsFiles := fileSources[class]
	for _, kind := range []struct {
		used     bool
		describe func() opener
	}{
		{readsFiles, j.fileSource}, {slices.Contains(kafkaSources, class), j.kafkaSource},
		{class == "JdbcSource", j.databaseSource}, {class == "HoodieIncrSource", j.tableSource},
	} {
		s.within(kind.used, func() {
			if open := kind.describe(); kind.used {
				j.open = open
			}
		})
	}
	if j.open == nil {
		known := slices.Concat(slices.Sorted(maps.Keys(fileSources)), kafkaSources, []string{"JdbcSource", "HoodieIncrSource"})
		s.find(sourceFlag).refuse("%s", cmp.Or(replacements[class], "use one of "+strings.Join(known, ", ")+", or register a Go source under this name"))
	}
}

func oneByte(text string) (byte, error) {
	if text == `\t` || text == "" || strings.EqualFold(text, "tab") { // a tab is trimmed from a properties file
		return '\t', nil
	} else if len(text) != 1 {
		return 0, errors.New("give one ASCII character")
	}
	return text[0], nil
}

func (j *Job) fileSource() opener {
	const csvKey = streamerKey + "csv."
	s := j.settings
	root, files := s.required(streamerKey+"source.dfs.root"), &dfs.Source{Format: fileSources[j.sourceClass()], Logger: j.env.Logger}
	files.CSV.Separator, files.CSV.DecimalMark = parsed(s, 0, oneByte, csvKey+"sep", csvKey+"delimiter"), parsed(s, 0, oneByte, csvKey+"decimalMark")
	files.CSV.DateOrder = choice(s, "", map[string]decode.DateOrder{"dmy": decode.DayFirst, "mdy": decode.MonthFirst}, csvKey+"dateOrder")
	return func(ctx context.Context) (_ source.Source, err error) {
		files.Root, err = j.locate(ctx, "source", root)
		return files, err
	}
}

func (j *Job) databaseSource() opener {
	const jdbcKey, extraKey = streamerKey + "jdbc.", streamerKey + "jdbc.extra.options."
	s := j.settings
	o := jdbc.Options{
		URL: s.required(jdbcKey + "url"), User: s.text(jdbcKey + "user"), Password: s.text(jdbcKey + "password"),
		Table: s.required(jdbcKey + "table.name"), Properties: map[string]string{}, Logger: j.env.Logger,
	}
	passwordFile := s.text(jdbcKey + "password.file")
	s.within(s.isOn(s.has(jdbcKey+"table.incr.column.name"), jdbcKey+"incr.pull"), func() { o.Column = s.required(jdbcKey + "table.incr.column.name") })
	for _, key := range s.under(extraKey) {
		o.Properties[strings.TrimPrefix(key, extraKey)] = s.text(key)
	}
	return func(ctx context.Context) (source.Source, error) {
		if o.Password == "" && passwordFile != "" {
			text, err := j.readText(ctx, passwordFile)
			if o.Password = strings.TrimRight(text, "\r\n"); err != nil {
				return nil, err
			}
		}
		return jdbc.Open(ctx, o)
	}
}

func (j *Job) tableSource() opener {
	const incrKey = streamerKey + "source.hoodieincr."
	s, op := j.settings, j.Streamer.Operation
	path := s.required(incrKey + "path")
	changes := &incremental.Source{
		Commits: s.count(0, incrKey+"num_instants"), NoDeletes: op != "" && op != timeline.OpUpsert,
		FromLatest: choice(s, false, map[string]bool{"READ_LATEST": true, "READ_UPTO_LATEST_COMMIT": false}, incrKey+"missing.checkpoint.strategy"),
	}
	return func(ctx context.Context) (source.Source, error) {
		loc, err := j.locate(ctx, "source", path)
		if err == nil {
			changes.Table, err = table.Open(ctx, loc)
		}
		return changes, err
	}
}
