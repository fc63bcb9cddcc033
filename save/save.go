// Package save keeps rooms, for saved games and for servers that go on after a restart.
// [Folder] keeps them in files, and package sqlstore in a database that a fleet can share.
package save

import (
	"context"
	"errors"

	"github.com/tickwire/tickwire/internal/journal"
)

// Errors to test for with errors.Is. A room that was never saved gives fs.ErrNotExist.
var (
	// ErrDamaged means that a checksum does not match, or a part is missing.
	ErrDamaged = journal.ErrDamaged
	// ErrVersion means that a later release of Tickwire wrote the room.
	ErrVersion = journal.ErrVersion
	// ErrClaimed means that another server is running the room.
	ErrClaimed = errors.New("another server has claimed the room")
)

// Store keeps a list of records under each room's name. The records hold secrets, and have
// checksums of their own. A write that has returned nil survives a loss of power. One that
// fails or is interrupted takes effect whole, or not at all. A Store is safe for concurrent use.
type Store interface {
	// Read returns a room's records, oldest first, or fs.ErrNotExist.
	Read(ctx context.Context, room string) ([][]byte, error)
	// Write makes one record all that a room has. It fails with ErrClaimed while the room has a claim.
	Write(ctx context.Context, room string, record []byte) error
	// Claim makes the caller a room's only writer, and voids any earlier claim. A Read that
	// follows has every write that an earlier claim was told had succeeded.
	Claim(ctx context.Context, room string) (Claim, error)
	// Claimed lists the rooms that this server claimed last and did not release, as when it was stopped.
	Claimed(ctx context.Context) ([]string, error)
}

// Claim is the right to write one room. Each method fails with ErrClaimed once it is void.
type Claim interface {
	// Replace makes one record all that the room has.
	Replace(ctx context.Context, record []byte) error
	// Append adds a record. It follows only a Replace or an Append that succeeded.
	Append(ctx context.Context, record []byte) error
	// Release ends the claim, and keeps the records.
	Release(ctx context.Context) error
	// Delete ends the claim, and removes them.
	Delete(ctx context.Context) error
}
