// Package spark runs Apache Hudi on Spark for tests and benchmarks: one
// long-lived JVM for each session, driven through PySpark.
package spark

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

//go:embed driver.py
var driver string

// stopGrace is how long the driver has to stop its JVM before it is killed.
const stopGrace = 10 * time.Second

// Session is a running Spark with one Hudi release. It is safe for concurrent
// use, and serves one call at a time.
type Session struct {
	scratch string
	stop    func() error

	mu       sync.Mutex
	requests io.Writer
	replies  *json.Decoder
}

// Error is a failure inside Spark or Python. The session remains usable.
type Error struct {
	Cause string // the innermost exception
	Trace string // the whole chain, with stack traces
}

func (e *Error) Error() string { return "spark: " + e.Cause }

// Start starts Spark with a Hudi release such as "1.0.2". extraConf adds to or
// replaces Spark settings. The session ends on Close, when ctx is done, or when
// this process dies.
func Start(ctx context.Context, release string, extraConf map[string]string) (*Session, error) {
	python, err := Venv()
	if err != nil {
		return nil, err
	}
	jar, err := bundle(release)
	if err != nil {
		return nil, err
	}
	if _, err := exec.LookPath("java"); err != nil && os.Getenv("JAVA_HOME") == "" {
		return nil, fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	scratch, err := os.MkdirTemp("", "hudi-spark-")
	if err != nil {
		return nil, err
	}
	s := &Session{scratch: scratch}
	if err := s.launch(ctx, python); err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	conf := settings(jar, scratch)
	maps.Copy(conf, extraConf)
	if err := s.Python("start(args)", conf, nil); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Hudi %s: %w%s", release, err, s.logTail()), s.Close())
	}
	return s, nil
}

func settings(jar, scratch string) map[string]string {
	return map[string]string{
		"spark.master":                    "local[2]",
		"spark.serializer":                "org.apache.spark.serializer.KryoSerializer",
		"spark.kryo.registrator":          "org.apache.spark.HoodieSparkKryoRegistrar",
		"spark.sql.extensions":            "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
		"spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
		"spark.sql.session.timeZone":      "UTC",
		"spark.sql.shuffle.partitions":    "2",
		"spark.sql.warehouse.dir":         filepath.Join(scratch, "warehouse"),
		"spark.local.dir":                 scratch,
		"spark.ui.enabled":                "false",
		"spark.ui.showConsoleProgress":    "false",
		"spark.driver.host":               "127.0.0.1",
		"spark.driver.bindAddress":        "127.0.0.1",
		"spark.driver.extraClassPath":     jar,
		"spark.driver.extraJavaOptions": "-Duser.timezone=UTC -Duser.language=en -Duser.country=US " +
			"-Dfile.encoding=UTF-8 -Dsun.jnu.encoding=UTF-8",
	}
}

// launch starts the driver in the scratch folder, where Derby then keeps its files.
func (s *Session) launch(ctx context.Context, python string) error {
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // the driver writes through its own descriptor

	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, python, "-c", driver, s.scratch)
	cmd.Dir, cmd.Stderr = s.scratch, log
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C.UTF-8", "SPARK_LOCAL_IP=127.0.0.1",
		"PYSPARK_PYTHON="+python, "TMPDIR="+s.scratch, fmt.Sprintf("JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=%q", s.scratch))
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	// The end of its input is the driver's one signal to stop, so it also stops if we die.
	cmd.Cancel, cmd.WaitDelay = func() error { return stdin.Close() }, stopGrace
	if err = cmp.Or(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return err
	}
	s.requests, s.replies = stdin, json.NewDecoder(stdout)
	s.stop = sync.OnceValue(func() error {
		cancel()
		err := cmd.Wait()
		if errors.Is(err, ctx.Err()) {
			err = nil
		}
		return errors.Join(err, os.RemoveAll(s.scratch))
	})
	return nil
}

// Close stops Spark, interrupting any call, and removes its scratch files.
func (s *Session) Close() error { return s.stop() }

// Python runs code in the driver. The code sees the SparkSession as spark, py4j's
// view of the JVM as jvm, and args as args. What it assigns to result is decoded
// into result, unless that is nil. Both travel as JSON, with numbers as json.Number.
//
// Its globals last for the session, and include rows_of(frame) and
// frame_of(avro_schema, rows), which convert between DataFrames and Rows.
func (s *Session) Python(code string, args, result any) error {
	request, err := json.Marshal(map[string]any{"code": code, "args": args})
	if err != nil {
		return err
	}
	var reply struct {
		Result json.RawMessage
		Error  *Error
	}
	if err := s.exchange(request, &reply); err != nil {
		return fmt.Errorf("spark has stopped: %w%s", err, s.logTail())
	}
	if reply.Error != nil {
		return reply.Error
	}
	if result == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(reply.Result))
	decoder.UseNumber()
	return decoder.Decode(result)
}

func (s *Session) exchange(request []byte, reply any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.requests.Write(append(request, '\n')); err != nil {
		return err
	}
	return s.replies.Decode(reply)
}

func (s *Session) logPath() string { return filepath.Join(s.scratch, "spark.log") }

// logTail returns the end of what Python and the JVM printed, on a new line, if it can still be read.
func (s *Session) logTail() string {
	const most = 4 << 10
	log, _ := os.ReadFile(s.logPath())
	if len(log) == 0 {
		return ""
	}
	return "\n" + string(log[max(0, len(log)-most):])
}
