//go:build !js

package sqlstore_test

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/sqlstore"
)

func TestMain(m *testing.M) {
	status := m.Run()
	testdb.Stop()
	os.Exit(status)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onBoth(t *testing.T, test func(t *testing.T, source string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, testdb.SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, testdb.Postgres(t)) })
}

func throughPgBouncer(t *testing.T, test func(t *testing.T, source string)) {
	for _, mode := range []string{"session", "transaction"} {
		t.Run("pgbouncer "+mode, func(t *testing.T) { test(t, testdb.PgBouncer(t, mode)) })
	}
}

func everywhere(t *testing.T, test func(t *testing.T, source string)) {
	onBoth(t, test)
	throughPgBouncer(t, test)
}

func open(t *testing.T, source string) store.Store {
	t.Helper()
	db, err := sqlstore.Open(t.Context(), source)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db.(store.Store)
}

func openRaw(t *testing.T, source string) *sql.DB {
	driver := "sqlite"
	if strings.Contains(source, "://") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, source)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Each writer adds a server only if it sees none. Anything weaker than
// serializable isolation lets several through.
func TestReplicasStartTogetherAndSerialize(t *testing.T) {
	everywhere(t, func(t *testing.T, source string) {
		replicas, errs := make([]store.Handle, 4), make([]error, 4)
		var wg sync.WaitGroup
		for i := range replicas {
			wg.Go(func() { replicas[i], errs[i] = sqlstore.Open(t.Context(), source) })
		}
		wg.Wait()
		check(t, errors.Join(errs...))
		for i, db := range replicas {
			defer db.Close()
			wg.Go(func() {
				errs[i] = db.(store.Store).Update(t.Context(), func(tx store.Tx) error {
					if len(tx.Fleet()) == 0 {
						time.Sleep(100 * time.Millisecond)
						tx.Servers().Put(fmt.Sprint(i), &store.Server{})
					}
					return nil
				})
			})
		}
		wg.Wait()
		check(t, errors.Join(errs...))
		check(t, replicas[0].(store.Store).View(t.Context(), func(tx store.Tx) error {
			if n := len(tx.Fleet()); n != 1 {
				t.Errorf("%d writers saw an empty table", n)
			}
			return nil
		}))
	})
}

func TestASlowTransactionIsNotStarved(t *testing.T) {
	everywhere(t, func(t *testing.T, source string) {
		db := open(t, source)
		add := func(pause time.Duration) error {
			return db.Update(t.Context(), func(tx store.Tx) error {
				server := cmp.Or(tx.Servers().Get("s"), &store.Server{})
				time.Sleep(pause)
				server.Matches++
				tx.Servers().Put("s", server)
				return nil
			})
		}
		slow := make(chan error, 1)
		go func() { slow <- add(100 * time.Millisecond) }()
		for len(slow) == 0 {
			check(t, add(0))
		}
		check(t, <-slow)
	})
}

func TestAFailedStatementFailsTheTransaction(t *testing.T) {
	onBoth(t, func(t *testing.T, source string) {
		db := open(t, source)
		_, err := openRaw(t, source).Exec("DROP TABLE tickwire_lobbies")
		check(t, err)
		err = db.Update(t.Context(), func(tx store.Tx) error {
			tx.Settings().Put("k", &store.Setting{})
			tx.Lobbies().Get("x")
			return match.ErrNotFound
		})
		if err == nil || errors.Is(err, match.ErrNotFound) {
			t.Errorf("a broken database passed for a missing record: %v", err)
		}
		check(t, db.View(t.Context(), func(tx store.Tx) error {
			if tx.Settings().Get("k") != nil {
				t.Error("half of the transaction was kept")
			}
			return nil
		}))
	})
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	onBoth(t, func(t *testing.T, source string) {
		raw := openRaw(t, source)
		_, err := raw.Exec("CREATE TABLE tickwire_schema (id INTEGER, version_id BIGINT, is_applied BOOLEAN, tstamp TIMESTAMP); " +
			"INSERT INTO tickwire_schema (id, version_id, is_applied) VALUES (1, 9999, TRUE)")
		check(t, err)
		before, _ := os.ReadFile(source)
		if _, err := sqlstore.Open(t.Context(), source); !errors.Is(err, sqlstore.ErrNewer) || !strings.Contains(err.Error(), "9999") {
			t.Fatalf("got %v", err)
		}
		after, _ := os.ReadFile(source)
		beside, _ := filepath.Glob(source + "-*")
		if _, err := raw.Exec("SELECT 1 FROM tickwire_players"); err == nil || !bytes.Equal(before, after) || len(beside) > 0 {
			t.Errorf("the database was changed; files beside it: %v", beside)
		}
	})
}

func TestWhatIsNotADatabaseIsRefused(t *testing.T) {
	const text = "date,home_team,away_team,home_score,away_score\n"
	path := filepath.Join(t.TempDir(), "results.csv")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	for source, want := range map[string]string{
		path:                            "not a database",
		filepath.Join(path+"x", "a.db"): "a.db",
		"":                              "no database",
	} {
		if _, err := sqlstore.Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", source, err)
		}
	}
	if after, _ := os.ReadFile(path); string(after) != text {
		t.Error("the file was changed")
	}
}

func TestPostgresRecoversFromLostConnections(t *testing.T) {
	source := testdb.Postgres(t)
	name := fmt.Sprint("cut", time.Now().UnixNano())
	listener, writer := open(t, source+"&application_name="+name), open(t, source)
	_, err := openRaw(t, source).Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1", name)
	check(t, err)
	changed, stop := listener.Watch("topic")
	defer stop()
	testenv.Eventually(t, "a signal and a read", func() bool {
		check(t, writer.Update(t.Context(), func(tx store.Tx) error { tx.Notify("topic"); return nil }))
		return len(changed) > 0 && listener.View(t.Context(), func(tx store.Tx) error { tx.Count(); return nil }) == nil
	})
}

func TestSignalsCrossPgBouncer(t *testing.T) {
	throughPgBouncer(t, func(t *testing.T, source string) {
		t.Parallel()
		listener, writer := open(t, source), open(t, source)
		changed, stop := listener.Watch("topic")
		defer stop()
		check(t, writer.Update(t.Context(), func(tx store.Tx) error { tx.Notify("topic"); return nil }))
		testenv.Eventually(t, "a signal", func() bool { return len(changed) > 0 })
	})
}

func TestSettingsHoldInEachTransactionAndNoLonger(t *testing.T) {
	const settings = "concat_ws(' ', current_setting('synchronous_commit'), current_setting('enable_seqscan'), current_setting('idle_in_transaction_session_timeout'))"
	source := testdb.PgBouncer(t, "transaction")
	db := open(t, source)
	raw := openRaw(t, source+"&default_query_exec_mode=simple_protocol")
	got(raw.Exec("ALTER TABLE tickwire_settings ADD CHECK (" + settings + " = 'on off 10s')"))
	for range 4 {
		check(t, db.Update(t.Context(), func(tx store.Tx) error { tx.Settings().Put("k", &store.Setting{}); return nil }))
		var left string
		check(t, raw.QueryRow("SELECT "+settings).Scan(&left))
		if left != "off on 0" {
			t.Fatalf("the pool's next client has the settings %q", left)
		}
	}
}
