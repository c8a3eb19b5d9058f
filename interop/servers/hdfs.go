package servers

import (
	_ "embed"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hudi-go/hudi/storage/hdfs"
)

//go:embed Cluster.java
var clusterSource []byte

// HDFS starts a name service with two name nodes and one data node. The name node that a client
// tries first is on standby, and Address is the other's. Blocks have 1 MiB, so that small files span several.
func HDFS(t testing.TB) Server {
	t.Helper()
	const service, superuser = "cluster", "hdfs"
	dir, a, b := t.TempDir(), freePort(t), freePort(t)
	standby, active := min(a, b), max(a, b) // clients sort the addresses as text
	check(t, os.WriteFile(filepath.Join(dir, "Cluster.java"), clusterSource, 0o666))

	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Djava.io.tmpdir="+dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-cp", filepath.Join(installed(t, "hadoop"), "*"), "Cluster.java", service, standby, active)
	java.Dir, java.Env = dir, append(os.Environ(), "HADOOP_USER_NAME="+superuser)
	start(t, java, func() error { return exists(dir, "ready") })
	return Server{
		Env:     []string{"HADOOP_CONF_DIR=" + dir, "HADOOP_USER_NAME=" + superuser},
		Opener:  hdfs.Opener{ConfDir: dir, User: superuser},
		Address: "127.0.0.1:" + active,
		root:    url.URL{Scheme: "hdfs", Host: service},
	}
}

// FailOver makes the name nodes of a server from [HDFS] change roles. It works once.
func FailOver(t testing.TB, server Server) {
	t.Helper()
	dir := server.Opener.(hdfs.Opener).ConfDir
	check(t, os.WriteFile(filepath.Join(dir, "fail-over"), nil, 0o666))
	for deadline := time.Now().Add(time.Minute); exists(dir, "failed-over") != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the name nodes did not change roles")
		}
	}
}

func exists(dir, name string) error {
	_, err := os.Stat(filepath.Join(dir, name))
	return err
}
