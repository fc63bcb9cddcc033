//go:build !js

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	channel = "tickwire"
	// migrationLock is an advisory lock's key. It spells "tickwire".
	migrationLock = 0x7469636b77697265
	poolSize      = 8
	// topicsPerNotice keeps a payload under PostgreSQL's 8,000 bytes.
	topicsPerNotice = 30
)

func openPostgres(ctx context.Context, source string) (*database, error) {
	config, err := pgx.ParseConfig(source)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	for name, value := range map[string]string{
		"application_name": "tickwire",
		// A replica that freezes or is cut off must not hold its locks for ever.
		"idle_in_transaction_session_timeout": "10s",
		// While tables are small the planner prefers to scan them, and a
		// serializable scan conflicts with every write to the table.
		"enable_seqscan": "off",
		"jit":            "off",
	} {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	db := &database{
		writer: stdlib.OpenDB(*config, stdlib.OptionAfterConnect(commitDurably)), writing: sql.TxOptions{Isolation: sql.LevelSerializable},
		reader: stdlib.OpenDB(*config), reading: sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
		retryable: isConflict, lost: isLost, admit: admit, announce: notify,
	}
	for _, pool := range []*sql.DB{db.writer, db.reader} {
		pool.SetMaxOpenConns(poolSize)
		pool.SetMaxIdleConns(poolSize)
	}
	if err := preparePostgres(ctx, config, db.writer); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	conn, err := subscribe(ctx, config)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	db.stop = func() { stop(); <-done }
	go func() {
		defer close(done)
		db.listen(listening, config, conn)
	}()
	return db, nil
}

// commitDurably overrules a server that would acknowledge a commit before it is on disk.
// Every other choice waits for the disk, and is the operator's to make.
func commitDurably(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'")
	return err
}

// preparePostgres holds one lock over both the check and the migration, so that
// replicas can start together. Closing the connection frees it.
func preparePostgres(ctx context.Context, config *pgx.ConnConfig, db *sql.DB) error {
	lock, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer lock.Close(context.WithoutCancel(ctx))
	if _, err := lock.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return err
	}
	m, err := newMigrator(goose.DialectPostgres, db, "SELECT to_regclass($1) IS NOT NULL")
	if err != nil {
		return err
	}
	if err := m.refuseNewer(ctx); err != nil {
		return err
	}
	return m.up(ctx)
}

// isConflict recognises serialization_failure and deadlock_detected, after which
// the whole transaction is to be run again.
func isConflict(err error) bool {
	var failure *pgconn.PgError
	return errors.As(err, &failure) && (failure.Code == "40001" || failure.Code == "40P01")
}

// isLost recognises a connection that broke, or that the server ended, as in a restart
// or a failover. The pool tests only those that have been idle for a second.
func isLost(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.SeverityUnlocalized == "FATAL"
	}
	return errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.As(err, new(*net.OpError))
}

// admit uses a table's lock and not an advisory one, because LOCK alone among
// statements comes before the transaction's snapshot. Neither mode stops readers.
func admit(tx *transaction, alone bool) {
	if alone {
		tx.exec("LOCK TABLE " + versionTable + " IN EXCLUSIVE MODE")
	} else {
		tx.exec("LOCK TABLE " + versionTable + " IN ROW SHARE MODE")
	}
}

func notify(tx *transaction) {
	slices.Sort(tx.topics)
	tx.topics = slices.Compact(tx.topics)
	for topics := range slices.Chunk(tx.topics, topicsPerNotice) {
		tx.exec("SELECT pg_notify($1, $2)", channel, strings.Join(topics, "\n"))
	}
}

func subscribe(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// listen passes on what other replicas announce, and reconnects until ctx ends.
func (db *database) listen(ctx context.Context, config *pgx.ConnConfig, conn *pgx.Conn) {
	for {
		for conn != nil {
			if notice, err := conn.WaitForNotification(ctx); err == nil {
				db.Publish(strings.Split(notice.Payload, "\n")...)
			} else {
				_ = conn.Close(ctx)
				conn = nil
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			conn, _ = subscribe(ctx, config)
		}
	}
}
