package spark

import (
	"maps"
	"path/filepath"
)

// Row is a row in JSON form. Numbers are json.Number, with floats widened to
// doubles, or the strings NaN, Infinity and -Infinity. Decimals are exact
// strings, and bytes are base64. Dates and timestamps are ISO 8601, as
// time.RFC3339Nano writes them in UTC; a timestamp_ntz has no Z.
type Row = map[string]any

// SQL runs one statement and returns its rows.
func (s *Session) SQL(query string) (rows []Row, err error) {
	err = s.Python("result = rows_of(spark.sql(args))", query, &rows)
	return rows, err
}

// Read returns the rows of the Hudi table at path, meta columns included.
func (s *Session) Read(path string, options map[string]string) (rows []Row, err error) {
	err = s.Python("result = read(**args)", map[string]any{"path": path, "options": options}, &rows)
	return rows, err
}

// Write writes rows to the Hudi table at path, as a DataFrame in append mode. A
// field that a row lacks is null. Unless options say otherwise, the table keeps
// its version and has no metadata table, and a new one is named after its folder.
func (s *Session) Write(path, avroSchemaJSON string, rows []Row, options map[string]string) error {
	all := map[string]string{
		"hoodie.embed.timeline.server": "false",
		"hoodie.metadata.enable":       "false",
		"hoodie.write.auto.upgrade":    "false",
	}
	maps.Copy(all, options)
	args := map[string]any{"path": path, "name": filepath.Base(path), "avro_schema": avroSchemaJSON, "rows": rows, "options": all}
	return s.Python("write(**args)", args, nil)
}
