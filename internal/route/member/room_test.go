package member_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

type (
	pad    struct{ Right bool }
	walker struct {
		X int32 `wire:"range=0..1000000"`
	}
)

var (
	game    = tickwire.NewGame("co-op")
	pads    = tickwire.Input[pad](game, "pad")
	walkers = tickwire.Entity[walker](game, "walker")
)

func init() {
	tickwire.Control(walkers, pads, func(_ *tickwire.Step, w *walker, in pad) {
		if in.Right {
			w.X++
		}
	})
}

// coop is a hosted room whose host plays too.
type coop struct {
	*sim.World
	*sim.Match
	t     *testing.T
	room  *tickwire.Room
	host  *sim.Peer
	own   *tickwire.Client
	peers []*tickwire.Peer
	story []string
}

func newCoop(t *testing.T, cfg tickwire.RoomConfig) *coop {
	return newCoopWith(t, cfg, func(*sim.Match, *sim.PeerConfig) {})
}

func newCoopWith(t *testing.T, cfg tickwire.RoomConfig, adjust func(*sim.Match, *sim.PeerConfig)) *coop {
	room, err := tickwire.NewRoom(game, cfg)
	if err != nil {
		t.Fatal(err)
	}
	c := &coop{World: sim.New(sim.Config{Seed: 1, Net: netsim.MustParse(netsim.Reference)}), t: t, room: room}
	room.OnJoin(func(p *tickwire.Peer) { walkers.SpawnFor(p, walker{}); c.peers = append(c.peers, p) })
	room.OnAway(func(*tickwire.Peer) { c.story = append(c.story, "away") })
	room.OnBack(func(*tickwire.Peer, tickwire.Return) { c.story = append(c.story, "back") })
	room.OnLeave(func(_ *tickwire.Peer, why error) { c.story = append(c.story, why.Error()) })
	c.Match = c.NewMatch(sim.MatchConfig{})
	host := sim.PeerConfig{
		Router: c.NewRouter(sim.RouterConfig{Kind: netsim.PortRestricted}),
		Frame:  func() { pads.Set(c.own, pad{true}) },
	}
	adjust(c.Match, &host)
	c.host = c.CreateRoom(room, host)
	c.own = c.newClient()
	c.host.Play(c.own)
	c.Run(time.Second)
	return c
}

func (c *coop) newClient() *tickwire.Client {
	client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
	if err != nil {
		c.t.Fatal(err)
	}
	return client
}

func (c *coop) guest(cfg sim.PeerConfig) (*tickwire.Client, *sim.Peer) {
	client := c.newClient()
	cfg.Frame = func() { pads.Set(client, pad{true}) }
	peer := c.JoinRoom(client, cfg)
	c.Run(3 * time.Second)
	return client, peer
}

// seesMoving fails unless the client draws this many walkers, all on the move.
func (c *coop) seesMoving(client *tickwire.Client, want int) {
	c.t.Helper()
	before, moving := map[tickwire.ID]int32{}, 0
	for id, w := range walkers.Render(client) {
		before[id] = w.X
	}
	c.Run(time.Second)
	for id, w := range walkers.Render(client) {
		if w.X > before[id]+45 {
			moving++
		}
	}
	if moving != want || len(before) != want {
		c.t.Fatalf("%d of %d walkers move, want %d (%v, %v)", moving, len(before), want, client.Status(), client.Err())
	}
}

func (c *coop) wantStory(want string) {
	c.t.Helper()
	if got := strings.Join(c.story, ", "); got != want {
		c.t.Fatalf("the room saw %q, want %q", got, want)
	}
}

func TestHostAndGuestsPlayOnEveryPath(t *testing.T) {
	c := newCoop(t, tickwire.RoomConfig{})
	near, nearPeer := c.guest(sim.PeerConfig{Data: []byte("Ana")})
	far, farPeer := c.guest(sim.PeerConfig{Router: c.NewRouter(sim.RouterConfig{Kind: netsim.Symmetric})})
	web, _ := c.guest(sim.PeerConfig{Browser: true})
	for _, client := range []*tickwire.Client{c.own, near, far, web} {
		c.seesMoving(client, 4)
	}
	if got := fmt.Sprint([]string{nearPeer.Path(c.host), farPeer.Path(c.host), nearPeer.Path(farPeer)}); got != "[direct relayed ]" {
		t.Error(got)
	}
	if string(c.peers[1].Data()) != "Ana" || c.peers[1].Player() == c.peers[2].Player() {
		t.Error(c.peers[1].Data(), c.peers[1].Player())
	}

	c.SetLink(c.host, nearPeer, netsim.MustParse("loss=100%"))
	c.Run(3 * time.Second)
	c.seesMoving(near, 4)
	c.wantStory("")
}

func TestGuestComesBack(t *testing.T) {
	c := newCoop(t, tickwire.RoomConfig{})
	client, peer := c.guest(sim.PeerConfig{})
	mine, _, _ := walkers.Mine(client)
	peer.Suspend(12 * time.Second)
	c.Run(15 * time.Second)
	c.seesMoving(client, 2)
	c.wantStory("away, back")

	client, peer = c.guest(sim.PeerConfig{Resume: peer.Kill()})
	c.seesMoving(client, 2)
	if id, _, _ := walkers.Mine(client); id != mine || len(c.peers) != 2 {
		t.Fatalf("walker %v became %v, with %d joins", mine, id, len(c.peers))
	}

	c.story = nil
	peer.Kill()
	c.Run(26 * time.Second)
	c.wantStory("away, " + tickwire.ErrTimeout.Error())
}

func TestEveryoneLearnsWhyItEnded(t *testing.T) {
	for want, end := range map[error]func(*coop){
		tickwire.ErrKicked:   func(c *coop) { c.peers[0].Kick("bye"); c.peers[1].Kick("bye") },
		tickwire.ErrShutdown: func(c *coop) { c.host.Close() },
		tickwire.ErrRoomFailed: func(c *coop) {
			tickwire.Go(c.room, func(context.Context) (int, error) { return 0, nil }, func(int, error) { panic("oops") })
		},
	} {
		c := newCoop(t, tickwire.RoomConfig{MaxPlayers: 2})
		client, _ := c.guest(sim.PeerConfig{})
		if third, _ := c.guest(sim.PeerConfig{}); !errors.Is(third.Err(), tickwire.ErrFull) {
			t.Errorf("a third player got %v", third.Err())
		}
		end(c)
		c.Run(time.Second)
		if !errors.Is(client.Err(), want) || !errors.Is(c.own.Err(), want) || (c.Err() != nil) != errors.Is(want, tickwire.ErrRoomFailed) {
			t.Errorf("guest %v, host %v, room %v; want %v", client.Err(), c.own.Err(), c.Err(), want)
		}
	}
}

func TestLeavingIsSeenAtOnce(t *testing.T) {
	c := newCoop(t, tickwire.RoomConfig{})
	client, _ := c.guest(sim.PeerConfig{})
	client.Close()
	c.own.Close()
	c.Run(500 * time.Millisecond)
	c.wantStory("left the game, left the game")
}

func TestAHostOutlivesItsRelay(t *testing.T) {
	for _, atStart := range []bool{true, false} {
		c := newCoopWith(t, tickwire.RoomConfig{}, func(m *sim.Match, _ *sim.PeerConfig) {
			if atStart {
				m.StopRelays()
			}
		})
		c.StopRelays()
		c.Run(time.Minute)
		c.seesMoving(c.own, 1)
		if !errors.Is(c.host.Err(), tickwire.ErrNoAnswer) {
			t.Errorf("with no relay the host has %v", c.host.Err())
		}
		c.RestartRelays()
		guest, _ := c.guest(sim.PeerConfig{})
		if c.seesMoving(guest, 2); c.host.Err() != nil {
			t.Error(c.host.Err())
		}
	}
}

func TestAHostIsReachedByRelayAndByAddress(t *testing.T) {
	c := newCoopWith(t, tickwire.RoomConfig{}, func(_ *sim.Match, host *sim.PeerConfig) { host.Router, host.ByAddress = nil, true })
	web, _ := c.guest(sim.PeerConfig{Browser: true})
	// It plays through the host's own hub, in a slot of the same number as the browser's.
	near, peer := c.guest(sim.PeerConfig{ByAddress: true, RelayOnly: true})
	c.seesMoving(web, 3)
	c.seesMoving(near, 3)
	if got := c.host.Path(peer); got != "direct" {
		t.Errorf("a guest that dialled is %s", got)
	}
	c.StopRelays()
	c.host.Suspend(40 * time.Second)
	c.Run(45 * time.Second)
	late, _ := c.guest(sim.PeerConfig{ByAddress: true})
	c.seesMoving(late, 2)
}

func TestAnIdentityKeepsItsNameAndPlace(t *testing.T) {
	ana := sim.PeerConfig{Identity: invite.Identity{1}}
	c := newCoop(t, tickwire.RoomConfig{MaxPlayers: 2})
	_, peer := c.guest(ana)
	peer.Kill()
	client, _ := c.guest(ana)
	if c.seesMoving(client, 2); len(c.peers) != 2 {
		t.Errorf("the room saw %d joins", len(c.peers))
	}
	hers := newCoopWith(t, tickwire.RoomConfig{}, func(_ *sim.Match, host *sim.PeerConfig) { host.Identity = ana.Identity })
	hers.host.Play(hers.newClient())
	hers.Run(time.Second)
	if guest, host, second := c.peers[1].Player(), hers.peers[0].Player(), hers.peers[1].Player(); guest != host || second == host {
		t.Errorf("she is %s as a guest and %s as a host, beside %s", guest, host, second)
	}
}

func TestOnlyTheHostIsAnAdmin(t *testing.T) {
	c := newCoop(t, tickwire.RoomConfig{})
	c.guest(sim.PeerConfig{})
	if host, guest := c.peers[0].Roles(), c.peers[1].Roles(); host != token.Player|token.Admin || guest != token.Player {
		t.Errorf("the host has %v, and a guest %v", host, guest)
	}
}

func TestAGuestLearnsOfAKickThatItMissed(t *testing.T) {
	c := newCoop(t, tickwire.RoomConfig{})
	client, peer := c.guest(sim.PeerConfig{})
	peer.Suspend(12 * time.Second)
	c.peers[1].Kick("bye")
	c.Run(15 * time.Second)
	if !errors.Is(client.Err(), tickwire.ErrKicked) {
		t.Errorf("the guest has %v", client.Err())
	}
}
