//go:build !js

package sqlstore

import (
	"context"
	"os"
	"sync/atomic"
	"time"
)

const (
	// maxWAL is four times the size at which SQLite tries a checkpoint by itself.
	maxWAL = 16 << 20
	// gapWait is how long writing may pause for the reads under way to end.
	gapWait = 5 * time.Second
)

// checkpointer bounds SQLite's write-ahead log. SQLite can start the log again only when
// nobody is reading it, so under reads that always overlap it would grow for ever.
type checkpointer struct {
	db  *database
	wal string
	// left is the log's size after the last try, which another process's read may have foiled.
	left atomic.Int64
}

func (c *checkpointer) size() int64 {
	info, err := os.Stat(c.wal)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (c *checkpointer) due() bool { return c.size() > c.left.Load()+maxWAL }

// run empties a log that is too long. It follows a commit, which its failure does not undo.
func (c *checkpointer) run(ctx context.Context) {
	if !c.due() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	waiting, stop := context.WithTimeout(ctx, gapWait)
	defer stop()
	writer, err := c.db.writer.Conn(waiting)
	if err != nil {
		return
	}
	defer writer.Close()
	if !c.due() {
		return
	}
	defer func() { c.left.Store(c.size()) }()
	// Holding all of their connections makes a gap between the reads.
	for range sqliteReaders {
		reader, err := c.db.reader.Conn(waiting)
		if err != nil {
			return
		}
		defer reader.Close()
	}
	// Another process may read for long, as a backup does, so it is hardly waited for.
	_, _ = writer.ExecContext(ctx, "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)")
	_, _ = writer.ExecContext(ctx, "PRAGMA "+busyTimeout)
}
