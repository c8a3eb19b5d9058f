package jdbc

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

var postgres = &dialect{
	prefix: "jdbc:postgresql:", port: "5432", quoteMark: `"`, fold: foldASCII,
	connector: func(a address) (driver.Connector, error) {
		config, err := postgresConfig(a)
		if err != nil {
			return nil, err
		}
		return stdlib.GetConnector(*config), nil
	},
	describe: func(name string) sqlType {
		element, array := strings.CutPrefix(name, "_")
		t := postgresTypes[element]
		t.kind, t.array = cmp.Or(t.kind, schema.String), array
		return t
	},
	bind: func(n int, c *field, value string) (string, any) {
		if c.zoned {
			value += "+00"
		}
		return "$" + strconv.Itoa(n), value // the server parses text as the column's type
	},
}

var postgresTypes = map[string]sqlType{
	"BOOL": {kind: schema.Boolean}, "INT2": {kind: schema.Int}, "INT4": {kind: schema.Int}, "INT8": {kind: schema.Long},
	"OID": {kind: schema.Long}, "FLOAT4": {kind: schema.Float}, "FLOAT8": {kind: schema.Double}, "NUMERIC": {kind: schema.Decimal},
	"BYTEA": {kind: schema.Bytes}, "DATE": {kind: schema.Date}, "TIME": {kind: schema.Time},
	"TIMESTAMP": {kind: schema.Timestamp}, "TIMESTAMPTZ": {kind: schema.Timestamp, zoned: true},
}

// foldASCII lowers only the letters that PostgreSQL does.
func foldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// libpqNames are the parameters of the JDBC driver that libpq has too.
var libpqNames = map[string]string{
	"user": "user", "sslmode": "sslmode", "sslcert": "sslcert", "sslkey": "sslkey", "sslrootcert": "sslrootcert",
	"sslpassword": "sslpassword", "sslnegotiation": "sslnegotiation", "channelbinding": "channel_binding", "options": "options",
	"currentschema": "search_path", "applicationname": "application_name", "connecttimeout": "connect_timeout",
}

var serverTypes = map[string]string{
	"any": "any", "primary": "read-write", "master": "read-write", "secondary": "read-only", "slave": "read-only",
	"prefersecondary": "prefer-standby", "preferslave": "prefer-standby",
}

func postgresConfig(a address) (*pgx.ConnConfig, error) {
	p := a.parameters
	settings := map[string]string{"host": strings.Join(a.hosts, ","), "port": strings.Join(a.ports, ","), "dbname": a.database, "connect_timeout": "10"}
	for name, libpq := range libpqNames {
		if value := p.take(name); value != "" {
			settings[libpq] = value
		}
	}
	if err := postgresTLS(p, settings); err != nil {
		return nil, err
	}
	if wanted := p.take("targetservertype"); wanted != "" {
		settings["target_session_attrs"] = cmp.Or(serverTypes[strings.ToLower(wanted)], wanted)
	}
	password := p.take("password")
	p.drop("tcpkeepalive tcpnodelay sockettimeout logintimeout cancelsignaltimeout preparethreshold preparedstatementcachequeries " +
		"preparedstatementcachesizemib defaultrowfetchsize rewritebatchedinserts binarytransfer stringtype readonly loggerlevel " +
		"loggerfile assumeminserverversion loadbalancehosts hostrecheckseconds")
	if err := p.refuseOthers(); err != nil {
		return nil, err
	}
	var text strings.Builder
	for name, value := range settings {
		fmt.Fprintf(&text, "%s='%s' ", name, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
	}
	config, err := pgx.ParseConfig(text.String())
	if e, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		e.ConnString = "the URL's parameters" // in place of them: sslpassword is one
	}
	if err != nil {
		return nil, errs.New(errs.Invalid, "%s", err)
	}
	config.Password = cmp.Or(password, config.Password)
	// A cached statement fails once its table has changed, and does not survive a pooler.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	// Arrays come as text, in the session's style.
	config.RuntimeParams["timezone"], config.RuntimeParams["datestyle"] = "UTC", "ISO"
	return config, nil
}

// postgresTLS follows the JDBC driver, in which ssl=true verifies the host, and sslmode=require nothing.
func postgresTLS(p parameters, settings map[string]string) error {
	_, named := p["ssl"]
	ssl, err := p.flag("ssl", named)
	if err != nil {
		return err
	}
	mode := strings.ToLower(settings["sslmode"])
	if mode == "" && ssl {
		mode = "verify-full"
	}
	switch strings.TrimPrefix(p.take("sslfactory"), "org.postgresql.ssl.") {
	case "", "LibPQFactory", "jdbc4.LibPQFactory", "DefaultJavaSSLFactory":
	case "NonValidatingFactory":
		if strings.HasPrefix(mode, "verify") {
			mode = "require"
		}
	default:
		return errs.New(errs.Unsupported, "the sslfactory is Java code: use sslmode and sslrootcert")
	}
	if mode != "" {
		settings["sslmode"] = mode
	}
	return nil
}

// postgresMayRecover knows the codes of a lost connection, a server that is stopping, starting or full, and a standby's conflict.
func postgresMayRecover(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "57P0") || e.Code == "53300" || e.Code == "40001")
}
