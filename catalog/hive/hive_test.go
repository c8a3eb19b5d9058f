package hive

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
)

func client(t *testing.T, o Options) *Metastore {
	m := testkit.Must(New(o))
	t.Cleanup(func() { testkit.Must(0, m.Close()) })
	return m
}

func at(servers ...*fake) (o Options) {
	for _, f := range servers {
		o.URIs = append(o.URIs, f.uri)
	}
	return o
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error that mentions %q", err, text)
	}
}

func TestConformsAndNeverDeletesData(t *testing.T) {
	f := serve(t, listen(), nil)
	catalogtest.Conform(t, client(t, Options{URIs: []string{f.uri}, User: "etl"}), "file:/lake/conform")
	if user, deletes := f.argumentsOf("set_ugi")[1], f.argumentsOf("drop_partition")[4]; user != "etl" || deletes != false {
		t.Fatalf("the user is %v, and deleteData is %v", user, deletes)
	}
}

func TestConformsBeforeHive23(t *testing.T) {
	f := serve(t, listen(), func(method string, conn net.Conn) error {
		if method != "get_table_req" {
			return errPass
		}
		return newWire(conn).send(t.Context(), method, thrift.EXCEPTION, record{1: "Invalid method name", 2: int32(thrift.UNKNOWN_METHOD)})
	})
	catalogtest.Conform(t, client(t, at(f)), "file:/lake/conform")
}

func TestAnUpdateKeepsWhatItDoesNotKnow(t *testing.T) {
	unknown := record{1: true, 2: int8(1), 3: int16(2), 4: int32(3), 5: int64(4), 6: 0.5,
		7: collection{thrift.SET, []thrift.TType{thrift.I32}, []any{int32(1)}},
		8: collection{thrift.MAP, []thrift.TType{thrift.LIST, thrift.STRING}, []any{listOf([]string{"a"}), "b"}}}
	f := serve(t, listen(), nil)
	f.answer("create_table", record{1: record{tableOwner: "someone", 99: unknown, tableStorage: record{99: unknown, storageSerDe: record{99: unknown}}}})
	testkit.Must(0, client(t, at(f)).UpdateTable(t.Context(), catalog.Table{}))
	sent := field[record](f.argumentsOf("alter_table_with_environment_context"), 3)
	storage := field[record](sent, tableStorage)
	got := []any{sent[tableOwner], sent[99], storage[99], field[record](storage, storageSerDe)[99]}
	if !reflect.DeepEqual(got, []any{"someone", unknown, unknown, unknown}) {
		t.Fatalf("sent %v", got)
	}
}

func TestFailsOverAndReconnects(t *testing.T) {
	var drops atomic.Int32
	down := serve(t, listen(), func(string, net.Conn) error { return io.EOF })
	up := serve(t, listen(), func(string, net.Conn) error {
		if drops.Add(-1) >= 0 {
			return io.EOF
		}
		return errPass
	})
	m := client(t, at(down, up))
	for _, n := range []int32{0, 1, 2, 0} {
		drops.Store(n)
		if err := m.EnsureDatabase(t.Context(), "db"); n == 2 {
			mentions(t, err, "Kerberos or TLS")
		} else if err != nil {
			t.Fatalf("after %d dropped connections: %v", n, err)
		}
	}
}

func TestASilentServerDoesNotHoldTheCaller(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o := at(serve(t, listen(), func(string, net.Conn) error { cancel(); return nil }))
	if err := client(t, o).EnsureDatabase(ctx, "db"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	o.Timeout = time.Millisecond
	mentions(t, client(t, o).EnsureDatabase(t.Context(), "db"), "no answer")
}

func TestBadRepliesAreErrors(t *testing.T) {
	const header = "\x80\x01\x00\x02\x00\x00\x00\x0dget_table_req\x00\x00\x00\x00"
	for _, reply := range []string{
		"HTTP/1.1 400 Bad Request\r\n\r\n", header, header + "\x00", "\x80\x01\x00\x02\x00\x00\x00\x01x\x00\x00\x00\x00\x00",
		header + "\x0b\x00\x00\x7f\xff\xff\xff", header + "\x0f\x00\x00\x0c\x00\xff\xff\xff", header + "\x0f\x00\x00\x00\x00\xff\xff\xff",
		header + strings.Repeat("\x0c\x00\x00", 1000), header + "\x08\x00\x00\x00\x00\x00\x01\x00",
	} {
		f := serve(t, listen(), func(method string, conn net.Conn) error {
			if method == "set_ugi" {
				return errPass
			}
			_, _ = io.WriteString(conn, reply)
			return io.EOF
		})
		if _, err := client(t, at(f)).Table(t.Context(), "db", "t"); err == nil || errors.Is(err, errs.NotFound) {
			t.Errorf("%.60q: got %v", reply, err)
		}
	}
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	o := at(serve(t, tls.NewListener(listen(), certified.TLS), nil))
	o.TLS = &tls.Config{}
	mentions(t, client(t, o).EnsureDatabase(t.Context(), "db"), "certificate")
	o.TLS = certified.Client().Transport.(*http.Transport).TLSClientConfig
	testkit.Must(0, client(t, o).EnsureDatabase(t.Context(), "db"))
}

func TestOptions(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"HIVE_CONF_DIR", "HIVE_HOME", "SPARK_CONF_DIR", "SPARK_HOME", "HADOOP_CONF_DIR"} {
		t.Setenv(name, dir)
	}
	site := func(name, value string) {
		text := "<configuration><property><name>hive.metastore.uris</name><value>thrift://127.0.0.1, thrift://[::1]:9084</value></property>" +
			"<property><name>" + name + "</name><value>" + value + "</value></property></configuration>"
		testkit.Must(0, os.WriteFile(filepath.Join(dir, "hive-site.xml"), []byte(text), 0o666))
	}
	refused := func(o Options, text string) {
		t.Helper()
		_, err := New(o)
		if mentions(t, err, text); strings.Contains(err.Error(), "hunter2") {
			t.Fatal(err)
		}
	}
	refused(Options{}, "no metastore is named")
	refused(Options{ConfDir: dir}, "hive-site.xml")
	refused(Options{URIs: []string{"127.0.0.1:9083"}}, "thrift://")
	refused(Options{URIs: []string{"thrift://me:hunter2@127.0.0.1"}}, "thrift://")
	site("metastore.use.SSL", "true")
	if m := client(t, Options{}); strings.Join(m.addresses, " ") != "127.0.0.1:9083 [::1]:9084" || m.options.TLS == nil {
		t.Fatalf("got %v and %v", m.addresses, m.options.TLS)
	}
	site("hive.metastore.sasl.enabled", "true")
	refused(Options{}, "Kerberos")
	client(t, Options{URIs: []string{"thrift://127.0.0.1"}})
}
