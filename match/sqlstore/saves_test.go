//go:build !js

package sqlstore_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match/sqlstore"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/save/savetest"
)

func openSaves(t *testing.T, source, server string) save.Store {
	saves, err := sqlstore.OpenSaves(t.Context(), source, server)
	check(t, err)
	t.Cleanup(func() { _ = saves.Close() })
	return saves
}

func TestSavesKeepAStoresPromises(t *testing.T) {
	everywhere(t, func(t *testing.T, source string) { savetest.Run(t, openSaves(t, source, "a")) })
}

func TestAServerThatTakesARoomHasEachWriteThatSucceededBefore(t *testing.T) {
	onBoth(t, func(t *testing.T, source string) {
		first, second, ctx := openSaves(t, source, "a"), openSaves(t, source, "b"), t.Context()
		var rooms sync.WaitGroup
		for n := range 6 {
			rooms.Go(func() {
				room := fmt.Sprint(n)
				claim, err := first.Claim(ctx, room)
				err = errors.Join(err, claim.Replace(ctx, []byte{0}))
				var seen [][]byte
				var rival sync.WaitGroup
				written := 0
				for deadline := time.Now().Add(testenv.Patience); err == nil && time.Now().Before(deadline); written++ {
					if written > n+20 { // SQLite's lock is not fair, so the rival may need a gap
						time.Sleep(10 * time.Millisecond)
					}
					if written == n {
						rival.Go(func() {
							if _, err := second.Claim(ctx, room); err == nil {
								seen, _ = second.Read(ctx, room)
							}
						})
					}
					err = claim.Append(ctx, []byte{1})
				}
				if rival.Wait(); !errors.Is(err, save.ErrClaimed) || len(seen) != written {
					t.Errorf("room %d: %d writes succeeded before %v, and the next server read %d", n, written, err, len(seen))
				}
			})
		}
		rooms.Wait()
		mine, err := second.Claimed(ctx)
		left, _ := first.Claimed(ctx)
		if err != nil || len(mine) != 6 || len(left) != 0 {
			t.Errorf("the second has %q and the first %q: %v", mine, left, err)
		}
	})
}
