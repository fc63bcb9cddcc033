//go:build !js

package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/matchmaker"
)

// Open opens a database and brings its schema up to date. The source is a postgres://
// URL, libpq's keywords such as "host=db dbname=game", or else the path of a SQLite file,
// which is made if it is missing. No error holds the password.
func Open(ctx context.Context, source string) (matchmaker.Store, error) {
	open := openSQLite
	if IsPostgres(source) {
		open = openPostgres
	}
	db, err := open(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return db, nil
}

// database is what SQLite and PostgreSQL share, with fields for how they differ.
type database struct {
	store.Topics
	writer, reader   *sql.DB
	writing, reading sql.TxOptions
	// retryable recognises the failures that another transaction caused.
	retryable func(error) bool
	// lost, if set, recognises a connection that has broken.
	lost      func(error) bool
	prologues prologues
	// announce, if set, tells other replicas of topics when tx commits.
	announce func(tx *transaction)
	// tidy, if set, follows each transaction that wrote.
	tidy func(context.Context)
	// stop, if set, ends background work.
	stop func()
}

// prologues are the statements, if any, that begin each kind of transaction. writeAlone
// waits until no other writer is running, and keeps others out.
type prologues struct{ read, write, writeAlone string }

func (p prologues) choose(readOnly, alone bool) string {
	switch {
	case readOnly:
		return p.read
	case alone:
		return p.writeAlone
	}
	return p.write
}

const (
	// A long transaction can lose to a stream of short ones for ever, so after
	// this many attempts it runs alone, where it has nobody to lose to.
	hopefulAttempts = 3
	maxAttempts     = 10
)

func (db *database) Update(ctx context.Context, f func(store.Tx) error) error {
	err := db.retry(ctx, db.writer, &db.writing, f)
	if err == nil && db.tidy != nil {
		db.tidy(ctx)
	}
	return err
}

func (db *database) View(ctx context.Context, f func(store.Tx) error) error {
	return db.retry(ctx, db.reader, &db.reading, f)
}

func (db *database) retry(ctx context.Context, pool *sql.DB, options *sql.TxOptions, f func(store.Tx) error) error {
	for attempt := 1; ; attempt++ {
		conn, err := pool.Conn(ctx)
		if err != nil {
			return err
		}
		committing, err := db.attempt(ctx, conn, options, attempt > hopefulAttempts, f)
		if err == nil || attempt == maxAttempts {
			return err
		}
		// A transaction dies with its connection, unless the commit was on its way.
		// That one may have taken effect, and must not be run again if it wrote.
		if undone := (!committing || options.ReadOnly) && db.lost != nil && db.lost(err); !undone && !db.retryable(err) {
			return err
		}
		select {
		case <-time.After(rand.N(time.Millisecond << attempt)):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

func (db *database) attempt(ctx context.Context, conn *sql.Conn, options *sql.TxOptions, alone bool, f func(store.Tx) error) (committing bool, err error) {
	defer conn.Close()
	// Cancelling a query costs its connection, so a caller that goes away does
	// not interrupt a transaction that has begun. Its deadline still does.
	running := context.WithoutCancel(ctx)
	if deadline, ok := ctx.Deadline(); ok {
		var stop context.CancelFunc
		running, stop = context.WithDeadline(running, deadline)
		defer stop()
	}
	sqlTx, err := conn.BeginTx(running, options)
	if err != nil {
		return false, err
	}
	defer func() { _ = sqlTx.Rollback() }()
	tx := &transaction{ctx: running, sql: sqlTx}
	if prologue := db.prologues.choose(options.ReadOnly, alone); prologue != "" {
		tx.exec(prologue)
	}
	if err = f(tx); err == nil && db.announce != nil {
		db.announce(tx)
	}
	if tx.err != nil {
		return false, tx.err
	} else if err != nil {
		return false, err
	}
	if err := sqlTx.Commit(); err != nil {
		return true, err
	}
	db.Publish(tx.topics...)
	return true, nil
}

func (db *database) Close() error {
	if db.stop != nil {
		db.stop()
	}
	return errors.Join(db.reader.Close(), db.writer.Close())
}
