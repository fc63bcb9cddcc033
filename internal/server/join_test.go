package server_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func TestBadDeclarationsAreErrorsThatNameTheCause(t *testing.T) {
	type badTag struct {
		Speed float32 `wire:"range=9..1"`
	}
	other := roomtest.NewWalkers()
	for want, declare := range map[string]func(roomtest.Walkers){
		`entity "car": wire`:      func(g roomtest.Walkers) { tickwire.Entity[badTag](g.Game, "car") },
		"Speed":                   func(g roomtest.Walkers) { tickwire.Command[badTag](g.Game, "go") },
		"the name is taken":       func(g roomtest.Walkers) { tickwire.Effect[bool](g.Game, "pad") },
		"a name takes":            func(g roomtest.Walkers) { tickwire.Static[bool](g.Game, "") },
		"option Predicted is for": func(g roomtest.Walkers) { tickwire.Input[bool](g.Game, "x", tickwire.Predicted()) },
		"only a command":          func(g roomtest.Walkers) { tickwire.Entity[bool](g.Game, "x", tickwire.Unreliable) },
		"has a lane":              func(g roomtest.Walkers) { tickwire.Command[bool](g.Game, "x", tickwire.Unreliable, tickwire.Lane(1)) },
		"rule is nil":             func(g roomtest.Walkers) { tickwire.Move(g.Players, nil) },
		"of another game": func(g roomtest.Walkers) {
			tickwire.Control(g.Players, other.Pad, func(*tickwire.Step, *roomtest.Walker, roomtest.Controls) {})
		},
		"at most one Join": func(g roomtest.Walkers) {
			tickwire.Join[bool, bool](g.Game, "a")
			tickwire.Join[bool, bool](g.Game, "b")
		},
	} {
		g := roomtest.NewWalkers()
		declare(g)
		_, roomErr := tickwire.NewRoom(g.Game, tickwire.RoomConfig{})
		_, clientErr := tickwire.NewClient(g.Game, tickwire.ClientConfig{})
		for _, err := range []error{roomErr, clientErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	}
	_, err := tickwire.NewRoom(other.Game, tickwire.RoomConfig{TickRate: 20, SnapshotRate: 30})
	roomtest.Equal(t, "a bad config", fmt.Sprint(err), "tickwire: RoomConfig: SnapshotRate is 30; set it from 1 to 20, or leave it zero")
}

func TestJoiningIsAConversation(t *testing.T) {
	type level struct {
		Walls []uint16 `wire:"max=50000"`
	}
	g := roomtest.NewWalkers()
	login := tickwire.Join[string, uint16](g.Game, "login")
	levels := tickwire.Static[level](g.Game, "level")
	room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{TickRate: 30})
	roomtest.Must(t, levels.Set(room, level{make([]uint16, 20_000)}))
	roomtest.Equal(t, "a map over its limit fails", levels.Set(room, level{make([]uint16, 50_001)}) != nil, true)
	login.HandleLater(room, func(_ *tickwire.Peer, name string, reply func(uint16, error)) {
		tickwire.Go(room, func(context.Context) (uint16, error) {
			if name != "ada" {
				return 0, errors.New("no such account")
			}
			return 42, nil
		}, reply)
	})
	var joined []string
	room.OnJoin(func(p *tickwire.Peer) {
		joined = append(joined, login.Asked(p))
		g.Players.SpawnFor(p, roomtest.Walker{})
	})
	g.Notes.Handle(room, func(*tickwire.Peer, roomtest.Note) { joined = append(joined, "note") })
	m := roomtest.Serve(t, g.Game, room, sim.Config{Net: netsim.MustParse(roomtest.Reference), WorkDelay: 200 * time.Millisecond})

	m.AddWith(g.Game, tickwire.ClientConfig{Join: login.Ask("eve")}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrRefused, "no such account")

	p := m.AddWith(g.Game, tickwire.ClientConfig{Join: login.Ask("ada"), ManualLoad: true}, sim.ClientConfig{})
	var maps []int
	levels.OnChange(p.Client, func(l *level) { maps = append(maps, len(l.Walls)) })
	m.Within(5*time.Second, "admission", func() bool { return p.Status() == tickwire.Loading })
	roomtest.Equal(t, "welcome", login.Welcome(p.Client), 42)
	roomtest.Equal(t, "walls", len(levels.Get(p.Client).Walls), 20_000)
	roomtest.Equal(t, "tick rate", p.TickRate(), 30)
	roomtest.Equal(t, "world seed", p.WorldSeed(), room.WorldSeed())
	roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
	m.Run(10 * time.Second)
	roomtest.Equal(t, "joined before loading", len(joined), 0)
	roomtest.Equal(t, "snapshots before loading", p.Stats().Snapshots, 0)

	p.Loaded()
	p.AwaitPlaying()
	roomtest.Must(t, levels.Set(room, level{[]uint16{1, 2}}))
	m.Run(time.Second)
	roomtest.Equal(t, "the room heard", fmt.Sprint(joined), "[ada note]")
	roomtest.Equal(t, "maps", fmt.Sprint(maps), "[20000 2]")
}

func TestBuildsMayLackOptionalTypesOnly(t *testing.T) {
	server := roomtest.NewWalkers()
	pets := tickwire.Entity[uint8](server.Game, "pet", tickwire.Optional())
	emotes := tickwire.Command[uint8](server.Game, "emote", tickwire.Optional())
	tickwire.Input[bool](server.Game, "gesture", tickwire.Optional())
	m := server.Start(t, "rtt=40ms", tickwire.RoomConfig{OldestBuild: 7})
	pets.Spawn(m.Room, 1)

	old := roomtest.NewWalkers()
	oldEmotes := tickwire.Command[string](old.Game, "emote", tickwire.Optional())
	hats := tickwire.Entity[uint8](old.Game, "hat", tickwire.Optional())
	p := m.AddWith(old.Game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{})
	old.Pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(2 * time.Second)
	_, w := server.Players.Of(p.Peer())
	roomtest.AtLeast(t, "distance", w.X, 6)
	roomtest.Equal(t, "hats", roomtest.Count(hats.Render(p.Client))+roomtest.Count(hats.All(p.Client)), 0)
	roomtest.Equal(t, "sending up", errors.Is(oldEmotes.Send(p.Client, "hi"), tickwire.ErrUnsupported), true)
	roomtest.Equal(t, "sending down", errors.Is(emotes.SendTo(p.Peer(), 1), tickwire.ErrUnsupported), true)
	roomtest.Must(t, emotes.Broadcast(m.Room, 1))

	m.AddWith(old.Game, tickwire.ClientConfig{Build: 6}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrVersionMismatch, "build 6")
	extra := roomtest.NewWalkers()
	tickwire.Entity[uint8](extra.Game, "boat")
	changed := tickwire.NewGame("walkers")
	tickwire.Command[uint8](changed, "note")
	for text, game := range map[string]*tickwire.Game{
		`server lacks entity "boat"`:  extra.Game,
		`command "note" differs`:      changed,
		`client lacks command "note"`: tickwire.NewGame("walkers"),
		`plays "chess"`:               tickwire.NewGame("chess"),
	} {
		m.AddWith(game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrVersionMismatch, text)
	}
	future := m.AddWith(old.Game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{Tamper: func([]byte) []byte { return []byte{0xE0, 9} }})
	future.ExpectRefusal(tickwire.ErrVersionMismatch, "protocol 9")
}

func TestAClientOfTheFirstProtocolIsToldToUpgrade(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=40ms", tickwire.RoomConfig{})
	// Such a client sends its version ahead of its hello.
	asVersion1 := func(payload []byte) []byte {
		if payload[0] == 0xE0 {
			return []byte{0xE0, 1}
		}
		return payload
	}
	old := m.Add(sim.ClientConfig{Tamper: asVersion1})
	old.ExpectRefusal(tickwire.ErrVersionMismatch, "the client speaks protocol 1 and the server 2; build both with one release")
}

func TestAToolIsSentTheDescription(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{MaxPlayers: 1})
	m.Play(sim.ClientConfig{})
	m.Add(sim.ClientConfig{}).ExpectRefusal(tickwire.ErrFull, "")
	m.AddWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrRefused, "admin")
	tool := m.AddWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{Roles: token.Admin})
	tool.AwaitPlaying()
	m.Run(time.Second)
	game, types := tool.Description()
	roomtest.Equal(t, "game", game, "walkers")
	roomtest.Equal(t, "third type", fmt.Sprint(types[2].Kind, " ", types[2].Name, " ", types[2].Schemas[0].Cells()[0].Path), "entity player X")
	roomtest.Equal(t, "peers that the game knows of", m.Room.Stats().Peers, 1)
}

func TestLeavingRemovesWhatAPeerOwned(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{ResumeWindow: 3 * time.Second})
	var log []string
	var kept tickwire.ID
	m.Room.OnAway(func(p *tickwire.Peer) { log = append(log, "away "+p.Player()) })
	m.Room.OnLeave(func(p *tickwire.Peer, why error) {
		log = append(log, fmt.Sprint(p.Player(), ": ", why))
		if errors.Is(why, tickwire.ErrKicked) {
			kept, _ = g.Players.Of(p)
			m.Room.SetOwner(kept, nil)
		}
	})
	m.Room.OnClose(func() { log = append(log, "closed") })
	watcher, leaver, kicked, dead := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	leaver.Close()
	m.Run(time.Second)
	kicked.Peer().Kick("language")
	kicked.ExpectRefusal(tickwire.ErrKicked, "language")
	dead.Net.Kill()
	m.Run(7 * time.Second)
	roomtest.Equal(t, "drawn while one is away", roomtest.Count(g.Players.Render(watcher.Client)), 3)
	m.Run(3 * time.Second)
	roomtest.Equal(t, "drawn at the end", roomtest.Count(g.Players.Render(watcher.Client)), 2)
	roomtest.Equal(t, "control of the kept entity", m.Room.Controller(kept), nil)
	m.Room.Close("round over")
	watcher.ExpectRefusal(tickwire.ErrShutdown, "round over")
	roomtest.Equal(t, "log", strings.Join(log, "; "), "player2: left the game; player3: kicked: language; away player4; player4: connection timed out; closed")
}

func TestAPlayerResumesAfterALongBlackout(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, roomtest.Reference+",blackout=4s+12s", tickwire.RoomConfig{})
	var log []string
	m.Room.OnAway(func(p *tickwire.Peer) {
		log = append(log, "away")
		g.Pad.Supply(p.Seat(0), func(*tickwire.Step) roomtest.Controls { return roomtest.Controls{Y: 1} })
	})
	m.Room.OnBack(func(p *tickwire.Peer, how tickwire.Return) {
		log = append(log, fmt.Sprint("back ", how))
		g.Pad.Supply(p.Seat(0), nil)
	})
	p := m.Play(sim.ClientConfig{})
	var sent, received uint32
	g.Notes.Receive(p.Client, func(n roomtest.Note) {
		received++
		roomtest.Equal(t, "number", n.N, received)
	})
	timer := m.Room.Every(100*time.Millisecond, func() {
		sent++
		roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{N: sent}))
	})
	m.Run(12*time.Second - m.Now())
	roomtest.Equal(t, "state in the blackout", p.Status(), tickwire.Reconnecting)
	m.Run(10 * time.Second)
	timer.Stop()
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	corrections := p.Stats().Corrections
	m.Run(2 * time.Second)
	_, truth := g.Players.Of(p.Peer())
	_, drawn, _ := g.Players.Mine(p.Client)
	roomtest.Equal(t, "log", strings.Join(log, "; "), "away; back {false 0}")
	roomtest.Equal(t, "messages", received, sent)
	roomtest.AtLeast(t, "distance that the bot walked", truth.Y, 30)
	roomtest.Equal(t, "drawn Y", drawn.Y, truth.Y)
	roomtest.AtLeast(t, "lead of the prediction", drawn.X-truth.X, 0.1)
	roomtest.Equal(t, "corrections since", p.Stats().Corrections, corrections)
}

func TestAReloadKeepsThePeerAndReportsLostMessages(t *testing.T) {
	for _, withToken := range []bool{true, false} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=80ms", tickwire.RoomConfig{MaxPlayers: 1})
		var returns []tickwire.Return
		m.Room.OnBack(func(_ *tickwire.Peer, how tickwire.Return) { returns = append(returns, how) })
		old := m.Play(sim.ClientConfig{Player: "ada"})
		entity := roomtest.Mine(g, old)
		config := sim.ClientConfig{Player: "ada"}
		if withToken {
			config.Resume = old.Net.Kill()
		} else {
			old.Net.Freeze(2 * time.Second)
		}
		for range 3 {
			roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{}))
		}
		m.Run(200 * time.Millisecond)
		p := m.Play(config)
		roomtest.Equal(t, "peer", p.ID(), old.ID())
		roomtest.Equal(t, "entity", roomtest.Mine(g, p), entity)
		roomtest.Equal(t, "peers", m.Room.Stats().Peers, 1)
		roomtest.Equal(t, "returns", fmt.Sprint(returns), "[{true 3}]")
		if !withToken {
			old.ExpectRefusal(tickwire.ErrSuperseded, "")
		}
	}
}

func TestTransferMovesAPlayerToARoomWithAnotherMap(t *testing.T) {
	g := roomtest.NewWalkers()
	levels := tickwire.Static[string](g.Game, "level")
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	cave := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{TickRate: 30, FirstTick: 5000})
	cave.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{X: 500}) })
	roomtest.Must(t, errors.Join(levels.Set(m.Room, "field"), levels.Set(cave, "cave"), m.AddRoom("cave", cave)))
	var left error
	m.Room.OnLeave(func(_ *tickwire.Peer, why error) { left = why })
	p := m.Add(sim.ClientConfig{})
	var log []string
	levels.OnChange(p.Client, func(name *string) { log = append(log, *name) })
	g.Players.OnSpawn(p.Client, func(_ tickwire.ID, w roomtest.Walker) { log = append(log, fmt.Sprint("spawn ", w.X)) })
	g.Players.OnDespawn(p.Client, func(_ tickwire.ID, w roomtest.Walker) { log = append(log, fmt.Sprint("despawn ", w.X)) })
	m.Run(3 * time.Second)
	roomtest.Must(t, p.Peer().Transfer("cave"))
	m.Run(3 * time.Second)
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	m.Run(time.Second)
	_, w := g.Players.Of(cave.Peer(p.ID()))
	roomtest.Equal(t, "log", strings.Join(log, "; "), "field; spawn 0; despawn 0; cave; spawn 500")
	roomtest.Equal(t, "left as transferred", errors.Is(left, tickwire.ErrTransferred), true)
	roomtest.AtLeast(t, "position in the cave", w.X, 503)
}

func TestSeedsComeFromTheSystemUnlessFixed(t *testing.T) {
	g := roomtest.NewWalkers()
	draw := func(seed uint64) [2]uint64 {
		room := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{Seed: seed})
		return [2]uint64{room.WorldSeed(), room.Rand().Uint64()}
	}
	roomtest.Equal(t, "fixed", draw(5), draw(5))
	a, b := draw(0), draw(0)
	roomtest.Equal(t, "random rooms differ", a[0] != b[0] && a[1] != b[1], true)
	roomtest.Equal(t, "the world seed does not seed the loot", draw(a[0])[1] != a[1], true)
}

func TestAClosingRoomDeliversItsLastMessages(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms,loss=20%", tickwire.RoomConfig{})
	received := 0
	var players []*roomtest.Player
	for range 8 {
		p := m.Play(sim.ClientConfig{})
		g.Notes.Receive(p.Client, func(roomtest.Note) { received++ })
		players = append(players, p)
	}
	m.Room.OnClose(func() { roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{Data: make([]byte, 3000)})) })
	var last uint64
	m.OnNextTick(func() {
		last = m.Room.Tick()
		m.Room.Close("final whistle")
	})
	m.Run(4 * time.Second)
	for _, p := range players {
		p.ExpectRefusal(tickwire.ErrShutdown, "final whistle")
	}
	roomtest.Equal(t, "results received", received, 8)
	roomtest.Equal(t, "last tick", m.Room.Tick(), last)
}
