// Package sqlstore keeps a matchmaker's records, and saved rooms, in SQLite for one machine, or in
// PostgreSQL for any number. Its tables are named tickwire_*, so
// they can share a database with a game's own.
package sqlstore

import (
	"errors"
	"io"

	"github.com/tickwire/tickwire/save"
)

// Saves is a store of rooms, from [OpenSaves]. Close it once its server has stopped.
type Saves interface {
	save.Store
	io.Closer
}

// ErrNewer is wrapped by the error of Open for a database that a later release
// has migrated. Open leaves such a database as it found it.
var ErrNewer = errors.New("the database is from a newer release")
