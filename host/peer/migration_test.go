//go:build !js

package peer_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/relay"
)

type pawn struct{ Hosts uint8 }

// table is a game in which each player has a pawn, which counts the room's migrations.
type table struct {
	t       *testing.T
	game    *tickwire.Game
	pawns   *tickwire.EntityType[pawn]
	cfg     peer.Config
	players map[*peer.Match]*tickwire.Client
}

func newTable(t *testing.T, cfg peer.Config) *table {
	g := &table{t: t, game: tickwire.NewGame("table"), cfg: patientPeer(cfg), players: map[*peer.Match]*tickwire.Client{}}
	g.pawns = tickwire.Entity[pawn](g.game, "pawn")
	g.cfg.Migration.Open = g.open
	return g
}

func (g *table) open() (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(g.game, tickwire.RoomConfig{Saving: true, Log: roomtest.Quiet})
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) { g.pawns.SpawnFor(p, pawn{}) })
	room.OnRestore(func(tickwire.Restore) {
		for _, p := range g.pawns.All(room) {
			p.Hosts++
		}
	})
	return room, nil
}

func (g *table) join(code string, cfg peer.Config) *peer.Match {
	client, match, err := peer.JoinRoom(g.game, code, tickwire.ClientConfig{Log: roomtest.Quiet}, cfg)
	roomtest.Must(g.t, err)
	g.t.Cleanup(func() { _ = match.Close() })
	g.players[match] = client
	return match
}

func (g *table) await(what string, done func() bool) {
	g.t.Helper()
	testenv.Eventually(g.t, what, func() bool {
		for _, client := range g.players {
			if client.Update(); client.Err() != nil {
				g.t.Fatalf("waiting for %s, a client closed: %v", what, client.Err())
			}
		}
		return done()
	})
}

// awaitHost returns the room once it has so many standbys.
func (g *table) awaitHost(standbys int) (hosted *peer.Room) {
	g.t.Helper()
	g.await("a host with its standbys", func() bool {
		for match := range g.players {
			if hosted = match.Hosted(); hosted != nil && hosted.Standbys() == standbys {
				return true
			}
		}
		return false
	})
	return hosted
}

// awaitPawns waits until every client draws each of some pawns, after at least so many migrations.
func (g *table) awaitPawns(ids []tickwire.ID, hosts uint8) {
	g.t.Helper()
	g.await("the pawns to be drawn", func() bool {
		for _, client := range g.players {
			drawn := maps.Collect(g.pawns.Render(client))
			for _, id := range ids {
				if drawn[id].Hosts < hosts {
					return false
				}
			}
		}
		return true
	})
}

func TestARoomMigratesOverRealSockets(t *testing.T) {
	t.Parallel()
	g := newTable(t, peer.Config{Relay: startRelay(t, relay.ServerConfig{}).Addr()})
	room, err := g.open()
	roomtest.Must(t, err)
	first, err := peer.CreateRoom(room, g.cfg)
	roomtest.Must(t, err)
	t.Cleanup(func() { _ = first.Close() })
	g.players[first.Match], err = first.Play(g.game, tickwire.ClientConfig{})
	roomtest.Must(t, err)
	code, plain := first.Code().String(), g.cfg
	plain.Migration = peer.Migration{}
	watcher := g.players[g.join(code, plain)]
	for range 3 {
		g.join(code, g.cfg)
	}
	hosted := g.awaitHost(2)
	var ids []tickwire.ID
	g.await("the guest's pawn", func() bool {
		for id := range g.pawns.Render(watcher) {
			if g.pawns.Owner(watcher, id) == watcher.ID() {
				ids = append(ids, id)
			}
		}
		return len(ids) > 0
	})

	delete(g.players, hosted.Match)
	closed := make(chan error, 1)
	go func() { closed <- hosted.Close() }()
	g.awaitPawns(ids, 1)
	roomtest.Must(t, <-closed)

	// The next host's network fails, and later comes back.
	hosted = g.awaitHost(2)
	own := g.players[hosted.Match]
	roomtest.Must(t, hosted.SetNet("loss=100%"))
	delete(g.players, hosted.Match)
	g.awaitPawns(ids, 2)
	roomtest.Must(t, hosted.SetNet(""))
	g.players[hosted.Match] = own
	g.join(code, g.cfg)
	g.awaitPawns(ids, 2)
	if <-hosted.Done(); !errors.Is(hosted.Err(), tickwire.ErrSuperseded) {
		t.Errorf("the room that was cut off ended with %v", hosted.Err())
	}
}

func TestMigrationMistakesNameTheirCause(t *testing.T) {
	t.Parallel()
	g := newTable(t, peer.Config{Relay: startRelay(t, relay.ServerConfig{}).Addr()})
	for words, change := range map[string]func(*peer.Config){
		"no Open":     func(c *peer.Config) { c.Migration = peer.Migration{Standbys: 1} },
		"from 1 to 4": func(c *peer.Config) { c.Migration.Standbys = 5 },
	} {
		room, _ := g.open()
		cfg := g.cfg
		change(&cfg)
		_, err := peer.CreateRoom(room, cfg)
		roomtest.Mentions(t, err, words)
	}
	_, err := peer.CreateRoom(roomtest.NewRoom(t, g.game, tickwire.RoomConfig{}), g.cfg)
	roomtest.Mentions(t, err, "RoomConfig.Saving")

	room, _ := g.open()
	hosted, err := peer.CreateRoom(room, g.cfg)
	roomtest.Must(t, err)
	defer hosted.Close()
	broken := g.cfg
	broken.Migration.Open = func() (*tickwire.Room, error) { return nil, errors.New("no map") }
	match := g.join(hosted.Code().String(), broken)
	g.await("the guest to decline", func() bool {
		_, err = match.Standby()
		return err != nil
	})
	roomtest.Mentions(t, err, "cannot be a standby", "no map")
	roomtest.Equal(t, "standbys", hosted.Standbys(), 0)
}
