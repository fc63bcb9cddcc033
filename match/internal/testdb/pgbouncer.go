package testdb

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tickwire/tickwire/internal/testenv"
)

// Round robin gives each transaction another connection, as a busy pool would.
const pgBouncerConfig = `[databases]
%s = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = plain
auth_file = users.txt
pool_mode = %s
server_round_robin = 1
`

// PgBouncer returns the URL of a new database behind a PgBouncer, in the pool mode
// "session" or "transaction". The database's own synchronous_commit is off.
func PgBouncer(t testing.TB, mode string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program := testenv.Program(t, "pgbouncer", "/usr/sbin/pgbouncer")
	server := postgresServer(t)
	target, err := pgx.ParseConfig(server)
	check(err)
	name := "test_" + strings.ToLower(rand.Text())
	check(run(server, "CREATE DATABASE "+name))
	t.Cleanup(func() { _ = run(server, "DROP DATABASE "+name+" WITH (FORCE)") })
	check(run(server, "ALTER DATABASE "+name+" SET synchronous_commit = off"))

	dir, err := os.MkdirTemp("", "tickwire-pgbouncer-") // another user cannot enter t.TempDir
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	port := testenv.FreePort(t)
	config, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users.txt")
	check(os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig, name, target.Host, target.Port, port, mode), 0o600))
	check(os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", target.User, target.Password), 0o600))
	cmd := exec.Command(program, config)
	check(unprivileged(cmd, dir, config, users))
	testenv.StartCommand(t, cmd).Match("process up")

	u := url.URL{Scheme: "postgres", User: url.UserPassword(target.User, target.Password), Host: "127.0.0.1:" + port, Path: name, RawQuery: "sslmode=disable"}
	return u.String()
}
