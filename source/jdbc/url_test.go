package jdbc

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
)

func TestPostgresURLs(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	c := testkit.Must(postgresConfig(testkit.Must(parseURL(Options{
		URL:  "jdbc:postgresql://a:6432,[::1]/my%20db?user=url&password=p%26'q&currentSchema=shop&sslmode=disable&targetServerType=primary",
		User: "it's me", Properties: map[string]string{"fetchSize": "10", "ApplicationName": "job"},
	}))))
	got := fmt.Sprintln(c.Host, c.Port, c.Fallbacks[0].Host, c.Fallbacks[0].Port, c.Database, c.User, c.Password,
		c.RuntimeParams["search_path"], c.RuntimeParams["application_name"], c.ValidateConnect != nil)
	if got != "a 6432 ::1 5432 my db it's me p&'q shop job true\n" {
		t.Errorf("got %s", got)
	}
	for query, want := range map[string]string{
		"": "optional", "ssl=false": "optional", "ssl": "verified", "ssl=true": "verified", "ssl=true&sslmode=require": "required",
		"ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory": "required", "sslmode=DISABLE": "off",
	} {
		c := testkit.Must(postgresConfig(testkit.Must(parseURL(Options{URL: "jdbc:postgresql://a/db?" + query}))))
		if got := protection(c.TLSConfig, len(c.Fallbacks) > 0); got != want {
			t.Errorf("%s: TLS is %s, want %s", query, got, want)
		}
	}
}

func TestMySQLURLs(t *testing.T) {
	for query, want := range map[string]string{
		"serverTimezone=UTC&useUnicode=yes": "optional", "useSSL=false": "off", "useSSL=true&requireSSL=true": "required",
		"verifyServerCertificate=true": "signed", "useSSL=false&sslMode=VERIFY_IDENTITY": "verified",
	} {
		c := testkit.Must(mysqlConfig(testkit.Must(parseURL(Options{URL: "jdbc:mysql://a/db?" + query, User: "me", Password: "p@/"}))))
		if got := protection(c.TLS, c.AllowFallbackToPlaintext); got != want || c.Addr+c.DBName+c.User+c.Passwd != "a:3306dbmep@/" {
			t.Errorf("%s: TLS is %s, want %s, in %+v", query, got, want, c)
		}
	}
}

func protection(c *tls.Config, optional bool) string {
	switch {
	case c == nil:
		return "off"
	case optional:
		return "optional"
	case !c.InsecureSkipVerify && c.ServerName == "a":
		return "verified"
	case c.VerifyConnection != nil:
		return "signed"
	}
	return "required"
}

func TestRefusalsKeepSecrets(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:oracle:thin:me/hunter2@127.0.0.1":                                 "must start with",
		"jdbc:mysql://me:hunter2@127.0.0.1:1/db":                                "not of the form",
		"jdbc:mysql://127.0.0.1:1?hunter2@db":                                   "name=value",
		"jdbc:mysql://127.0.0.1:1/db;password=hunter2":                          "not of the form",
		"jdbc:mysql://127.0.0.1:1/db?password=%hunter2":                         "not of the form",
		"jdbc:mysql://127.0.0.1:1/db?password=a&hunter2":                        "%26",
		"jdbc:mysql://127.0.0.1:1/db?clientCertificateKeyStorePassword=hunter2": "clientcertificatekeystorepassword is not supported",
		"jdbc:mysql://127.0.0.1:1/db?trustCertificateKeyStoreUrl=file:a":        "serverSslCert",
		"jdbc:mysql://127.0.0.1:1/db?serverTimezone=Asia/Tokyo":                 "must be UTC",
		"jdbc:mysql://127.0.0.1:1/db?zeroDateTimeBehavior=round":                "CONVERT_TO_NULL",
		"jdbc:postgresql://127.0.0.1:1/db?sslpassword=hunter2&sslmode=yes":      "sslmode is invalid",
		"jdbc:postgresql://127.0.0.1:1/db?sslfactory=com.example.Mine":          "Java code",
		"jdbc:postgresql://127.0.0.1:1/db?sessionInitStatement=hunter2":         "sessioninitstatement is not supported",
	} {
		_, err := Open(t.Context(), Options{URL: url, Password: "hunter2", Table: "t"})
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") || !errors.Is(err, errs.Invalid) && !errors.Is(err, errs.Unsupported) {
			t.Errorf("%s: got %v, want %s", url, err, want)
		}
	}
}

func TestAServerThatHangsUpIsUnavailable(t *testing.T) {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for _, d := range []*dialect{postgres, mySQL} {
		_, err := Open(t.Context(), Options{URL: d.prefix + "//" + listener.Addr().String() + "/db", User: "me", Password: "hunter2", Table: "t"})
		if !errors.Is(err, source.ErrUnavailable) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s got %v", d.prefix, err)
		}
	}
}
