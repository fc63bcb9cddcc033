//go:build !js

package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"

	"github.com/tickwire/tickwire/internal/private"
)

const (
	// The result codes of a lock that was held too long, and of one raced for too often.
	sqliteBusy, sqliteProtocol = 5, 15

	busyTimeout   = "busy_timeout(10000)"
	sqliteReaders = 4
)

func openSQLite(ctx context.Context, path string) (*database, error) {
	if path == ":memory:" {
		return nil, errors.New(`":memory:" is not a file; a matchmaker with no store keeps its records in memory`)
	}
	if err := checkPath(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=" + busyTimeout}
	db := &database{retryable: func(err error) bool {
		var failure *sqlite.Error
		return errors.As(err, &failure) && (failure.Code()&0xff == sqliteBusy || failure.Code() == sqliteProtocol)
	}}
	// A writer takes the lock as it begins: one that first reads and then asks
	// for it fails at once, without waiting. FULL makes each commit durable, which
	// on macOS also takes fullfsync.
	if db.writer, err = sql.Open("sqlite", uri.String()+"&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"); err != nil {
		return nil, err
	}
	db.writer.SetMaxOpenConns(1)
	if db.reader, err = sql.Open("sqlite", uri.String()+"&_pragma=query_only(1)"); err != nil {
		return nil, errors.Join(err, db.writer.Close())
	}
	db.reader.SetMaxOpenConns(sqliteReaders)
	db.reader.SetMaxIdleConns(sqliteReaders)
	if err := prepareSQLite(ctx, db.writer); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // the log is beside the file, not the link
	}
	db.tidy = (&checkpointer{db: db, wal: path + "-wal"}).run
	return db, nil
}

// creating keeps this process from locking a file that createPrivate has open. Closing
// any descriptor of a file drops all of the process's POSIX locks on it.
var creating sync.Mutex

// createPrivate makes a missing file, which SQLite would make readable by everyone.
func createPrivate(path string) error {
	creating.Lock()
	defer creating.Unlock()
	file, err := private.Create(path)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func prepareSQLite(ctx context.Context, db *sql.DB) error {
	m, err := newMigrator(goose.DialectSQLite3, db, "SELECT count(*) > 0 FROM sqlite_schema WHERE name = $1")
	if err != nil {
		return err
	}
	// Goose has no lock for SQLite. Of two processes that start together, one
	// fails inside a transaction, at the latest as it records the version, and then
	// finds the work done.
	for attempt := 1; ; attempt++ {
		if err := m.refuseNewer(ctx); err != nil {
			return err
		}
		if _, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err == nil {
			err = m.up(ctx)
		}
		if err == nil || attempt == 5 || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
	}
}
