package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

type cargo struct {
	On   tickwire.ID `wire:"parent"`
	X, Y float32     `wire:"range=-2048..2048,step=1/64,pos"`
	Turn float32     `wire:"angle,range=0..360,bits=12"`
}

type dock struct {
	*roomtest.Match
	roomtest.Walkers
	cargo *tickwire.EntityType[cargo]
	log   bytes.Buffer
}

func newDock(t *testing.T) *dock {
	d := &dock{Walkers: roomtest.NewWalkers()}
	d.cargo = tickwire.Entity[cargo](d.Walkers.Game, "cargo")
	d.Match = d.Start(t, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 50, Log: slog.New(slog.NewTextHandler(&d.log, nil))})
	return d
}

func (d *dock) spawn(c cargo) tickwire.ID { return d.cargo.Spawn(d.Room, c) }

// do changes the room in a tick, and lets that reach the screens.
func (d *dock) do(change func()) {
	d.OnNextTick(change)
	d.Run(time.Second)
}

func (d *dock) expect(what string, id tickwire.ID, want cargo) {
	d.T.Helper()
	got, _ := d.cargo.InWorld(d.Room, id)
	if off := math.Hypot(float64(got.X-want.X), float64(got.Y-want.Y)); got.On != want.On || off > 1e-4 || math.Abs(float64(got.Turn-want.Turn)) > 1e-3 {
		d.T.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// expectSent checks both what a client was sent and what it draws.
func (d *dock) expectSent(what string, p *roomtest.Player, want int) {
	d.T.Helper()
	roomtest.Equal(d.T, what, [2]int{roomtest.Count(d.cargo.Latest(p.Client)), roomtest.Count(d.cargo.Render(p.Client))}, [2]int{want, want})
}

func TestAChildOfWhatHasGoneStaysWhereItWas(t *testing.T) {
	d := newDock(t)
	ship := d.spawn(cargo{X: 10, Turn: 90})
	box := d.spawn(cargo{On: ship, X: 2})
	lid := d.spawn(cargo{On: box, X: 1, Turn: 10})
	p := d.Play(sim.ClientConfig{})
	d.cargo.OnDespawn(p.Client, func(id tickwire.ID, _ cargo) { roomtest.Equal(t, "what left the screen", id, ship) })
	var arrow tickwire.ID
	d.do(func() {
		d.cargo.Get(d.Room, ship).X = 20
		arrow = d.spawn(cargo{On: ship, Y: 1})
		d.Room.Despawn(ship)
		d.expect("before the tick ends", box, cargo{ship, 20, 2, 90})
	})
	d.expect("the box", box, cargo{0, 20, 2, 90})
	d.expect("its lid", lid, cargo{box, 20, 3, 100})
	d.expect("an arrow of the same tick", arrow, cargo{0, 19, 0, 90})
	d.expectSent("cargo", p, 3)
	roomtest.Equal(t, "the log", bytes.Contains(d.log.Bytes(), []byte("detached")), false)
}

func TestAParentThatCannotBeIsRefused(t *testing.T) {
	d := newDock(t)
	chain := []tickwire.ID{d.spawn(cargo{X: 1})}
	for range 16 {
		chain = append(chain, d.spawn(cargo{On: chain[len(chain)-1], X: 1}))
	}
	loose := d.spawn(cargo{Y: 5})
	d.Run(time.Second)
	d.expect("the end of the longest chain", chain[16], cargo{On: chain[15], X: 17})
	for _, c := range []struct {
		child, parent tickwire.ID
		why           string
	}{
		{chain[0], chain[3], "its own ancestor"}, {loose, loose, "its own ancestor"},
		{loose, chain[16], "over 16 ancestors"}, {loose, 9999, "no such parent"},
	} {
		was := *d.cargo.Get(d.Room, c.child)
		err := d.cargo.Attach(d.Room, c.child, c.parent)
		roomtest.Mentions(t, err, c.why)
		roomtest.Equal(t, "it is ErrBadParent", errors.Is(err, tickwire.ErrBadParent), true)
		d.do(func() { *d.cargo.Get(d.Room, c.child) = cargo{On: c.parent, X: -7} })
		d.expect(c.why, c.child, was)
		roomtest.Mentions(t, d.log.String(), c.why)
		d.expect("the chain", chain[16], cargo{On: chain[15], X: 17})
	}
	d.do(func() { roomtest.Must(t, d.cargo.Attach(d.Room, chain[0], loose)) })
	d.expect("the end of a chain that was lengthened at the top", chain[16], cargo{X: 17})
	d.expect("the one above it", chain[15], cargo{On: chain[14], X: 16})
}

func TestAFamilyComesIntoViewAndLeavesAsOne(t *testing.T) {
	d := newDock(t)
	ship := d.spawn(cargo{X: 200})
	box := d.spawn(cargo{On: ship, X: 20})
	flag := d.spawn(cargo{On: box, X: 1})
	p := d.Play(sim.ClientConfig{})
	d.expectSent("cargo far away", p, 0)

	speed := float32(-1)
	d.Room.OnTick(func(s *tickwire.Step) { d.cargo.Get(s, ship).X += speed })
	seen := map[int]int{}
	p.Draw = func() { seen[roomtest.Count(d.cargo.Render(p.Client))]++ }
	d.Run(6 * time.Second)
	speed = 0
	roomtest.AtLeast(t, "frames with all three", seen[3], 90)
	roomtest.Equal(t, "frames with only some", seen[1]+seen[2], 0)
	d.expectSent("cargo that has passed", p, 0)

	d.do(func() { d.Room.SetAlwaysVisible(flag, true) })
	d.expectSent("a flag and its carriers", p, 3)
	d.do(func() { d.Room.SetAlwaysVisible(flag, false) })
	d.expectSent("cargo after that", p, 0)

	d.do(func() { d.Room.SetAlwaysVisible(ship, true) })
	d.expectSent("a large ship with far cargo", p, 1)
	d.do(func() { d.cargo.Get(d.Room, box).X = -d.cargo.Get(d.Room, ship).X })
	d.expectSent("a large ship with near cargo", p, 3)
}

func TestAHiddenParentsChildrenAreNotSent(t *testing.T) {
	d := newDock(t)
	ship := d.spawn(cargo{})
	d.spawn(cargo{On: d.spawn(cargo{On: ship})})
	p := d.Play(sim.ClientConfig{})
	d.do(func() { d.Room.SetGroup(ship, "pirates") })
	d.expectSent("another group's cargo", p, 0)
	d.do(func() { p.Peer().Subscribe("pirates") })
	d.expectSent("the group's cargo", p, 3)

	d.do(func() {
		d.Players.Visible(d.Room, func(*tickwire.Peer, tickwire.ID, *roomtest.Walker) bool { return false })
		roomtest.Must(t, d.cargo.Attach(d.Room, ship, d.Players.Spawn(d.Room, roomtest.Walker{})))
	})
	d.expectSent("what a hidden walker holds", p, 0)
	d.do(func() { roomtest.Must(t, d.cargo.Attach(d.Room, ship, roomtest.Mine(d.Walkers, p))) })
	d.expectSent("what the player holds", p, 3)
}

func TestATeamsMarkerGivesItsCarrierAwayToNobodyElse(t *testing.T) {
	d := newDock(t)
	walker := d.Players.Spawn(d.Room, roomtest.Walker{X: 200})
	marker := d.spawn(cargo{On: walker})
	d.Room.SetAlwaysVisible(marker, true)
	p := d.Play(sim.ClientConfig{})
	sent := func(change func()) bool {
		d.do(change)
		_, ok := d.Players.Drawn(p.Client, walker)
		return ok
	}
	roomtest.Equal(t, "with a marker for a group", sent(func() { d.Room.SetGroup(marker, "red") }), false)
	roomtest.Equal(t, "with one for all", sent(func() { d.Room.SetGroup(marker, "") }), true)
	hide := func(*tickwire.Peer, tickwire.ID, *cargo) bool { return false }
	roomtest.Equal(t, "with one that a rule hides", sent(func() { d.cargo.Visible(d.Room, hide) }), false)
}

func TestARidersViewIsWhereItIsInTheWorld(t *testing.T) {
	d := newDock(t)
	p := d.Play(sim.ClientConfig{})
	d.do(func() {
		d.Room.Despawn(roomtest.Mine(d.Walkers, p))
		d.cargo.SpawnFor(p.Peer(), cargo{On: d.spawn(cargo{X: 1000}), X: 200})
		d.Players.Spawn(d.Room, roomtest.Walker{X: 1210})
		d.Players.Spawn(d.Room, roomtest.Walker{X: 200})
	})
	d.expectSent("the rider, and a ship longer than the radius", p, 2)
	var walkers []float32
	for _, w := range d.Players.Render(p.Client) {
		walkers = append(walkers, w.X)
	}
	roomtest.Equal(t, "walkers in view", fmt.Sprint(walkers), "[1210]")
}

func TestAParentFieldIsCheckedWhenDeclared(t *testing.T) {
	type number struct {
		On   uint64  `wire:"parent"`
		X, Y float32 `wire:"pos"`
	}
	g := tickwire.NewGame("mistakes")
	tickwire.Entity[number](g, "number")
	tickwire.Effect[cargo](g, "effect")
	_, err := tickwire.NewRoom(g, tickwire.RoomConfig{})
	roomtest.Mentions(t, err, "its type must be tickwire.ID", "only an entity can be attached")
}

func TestAChildDoesNotFollowAParentThatHides(t *testing.T) {
	for _, byGroup := range []bool{false, true} {
		for _, options := range [][]tickwire.Option{nil, {tickwire.OwnerWritten()}} {
			game := tickwire.NewGame("limpets")
			limpets, others := tickwire.Entity[cargo](game, "limpet", options...), tickwire.Entity[cargo](game, "other")
			m := roomtest.NewMatch(t, game, "rtt=60ms", tickwire.RoomConfig{ViewRadius: 50})
			enemy, landmark := others.Spawn(m.Room, cargo{X: 10}), others.Spawn(m.Room, cargo{X: 900})
			others.Visible(m.Room, func(_ *tickwire.Peer, id tickwire.ID, c *cargo) bool { return byGroup || id != enemy || c.X < 100 })
			p := m.Play(sim.ClientConfig{})
			limpet := limpets.SpawnOwned(p.Peer(), cargo{On: enemy, X: 1})
			m.Run(time.Second)
			m.OnNextTick(func() {
				others.Get(m.Room, enemy).X = 900
				if byGroup {
					m.Room.SetGroup(enemy, "hidden")
				}
			})
			m.Run(time.Second)
			roomtest.Equal(t, "is sent what lies near the hidden enemy", others.Get(p.Client, landmark) != nil, false)
			if options != nil {
				drawn, _ := limpets.Drawn(p.Client, limpet)
				roomtest.Equal(t, "what its owner can go on writing", drawn, cargo{X: 11})
			}
		}
	}
}
