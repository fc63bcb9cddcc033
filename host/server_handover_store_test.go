//go:build !js

package host_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

var errStoreDown = errors.New("the store is down")

// lostStore goes out of reach as its server writes that it has taken the rooms. That write may land.
type lostStore struct {
	save.Store
	lands bool
	down  atomic.Bool
}

type lostClaim struct {
	save.Claim
	store *lostStore
}

func (s *lostStore) Claim(ctx context.Context, name string) (save.Claim, error) {
	if s.down.Load() {
		return nil, errStoreDown
	}
	claim, err := s.Store.Claim(ctx, name)
	return lostClaim{claim, s}, err
}

func (c lostClaim) Replace(ctx context.Context, record []byte) (err error) {
	if string(record) != "taken" {
		return c.Claim.Replace(ctx, record)
	}
	if c.store.lands {
		err = c.Claim.Replace(ctx, record)
	}
	c.store.down.Store(true)
	return errors.Join(errStoreDown, err)
}

func TestANewServerStopsThoughTheStoreNeverSaysWhoHasTheRooms(t *testing.T) {
	t.Parallel()
	for _, lands := range []bool{false, true} {
		store := save.Memory()
		old := newRig(t, onLocalhost, host.Config{Store: store, Open: openSaving})
		f := follow(old, "lobby", token.UDP)
		addr, lost := "localhost:"+testenv.FreePort(t), &lostStore{Store: store, lands: lands}
		next := newRig(t, listenOn(addr), host.Config{Store: lost, Open: openSaving, Replaces: old.Addr()})
		f.until("the store is lost", lost.down.Load)
		next.stop()
		_ = next.result()
		if lands {
			newRig(t, listenOn(addr), host.Config{Store: store, Open: openSaving})
			f.expectMoves(1)
		} else {
			f.expectMoves(0)
		}
	}
}
