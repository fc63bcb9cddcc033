package client_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// motion follows one entity on one screen. Its speeds are shares of the entity's own.
type motion struct {
	slowest, fastest float64
	spawns           int
}

const handoverSpeed = 10

func watchMotion(p *roomtest.Player, things *tickwire.EntityType[ball], id *tickwire.ID) *motion {
	seen := &motion{slowest: math.Inf(1), fastest: math.Inf(-1)}
	last, drawn := things.Drawn(p.Client, *id)
	things.OnSpawn(p.Client, func(tickwire.ID, ball) { seen.spawns++ })
	p.Draw = func() {
		now, ok := things.Drawn(p.Client, *id)
		if ok && drawn {
			speed := float64(now.X-last.X) * 60 / handoverSpeed
			seen.slowest, seen.fastest = min(seen.slowest, speed), max(seen.fastest, speed)
		}
		last, drawn = now, ok
	}
	return seen
}

func (m *motion) expect(t *testing.T, screen string, slowest float64) {
	t.Helper()
	t.Logf("%s: %.2f to %.2f", screen, m.slowest, m.fastest)
	roomtest.AtLeast(t, screen+"'s slowest frame", m.slowest, slowest)
	roomtest.AtMost(t, screen+"'s fastest frame", m.fastest, 1.6)
}

var screens = [...]string{"giver", "taker", "bystander"}

func threePlayers(m *roomtest.Match) (players [3]*roomtest.Player) {
	for i := range players {
		players[i] = m.Add(sim.ClientConfig{})
	}
	m.Run(3 * time.Second)
	return players
}

func TestEveryChangeOfControlIsSmooth(t *testing.T) {
	for _, kind := range []string{"coasting", "driven", "predicted coasting", "predicted driven"} {
		for _, way := range []string{"taken", "given up", "passed"} {
			for _, notice := range []uint64{0, 4, 30} {
				t.Run(fmt.Sprint(kind, " ", way, " ", notice), func(t *testing.T) { changeControl(t, kind, way, notice) })
			}
		}
	}
}

// changeControl hands over a car that keeps its speed. One that coasts has a Move rule. One
// that is driven is moved by its driver's input, or with no driver by the server alone.
func changeControl(t *testing.T, kind, way string, notice uint64) {
	g := roomtest.NewWalkers()
	var options []tickwire.Option
	predicted, driven := kind[0] == 'p', kind[len(kind)-1] == 'n'
	if predicted {
		options = append(options, tickwire.Predicted())
	}
	cars := tickwire.Entity[ball](g.Game, "car", options...)
	if driven {
		tickwire.Control(cars, g.Pad, func(s *tickwire.Step, c *ball, in roomtest.Controls) { c.X += in.X * handoverSpeed * s.Dt })
	} else {
		tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	}
	m := roomtest.NewMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
	id := cars.Spawn(m.Room, ball{})
	m.Room.OnTick(func(s *tickwire.Step) {
		if driven && m.Room.Controller(id) == nil {
			cars.Get(s, id).X += handoverSpeed * s.Dt
		}
	})
	players := threePlayers(m)
	for _, p := range players {
		g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	}
	if way != "taken" {
		m.Room.Lend(id, players[0].Peer().Seat(0), 0)
	}
	m.Run(2 * time.Second)
	var seen [3]*motion
	var corrections [3]uint64
	for i, p := range players {
		seen[i], corrections[i] = watchMotion(p, cars, &id), p.Stats().Corrections
	}
	taker := players[1].Peer().Seat(0)
	if way == "given up" {
		taker = nil
	}
	m.OnNextTick(func() { m.Room.Lend(id, taker, m.Room.Tick()+notice) })
	m.Run(2 * time.Second)
	for i, p := range players {
		slowest := 0.45
		if driven && (predicted || i == 0 && way == "given up") {
			slowest = -0.3 // the client predicts it for a while with no rule that moves it
		}
		seen[i].expect(t, screens[i], slowest)
		if !predicted || !driven {
			roomtest.Equal(t, screens[i]+"'s corrections", p.Stats().Corrections, corrections[i])
		}
	}
}

func TestEveryChangeOfAWrittenEntitysOwnerIsSmooth(t *testing.T) {
	for _, way := range []string{"taken", "given up", "passed"} {
		t.Run(way, func(t *testing.T) {
			g := roomtest.NewWalkers()
			pucks := tickwire.Entity[ball](g.Game, "puck", tickwire.OwnerWritten())
			m := roomtest.NewMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
			id := pucks.Spawn(m.Room, ball{})
			var ownedOn uint64
			m.Room.OnTick(func(s *tickwire.Step) {
				// On the tick that it is given up, a write has already moved it.
				if m.Room.Owner(id) != nil {
					ownedOn = s.Tick
				} else if s.Tick > ownedOn+1 {
					pucks.Get(s, id).X += handoverSpeed * s.Dt
				}
			})
			players := threePlayers(m)
			for _, p := range players {
				p.Frame = func() {
					if _, puck, mine := pucks.Mine(p.Client); mine {
						puck.X += handoverSpeed / 60.0
						roomtest.Must(t, pucks.Write(p.Client, id, puck))
					}
				}
			}
			if way != "taken" {
				m.Room.SetOwner(id, players[0].Peer())
			}
			m.Run(2 * time.Second)
			var seen [3]*motion
			for i, p := range players {
				seen[i] = watchMotion(p, pucks, &id)
			}
			taker := players[1].Peer()
			if way == "given up" {
				taker = nil
			}
			before := pucks.Get(m.Room, id).X
			m.OnNextTick(func() { m.Room.SetOwner(id, taker) })
			m.Run(2 * time.Second)
			roomtest.AtLeast(t, "distance", pucks.Get(m.Room, id).X-before, 1.7*handoverSpeed)
			// Nobody moves it until the taker has heard, and the giver's last moves are void.
			seen[0].expect(t, screens[0], -0.5)
			seen[1].expect(t, screens[1], -0.05)
			seen[2].expect(t, screens[2], -0.05)
		})
	}
}

func TestAThrownThingThatChangesOwnerFliesOn(t *testing.T) {
	for _, after := range []uint64{0, 1, 30} {
		for _, way := range []string{"given up", "passed"} {
			t.Run(fmt.Sprint(way, " ", after), func(t *testing.T) {
				g := roomtest.NewWalkers()
				grenades := tickwire.Entity[ball](g.Game, "grenade")
				var id tickwire.ID
				var taker *tickwire.Peer
				tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
					if !in.Fire {
						return
					}
					id = grenades.Spawn(s, ball{})
					if room := s.Room(); room != nil && after == 0 {
						room.SetOwner(id, taker)
					} else if room != nil {
						room.At(s.Tick+after, func() { room.SetOwner(id, taker) })
					}
				})
				tickwire.Move(grenades, func(s *tickwire.Step, b *ball) { b.X += handoverSpeed * s.Dt })
				m := g.Start(t, "rtt=120ms", tickwire.RoomConfig{})
				players := threePlayers(m)
				if way == "passed" {
					taker = players[1].Peer()
				}
				var seen [3]*motion
				for i, p := range players {
					seen[i] = watchMotion(p, grenades, &id)
					grenades.OnReject(p.Client, func(tickwire.ID) { t.Error("it was taken for refused") })
				}
				g.Pad.Set(players[0].Client, roomtest.Controls{Fire: true})
				m.Run(2 * time.Second)
				for i := range players {
					seen[i].expect(t, screens[i], 0.45)
					roomtest.Equal(t, screens[i]+"'s spawns", seen[i].spawns, 1)
				}
			})
		}
	}
}

func TestATeleportNearAChangeOfControlIsOneJump(t *testing.T) {
	for _, teleportAfter := range []uint64{0, 9, 10, 11, 20} {
		g := roomtest.NewWalkers()
		cars := tickwire.Entity[ball](g.Game, "car")
		tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += c.V * s.Dt })
		m := roomtest.NewMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
		players := threePlayers(m)
		id := cars.SpawnFor(players[0].Peer(), ball{V: handoverSpeed})
		m.Run(time.Second)
		for i, p := range players {
			jumped := false
			p.Draw = func() {
				car, _ := cars.Drawn(p.Client, id)
				if jumped = jumped || car.X > 100; jumped && car.X != 500 {
					t.Fatalf("after %d ticks: the %s drew it at %v", teleportAfter, screens[i], car.X)
				}
			}
		}
		now := m.Room.Tick() + 1
		m.Room.At(now+10, func() { m.Room.Lend(id, players[1].Peer().Seat(0), 0) })
		m.Room.At(now+teleportAfter, func() {
			*cars.Get(m.Room, id) = ball{X: 500}
			m.Room.Teleport(id)
		})
		m.Run(2 * time.Second)
	}
}

func TestAFieldThatNoRuleChangesIsNoCorrection(t *testing.T) {
	type hero struct {
		X, Y   float32 `wire:"pos"`
		Health uint8
		Shield float32 `wire:"lerp"`
		Bag    []uint16
		Steps  uint32
	}
	g := roomtest.NewWalkers()
	heroes := tickwire.Entity[hero](g.Game, "hero")
	tickwire.Control(heroes, g.Pad, func(s *tickwire.Step, h *hero, in roomtest.Controls) {
		h.X += in.X * s.Dt
		h.Steps++
	})
	m := roomtest.NewMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	id := heroes.SpawnFor(p.Peer(), hero{Health: 100})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	var fields []string
	p.OnCorrection(func(c tickwire.Correction) {
		for _, field := range c.Fields {
			fields = append(fields, field.Path)
		}
	})
	var told uint8
	heroes.OnChange(p.Client, func(_ tickwire.ID, h hero) { told = h.Health })
	hurt := func() {
		h := heroes.Get(m.Room, id)
		h.Health--
		h.Shield++
		h.Bag = append(h.Bag, 1)
	}
	for range 20 {
		m.OnNextTick(hurt)
		m.Run(200 * time.Millisecond)
	}
	roomtest.Equal(t, "health", told, 80)
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	m.OnNextTick(func() {
		hurt()
		heroes.Get(m.Room, id).Steps += 5
	})
	m.Run(time.Second)
	roomtest.Equal(t, "corrections with a rule's field", p.Stats().Corrections, 1)
	roomtest.Equal(t, "fields", fmt.Sprint(fields), "[Steps]")
}

func TestAPredictionThatNeedsNoReplayIsDrawnEvenly(t *testing.T) {
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	m := roomtest.NewMatch(t, g.Game, "rtt=4ms", tickwire.RoomConfig{TickRate: 10})
	p := m.Play(sim.ClientConfig{})
	id := cars.SpawnFor(p.Peer(), ball{})
	m.Run(5 * time.Second)
	seen := watchMotion(p, cars, &id)
	m.Run(2 * time.Second)
	seen.expect(t, "owner", 0.9)
}
