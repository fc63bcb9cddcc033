//go:build !js

package sqlstore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "tickwire"
	// topicsPerNotice keeps a payload under PostgreSQL's 8,000 bytes.
	topicsPerNotice = 30
	pollInterval    = 2 * time.Second
)

func notify(tx *transaction) {
	slices.Sort(tx.topics)
	tx.topics = slices.Compact(tx.topics)
	for topics := range slices.Chunk(tx.topics, topicsPerNotice) {
		tx.exec("SELECT pg_notify($1, $2)", channel, strings.Join(topics, "\n"))
	}
}

// follow starts to tell watchers of what other replicas change, until db is closed.
func (db *database) follow(ctx context.Context, config *pgx.ConnConfig, pooled bool) error {
	work := db.poll
	if !pooled {
		conn, err := subscribe(ctx, config)
		if err != nil {
			return err
		}
		work = func(ctx context.Context) { db.listen(ctx, config, conn) }
	}
	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	db.stop = func() { stop(); <-done }
	go func() {
		defer close(done)
		work(following)
	}()
	return nil
}

// poll has every watcher look for itself. Through a pooler, LISTEN succeeds but may hear nothing.
func (db *database) poll(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
			db.PublishAll()
		}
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
