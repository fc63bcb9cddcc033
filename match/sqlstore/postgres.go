//go:build !js

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Nothing here outlasts its transaction, since a pooler such as PgBouncer may give the
// next one another session. Prepared statements and LISTEN are for direct connections.

const (
	// migrationLock is an advisory lock's key. It spells "tickwire".
	migrationLock = 0x7469636b77697265
	poolSize      = 8
)

func openPostgres(ctx context.Context, source string) (*database, error) {
	config, err := parsePostgres(source)
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tickwire")
	lock, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer lock.Close(context.WithoutCancel(ctx))
	pooled, err := isPooled(ctx, lock)
	if err != nil {
		return nil, err
	}
	if pooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	db := &database{
		writer: stdlib.OpenDB(*config), writing: sql.TxOptions{Isolation: sql.LevelSerializable},
		reader: stdlib.OpenDB(*config), reading: sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true},
		retryable: isConflict, lost: isLost, prologues: postgresPrologues(config), announce: notify,
	}
	for _, pool := range []*sql.DB{db.writer, db.reader} {
		pool.SetMaxOpenConns(poolSize)
		pool.SetMaxIdleConns(poolSize)
	}
	err = preparePostgres(ctx, lock, db.writer)
	if err == nil {
		err = db.follow(ctx, config, pooled)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// isPooled knows a pooler by the process id that it makes up for each client.
func isPooled(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid uint32
	err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

func postgresPrologues(config *pgx.ConnConfig) prologues {
	var settings string
	for name, value := range map[string]string{
		// A replica that freezes or is cut off must not hold its locks for ever.
		"idle_in_transaction_session_timeout": "10s",
		// While tables are small the planner prefers to scan them, and a
		// serializable scan conflicts with every write to the table.
		"enable_seqscan": "off",
		"jit":            "off",
	} {
		if config.RuntimeParams[name] == "" {
			settings += fmt.Sprintf("SET LOCAL %s = '%s'; ", name, value)
		}
	}
	// A table's lock, unlike an advisory one, comes before the transaction's snapshot.
	// Neither mode stops readers.
	const lock = "LOCK TABLE " + versionTable
	// This overrules a server that would acknowledge a commit before it is on disk.
	// Every other choice waits for the disk, and is the operator's to make.
	const durably = "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
	return prologues{
		read:       settings,
		write:      settings + lock + " IN ROW SHARE MODE; " + durably,
		writeAlone: settings + lock + " IN EXCLUSIVE MODE; " + durably,
	}
}

// preparePostgres holds one lock over both the check and the migration, so that
// replicas can start together.
func preparePostgres(ctx context.Context, lock *pgx.Conn, db *sql.DB) error {
	holder, err := lock.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = holder.Rollback(ctx) }()
	if _, err := holder.Exec(ctx, fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", int64(migrationLock))); err != nil {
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
