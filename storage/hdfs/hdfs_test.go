package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
)

// confDir writes a configuration of settings given as name=value.
func confDir(t *testing.T, settings ...string) string {
	dir, text := t.TempDir(), "<configuration>"
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		text += fmt.Sprintf("<property><name>%s</name><value>\n  %s\n</value></property>", name, value)
	}
	testkit.Must(0, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(text+"</configuration>"), 0o666))
	return dir
}

func TestFindingACluster(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", confDir(t, "fs.defaultFS=hdfs://main", "fs.permissions.umask-mode=007", "dfs.nameservices=main, other",
		"dfs.ha.namenodes.main=a, b", "dfs.namenode.rpc-address.main.a=one:1", "dfs.namenode.rpc-address.main.b=two:2", "dfs.namenode.rpc-address.other=three:3"))
	for host, want := range map[string]string{
		"": "main [one:1 two:2]", "main": "main [one:1 two:2]", "main:8020": "main:8020 [one:1 two:2]", "other": "other [three:3]",
		"host": "host [host:8020]", "host:9000": "host:9000 [host:9000]", "[::1]": "[::1] [[::1]:8020]",
	} {
		if c := testkit.Must(findCluster("", host)); fmt.Sprint(c.name, " ", c.namenodes) != want || c.umask != 0o007 {
			t.Errorf("%q is %s at %v with the umask %o, want %s", host, c.name, c.namenodes, c.umask, want)
		}
	}
}

func TestRefusalsBeforeConnecting(t *testing.T) {
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", "")
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(t.TempDir(), "none"))
	for _, test := range []struct {
		url, dir string
		want     error
		hint     string
	}{
		{"hdfs:///t", confDir(t, "fs.defaultFS=file:///"), errs.Invalid, "HADOOP_CONF_DIR"},
		{"hdfs:///t", t.TempDir(), errs.Invalid, "core-site.xml"},
		{"hdfs:///t", confDir(t, "broken=<"), errs.Invalid, "XML"},
		{"hdfs://me@/t", confDir(t), errs.Invalid, "HADOOP_USER_NAME"},
		{"hdfs://me:hunter2@/t", confDir(t), errs.Invalid, "credentials"},
		{"hdfs:///t?token=hunter2", confDir(t), errs.Invalid, "no options"},
		{"hdfs://127.0.0.1:0/t", confDir(t, "fs.permissions.umask-mode=u=rwx"), errs.Unsupported, "octal"},
		{"hdfs://127.0.0.1:0/t", confDir(t, "hadoop.security.authentication=kerberos"), fs.ErrNotExist, "kinit"},
	} {
		_, err := storage.Open(t.Context(), test.url, Opener{ConfDir: test.dir})
		if !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.hint) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want a word of %s", test.url, err, test.hint)
		}
	}
}

// This fails, with no cluster, on an upgrade of the client that moves what the renamer borrows.
func TestTheClientHasWhatTheRenamerBorrows(t *testing.T) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { testkit.Must(0, listener.Close()) }()
	client := testkit.Must(hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{listener.Addr().String()}, User: "tester"}))
	defer func() { testkit.Must(0, client.Close()) }()
	if _, err := newRenamer(client); err != nil {
		t.Error(err)
	}
}
