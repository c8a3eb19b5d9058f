// Package hive is a [catalog.Catalog] on a Hive Metastore, which it reaches over Thrift, with or without TLS. It cannot use Kerberos.
package hive

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hudi-go/hudi/internal/errs"
)

// Options say how to reach a metastore.
type Options struct {
	// URIs such as thrift://host:9083 are tried in turn.
	URIs []string
	// ConfDir has a hive-site.xml, which supplies URIs and TLS where they are unset. With neither ConfDir nor URIs,
	// that file is looked for in HIVE_CONF_DIR, HIVE_HOME/conf, SPARK_CONF_DIR, SPARK_HOME/conf and HADOOP_CONF_DIR.
	ConfDir string
	// User owns new tables, and is who the metastore acts as. The default is HADOOP_USER_NAME, or else the process's user.
	User string
	// TLS, if not nil, secures the connection.
	TLS *tls.Config
	// Timeout limits each request. The default is Hive's, 10 minutes: a change of columns rewrites every partition.
	Timeout time.Duration
}

const connectTimeout = 20 * time.Second

// Metastore is a client. It is safe for concurrent use, and serves one request at a time.
type Metastore struct {
	options   Options
	addresses []string

	turn chan struct{} // holding it gives the use of what follows
	conn net.Conn      // nil until it is needed
	wire wire
	next int // the address that worked last, or is to be tried
}

// New returns a client that connects when it is used, and again after a failure.
func New(o Options) (*Metastore, error) {
	if err := o.completeFromSite(); err != nil {
		return nil, err
	}
	if len(o.URIs) == 0 {
		return nil, errs.New(errs.Invalid, "no metastore is named: give a URI such as thrift://host:9083, or set HIVE_CONF_DIR")
	}
	if o.Timeout < 0 {
		return nil, errs.New(errs.Invalid, "the metastore's timeout cannot be negative")
	}
	m := &Metastore{turn: make(chan struct{}, 1)}
	for _, uri := range o.URIs {
		u, err := url.Parse(strings.TrimSpace(uri))
		if err != nil || u.Scheme != "thrift" || u.Hostname() == "" || u.User != nil {
			return nil, errs.New(errs.Invalid, "a metastore's URI must be like thrift://host:9083") // it may hold a password
		}
		m.addresses = append(m.addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9083")))
	}
	if o.User = cmp.Or(o.User, os.Getenv("HADOOP_USER_NAME")); o.User == "" {
		if current, err := user.Current(); err == nil {
			o.User = current.Username
		}
	}
	o.User, o.Timeout = cmp.Or(o.User, "hudi"), cmp.Or(o.Timeout, 10*time.Minute)
	m.options = o
	return m, nil
}

// Close waits for any request, and ends the connection.
func (m *Metastore) Close() error {
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	m.disconnect()
	return nil
}

func (m *Metastore) disconnect() {
	if m.conn != nil {
		_ = m.conn.Close() // nothing is left to send
		m.conn = nil
	}
}

// exceptions give a class to some of those that a method declares, by their field in its result.
type exceptions map[int16]error

// call returns a method's result, whose field 0 is its value. Every method that we use can safely be repeated.
func (m *Metastore) call(ctx context.Context, method string, args record, classes exceptions) (record, error) {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var failures []error
	// A connection that has been idle may have been dropped, which counts against no address.
	for tried := 0; tried < len(m.addresses); {
		var err error
		wasIdle := m.conn != nil
		if !wasIdle {
			err = m.connect(ctx)
		}
		if err == nil {
			var answer reply
			if answer, err = m.exchange(ctx, m.options.Timeout, method, args); err == nil {
				return answer.body, answer.err(method, classes)
			}
		}
		if m.disconnect(); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !wasIdle {
			failures = append(failures, fmt.Errorf("the metastore at %s: %w", m.addresses[m.next], err))
			tried, m.next = tried+1, (m.next+1)%len(m.addresses)
		}
	}
	return nil, errors.Join(failures...)
}

func (m *Metastore) connect(ctx context.Context) (err error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	dial := dialer.DialContext
	if m.options.TLS != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: m.options.TLS}).DialContext
	}
	if m.conn, err = dial(ctx, "tcp", m.addresses[m.next]); err != nil {
		return err
	}
	m.wire = newWire(m.conn)
	// Like Java's client, go on if the metastore will not act as our user.
	_, err = m.exchange(ctx, min(connectTimeout, m.options.Timeout), "set_ugi", record{1: m.options.User, 2: listOf[string](nil)})
	if errors.Is(err, io.EOF) {
		return errors.New("it closed the connection, as one does that wants Kerberos or TLS")
	}
	return err
}

func newWire(conn net.Conn) wire {
	return wire{thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(conn), &thrift.TConfiguration{TBinaryStrictRead: new(true)})}
}

type reply struct {
	kind thrift.TMessageType
	body record
}

func (m *Metastore) exchange(ctx context.Context, timeout time.Duration, method string, args record) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn := m.conn
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })() // which fails the read or write
	var answered string
	if err = m.wire.send(ctx, method, thrift.CALL, args); err == nil {
		answered, r.kind, r.body, err = m.wire.receive(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return r, fmt.Errorf("no answer to %s in %v", method, timeout)
	case err == nil && answered != method:
		return r, fmt.Errorf("it answered %q to %s", answered, method)
	}
	return r, err
}

var errUnknownMethod = errors.New("unknown method")

// err returns the exception that the server threw. Each kind has its message in field 1.
func (r reply) err(method string, classes exceptions) error {
	thrown, class := r.body, error(nil)
	if r.kind != thrift.EXCEPTION {
		thrown = nil
		for id := range r.body {
			if id != 0 {
				thrown, class = field[record](r.body, id), classes[id]
			}
		}
	} else if field[int32](thrown, 2) == thrift.UNKNOWN_METHOD {
		class = errUnknownMethod
	}
	if thrown == nil {
		return nil
	}
	err := fmt.Errorf("the metastore refused %s: %s", method, field[string](thrown, 1))
	if class != nil {
		return errs.New(class, "%w", err)
	}
	return err
}
