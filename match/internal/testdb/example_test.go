package testdb_test

import (
	"testing"

	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/sqlstore"
)

func Example() {
	defer testdb.Stop()
	_ = func(t *testing.T) {
		db, err := sqlstore.Open(t.Context(), testdb.Postgres(t))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
	}
}
