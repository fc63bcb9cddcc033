package tickwire_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

// motion follows one entity on one screen. Its speeds are shares of the entity's own.
type motion struct {
	slowest, fastest float64
	spawns           int
}

const handoverSpeed = 10

func watchMotion(p *player, things *tickwire.EntityType[ball], id *tickwire.ID) *motion {
	seen := &motion{slowest: math.Inf(1), fastest: math.Inf(-1)}
	last, drawn := things.Drawn(p.Client, *id)
	things.OnSpawn(p.Client, func(tickwire.ID, ball) { seen.spawns++ })
	p.draw = func() {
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
	atLeast(t, screen+"'s slowest frame", m.slowest, slowest)
	atMost(t, screen+"'s fastest frame", m.fastest, 1.6)
}

var screens = [...]string{"giver", "taker", "bystander"}

func (m *match) threePlayers() (players [3]*player) {
	for i := range players {
		players[i] = m.join(sim.ClientConfig{})
	}
	m.Run(3 * second)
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
	g := newWalkers()
	var options []tickwire.Option
	predicted, driven := kind[0] == 'p', kind[len(kind)-1] == 'n'
	if predicted {
		options = append(options, tickwire.Predicted())
	}
	cars := tickwire.Entity[ball](g.Game, "car", options...)
	if driven {
		tickwire.Control(cars, g.pad, func(s *tickwire.Step, c *ball, in controls) { c.X += in.X * handoverSpeed * s.Dt })
	} else {
		tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	}
	m := newMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
	id := cars.Spawn(m.room, ball{})
	m.room.OnTick(func(s *tickwire.Step) {
		if driven && m.room.Controller(id) == nil {
			cars.Get(s, id).X += handoverSpeed * s.Dt
		}
	})
	players := m.threePlayers()
	for _, p := range players {
		g.pad.Set(p.Client, controls{X: 1})
	}
	if way != "taken" {
		m.room.Lend(id, players[0].peer().Seat(0), 0)
	}
	m.Run(2 * second)
	var seen [3]*motion
	var corrections [3]uint64
	for i, p := range players {
		seen[i], corrections[i] = watchMotion(p, cars, &id), p.Stats().Corrections
	}
	taker := players[1].peer().Seat(0)
	if way == "given up" {
		taker = nil
	}
	m.onNextTick(func() { m.room.Lend(id, taker, m.room.Tick()+notice) })
	m.Run(2 * second)
	for i, p := range players {
		slowest := 0.45
		if driven && (predicted || i == 0 && way == "given up") {
			slowest = -0.3 // the client predicts it for a while with no rule that moves it
		}
		seen[i].expect(t, screens[i], slowest)
		if !predicted || !driven {
			equal(t, screens[i]+"'s corrections", p.Stats().Corrections, corrections[i])
		}
	}
}

func TestEveryChangeOfAWrittenEntitysOwnerIsSmooth(t *testing.T) {
	for _, way := range []string{"taken", "given up", "passed"} {
		t.Run(way, func(t *testing.T) {
			g := newWalkers()
			pucks := tickwire.Entity[ball](g.Game, "puck", tickwire.OwnerWritten())
			m := newMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
			id := pucks.Spawn(m.room, ball{})
			var ownedOn uint64
			m.room.OnTick(func(s *tickwire.Step) {
				// On the tick that it is given up, a write has already moved it.
				if m.room.Owner(id) != nil {
					ownedOn = s.Tick
				} else if s.Tick > ownedOn+1 {
					pucks.Get(s, id).X += handoverSpeed * s.Dt
				}
			})
			players := m.threePlayers()
			for _, p := range players {
				p.frame = func() {
					if _, puck, mine := pucks.Mine(p.Client); mine {
						puck.X += handoverSpeed / 60.0
						must(t, pucks.Write(p.Client, id, puck))
					}
				}
			}
			if way != "taken" {
				m.room.SetOwner(id, players[0].peer())
			}
			m.Run(2 * second)
			var seen [3]*motion
			for i, p := range players {
				seen[i] = watchMotion(p, pucks, &id)
			}
			taker := players[1].peer()
			if way == "given up" {
				taker = nil
			}
			before := pucks.Get(m.room, id).X
			m.onNextTick(func() { m.room.SetOwner(id, taker) })
			m.Run(2 * second)
			atLeast(t, "distance", pucks.Get(m.room, id).X-before, 1.7*handoverSpeed)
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
				g := newWalkers()
				grenades := tickwire.Entity[ball](g.Game, "grenade")
				var id tickwire.ID
				var taker *tickwire.Peer
				tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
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
				m := g.start(t, "rtt=120ms", tickwire.RoomConfig{})
				players := m.threePlayers()
				if way == "passed" {
					taker = players[1].peer()
				}
				var seen [3]*motion
				for i, p := range players {
					seen[i] = watchMotion(p, grenades, &id)
					grenades.OnReject(p.Client, func(tickwire.ID) { t.Error("it was taken for refused") })
				}
				g.pad.Set(players[0].Client, controls{Fire: true})
				m.Run(2 * second)
				for i := range players {
					seen[i].expect(t, screens[i], 0.45)
					equal(t, screens[i]+"'s spawns", seen[i].spawns, 1)
				}
			})
		}
	}
}

func TestATeleportNearAChangeOfControlIsOneJump(t *testing.T) {
	for _, teleportAfter := range []uint64{0, 9, 10, 11, 20} {
		g := newWalkers()
		cars := tickwire.Entity[ball](g.Game, "car")
		tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += c.V * s.Dt })
		m := newMatch(t, g.Game, "rtt=120ms", tickwire.RoomConfig{})
		players := m.threePlayers()
		id := cars.SpawnFor(players[0].peer(), ball{V: handoverSpeed})
		m.Run(second)
		for i, p := range players {
			jumped := false
			p.draw = func() {
				car, _ := cars.Drawn(p.Client, id)
				if jumped = jumped || car.X > 100; jumped && car.X != 500 {
					t.Fatalf("after %d ticks: the %s drew it at %v", teleportAfter, screens[i], car.X)
				}
			}
		}
		now := m.room.Tick() + 1
		m.room.At(now+10, func() { m.room.Lend(id, players[1].peer().Seat(0), 0) })
		m.room.At(now+teleportAfter, func() {
			*cars.Get(m.room, id) = ball{X: 500}
			m.room.Teleport(id)
		})
		m.Run(2 * second)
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
	g := newWalkers()
	heroes := tickwire.Entity[hero](g.Game, "hero")
	tickwire.Control(heroes, g.pad, func(s *tickwire.Step, h *hero, in controls) {
		h.X += in.X * s.Dt
		h.Steps++
	})
	m := newMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	id := heroes.SpawnFor(p.peer(), hero{Health: 100})
	g.pad.Set(p.Client, controls{X: 1})
	var fields []string
	p.OnCorrection(func(c tickwire.Correction) {
		for _, field := range c.Fields {
			fields = append(fields, field.Path)
		}
	})
	var told uint8
	heroes.OnChange(p.Client, func(_ tickwire.ID, h hero) { told = h.Health })
	hurt := func() {
		h := heroes.Get(m.room, id)
		h.Health--
		h.Shield++
		h.Bag = append(h.Bag, 1)
	}
	for range 20 {
		m.onNextTick(hurt)
		m.Run(200 * ms)
	}
	equal(t, "health", told, 80)
	equal(t, "corrections", p.Stats().Corrections, 0)
	m.onNextTick(func() {
		hurt()
		heroes.Get(m.room, id).Steps += 5
	})
	m.Run(second)
	equal(t, "corrections with a rule's field", p.Stats().Corrections, 1)
	equal(t, "fields", fmt.Sprint(fields), "[Steps]")
}

func TestAPredictionThatNeedsNoReplayIsDrawnEvenly(t *testing.T) {
	g := newWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	m := newMatch(t, g.Game, "rtt=4ms", tickwire.RoomConfig{TickRate: 10})
	p := m.play(sim.ClientConfig{})
	id := cars.SpawnFor(p.peer(), ball{})
	m.Run(5 * second)
	seen := watchMotion(p, cars, &id)
	m.Run(2 * second)
	seen.expect(t, "owner", 0.9)
}
