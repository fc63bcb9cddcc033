//go:build !js

package sqlstore_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/internal/testdb"
)

// cutter stands before PostgreSQL. The next message that holds its word reaches the
// server, but the client's connection closes before the answer.
type cutter struct{ word atomic.Pointer[string] }

func (c *cutter) before(t *testing.T, source string) string {
	u := got(url.Parse(source))
	listener, target := got(net.Listen("tcp", "127.0.0.1:0")), u.Host
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go c.carry(client, target)
		}
	}()
	query := u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = listener.Addr().String(), query.Encode()
	return u.String()
}

func (c *cutter) carry(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	var cut atomic.Bool
	go func() {
		defer server.Close()
		_, _ = io.Copy(writer(func(message []byte) (int, error) {
			if word := c.word.Load(); word != nil && bytes.Contains(message, []byte(*word)) && c.word.CompareAndSwap(word, nil) {
				cut.Store(true)
			}
			return server.Write(message)
		}), client)
	}()
	_, _ = io.Copy(writer(func(answer []byte) (int, error) {
		if cut.Load() {
			return 0, io.EOF
		}
		return client.Write(answer)
	}), server)
}

type writer func([]byte) (int, error)

func (w writer) Write(b []byte) (int, error) { return w(b) }

func TestALostConnectionIsRetriedUnlessItsCommitWasSent(t *testing.T) {
	var c cutter
	source := testdb.Postgres(t)
	db := open(t, c.before(t, source))
	for word, unknown := range map[string]bool{"begin": false, "the-key": false, "commit\x00": true} {
		c.word.Store(&word)
		key := fmt.Sprintf("the-key-%x", word)
		err := db.Update(t.Context(), func(tx store.Tx) error {
			server := cmp.Or(tx.Servers().Get(key), &store.Server{})
			server.Matches++
			tx.Servers().Put(key, server)
			return nil
		})
		if (err != nil) != unknown || c.word.Load() != nil {
			t.Fatalf("cut at %q: got %v", word, err)
		}
		check(t, db.View(t.Context(), func(tx store.Tx) error {
			if server := tx.Servers().Get(key); server == nil || server.Matches != 1 {
				t.Errorf("cut at %q: the record is %+v", word, server)
			}
			return nil
		}))
	}
}

func TestAReadIsRetriedEvenIfItsCommitWasSent(t *testing.T) {
	var c cutter
	db := open(t, c.before(t, testdb.Postgres(t)))
	c.word.Store(new("commit"))
	check(t, db.View(t.Context(), func(tx store.Tx) error { tx.Count(); return nil }))
	if c.word.Load() != nil {
		t.Error("the connection was never cut")
	}
}

func TestPostgresWaitsForTheDisk(t *testing.T) {
	for given, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		source := testdb.Postgres(t)
		db := open(t, source+"&synchronous_commit="+given)
		got(openRaw(t, source).Exec("ALTER TABLE tickwire_settings ADD CHECK (current_setting('synchronous_commit') = '" + want + "')"))
		check(t, db.Update(t.Context(), func(tx store.Tx) error { tx.Settings().Put("k", &store.Setting{}); return nil }))
	}
}

func TestOverlappingReadsDoNotGrowSQLitesLog(t *testing.T) {
	path := testdb.SQLite(t)
	db := open(t, path)
	ctx, stop := context.WithCancel(t.Context())
	var reads sync.WaitGroup
	defer reads.Wait()
	defer stop()
	// Each read lasts until another has begun, unless none can.
	begun := make(chan struct{})
	for range 3 {
		reads.Go(func() {
			for ctx.Err() == nil {
				_ = db.View(ctx, func(tx store.Tx) error {
					tx.Count()
					time.Sleep(20 * time.Millisecond)
					select {
					case begun <- struct{}{}:
					default:
					}
					select {
					case <-begun:
					case <-time.After(200 * time.Millisecond):
					}
					return nil
				})
			}
		})
	}
	for i := range byte(40) {
		setting := &store.Setting{Secret: bytes.Repeat([]byte{i}, 768<<10)} // 1 MiB as JSON
		check(t, db.Update(ctx, func(tx store.Tx) error { tx.Settings().Put("k", setting); return nil }))
		if size := got(os.Stat(path + "-wal")).Size(); size > 16<<20 {
			t.Fatalf("after %d writes the log has %d bytes", i+1, size)
		}
	}
}

// A second process that found a migration pending goes on to run it, and then to record
// it. This one changes data, so nothing but the record can stop it from counting twice.
func TestAMigrationCannotTakeEffectTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, source string) {
		open(t, source)
		raw, dialect := openRaw(t, source), goose.DialectSQLite3
		if strings.Contains(source, "://") {
			dialect = goose.DialectPostgres
		}
		const change = "UPDATE tickwire_settings SET record = record || '+'"
		got(raw.Exec("INSERT INTO tickwire_settings VALUES ('k', '')"))
		files := fstest.MapFS{"09999_later.sql": {Data: []byte("-- +goose Up\n" + change + ";")}}
		got(got(goose.NewProvider(dialect, raw, files, goose.WithTableName("tickwire_schema"))).Up(t.Context()))

		second := got(raw.Begin())
		got(second.Exec(change))
		if _, err := second.Exec("INSERT INTO tickwire_schema (version_id, is_applied) VALUES (9999, TRUE)"); err == nil {
			t.Error("the same version was recorded again")
		}
		check(t, second.Rollback())
	})
}
