package hive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hudi-go/hudi/internal/testkit"
)

// fake is a metastore of one database and one table.
type fake struct {
	uri string

	mu         sync.Mutex
	database   bool
	table      record
	partitions map[string]record
	// last has the arguments of each method's last call.
	last map[string]record
	// intercept can answer in the server's place, and ends the connection by returning an error other than errPass.
	intercept func(method string, conn net.Conn) error
}

var errPass = errors.New("pass")

func listen() net.Listener { return testkit.Must(net.Listen("tcp", "127.0.0.1:0")) }

func serve(t *testing.T, listener net.Listener, intercept func(string, net.Conn) error) *fake {
	f := &fake{uri: "thrift://" + listener.Addr().String(), partitions: map[string]record{}, last: map[string]record{}, intercept: intercept}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go f.converse(t.Context(), conn)
		}
	}()
	return f
}

func (f *fake) converse(ctx context.Context, conn net.Conn) {
	defer conn.Close() //nolint:errcheck // the client notices
	for w := newWire(conn); ; {
		method, _, args, err := w.receive(ctx)
		if err != nil {
			return
		}
		if err = errPass; f.intercept != nil {
			err = f.intercept(method, conn)
		}
		if errors.Is(err, errPass) {
			err = w.send(ctx, method, thrift.REPLY, f.answer(method, args))
		}
		if err != nil {
			return
		}
	}
}

func (f *fake) answer(method string, args record) record {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last[method] = args
	throw := func(id int16, condition bool) record {
		if condition {
			return record{id: record{1: "no"}}
		}
		return record{}
	}
	switch method {
	case "get_database":
		return throw(1, !f.database)
	case "create_database":
		f.database = true
	case "get_table", "get_table_req":
		if f.table == nil {
			return throw(2, true)
		} else if method == "get_table" {
			return record{0: f.table}
		}
		return record{0: record{1: f.table}}
	case "create_table":
		if f.table != nil {
			return throw(1, true)
		}
		f.table = field[record](args, 1)
	case "alter_table_with_environment_context":
		f.table = field[record](args, 3)
	case "add_partitions_req":
		for _, p := range list[record](field[record](args, 1), 3) {
			f.partitions[fmt.Sprint(list[string](p, 1))] = p
		}
	case "drop_partition":
		name := fmt.Sprint(list[string](args, 3))
		defer delete(f.partitions, name)
		return throw(1, f.partitions[name] == nil)
	case "get_partition_names":
		return record{0: listOf(slices.Collect(maps.Keys(f.partitions)))}
	case "get_partitions_by_names":
		var found []record
		for _, name := range list[string](args, 3) {
			found = append(found, f.partitions[name])
		}
		return record{0: listOf(found)}
	}
	return record{}
}

func (f *fake) argumentsOf(method string) record {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last[method]
}
