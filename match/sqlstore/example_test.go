//go:build !js

package sqlstore_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/sqlstore"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	ctx := context.Background()
	db, err := sqlstore.Open(ctx, filepath.Join(dir, "game.db")) // or "postgres://..."
	if err != nil {
		panic(err)
	}
	defer db.Close()
	service, err := matchmaker.New(ctx, matchmaker.Config{Store: db})
	if err != nil {
		panic(err)
	}
	defer service.Close()
	fmt.Println(service.Pass(ctx))
	// Output: <nil>
}
