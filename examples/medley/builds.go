package medley

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
	"github.com/tickwire/tickwire/token"
)

// This file is a game whose server has been patched. Its clients are of older builds, whose
// types have lost, gained and reordered fields, and have other ranges and steps.

type stick struct {
	X     float32 `wire:"range=-1..1,step=1/16"`
	Pulse uint32  `wire:"pulse"`
	Gear  uint8   `wire:"default=3"`
}

type oldStick struct {
	Crouch bool   `wire:"button"`
	Pulse  uint32 `wire:"pulse"`
	X      float64
}

type hero struct {
	X, Y  float32 `wire:"range=0..100,step=1/64,pos"`
	Mana  uint16
	Stash map[uint16]gem
	Key   uint32 `wire:"server"`
	Rank  uint8  // from the server's second build on
}

type oldHero struct {
	Stash   map[uint32]oldGem
	Stamina float32 `wire:"default=5"`
	Y, X    float32
	Key     uint32
}

// gem has a Seal that only the server's build knows, unless a client made it.
type gem struct {
	Serial, Kind uint32
	Count        uint8
	Seal         uint16
}

type oldGem struct {
	Count        uint16 `wire:"range=0..255"`
	Kind, Serial uint32
	Worn         bool `wire:"default=true"`
}

// satchel is written by its owner.
type satchel struct {
	Gems  []gem
	Seal  uint16
	Turns uint32
	Clasp bool `wire:"default=true"` // from its third
}

type oldSatchel struct {
	Turns uint32
	Gems  []oldGem
}

// patchedGame is one of the server's builds, and what its run remembers.
type patchedGame struct {
	*tickwire.Game
	run    *faults.Run
	rng    *rand.Rand
	config tickwire.RoomConfig

	stick    *tickwire.InputType[stick]
	heroes   *tickwire.EntityType[hero]
	satchels *tickwire.EntityType[satchel]
	shop     *tickwire.StaticType[[]gem]
	ground   *tickwire.GridType[gem]
	gifts    *tickwire.CommandType[gem]
	bangs    *tickwire.EffectType[gem]
	quotes   *tickwire.RequestType[gem, gem]
	login    *tickwire.JoinType[gem, gem]

	expiries *tickwire.EventType[tickwire.ID]

	clients map[*tickwire.Client]*oldBuild
}

// oldBuild is a client's.
type oldBuild struct {
	*tickwire.Game
	stick    *tickwire.InputType[oldStick]
	heroes   *tickwire.EntityType[oldHero]
	satchels *tickwire.EntityType[oldSatchel]
	shop     *tickwire.StaticType[[]oldGem]
	ground   *tickwire.GridType[oldGem]
	gifts    *tickwire.CommandType[oldGem]
	bangs    *tickwire.EffectType[oldGem]
	quotes   *tickwire.RequestType[oldGem, oldGem]
	login    *tickwire.JoinType[oldGem, oldGem]
}

const (
	groundSide = 16
	mostGems   = 60
	// byClient is set in the serial of a gem that a client made.
	byClient = 1 << 31
)

var anyRole = tickwire.Require(token.Player | token.Spectator)

func drawPatchedRoom(run *faults.Run) faults.Game {
	rng := run.Rand()
	g := &patchedGame{run: run, rng: rng, clients: map[*tickwire.Client]*oldBuild{}}
	g.config = tickwire.RoomConfig{TickRate: drawTickRate(rng), Budget: pick(rng, 0, 0, tickwire.BudgetLargeWorld)}
	saving, seal := rng.IntN(2) == 0, pick(rng, "", "server")
	var upgrades []faults.ServerBuild
	for build := 1; build <= 2 && saving; build++ {
		later := new(*g)
		later.declare(build, seal)
		upgrades = append(upgrades, faults.ServerBuild{NewRoom: later.newRoom, Farewell: later.farewell})
	}
	g.declare(0, seal)
	builds := []*oldBuild{drawOldBuild(rng), drawOldBuild(rng)}
	var next *oldBuild
	return faults.Room{
		Game: g.Game, NewRoom: g.newRoom, Farewell: g.farewell, Transfers: rng.IntN(3) == 0,
		Players: pick(rng, 2, 3, 4), Spectators: pick(rng, 0, 1), Saving: saving, Upgrades: upgrades,
		Build: func(*faults.Run) *tickwire.Game {
			next = pick(rng, builds...)
			return next.Game
		},
		Play: func(_ *faults.Run, client *tickwire.Client) func() { return g.play(next, client) },
	}
}

func (g *patchedGame) declare(build int, seal string) {
	g.Game = tickwire.NewGame("patched")
	g.stick = tickwire.Input[stick](g.Game, "stick")
	g.heroes = tickwire.Entity[hero](g.Game, "hero", tickwire.Tag("Stash[].Seal", seal), since(1, build, "Rank"))
	g.satchels = tickwire.Entity[satchel](g.Game, "satchel", tickwire.OwnerWritten(), since(2, build, "Clasp"))
	g.shop = tickwire.Static[[]gem](g.Game, "shop")
	g.ground = tickwire.Grid[gem](g.Game, "ground", groundSide, groundSide)
	g.gifts = tickwire.Command[gem](g.Game, "gift", anyRole)
	g.bangs = tickwire.Effect[gem](g.Game, "bang")
	g.quotes = tickwire.Request[gem, gem](g.Game, "quote", anyRole)
	g.login = tickwire.Join[gem, gem](g.Game, "login")
	g.expiries = tickwire.Event[tickwire.ID](g.Game, "expiry")
	tickwire.Control(g.heroes, g.stick, func(s *tickwire.Step, h *hero, in stick) {
		h.X = inside(h.X + in.X*12*s.Dt)
		if in.Pulse == 0 {
			return
		}
		h.Mana++
		g.bangs.Emit(s, newGem(in.Pulse))
		if g.run.Live(s.Room()) {
			g.run.PressRan(in.Pulse)
		}
		if in.Gear != 3 {
			g.run.Failf("an old client's input has gear %d, and not the default", in.Gear)
		}
	})
}

func drawOldBuild(rng *rand.Rand) *oldBuild {
	b := &oldBuild{Game: tickwire.NewGame("patched")}
	place := pick(rng, "pos", "range=0..60,step=1/2,pos", "range=-5..500,bits=20,pos")
	b.stick = tickwire.Input[oldStick](b.Game, "stick", tickwire.Tag("X", pick(rng, "range=-1..1,step=1/3", "range=-2..2,step=0.01")))
	b.heroes = tickwire.Entity[oldHero](b.Game, "hero",
		tickwire.Tag("X", place), tickwire.Tag("Y", place), tickwire.Tag("Stash", pick(rng, "", "max=20", "-")))
	b.satchels = tickwire.Entity[oldSatchel](b.Game, "satchel", tickwire.OwnerWritten(), tickwire.Tag("Gems", pick(rng, "", "max=5")))
	b.shop = tickwire.Static[[]oldGem](b.Game, "shop")
	b.ground = tickwire.Grid[oldGem](b.Game, "ground", groundSide, groundSide)
	b.gifts = tickwire.Command[oldGem](b.Game, "gift", anyRole)
	b.bangs = tickwire.Effect[oldGem](b.Game, "bang")
	b.quotes = tickwire.Request[oldGem, oldGem](b.Game, "quote", anyRole)
	b.login = tickwire.Join[oldGem, oldGem](b.Game, "login")
	tickwire.Control(b.heroes, b.stick, func(s *tickwire.Step, h *oldHero, in oldStick) {
		h.X = inside(h.X + float32(in.X)*12*s.Dt)
		h.Stamina -= s.Dt
		if in.Pulse != 0 {
			b.bangs.Emit(s, newOldGem(in.Pulse))
		}
	})
	return b
}

func kindOf(serial uint32) uint32 { return serial * 2654435761 }

func newGem(serial uint32) gem {
	return gem{Serial: serial, Kind: kindOf(serial), Seal: seal(uint16(serial))}
}

func newOldGem(serial uint32) oldGem { return oldGem{Serial: serial, Kind: kindOf(serial)} }

// drawSerial returns one for the server. It is never zero.
func drawSerial(rng *rand.Rand) uint32 { return 1 + rng.Uint32N(byClient-1) }

func (g *patchedGame) newRoom(_ *faults.Run, given tickwire.RoomConfig) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(g.Game, withGiven(g.config, given))
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) {
		if p.Seat(0) != nil {
			g.heroes.SpawnFor(p, hero{X: room.Rand().Float32() * side, Key: 1})
			g.satchels.SpawnOwned(p, satchel{Seal: 1})
		}
	})
	answer := func(_ *tickwire.Peer, w gem) (gem, error) {
		if w.Kind != kindOf(w.Serial) || w.Seal != 0 {
			g.run.Breakf(faults.Wholeness, "an old client's message arrived as %+v", w)
		}
		return newGem(w.Serial), nil
	}
	g.login.Handle(room, answer)
	g.quotes.Handle(room, answer)
	g.gifts.Handle(room, func(from *tickwire.Peer, w gem) {
		w, _ = answer(from, w)
		_ = g.gifts.SendTo(from, w) // it may be reloading
	})
	g.expiries.Handle(room, room.Despawn)
	room.Every(300*time.Millisecond, func() { g.change(room) })
	return room, nil
}

// change checks the satchels, and changes one thing in the room.
func (g *patchedGame) change(room *tickwire.Room) {
	rng := room.Rand()
	made := newGem(drawSerial(rng))
	for id, s := range g.satchels.All(room) {
		g.run.Count("old writes checked")
		unsealed := func(w gem) bool { return w.Serial&byClient == 0 && w.Seal != seal(uint16(w.Serial)) }
		if s.Seal != 1 || slices.ContainsFunc(s.Gems, unsealed) {
			g.run.Breakf(faults.Ownership, "an old client's write lost a field of satchel %d: %+v", id, *s)
		}
		if rng.IntN(12) == 0 && len(s.Gems) < mostGems {
			s.Gems = slices.Insert(s.Gems, rng.IntN(len(s.Gems)+1), made)
		}
	}
	for _, h := range g.heroes.All(room) {
		if key := uint16(rng.IntN(mostGems)); rng.IntN(4) == 0 {
			delete(h.Stash, key)
		} else if rng.IntN(2) == 0 {
			h.Stash[key] = made
		}
	}
	g.ground.Set(room, rng.IntN(groundSide), rng.IntN(groundSide), made)
	if stock := *g.shop.Get(room); rng.IntN(40) == 0 {
		_ = g.shop.Set(room, append(slices.Clone(stock[len(stock)/mostGems:]), made)) // it fits
	}
}

// farewell spawns a last satchel.
func (g *patchedGame) farewell(_ *faults.Run, peer *tickwire.Peer) func(*tickwire.Client) bool {
	last := drawSerial(peer.Room().Rand())
	id := g.satchels.Spawn(peer.Room(), satchel{Seal: 1, Turns: last})
	g.expiries.After(peer.Room(), time.Minute, id)
	return func(client *tickwire.Client) bool {
		drawn, _ := g.clients[client].satchels.Drawn(client, id)
		return drawn.Turns == last
	}
}

// oldPlayer is one client's game.
type oldPlayer struct {
	*oldBuild
	game            *patchedGame
	client          *tickwire.Client
	x               float64
	last, pressedAt time.Duration
}

func (g *patchedGame) play(build *oldBuild, client *tickwire.Client) func() {
	p := &oldPlayer{oldBuild: build, game: g, client: client, last: g.run.Now()}
	g.clients[client] = build
	g.run.Count("clients of older builds")
	heard := map[uint32]bool{}
	p.bangs.Receive(client, func(w oldGem) {
		if heard[w.Serial] {
			g.run.Breakf(faults.Order, "peer %d of an old build heard %+v twice", client.ID(), w)
		}
		heard[w.Serial] = true
	})
	p.gifts.Receive(client, p.check)
	p.stick.OnStale(client, func(_ int, in oldStick) { g.run.PressStale(in.Pulse) })
	client.OnCorrection(func(c tickwire.Correction) {
		for _, field := range c.Fields {
			if field.Path != "X" {
				g.run.Breakf(faults.Ownership, "peer %d of an old build was corrected for %s", client.ID(), field.Path)
			}
		}
	})
	return p.frame
}

// check verifies a gem from the server, and that the field which that lacks has its default.
func (p *oldPlayer) check(w oldGem) {
	if w.Kind != kindOf(w.Serial) || !w.Worn {
		p.game.run.Breakf(faults.Wholeness, "peer %d of an old build has %+v", p.client.ID(), w)
	}
}

func (p *oldPlayer) frame() {
	run, rng, client := p.game.run, p.game.rng, p.client
	rate := float64(time.Second) / float64(min(max(run.Now()-p.last, 1), time.Second))
	p.last = run.Now()
	if often(rng, 1, rate) {
		p.look()
		p.x = pick(rng, 0, 0, rng.Float64()*4-2)
	}
	if run.Calm() {
		p.stick.Set(client, oldStick{})
		return
	}
	rested := run.Now()-p.pressedAt > 3*time.Second/time.Duration(p.game.config.TickRate)
	if often(rng, 0.5, rate) && rested {
		p.pressedAt = run.Now()
		p.stick.Set(client, oldStick{X: p.x, Pulse: run.Press(client)})
	}
	p.stick.Set(client, oldStick{X: p.x})
	if often(rng, 2, rate) {
		p.rummage()
	}
	if often(rng, 0.3, rate) {
		_ = p.gifts.Send(client, newOldGem(rng.Uint32())) // it may not be connected
		p.quotes.Call(client, newOldGem(rng.Uint32()), func(w oldGem, err error) {
			if err == nil {
				p.check(w)
			}
		})
	}
}

func (p *oldPlayer) look() {
	client, rng := p.client, p.game.rng
	if client.Status() != tickwire.Playing {
		return
	}
	p.check(p.login.Welcome(client))
	for _, w := range *p.shop.Get(client) {
		p.check(w)
	}
	if x, y := rng.IntN(groundSide), rng.IntN(groundSide); p.ground.Has(client, x, y) {
		p.check(p.ground.Render(client, x, y))
	}
	for id, h := range p.heroes.Latest(client) {
		if h.Key != 0 || h.Stamina != 5 {
			p.game.run.Breakf(faults.Secrecy, "peer %d of an old build has hero %d as %+v", client.ID(), id, h)
		}
		for _, w := range h.Stash {
			p.check(w)
		}
	}
}

// rummage swaps, counts, drops or adds gems.
func (p *oldPlayer) rummage() {
	id, s, mine := p.satchels.Mine(p.client)
	if !mine {
		return
	}
	rng, n := p.game.rng, len(s.Gems)
	s.Turns++
	s.Gems = slices.Clone(s.Gems)
	switch i, j, choice := rng.IntN(max(n, 1)), rng.IntN(max(n, 1)), rng.IntN(12); {
	case choice == 0 && n < 5:
		s.Gems = slices.Insert(s.Gems, i, newOldGem(drawSerial(rng)|byClient))
	case n == 0 || choice > 6:
	case choice == 1:
		s.Gems = slices.Delete(s.Gems, i, i+1)
	case choice < 4:
		s.Gems[i].Count = uint16(rng.IntN(256))
	default:
		s.Gems[i], s.Gems[j] = s.Gems[j], s.Gems[i]
	}
	if err := p.satchels.Write(p.client, id, s); err != nil {
		p.game.run.Breakf(faults.Ownership, "peer %d of an old build cannot write: %v", p.client.ID(), err)
	}
}
