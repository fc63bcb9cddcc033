// Package sqlstore keeps a matchmaker's records in SQLite, for one machine, or in
// PostgreSQL, for any number of replicas. Its tables are named tickwire_*, so
// they can share a database with a game's own.
package sqlstore

import "errors"

// ErrNewer is wrapped by the error of Open for a database that a later release
// has migrated. Open leaves such a database as it found it.
var ErrNewer = errors.New("the database is from a newer release")
