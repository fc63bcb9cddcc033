//go:build !js

package sqlstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/save"
)

// OpenSaves opens a database as [Open] does, as a store of rooms that a fleet can share. Each server
// needs a name of its own that outlasts a restart, since it then opens the rooms that it was running.
func OpenSaves(ctx context.Context, source, server string) (Saves, error) {
	if server == "" {
		return nil, errors.New("opening the database: the server has no name; give each its own, such as its host name")
	}
	db, err := Open(ctx, source)
	if err != nil {
		return nil, err
	}
	return saves{db.(*database), server}, nil
}

type saves struct {
	db     *database
	server string
}

func (s saves) Close() error { return s.db.Close() }

// roomKey is never empty, which a driver may send as NULL.
func roomKey(room string) []byte { return []byte("/" + room) }

func (s saves) blobs(ctx context.Context, query string, arg any) (found [][]byte, err error) {
	err = s.db.View(ctx, func(tx store.Tx) error {
		found = nil
		tx.(*transaction).each(func(rows *sql.Rows) error {
			found = append(found, nil)
			return rows.Scan(&found[len(found)-1])
		}, query, arg)
		return nil
	})
	return found, err
}

func (s saves) Read(ctx context.Context, room string) ([][]byte, error) {
	found, err := s.blobs(ctx, "SELECT record FROM tickwire_room_records WHERE room = $1 ORDER BY number", roomKey(room))
	if err == nil && found == nil {
		err = fmt.Errorf("no saved room %q: %w", room, fs.ErrNotExist)
	}
	return found, err
}

func (s saves) Claimed(ctx context.Context) (rooms []string, err error) {
	keys, err := s.blobs(ctx, "SELECT room FROM tickwire_room_claims WHERE server = $1 ORDER BY room", s.server)
	for _, key := range keys {
		rooms = append(rooms, string(key[1:]))
	}
	return rooms, err
}

var putClaim = upsert("tickwire_room_claims", []string{"room"}, []string{"server", "token"})

func (s saves) Claim(ctx context.Context, room string) (save.Claim, error) {
	c := &claim{db: s.db, room: roomKey(room), token: rand.Text()}
	return c, s.db.Update(ctx, func(tx store.Tx) error {
		tx.(*transaction).exec(putClaim, c.room, s.server, c.token)
		return nil
	})
}

func (s saves) Write(ctx context.Context, room string, record []byte) error {
	key := roomKey(room)
	return s.db.Update(ctx, func(tx store.Tx) error {
		if tx.(*transaction).number("SELECT count(*) FROM tickwire_room_claims WHERE room = $1", key) > 0 {
			return save.ErrClaimed
		}
		replaceRecords(tx.(*transaction), key, record)
		return nil
	})
}

const (
	deleteRecords = "DELETE FROM tickwire_room_records WHERE room = $1"
	insertRecord  = "INSERT INTO tickwire_room_records (room, number, record) VALUES ($1, $2, $3)"
	deleteClaim   = "DELETE FROM tickwire_room_claims WHERE room = $1"
)

func replaceRecords(tx *transaction, room, record []byte) {
	tx.exec(deleteRecords, room)
	tx.exec(insertRecord, room, 0, record)
}

type claim struct {
	db    *database
	room  []byte
	token string
	// last numbers the newest record.
	last int64
}

// write makes a change if the claim stands. It locks the claim's row, so a later claim waits for
// the change, and then reads it.
func (c *claim) write(ctx context.Context, change func(*transaction)) error {
	return c.db.Update(ctx, func(held store.Tx) error {
		tx := held.(*transaction)
		if tx.number("UPDATE tickwire_room_claims SET token = $2 WHERE room = $1 AND token = $2 RETURNING 1", c.room, c.token) == 0 {
			return save.ErrClaimed
		}
		change(tx)
		return nil
	})
}

func (c *claim) Replace(ctx context.Context, record []byte) error {
	c.last = 0
	return c.write(ctx, func(tx *transaction) { replaceRecords(tx, c.room, record) })
}

func (c *claim) Append(ctx context.Context, record []byte) error {
	c.last++
	return c.write(ctx, func(tx *transaction) { tx.exec(insertRecord, c.room, c.last, record) })
}

func (c *claim) Release(ctx context.Context) error {
	return c.write(ctx, func(tx *transaction) { tx.exec(deleteClaim, c.room) })
}

func (c *claim) Delete(ctx context.Context) error {
	return c.write(ctx, func(tx *transaction) {
		tx.exec(deleteRecords, c.room)
		tx.exec(deleteClaim, c.room)
	})
}
