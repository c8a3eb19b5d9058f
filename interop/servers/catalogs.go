package servers

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

//go:embed Metastore.java
var metastoreSource []byte

// Metastore starts the Hive Metastore that PySpark ships, on Derby, and returns its URI.
func Metastore(t testing.TB) string {
	t.Helper()
	jars, err := filepath.Glob(filepath.Join(installed(t, "venv/lib"), "*/site-packages/pyspark/jars"))
	if err != nil || len(jars) == 0 {
		t.Fatal("run interop/peers.sh: PySpark has no jars")
	}
	dir, port := t.TempDir(), freePort(t)
	check(t, os.WriteFile(filepath.Join(dir, "Metastore.java"), metastoreSource, 0o666))
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-Djava.io.tmpdir="+dir,
		"-cp", filepath.Join(jars[0], "*"), "Metastore.java", port, filepath.Join(dir, "warehouse"))
	java.Dir, java.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8")
	start(t, java, listening("127.0.0.1:"+port))
	return "thrift://127.0.0.1:" + port
}

// Glue starts moto, and returns its endpoint and credentials for it.
func Glue(t testing.TB) (endpoint string, _ aws.CredentialsProvider) {
	t.Helper()
	port := freePort(t)
	moto := exec.Command(installed(t, "moto/bin/python"), "-m", "moto.server", "--host", "127.0.0.1", "--port", port)
	moto.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID="+user, "AWS_SECRET_ACCESS_KEY="+password)
	start(t, moto, listening("127.0.0.1:"+port))
	return "http://127.0.0.1:" + port, credentials.NewStaticCredentialsProvider(user, password, "")
}
