package servers

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

//go:embed Capture.java
var captureSource []byte

// Debezium starts an embedded connector, which takes a snapshot of the database and then follows it.
// The result waits for the next message, which is JSON with a schema. A tombstone's value is nil.
func (d *Database) Debezium(t testing.TB) (next func() (key, value []byte)) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "Capture.java"), captureSource, 0o666))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	java := exec.CommandContext(ctx, "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-Djava.io.tmpdir="+dir,
		"-Dfile.encoding=UTF-8", "-Duser.timezone=UTC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-cp", filepath.Join(installed(t, "debezium"), "*"), "Capture.java",
		"name=capture", "topic.prefix=shop", "connector.class=io.debezium.connector.postgresql.PostgresConnector", "plugin.name=pgoutput",
		"offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore", "poll.interval.ms=20", "skipped.operations=none",
		"database.hostname=127.0.0.1", "database.port="+d.port, "database.user="+d.User, "database.password="+d.Password, "database.dbname=postgres")
	var log bytes.Buffer
	java.Dir, java.Stderr = dir, &log
	output, err := java.StdoutPipe()
	check(t, err)
	dieWithParent(java)
	check(t, java.Start())
	t.Cleanup(func() { _ = java.Wait() }) // it is killed when the test's context ends
	lines := bufio.NewReader(output)
	return func() (key, value []byte) {
		t.Helper()
		line, err := lines.ReadBytes('\n')
		if err != nil {
			t.Fatalf("Debezium has stopped: %v\n%s", java.Wait(), &log)
		}
		if key, value, _ = bytes.Cut(bytes.TrimSpace(line), []byte("\t")); len(value) == 0 {
			return key, nil
		}
		return key, value
	}
}
