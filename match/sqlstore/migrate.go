//go:build !js

package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations/*.sql
var migrations embed.FS

const versionTable = "tickwire_schema"

// migrator brings one database up to date.
type migrator struct {
	db       *sql.DB
	provider *goose.Provider
	// hasTable is a query for whether the table named by $1 exists.
	hasTable string
}

func newMigrator(dialect goose.Dialect, db *sql.DB, hasTable string) (*migrator, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	return &migrator{db, provider, hasTable}, err
}

// refuseNewer only reads, which no call of goose's promises.
func (m *migrator) refuseNewer(ctx context.Context) error {
	var exists bool
	if err := m.db.QueryRowContext(ctx, m.hasTable, versionTable).Scan(&exists); err != nil || !exists {
		return err
	}
	var version int64
	if err := m.db.QueryRowContext(ctx, "SELECT COALESCE(MAX(version_id), 0) FROM "+versionTable).Scan(&version); err != nil {
		return err
	}
	sources := m.provider.ListSources()
	if known := sources[len(sources)-1].Version; version > known {
		return fmt.Errorf("%w: its schema is version %d and this release knows %d, so upgrade Tickwire", ErrNewer, version, known)
	}
	return nil
}

func (m *migrator) up(ctx context.Context) error {
	_, err := m.provider.Up(ctx)
	return err
}
