package server_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func (g *heist) body(p *roomtest.Player) tickwire.ID {
	id, _ := g.Players.Of(p.Peer())
	return id
}

func TestAKillcamShowsThePastWhileTheMatchGoesOn(t *testing.T) {
	t.Parallel()
	g := newHeist()
	g.killcam = 3 * time.Second
	m, players := g.start(t, roomtest.Reference, tickwire.RoomConfig{Saving: true})
	viewer, killer := players[0], g.body(players[1])
	cam, live := viewer.Killcam(), g.note(viewer.Client)
	m.Run(4 * time.Second)

	var sent []uint32
	var first, last uint64
	viewer.Draw = func() {
		sent = append(sent, uint32(len(sent)))
		roomtest.Must(t, g.Notes.Send(viewer.Client, roomtest.Note{N: sent[len(sent)-1]}))
		roomtest.Equal(t, "the player's status", viewer.Status(), tickwire.Playing)
		if cam.Status() != tickwire.Playing {
			return
		}
		watching, _ := cam.Watching()
		if _, drawn := g.Players.Drawn(cam, watching.Killer); !drawn || watching.Killer != killer {
			t.Errorf("a frame of the killcam lacks the killer: %+v", watching)
		}
		if last = g.Clock.Render(cam); first == 0 {
			first = last
		}
	}
	for range 2 {
		first = 0
		killed := m.Room.Tick()
		g.Caught.Emit(m.Room, caught{viewer.Peer(), tickwire.Killcam{Killer: killer}})
		m.Run(4 * time.Second)
		t.Logf("killed on tick %d, and shown from %d to %d", killed, first, last)
		if first < killed-180 || first > killed-140 || last < killed || cam.Status() == tickwire.Playing || roomtest.Count(g.Players.Render(cam)) != 0 {
			t.Errorf("it showed the wrong ticks, or has not ended: it is %v", cam.Status())
		}
	}
	viewer.Draw = func() {}
	m.Run(2 * time.Second)
	if echoed := slices.DeleteFunc(live.notes, func(n uint32) bool { return n >= 1e6 }); !slices.Equal(echoed, sent) {
		t.Errorf("%d of %d notes came back", len(echoed), len(sent))
	}
	g.look(viewer.Client, live).expect(t, "in play", []string{"first with ammo"}, []string{"near"})
	roomtest.Equal(t, "violations", m.Room.Stats().Violations, 0)
}

func TestAKillcamShowsOnlyTheKillerUnlessItIsWidened(t *testing.T) {
	t.Parallel()
	g := newHeist()
	g.killcam = time.Second
	m, players := g.start(t, "rtt=40ms", tickwire.RoomConfig{Saving: true})
	viewer, killer := players[0], g.body(players[1])
	cam := viewer.Killcam()
	seen := g.note(cam)
	viewer.Draw = func() { g.look(cam, seen) }
	m.Run(2 * time.Second)
	show := func(killcam tickwire.Killcam) *sight {
		*seen = sight{bangs: map[tickwire.ID]int{}}
		killcam.Killer = killer
		g.Caught.Emit(m.Room, caught{viewer.Peer(), killcam})
		m.Run(2 * time.Second)
		return seen
	}
	show(tickwire.Killcam{}).expect(t, "by default", []string{"first with ammo", "second"}, []string{"near"})
	if len(seen.bangs) != 2 || seen.bangs[killer] == 0 {
		t.Errorf("it had the effects of %v", seen.bangs)
	}
	show(tickwire.Killcam{SightOf: []*tickwire.Peer{players[1].Peer()}}).
		expect(t, "with the killer's sight", []string{"first with ammo", "second"}, []string{"beside the second", "near"})
	show(tickwire.Killcam{OwnerFieldsOf: players[1].Peer()}).
		expect(t, "with the killer's owner fields", []string{"second with ammo"}, []string{"beside the second"})

	viewer.Frame = func() {
		cam.SetEyes(3)
		cam.SetCameras([3]float64{200})
	}
	show(tickwire.Killcam{}).expect(t, "when it asked for more", []string{"first with ammo", "second"}, []string{"near"})
}

// If what is hidden makes no difference to the decrypted traffic, then that holds nothing of it.
func TestAKillcamsTrafficHoldsNothingHidden(t *testing.T) {
	t.Parallel()
	heard := func(change func(g *heist, room *tickwire.Room, killer tickwire.ID)) (traffic []byte) {
		g := newHeist()
		g.killcam = time.Second
		m, players := g.start(t, "rtt=40ms", tickwire.RoomConfig{Saving: true})
		viewer := m.Play(sim.ClientConfig{Tap: func(direction netsim.Direction, payload []byte) {
			if direction == netsim.Down {
				traffic = append(traffic, payload...)
			}
		}})
		viewer.Killcam()
		killer := g.body(players[1])
		change(g, m.Room, killer)
		m.Run(2 * time.Second)
		traffic = nil
		g.Caught.Emit(m.Room, caught{viewer.Peer(), tickwire.Killcam{Killer: killer}})
		m.Run(2 * time.Second)
		return traffic
	}
	plain := heard(func(g *heist, room *tickwire.Room, killer tickwire.ID) { g.Players.Get(room, killer).Ammo++ })
	hidden := heard(func(g *heist, room *tickwire.Room, killer tickwire.ID) {
		body := g.Players.Get(room, killer)
		body.Ammo, body.Secret = 99, 99
		for _, p := range g.Props.All(room) {
			p.Name += ", moved"
			p.Y++
		}
	})
	open := heard(func(g *heist, room *tickwire.Room, killer tickwire.ID) { g.Players.Get(room, killer).Shots = 99 })
	if !bytes.Equal(plain, hidden) || bytes.Equal(plain, open) {
		t.Errorf("only a change to what is shown should change the traffic: it has %d, %d and %d bytes", len(plain), len(hidden), len(open))
	}
}

func TestACopyThatCannotBeTrustedShowsNothingAndSparesTheMatch(t *testing.T) {
	t.Parallel()
	for says, spoil := range map[string]func(g *heist, live *tickwire.Room){
		"Visible rule": func(g *heist, live *tickwire.Room) {
			g.Players.Visible(live, func(*tickwire.Peer, tickwire.ID, *roomtest.Walker) bool { return false })
		},
		"gone another way": func(g *heist, live *tickwire.Room) { live.OnTick(func(*tickwire.Step) { live.Rand().Uint64() }) },
		"panicked": func(g *heist, live *tickwire.Room) {
			roomtest.Must(t, live.EnableKillcams(time.Second, func(tickwire.RoomConfig) (*tickwire.Room, error) { panic("no") }))
		},
	} {
		var log bytes.Buffer
		g := newHeist()
		g.killcam = time.Second
		room, _ := g.newRoom(tickwire.RoomConfig{Saving: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
		spoil(g, room)
		m := roomtest.Serve(t, g.Game, room, sim.Config{})
		viewer := m.Play(sim.ClientConfig{})
		cam := viewer.Killcam()
		g.Caught.Emit(room, caught{viewer.Peer(), tickwire.Killcam{}})
		if m.RunUntil(2*time.Second, func() bool { return cam.Status() == tickwire.Playing }) || viewer.Status() != tickwire.Playing {
			t.Errorf("%s: the killcam is %v, and the player %v", says, cam.Status(), viewer.Status())
		}
		roomtest.Mentions(t, log.String(), says)
	}
}

func TestAKillcamFromBeforeItsPlayerJoinedShowsOnlyTheKiller(t *testing.T) {
	t.Parallel()
	g := newHeist()
	g.killcam = 4 * time.Second
	m, players := g.start(t, "", tickwire.RoomConfig{Saving: true})
	m.Run(5 * time.Second)
	viewer := m.Play(sim.ClientConfig{})
	cam, seen := viewer.Killcam(), new(sight)
	viewer.Draw = func() { g.look(cam, seen) }
	g.Caught.Emit(m.Room, caught{viewer.Peer(), tickwire.Killcam{Killer: g.body(players[0])}})
	m.Run(time.Second)
	seen.expect(t, "before it had joined", []string{"first"}, nil)
	viewer.Peer().EndKillcam()
	m.Run(100 * time.Millisecond)
	roomtest.Equal(t, "the killcam's status once it was ended", cam.Status(), tickwire.Connecting)
}

func TestARuleThatNoCopyWouldHaveIsRefused(t *testing.T) {
	t.Parallel()
	g := newHeist()
	m, _ := g.start(t, "", tickwire.RoomConfig{Saving: true})
	for _, set := range []func(){
		func() {
			g.Players.Visible(m.Room, func(*tickwire.Peer, tickwire.ID, *roomtest.Walker) bool { return false })
		},
		func() { g.Bangs.Visible(m.Room, func(*tickwire.Peer, bang) bool { return false }) },
	} {
		func() {
			defer func() { roomtest.Mentions(t, fmt.Sprint(recover()), "set it in set-up") }()
			set()
		}()
	}
}

func TestACopyForgetsThoseWhoLeftLongAgo(t *testing.T) {
	t.Parallel()
	game := tickwire.NewGame("lobby")
	var copied weak.Pointer[tickwire.Peer]
	var newRoom func(tickwire.RoomConfig) (*tickwire.Room, error)
	newRoom = func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		room := roomtest.NewRoom(t, game, config)
		room.OnJoin(func(p *tickwire.Peer) {
			if config.InPlayback() {
				copied = weak.Make(p)
			}
		})
		return room, room.EnableKillcams(time.Second, newRoom)
	}
	room, err := newRoom(tickwire.RoomConfig{Saving: true, TickRate: 5})
	roomtest.Must(t, err)
	m := roomtest.Serve(t, game, room, sim.Config{})
	m.Run(time.Second)
	player := m.Play(sim.ClientConfig{})
	m.Run(2 * time.Second)
	roomtest.Equal(t, "the copy has the peer", copied.Value() != nil, true)
	player.Close()
	m.Run(21 * time.Minute)
	runtime.GC()
	roomtest.Equal(t, "the copy has the peer", copied.Value() != nil, false)
	runtime.KeepAlive(m)
}

func TestAKillcamHasNoOtherPlayersWelcome(t *testing.T) {
	t.Parallel()
	game := tickwire.NewGame("voice")
	join := tickwire.Join[bool, tickwire.PeerID](game, "join")
	var newRoom func(tickwire.RoomConfig) (*tickwire.Room, error)
	newRoom = func(config tickwire.RoomConfig) (*tickwire.Room, error) {
		room := roomtest.NewRoom(t, game, config)
		join.Handle(room, func(p *tickwire.Peer, _ bool) (tickwire.PeerID, error) { return p.ID(), nil })
		return room, room.EnableKillcams(time.Second, newRoom)
	}
	room, err := newRoom(tickwire.RoomConfig{Saving: true})
	roomtest.Must(t, err)
	m := roomtest.Serve(t, game, room, sim.Config{})
	viewer, killer := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	cam := viewer.Killcam()
	m.Run(2 * time.Second)
	viewer.Peer().ShowKillcam(tickwire.Killcam{OwnerFieldsOf: killer.Peer()})
	m.Within(time.Second, "the killcam", func() bool { return cam.Status() == tickwire.Playing })
	roomtest.Equal(t, "the killcam's welcome", join.Welcome(cam), viewer.ID())
}
