package tickwire_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func (p *player) expectRefusal(want error, text string) {
	p.m.t.Helper()
	p.m.within(2*second, "a refusal", func() bool { return p.Err() != nil })
	if !errors.Is(p.Err(), want) || !strings.Contains(tickwire.ReasonText(p.Err()), text) {
		p.m.t.Errorf("got %q, want %q with %q", p.Err(), want, text)
	}
}

func TestBadDeclarationsAreErrorsThatNameTheCause(t *testing.T) {
	type badTag struct {
		Speed float32 `wire:"range=9..1"`
	}
	other := newWalkers()
	for want, declare := range map[string]func(walkers){
		`entity "car": wire`:      func(g walkers) { tickwire.Entity[badTag](g.Game, "car") },
		"Speed":                   func(g walkers) { tickwire.Command[badTag](g.Game, "go") },
		"the name is taken":       func(g walkers) { tickwire.Effect[bool](g.Game, "pad") },
		"a name takes":            func(g walkers) { tickwire.Static[bool](g.Game, "") },
		"option Predicted is for": func(g walkers) { tickwire.Input[bool](g.Game, "x", tickwire.Predicted()) },
		"only a command":          func(g walkers) { tickwire.Entity[bool](g.Game, "x", tickwire.Unreliable) },
		"has a lane":              func(g walkers) { tickwire.Command[bool](g.Game, "x", tickwire.Unreliable, tickwire.Lane(1)) },
		"rule is nil":             func(g walkers) { tickwire.Move(g.players, nil) },
		"of another game":         func(g walkers) { tickwire.Control(g.players, other.pad, func(*tickwire.Step, *walker, controls) {}) },
		"at most one Join": func(g walkers) {
			tickwire.Join[bool, bool](g.Game, "a")
			tickwire.Join[bool, bool](g.Game, "b")
		},
	} {
		g := newWalkers()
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
	equal(t, "a bad config", fmt.Sprint(err), "tickwire: RoomConfig: SnapshotRate is 30; set it from 1 to 20, or leave it zero")
}

func TestJoiningIsAConversation(t *testing.T) {
	type level struct {
		Walls []uint16 `wire:"max=50000"`
	}
	g := newWalkers()
	login := tickwire.Join[string, uint16](g.Game, "login")
	levels := tickwire.Static[level](g.Game, "level")
	room := newRoom(t, g.Game, tickwire.RoomConfig{TickRate: 30})
	must(t, levels.Set(room, level{make([]uint16, 20_000)}))
	equal(t, "a map over its limit fails", levels.Set(room, level{make([]uint16, 50_001)}) != nil, true)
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
		g.players.SpawnFor(p, walker{})
	})
	g.notes.Handle(room, func(*tickwire.Peer, note) { joined = append(joined, "note") })
	m := serve(t, g.Game, room, sim.Config{Net: netsim.MustParse(reference), WorkDelay: 200 * ms})

	m.joinWith(g.Game, tickwire.ClientConfig{Join: login.Ask("eve")}, sim.ClientConfig{}).expectRefusal(tickwire.ErrRefused, "no such account")

	p := m.joinWith(g.Game, tickwire.ClientConfig{Join: login.Ask("ada"), ManualLoad: true}, sim.ClientConfig{})
	var maps []int
	levels.OnChange(p.Client, func(l *level) { maps = append(maps, len(l.Walls)) })
	m.within(5*second, "admission", func() bool { return p.Status() == tickwire.Loading })
	equal(t, "welcome", login.Welcome(p.Client), 42)
	equal(t, "walls", len(levels.Get(p.Client).Walls), 20_000)
	equal(t, "tick rate", p.TickRate(), 30)
	equal(t, "world seed", p.WorldSeed(), room.WorldSeed())
	must(t, g.notes.Send(p.Client, note{}))
	m.Run(10 * second)
	equal(t, "joined before loading", len(joined), 0)
	equal(t, "snapshots before loading", p.Stats().Snapshots, 0)

	p.Loaded()
	p.awaitPlaying()
	must(t, levels.Set(room, level{[]uint16{1, 2}}))
	m.Run(second)
	equal(t, "the room heard", fmt.Sprint(joined), "[ada note]")
	equal(t, "maps", fmt.Sprint(maps), "[20000 2]")
}

func TestBuildsMayDifferInOptionalTypesOnly(t *testing.T) {
	server := newWalkers()
	pets := tickwire.Entity[uint8](server.Game, "pet", tickwire.Optional())
	emotes := tickwire.Command[uint8](server.Game, "emote", tickwire.Optional())
	tickwire.Input[bool](server.Game, "gesture", tickwire.Optional())
	m := server.start(t, "rtt=40ms", tickwire.RoomConfig{OldestBuild: 7})
	pets.Spawn(m.room, 1)

	old := newWalkers()
	oldEmotes := tickwire.Command[string](old.Game, "emote", tickwire.Optional())
	hats := tickwire.Entity[uint8](old.Game, "hat", tickwire.Optional())
	p := m.joinWith(old.Game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{})
	old.pad.Set(p.Client, controls{X: 1})
	m.Run(2 * second)
	_, w := server.players.Of(p.peer())
	atLeast(t, "distance", w.X, 6)
	equal(t, "hats", count(hats.Render(p.Client))+count(hats.All(p.Client)), 0)
	equal(t, "sending up", errors.Is(oldEmotes.Send(p.Client, "hi"), tickwire.ErrUnsupported), true)
	equal(t, "sending down", errors.Is(emotes.SendTo(p.peer(), 1), tickwire.ErrUnsupported), true)
	must(t, emotes.Broadcast(m.room, 1))

	m.joinWith(old.Game, tickwire.ClientConfig{Build: 6}, sim.ClientConfig{}).expectRefusal(tickwire.ErrVersionMismatch, "build 6")
	extra := newWalkers()
	tickwire.Entity[uint8](extra.Game, "boat")
	changed := tickwire.NewGame("walkers")
	tickwire.Command[uint8](changed, "note")
	for text, game := range map[string]*tickwire.Game{
		`server lacks entity "boat"`:  extra.Game,
		`command "note" differs`:      changed,
		`client lacks command "note"`: tickwire.NewGame("walkers"),
		`plays "chess"`:               tickwire.NewGame("chess"),
	} {
		m.joinWith(game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{}).expectRefusal(tickwire.ErrVersionMismatch, text)
	}
	future := m.joinWith(old.Game, tickwire.ClientConfig{Build: 7}, sim.ClientConfig{Tamper: func([]byte) []byte { return []byte{0xE0, 9} }})
	future.expectRefusal(tickwire.ErrVersionMismatch, "protocol 9")
}

func TestAClientOfTheFirstProtocolIsToldToUpgrade(t *testing.T) {
	m := newWalkers().start(t, "rtt=40ms", tickwire.RoomConfig{})
	// Such a client sends its version ahead of its hello.
	asVersion1 := func(payload []byte) []byte {
		if payload[0] == 0xE0 {
			return []byte{0xE0, 1}
		}
		return payload
	}
	old := m.join(sim.ClientConfig{Tamper: asVersion1})
	old.expectRefusal(tickwire.ErrVersionMismatch, "the client speaks protocol 1 and the server 2; build both with one release")
}

func TestAToolIsSentTheDescription(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{MaxPlayers: 1})
	m.play(sim.ClientConfig{})
	m.join(sim.ClientConfig{}).expectRefusal(tickwire.ErrFull, "")
	m.joinWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{}).expectRefusal(tickwire.ErrRefused, "admin")
	tool := m.joinWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{Roles: token.Admin})
	tool.awaitPlaying()
	m.Run(second)
	game, types := tool.Description()
	equal(t, "game", game, "walkers")
	equal(t, "third type", fmt.Sprint(types[2].Kind, " ", types[2].Name, " ", types[2].Schemas[0].Cells()[0].Path), "entity player X")
	equal(t, "peers that the game knows of", m.room.Stats().Peers, 1)
}

func TestLeavingRemovesWhatAPeerOwned(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{ResumeWindow: 3 * second})
	var log []string
	var kept tickwire.ID
	m.room.OnAway(func(p *tickwire.Peer) { log = append(log, "away "+p.Player()) })
	m.room.OnLeave(func(p *tickwire.Peer, why error) {
		log = append(log, fmt.Sprint(p.Player(), ": ", why))
		if errors.Is(why, tickwire.ErrKicked) {
			kept, _ = g.players.Of(p)
			m.room.SetOwner(kept, nil)
		}
	})
	m.room.OnClose(func() { log = append(log, "closed") })
	watcher, leaver, kicked, dead := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	leaver.Close()
	m.Run(second)
	kicked.peer().Kick("language")
	kicked.expectRefusal(tickwire.ErrKicked, "language")
	dead.net.Kill()
	m.Run(7 * second)
	equal(t, "drawn while one is away", count(g.players.Render(watcher.Client)), 3)
	m.Run(3 * second)
	equal(t, "drawn at the end", count(g.players.Render(watcher.Client)), 2)
	equal(t, "control of the kept entity", m.room.Controller(kept), nil)
	m.room.Close("round over")
	watcher.expectRefusal(tickwire.ErrShutdown, "round over")
	equal(t, "log", strings.Join(log, "; "), "player2: left the game; player3: kicked: language; away player4; player4: connection timed out; closed")
}

func TestAPlayerResumesAfterALongBlackout(t *testing.T) {
	g := newWalkers()
	m := g.start(t, reference+",blackout=4s+12s", tickwire.RoomConfig{})
	var log []string
	m.room.OnAway(func(p *tickwire.Peer) {
		log = append(log, "away")
		g.pad.Supply(p.Seat(0), func(*tickwire.Step) controls { return controls{Y: 1} })
	})
	m.room.OnBack(func(p *tickwire.Peer, how tickwire.Return) {
		log = append(log, fmt.Sprint("back ", how))
		g.pad.Supply(p.Seat(0), nil)
	})
	p := m.play(sim.ClientConfig{})
	var sent, received uint32
	g.notes.Receive(p.Client, func(n note) {
		received++
		equal(t, "number", n.N, received)
	})
	timer := m.room.Every(100*ms, func() {
		sent++
		must(t, g.notes.Broadcast(m.room, note{N: sent}))
	})
	m.Run(12*second - m.Now())
	equal(t, "state in the blackout", p.Status(), tickwire.Reconnecting)
	m.Run(10 * second)
	timer.Stop()
	g.pad.Set(p.Client, controls{X: 1})
	corrections := p.Stats().Corrections
	m.Run(2 * second)
	_, truth := g.players.Of(p.peer())
	_, drawn, _ := g.players.Mine(p.Client)
	equal(t, "log", strings.Join(log, "; "), "away; back {false 0}")
	equal(t, "messages", received, sent)
	atLeast(t, "distance that the bot walked", truth.Y, 30)
	equal(t, "drawn Y", drawn.Y, truth.Y)
	atLeast(t, "lead of the prediction", drawn.X-truth.X, 0.1)
	equal(t, "corrections since", p.Stats().Corrections, corrections)
}

func TestAReloadKeepsThePeerAndReportsLostMessages(t *testing.T) {
	for _, withToken := range []bool{true, false} {
		g := newWalkers()
		m := g.start(t, "rtt=80ms", tickwire.RoomConfig{MaxPlayers: 1})
		var returns []tickwire.Return
		m.room.OnBack(func(_ *tickwire.Peer, how tickwire.Return) { returns = append(returns, how) })
		old := m.play(sim.ClientConfig{Player: "ada"})
		entity := mine(g, old)
		config := sim.ClientConfig{Player: "ada"}
		if withToken {
			config.Resume = old.net.Kill()
		} else {
			old.net.Freeze(2 * second)
		}
		for range 3 {
			must(t, g.notes.Broadcast(m.room, note{}))
		}
		m.Run(200 * ms)
		p := m.play(config)
		equal(t, "peer", p.ID(), old.ID())
		equal(t, "entity", mine(g, p), entity)
		equal(t, "peers", m.room.Stats().Peers, 1)
		equal(t, "returns", fmt.Sprint(returns), "[{true 3}]")
		if !withToken {
			old.expectRefusal(tickwire.ErrSuperseded, "")
		}
	}
}

func TestTransferMovesAPlayerToARoomWithAnotherMap(t *testing.T) {
	g := newWalkers()
	levels := tickwire.Static[string](g.Game, "level")
	m := g.start(t, reference, tickwire.RoomConfig{})
	cave := newRoom(t, g.Game, tickwire.RoomConfig{TickRate: 30, FirstTick: 5000})
	cave.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{X: 500}) })
	must(t, errors.Join(levels.Set(m.room, "field"), levels.Set(cave, "cave"), m.AddRoom("cave", cave)))
	var left error
	m.room.OnLeave(func(_ *tickwire.Peer, why error) { left = why })
	p := m.join(sim.ClientConfig{})
	var log []string
	levels.OnChange(p.Client, func(name *string) { log = append(log, *name) })
	g.players.OnSpawn(p.Client, func(_ tickwire.ID, w walker) { log = append(log, fmt.Sprint("spawn ", w.X)) })
	g.players.OnDespawn(p.Client, func(_ tickwire.ID, w walker) { log = append(log, fmt.Sprint("despawn ", w.X)) })
	m.Run(3 * second)
	must(t, p.peer().Transfer("cave"))
	m.Run(3 * second)
	g.pad.Set(p.Client, controls{X: 1})
	m.Run(second)
	_, w := g.players.Of(cave.Peer(p.ID()))
	equal(t, "log", strings.Join(log, "; "), "field; spawn 0; despawn 0; cave; spawn 500")
	equal(t, "left as transferred", errors.Is(left, tickwire.ErrTransferred), true)
	atLeast(t, "position in the cave", w.X, 503)
}

func TestSeedsComeFromTheSystemUnlessFixed(t *testing.T) {
	g := newWalkers()
	draw := func(seed uint64) [2]uint64 {
		room := newRoom(t, g.Game, tickwire.RoomConfig{Seed: seed})
		return [2]uint64{room.WorldSeed(), room.Rand().Uint64()}
	}
	equal(t, "fixed", draw(5), draw(5))
	a, b := draw(0), draw(0)
	equal(t, "random rooms differ", a[0] != b[0] && a[1] != b[1], true)
	equal(t, "the world seed does not seed the loot", draw(a[0])[1] != a[1], true)
}

func TestAClosingRoomDeliversItsLastMessages(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms,loss=20%", tickwire.RoomConfig{})
	received := 0
	var players []*player
	for range 8 {
		p := m.play(sim.ClientConfig{})
		g.notes.Receive(p.Client, func(note) { received++ })
		players = append(players, p)
	}
	m.room.OnClose(func() { must(t, g.notes.Broadcast(m.room, note{Data: make([]byte, 3000)})) })
	var last uint64
	m.onNextTick(func() {
		last = m.room.Tick()
		m.room.Close("final whistle")
	})
	m.Run(4 * second)
	for _, p := range players {
		p.expectRefusal(tickwire.ErrShutdown, "final whistle")
	}
	equal(t, "results received", received, 8)
	equal(t, "last tick", m.room.Tick(), last)
}
