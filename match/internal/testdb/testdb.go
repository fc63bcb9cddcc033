// Package testdb gives tests empty databases: SQLite files, and schemas on a
// real PostgreSQL server.
package testdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tickwire/tickwire/internal/testenv"
)

// SQLite returns the path of a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "match #1 100%.db") }

var (
	once     sync.Once
	address  string
	startErr error
	stop     = func() {}
)

// Postgres returns the URL of a new schema on the server that TICKWIRE_POSTGRES
// names, or else on a throwaway one that lasts until Stop.
func Postgres(t testing.TB) string {
	t.Helper()
	server := postgresServer(t)
	u, err := url.Parse(server)
	schema := "test_" + strings.ToLower(rand.Text())
	if err == nil {
		err = run(server, "CREATE SCHEMA "+schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run(server, "DROP SCHEMA "+schema+" CASCADE") })
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

func postgresServer(t testing.TB) string {
	t.Helper()
	if server := os.Getenv("TICKWIRE_POSTGRES"); server != "" {
		return server
	}
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb := testenv.Program(t, append(installed, "initdb")...)
	once.Do(func() { address, startErr = start(filepath.Dir(initdb), testenv.FreePort(t)) })
	if startErr != nil {
		t.Fatal("starting PostgreSQL: ", startErr)
	}
	return address
}

// Stop removes the throwaway server, if there is one. Call it from TestMain.
func Stop() { stop() }

func run(server, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

func start(bin, port string) (server string, err error) {
	dir, err := os.MkdirTemp("", "tickwire-postgres-")
	if err != nil {
		return "", err
	}
	stop = func() { _ = os.RemoveAll(dir) }
	password, passwordFile, data := rand.Text(), filepath.Join(dir, "password"), filepath.Join(dir, "data")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return "", err
	}
	initdb := exec.Command(filepath.Join(bin, "initdb"), "-D", data, "-U", "test", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8", "--no-locale", "--no-sync")
	if err := unprivileged(initdb, dir, passwordFile); err != nil {
		return "", err
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	var log testenv.Output
	postgres := exec.Command(filepath.Join(bin, "postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-c", "fsync=off", "-c", "shared_buffers=32MB")
	postgres.Stderr = &log
	if err := unprivileged(postgres, dir); err != nil {
		return "", err
	}
	if err := postgres.Start(); err != nil {
		return "", err
	}
	stop = func() {
		if postgres.Process.Signal(os.Interrupt) != nil {
			_ = postgres.Process.Kill()
		}
		_ = postgres.Wait()
		_ = os.RemoveAll(dir)
	}
	server = "postgres://test:" + password + "@127.0.0.1:" + port + "/postgres?sslmode=disable"
	for deadline := time.Now().Add(testenv.Patience); run(server, "SELECT 1") != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return "", fmt.Errorf("it never answered: %s", &log)
		}
	}
	return server, nil
}
