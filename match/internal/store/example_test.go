package store_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/match/internal/store"
)

func Example() {
	var db store.Memory
	ctx := context.Background()
	for id, outcome := range map[string]error{"kept": nil, "undone": errors.New("changed my mind")} {
		_ = db.Update(ctx, func(tx store.Tx) error {
			tx.Servers().Put(id, &store.Server{ID: id})
			return outcome
		})
	}
	_ = db.View(ctx, func(tx store.Tx) error {
		fmt.Println(len(tx.Fleet()), tx.Fleet()[0].ID)
		return nil
	})
	// Output: 1 kept
}
