package spark

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNotInstalled means that a peer is missing.
var ErrNotInstalled = errors.New("peer not installed")

// Venv returns the Python interpreter that has PySpark, hudi-rs, delta-rs,
// PyArrow and DuckDB.
func Venv() (string, error) { return installed("venv", "bin", "python") }

func bundle(release string) (string, error) {
	return installed("jars", "hudi-spark3.5-bundle_2.12-"+release+".jar")
}

// installed returns the absolute path of a file that interop/peers.sh installs.
func installed(names ...string) (string, error) {
	dir, err := peersDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Join(names...))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run interop/peers.sh: %w", ErrNotInstalled, err)
	}
	return path, nil
}

func peersDir() (string, error) {
	if dir := os.Getenv("HUDI_PEERS"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "interop", "peers.sh")); err == nil {
			return filepath.Join(dir, ".cache", "peers"), nil
		}
	}
	return "", fmt.Errorf("%w: run inside a checkout, or set HUDI_PEERS", ErrNotInstalled)
}

// KafkaJars returns the value of spark.jars that gives a session Spark's Kafka source.
func KafkaJars() (string, error) {
	python, err := Venv()
	if err != nil {
		return "", err
	}
	jars, err := filepath.Glob(filepath.Join(python, "../../../spark-kafka/*.jar"))
	jars = slices.DeleteFunc(jars, func(jar string) bool { return strings.HasPrefix(filepath.Base(jar), "scala-") }) // Spark has its own
	return strings.Join(jars, ","), err
}
