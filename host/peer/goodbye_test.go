//go:build !js

package peer_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
)

// earplugs stands between a session and its mesh. While they are in, it loses the packets.
type earplugs struct {
	drive.Mesh
	session drive.Peer
	in      bool
}

func (e *earplugs) Attach(mesh drive.Mesh) {
	e.Mesh = mesh
	e.session.Attach(e)
}

func (e *earplugs) Poll() (drive.Event, bool) {
	for {
		if ev, ok := e.Mesh.Poll(); !ok || !e.in || ev.Kind != drive.Packet {
			return ev, ok
		}
	}
}

func TestClosingAMatchIsNoForfeitToAPlayerWhoWasDropped(t *testing.T) {
	t.Parallel()
	game := rollback.Game[int32, bool]{Step: func(n *int32, _ *rollback.Frame[bool]) { *n++ }}
	winner, err := rollback.New(game, rollback.Config{InputTimeout: 300 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	loser, _ := rollback.New(game, rollback.Config{InputTimeout: time.Hour})
	plugs := &earplugs{session: drive.Core[drive.Peer](loser)}
	drive.Swap[drive.Peer](loser, plugs)
	match, err := peer.Create(winner, patientPeer(peer.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	defer match.Close()
	joined, err := peer.Join(loser, match.Code().String(), patientPeer(peer.Config{Peer: match.Addr().String()}))
	if err != nil {
		t.Fatal(err)
	}
	defer joined.Close()
	playUntil := func(what string, done func() bool) {
		testenv.Eventually(t, what, func() bool {
			_, _ = winner.Update(false), loser.Update(false)
			return done()
		})
	}
	playUntil("the start", func() bool { return loser.Status() == rollback.Playing && loser.Confirmed() > 0 })
	plugs.in = true
	playUntil("the drop", func() bool { return !winner.Players(nil)[1].Connected })

	match.Close()
	testenv.Eventually(t, "the goodbye", func() bool { return loser.Update(false) != nil || !loser.Players(nil)[0].Connected })
	if !errors.Is(loser.Err(), rollback.ErrTimeout) {
		t.Errorf("the dropped player is %v, with %v", loser.Status(), loser.Err())
	}
}

func TestANewSessionOfTheSameProcessGetsItsSeatBack(t *testing.T) {
	t.Parallel()
	game := rollback.Game[int32, bool]{Step: func(n *int32, _ *rollback.Frame[bool]) { *n++ }}
	host, err := rollback.New(game, rollback.Config{InputTimeout: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	match, err := peer.Create(host, patientPeer(peer.Config{Identity: invite.NewIdentity()}))
	if err != nil {
		t.Fatal(err)
	}
	defer match.Close()
	for _, name := range []string{"first name", "another"} {
		guest, _ := rollback.New(game, rollback.Config{Name: name, InputTimeout: time.Hour})
		joined, err := peer.Join(guest, match.Code().String(), patientPeer(peer.Config{Peer: match.Addr().String()}))
		if err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "a seat", func() bool {
			_ = host.Update(false)
			return guest.Update(false) != nil || guest.Status() == rollback.Playing
		})
		if guest.Err() != nil || guest.Player(0) != 1 {
			t.Errorf("as %q it is player %d, with %v", name, guest.Player(0), guest.Err())
		}
		joined.Close()
	}
}
