//go:build !js

package host_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

func TestARoomIsServedOnce(t *testing.T) {
	server, err := host.NewServer(host.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var rooms [2]*tickwire.Room
	for i := range rooms {
		if rooms[i], err = trial.NewRoom(tickwire.RoomConfig{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := server.AddRoom("a", rooms[0]); err != nil {
		t.Fatal(err)
	}
	if err := server.AddRoom("b", rooms[0]); err == nil || !strings.Contains(err.Error(), "NewRoom") {
		t.Errorf("serving a room twice gave %v", err)
	}
	if server.AddRoom("a", rooms[1]) == nil || server.AddRoom("b", rooms[1]) != nil {
		t.Error("a room that was refused for its name should be taken under another")
	}
}

func TestAnEmptyRoomLastsForItsGrace(t *testing.T) {
	for given, want := range map[time.Duration]time.Duration{0: 5 * time.Second, time.Minute: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, host.NewServer, host.Config{EmptyRoomGrace: given})
			p := r.join(patient(), r.Local(token.Claims{Room: "a"}))
			r.chatter(2 * time.Second) // the grace counts from the last player, not from the opening
			p.Close()
			time.Sleep(want - time.Second)
			before := len(r.Rooms())
			time.Sleep(2 * time.Second)
			if after := len(r.Rooms()); before != 1 || after != 0 {
				t.Errorf("%d rooms just before %v, and %d just after", before, want, after)
			}
		})
	}
}

// slowStore takes longer to claim a room than an empty one lasts.
type slowStore struct{ save.Store }

func (s slowStore) Claim(ctx context.Context, name string) (save.Claim, error) {
	time.Sleep(7 * time.Second)
	return s.Store.Claim(ctx, name)
}

func TestARoomThatLoadsSlowlyIsNotTakenForEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := save.Memory()
		first := newRig(t, host.NewServer, host.Config{Store: store, Open: openSaving})
		first.expectAlive(first.join(patient(), first.Local(token.Claims{Room: "a"})))
		_ = first.Close()
		second := newRig(t, host.NewServer, host.Config{Store: slowStore{store}, Open: openSaving})
		time.Sleep(10 * time.Second)
		if stats := second.Stats(); len(stats.Rooms) != 1 || stats.Sessions != 1 {
			t.Errorf("%d rooms wait for %d players", len(stats.Rooms), stats.Sessions)
		}
	})
}
