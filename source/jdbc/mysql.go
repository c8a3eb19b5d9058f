package jdbc

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/schema"
)

var mySQL = &dialect{
	prefix: "jdbc:mysql:", port: "3306", quoteMark: "`", fold: func(name string) string { return name },
	connector: func(a address) (driver.Connector, error) {
		config, err := mysqlConfig(a)
		if err != nil {
			return nil, err
		}
		return mysql.NewConnector(config)
	},
	describe: func(name string) sqlType {
		t := mysqlTypes[name]
		t.kind = cmp.Or(t.kind, schema.String)
		return t
	},
	// MySQL may compare a number and a string as doubles, which cannot tell large neighbours apart.
	bind: func(_ int, c *field, value string) (string, any) {
		if c.kind == schema.Decimal {
			return fmt.Sprintf("CAST(? AS DECIMAL(65,%d))", min(c.natural.Scale, 30)), value
		}
		if n, err := strconv.ParseInt(value, 10, 64); err == nil && (c.kind == schema.Int || c.kind == schema.Long) {
			return "?", n
		}
		return "?", value
	},
}

var mysqlTypes = map[string]sqlType{
	"BOOLEAN": {kind: schema.Boolean}, "BIT": {kind: schema.Long, bits: true}, "YEAR": {kind: schema.Int},
	"TINYINT": {kind: schema.Int}, "SMALLINT": {kind: schema.Int}, "MEDIUMINT": {kind: schema.Int}, "INT": {kind: schema.Int},
	"UNSIGNED TINYINT": {kind: schema.Int}, "UNSIGNED SMALLINT": {kind: schema.Int}, "UNSIGNED MEDIUMINT": {kind: schema.Int},
	"UNSIGNED INT": {kind: schema.Long}, "BIGINT": {kind: schema.Long}, "UNSIGNED BIGINT": {kind: schema.Decimal, digits: 20},
	"FLOAT": {kind: schema.Float}, "DOUBLE": {kind: schema.Double}, "DECIMAL": {kind: schema.Decimal},
	"DATE": {kind: schema.Date}, "TIME": {kind: schema.Time}, "DATETIME": {kind: schema.Timestamp}, "TIMESTAMP": {kind: schema.Timestamp},
	"BINARY": {kind: schema.Bytes}, "VARBINARY": {kind: schema.Bytes}, "GEOMETRY": {kind: schema.Bytes}, "VECTOR": {kind: schema.Bytes},
	"TINYBLOB": {kind: schema.Bytes}, "BLOB": {kind: schema.Bytes}, "MEDIUMBLOB": {kind: schema.Bytes}, "LONGBLOB": {kind: schema.Bytes},
}

func mysqlConfig(a address) (*mysql.Config, error) {
	if len(a.hosts) > 1 {
		return nil, errs.New(errs.Unsupported, "a MySQL URL may name only one host")
	}
	p, c := a.parameters, mysql.NewConfig()
	c.Net, c.Addr, c.DBName, c.User, c.Passwd = "tcp", a.first(), a.database, p.take("user"), p.take("password")
	c.Logger = &mysql.NopLogger{} // what it would print is also returned
	// The server gives up on a client that has not read for a minute, as one that waits for a commit may not.
	c.Params = map[string]string{"time_zone": "'+00:00'", "net_write_timeout": "3600"}
	millis, err := strconv.Atoi(cmp.Or(p.take("connecttimeout"), "10000"))
	if err != nil {
		return nil, errs.New(errs.Invalid, "connectTimeout must be a number of milliseconds")
	}
	c.Timeout = time.Duration(millis) * time.Millisecond
	for _, name := range []string{"servertimezone", "connectiontimezone"} {
		if !slices.Contains([]string{"", "UTC", "GMT", "Z", "ETC/UTC", "+00:00"}, strings.ToUpper(p.take(name))) {
			return nil, errs.New(errs.Unsupported, "%s must be UTC, in which a DATETIME is read: convert it in a query", name)
		}
	}
	asBoolean, err := p.flag("tinyint1isbit", true)
	if err = errors.Join(err, c.Apply(mysql.TinyInt1IsBool(asBoolean)), mysqlTLS(p, c, a.hosts[0])); err != nil {
		return nil, err
	}
	p.drop("useunicode characterencoding autoreconnect allowpublickeyretrieval sockettimeout tcpkeepalive usecursorfetch defaultfetchsize " +
		"useserverprepstmts cacheprepstmts prepstmtcachesize prepstmtcachesqllimit rewritebatchedstatements allowmultiqueries " +
		"uselegacydatetimecode usejdbccomplianttimezoneshift usecompression failoverreadonly maxreconnects")
	return c, p.refuseOthers()
}

func zeroDateIsNull(p parameters) (bool, error) {
	switch strings.ToLower(p.take("zerodatetimebehavior")) {
	case "", "exception":
		return false, nil
	case "converttonull", "convert_to_null":
		return true, nil
	}
	return false, errs.New(errs.Unsupported, "zeroDateTimeBehavior must be EXCEPTION or CONVERT_TO_NULL")
}

// mysqlTLS follows Connector/J, where sslMode beats the older parameters. The name of the PEM file's parameter is MariaDB's.
func mysqlTLS(p parameters, c *mysql.Config, host string) error {
	use, useErr := p.flag("usessl", true)
	require, requireErr := p.flag("requiressl", false)
	verify, verifyErr := p.flag("verifyservercertificate", false)
	if err := errors.Join(useErr, requireErr, verifyErr); err != nil {
		return err
	}
	if _, named := p["trustcertificatekeystoreurl"]; named {
		return errs.New(errs.Unsupported, "trustCertificateKeyStoreUrl is not supported: name a PEM file of the certificates in serverSslCert")
	}
	mode := strings.ToUpper(p.take("sslmode"))
	switch {
	case mode != "":
	case !use:
		mode = "DISABLED"
	case verify:
		mode = "VERIFY_CA"
	case require:
		mode = "REQUIRED"
	default:
		mode = "PREFERRED"
	}
	roots, err := readRoots(p.take("serversslcert"))
	switch mode {
	case "DISABLED":
	case "PREFERRED", "REQUIRED":
		c.TLS, c.AllowFallbackToPlaintext = &tls.Config{InsecureSkipVerify: true}, mode == "PREFERRED"
	case "VERIFY_CA":
		c.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(s tls.ConnectionState) error { return verifyChain(s.PeerCertificates, roots) }}
	case "VERIFY_IDENTITY":
		c.TLS = &tls.Config{RootCAs: roots, ServerName: host}
	default:
		return errs.New(errs.Invalid, "sslMode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	return err
}

// readRoots returns nil, which means the system's, if there is no file.
func readRoots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("serverSslCert: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, errs.New(errs.Invalid, "serverSslCert: %s has no PEM certificate", file)
	}
	return roots, nil
}

// verifyChain checks a server's certificate, whatever host it is for.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, issuer := range chain[1:] {
		options.Intermediates.AddCert(issuer)
	}
	_, err := chain[0].Verify(options)
	return err
}

// mysqlMayRecover knows a lost connection, and a server that is full or stopping.
func mysqlMayRecover(err error) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return errors.Is(err, mysql.ErrInvalidConn) || ok && (e.Number == 1040 || e.Number == 1053)
}
