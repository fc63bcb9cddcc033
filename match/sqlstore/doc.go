// Package sqlstore keeps a matchmaker's records, and saved rooms, in SQLite for one machine, or in
// PostgreSQL for any number. Its tables are named tickwire_*, so
// they can share a database with a game's own.
//
// # Under a matchmaker
//
// Each change is one serializable transaction. One that meets a conflict or a broken connection is run again, unless its
// commit had been sent. The caller then gets "unavailable", and the change may have been made. Reads may lack changes
// that are under way.
//
// A replica needs no sticky sessions. It opens up to 17 connections to PostgreSQL, and raises a synchronous_commit of
// off to on. Connected directly, it hears of other replicas' changes at once. Through PgBouncer, in session or
// transaction mode, each event stream reads its status every 2 s. PostgreSQL 15 is tested.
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
