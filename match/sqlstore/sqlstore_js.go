package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/match/matchmaker"
)

// Open always fails in a browser, which has neither files nor sockets.
func Open(context.Context, string) (matchmaker.Store, error) {
	return nil, fmt.Errorf("opening the database in a browser: %w", errors.ErrUnsupported)
}

// OpenSaves fails as Open does.
func OpenSaves(ctx context.Context, source, _ string) (Saves, error) {
	_, err := Open(ctx, source)
	return nil, err
}
