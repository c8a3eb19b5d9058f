package servers

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
)

// Database is a running PostgreSQL, ready for logical replication.
type Database struct {
	*sql.DB
	// URL is for JDBC, and names the database "postgres".
	URL, User, Password string

	port string
}

// Postgres starts a server whose time zone is not UTC, so that nothing can pass by taking it to be.
func Postgres(t testing.TB) *Database {
	t.Helper()
	bin, port := installed(t, "postgresql/bin"), freePort(t)
	dir, err := os.MkdirTemp("", "postgres") // only its owner can enter the test's own folder
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	data, secret := filepath.Join(dir, "data"), filepath.Join(dir, "password")
	check(t, os.WriteFile(secret, []byte(password), 0o644))
	var asUser []string
	if os.Geteuid() == 0 { // which PostgreSQL refuses to run as
		check(t, os.Chown(dir, 65534, 65534))
		asUser = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=QUIT"}
	}
	command := func(program string, args ...string) *exec.Cmd {
		args = append(append(asUser[:len(asUser):len(asUser)], filepath.Join(bin, program)), args...)
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		return cmd
	}
	initdb := command("initdb", "--pgdata", data, "--username", user, "--pwfile", secret, "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	db, err := sql.Open("pgx", "postgres://"+user+":"+password+"@127.0.0.1:"+port+"/postgres?sslmode=disable")
	check(t, err)
	server := command("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-F",
		"-c", "unix_socket_directories=", "-c", "wal_level=logical", "-c", "timezone=<+0530>-05:30")
	start(t, server, db.Ping)
	t.Cleanup(func() {
		// A server that is killed leaves its shared memory behind.
		_, _ = db.Close(), server.Process.Signal(syscall.SIGQUIT)
		for deadline := time.Now().Add(10 * time.Second); exists(data, "postmaster.pid") == nil && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
	})
	return &Database{DB: db, URL: "jdbc:postgresql://127.0.0.1:" + port + "/postgres", User: user, Password: password, port: port}
}

// Run executes statements, in one transaction.
func (d *Database) Run(t testing.TB, statements string) {
	t.Helper()
	_, err := d.ExecContext(t.Context(), statements)
	check(t, err)
}
