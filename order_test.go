package tickwire_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

type prop struct {
	X, Y  float32 `wire:"range=-512..<512,step=1/64,pos"`
	Level uint16
	Next  tickwire.ID
	Keys  []tickwire.ID `wire:"owner"`
	Data  []byte
}

// crowd adds things that keep moving.
func crowd(m *match, things *tickwire.EntityType[prop], many int) {
	var ids []tickwire.ID
	for range many {
		ids = append(ids, things.Spawn(m.room, prop{}))
	}
	m.room.OnTick(func(s *tickwire.Step) {
		for i, id := range ids {
			y, x := math.Sincos(float64(s.Tick)/20 + float64(i))
			e := things.Get(s, id)
			e.X, e.Y = float32(100*x), float32(100*y)
		}
	})
}

func TestAMessageFindsTheStateOfItsTick(t *testing.T) {
	type opened struct {
		Chests []tickwire.ID
		Round  uint32
	}
	for _, config := range []tickwire.RoomConfig{{}, {Budget: tickwire.BudgetLargeWorld}, {SnapshotRate: 10}} {
		t.Run(fmt.Sprint(config.Budget, config.SnapshotRate), func(t *testing.T) {
			g := newWalkers()
			things, round := tickwire.Entity[prop](g.Game, "thing"), tickwire.Single[uint32](g.Game, "round")
			news := tickwire.Command[opened](g.Game, "opened")
			buy := tickwire.Request[uint8, uint32](g.Game, "buy", tickwire.Lane(1))
			m := g.start(t, reference, config)
			crowd(m, things, 600)
			buy.Handle(m.room, func(from *tickwire.Peer, _ uint8) (uint32, error) {
				_, w := g.players.Of(from)
				w.Shots++
				return w.Shots, nil
			})
			p := m.play(sim.ClientConfig{})
			handled, answered := 0, 0
			news.Receive(p.Client, func(o opened) {
				handled++
				atLeast(t, "the round", *round.Get(p.Client), o.Round)
				for _, id := range o.Chests {
					equal(t, "the chest is there", things.Get(p.Client, id) != nil, true)
				}
			})
			for i := range 200 {
				m.onNextTick(func() {
					*round.Get(m.room)++
					o := opened{Round: *round.Get(m.room)}
					// Now and then one is large, or there are too many to list.
					for range 1 + 40*min(i%50/49, 1) {
						o.Chests = append(o.Chests, things.Spawn(m.room, prop{Data: noise(byte(i), 3000*(i%20/18)*(1-i%2))}))
					}
					must(t, news.Broadcast(m.room, o))
				})
				buy.Call(p.Client, 0, func(shots uint32, err error) {
					must(t, err)
					id, _, _ := g.players.Mine(p.Client)
					atLeast(t, "what was bought", g.players.Get(p.Client, id).Shots, shots)
					answered++
				})
				m.Run(50 * ms)
			}
			m.Run(3 * second)
			equal(t, "messages", handled, 200)
			equal(t, "replies", answered, 200)
		})
	}
}

func TestAMessageWaitsForNothingElse(t *testing.T) {
	g := newWalkers()
	things := tickwire.Entity[prop](g.Game, "thing")
	named := tickwire.Command[tickwire.ID](g.Game, "named", tickwire.Lane(1))
	m := g.start(t, "rtt=100ms,rate=1mbit", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	var sent, plain time.Duration
	var arrivals []time.Duration
	g.notes.Receive(p.Client, func(note) { plain = m.Now() - sent })
	named.Receive(p.Client, func(tickwire.ID) { arrivals = append(arrivals, m.Now()-sent) })
	m.onNextTick(func() {
		hidden, brief := things.Spawn(m.room, prop{}), things.Spawn(m.room, prop{})
		m.room.SetGroup(hidden, "elsewhere")
		things.Despawn(m.room, brief)
		for _, id := range []tickwire.ID{hidden, brief, 12345, things.Spawn(m.room, prop{Data: noise(1, 200_000)})} {
			must(t, named.Broadcast(m.room, id))
		}
		must(t, g.notes.Broadcast(m.room, note{}))
		sent = m.Now()
	})
	m.Run(5 * second)
	if len(arrivals) != 4 {
		t.Fatalf("%d of 4 were handled", len(arrivals))
	}
	atMost(t, "a message on another lane", plain, 90*ms)
	atMost(t, "one that names what the client cannot see", arrivals[2], 90*ms)
	atLeast(t, "one that names a large entity", arrivals[3], second)
}

func TestAStaticAppearsWithItsTick(t *testing.T) {
	type level struct {
		Number uint16
		Tiles  []byte
	}
	for _, c := range []struct {
		net        string
		size, many int
		scale      float64
	}{{"rtt=0ms", 10, 5, 1}, {reference, 10, 5, 1}, {reference, 200_000, 5, 1}, {reference, 10, 300, 1}, {"rtt=0ms", 10, 300, 1}, {reference, 5000, 5, 0}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			g := newWalkers()
			things, levels := tickwire.Entity[prop](g.Game, "thing"), tickwire.Static[level](g.Game, "level")
			m := g.start(t, c.net, tickwire.RoomConfig{})
			p, runner := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
			g.pad.Set(runner.Client, controls{X: 1})
			own, _ := g.players.Of(p.peer())
			other, _ := g.players.Of(runner.peer())
			g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) {
				for id := range things.All(m.room) {
					things.Despawn(m.room, id)
				}
				must(t, levels.Set(m.room, level{uint16(n.N), noise(byte(n.N), c.size)}))
				for range c.many {
					things.Spawn(m.room, prop{Level: uint16(n.N)})
				}
				g.players.Get(m.room, own).Y = 100 * float32(n.N)
				m.room.Teleport(own)
				must(t, g.notes.SendTo(p.peer(), n))
			})
			g.notes.Receive(p.Client, func(n note) { equal(t, "the level in a later command", uint32(levels.Get(p.Client).Number), n.N) })
			m.room.SetTimeScale(c.scale)
			m.Run(second)
			var oldest uint64
			p.draw = func() {
				number := levels.Get(p.Client).Number
				drawn := 0
				for _, e := range things.Render(p.Client) {
					if drawn++; e.Level != number {
						t.Fatalf("a thing of level %d is drawn on level %d", e.Level, number)
					}
				}
				if _, me, _ := g.players.Mine(p.Client); number > 0 && drawn != c.many || me.Y != 100*float32(number) {
					t.Fatalf("level %d has %d things, and the player at %v", number, drawn, me.Y)
				}
				tick, _ := g.players.LatestTick(p.Client, other)
				if c.scale > 0 {
					oldest = max(oldest, m.room.Tick()-tick)
				}
			}
			for n := range uint32(12) {
				must(t, g.notes.Send(p.Client, note{N: n + 1}))
				m.within(10*second, "the level", func() bool { return uint32(levels.Get(p.Client).Number) == n+1 })
				m.Run(time.Duration(n) * 30 * ms)
			}
			atMost(t, "ticks for which another player stood still", oldest, 12)
		})
	}
}

func TestWhatIsNamedIsThere(t *testing.T) {
	for _, budget := range []int{0, tickwire.BudgetLargeWorld} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			g := newWalkers()
			things := tickwire.Entity[prop](g.Game, "thing")
			sparks := tickwire.Effect[tickwire.ID](g.Game, "spark")
			m := g.start(t, reference, tickwire.RoomConfig{Budget: budget})
			crowd(m, things, 300)
			p := m.play(sim.ClientConfig{})
			holder := things.SpawnOwned(p.peer(), prop{})
			there := func(id tickwire.ID) {
				if _, ok := things.Drawn(p.Client, id); id != 0 && !ok {
					t.Fatalf("thing %d is named, and not drawn", id)
				}
			}
			heard := 0
			sparks.Receive(p.Client, func(id tickwire.ID) { there(id); heard++ })
			p.draw = func() {
				for _, e := range things.Render(p.Client) {
					there(e.Next)
					for _, key := range e.Keys {
						there(key)
					}
				}
			}
			for i := range 100 {
				m.onNextTick(func() {
					a := things.Spawn(m.room, prop{Data: noise(1, 2000*(i%10/9))})
					b := things.Spawn(m.room, prop{Next: a})
					things.Get(m.room, a).Next = b
					h := things.Get(m.room, holder)
					for h.Next = b; len(h.Keys) < i/20*20; {
						h.Keys = append(h.Keys, things.Spawn(m.room, prop{}))
					}
					sparks.Emit(m.room, a)
				})
				m.Run(80 * ms)
			}
			m.Run(3 * second)
			equal(t, "effects", heard, 100)
			equal(t, "things drawn", count(things.Render(p.Client)), count(things.All(m.room)))
			equal(t, "keys", len(things.Get(p.Client, holder).Keys), 80)
		})
	}
}

func TestTheLastTickIsDrawnBeforeTheEnd(t *testing.T) {
	for name, end := range map[string]func(*tickwire.Peer){
		"close":    func(p *tickwire.Peer) { p.Room().Close("over") },
		"kick":     func(p *tickwire.Peer) { p.Kick("out") },
		"transfer": func(p *tickwire.Peer) { must(t, p.Transfer("next")) },
	} {
		for _, net := range []string{"rtt=0ms", "rtt=100ms,loss=20%"} {
			t.Run(name+" "+net, func(t *testing.T) {
				for seed := range uint64(10) {
					g := newWalkers()
					score, fanfare := tickwire.Single[uint16](g.Game, "score"), tickwire.Effect[uint8](g.Game, "fanfare")
					m := serve(t, g.Game, newRoom(t, g.Game, tickwire.RoomConfig{SnapshotRate: 20}), sim.Config{Seed: seed + 1, Net: netsim.MustParse(net)})
					must(t, m.AddRoom("next", newRoom(t, g.Game, tickwire.RoomConfig{})))
					p := m.play(sim.ClientConfig{})
					m.Run(time.Duration(seed) * 7 * ms)
					var drawn []uint16
					heard := 0
					fanfare.Receive(p.Client, func(uint8) { heard++ })
					p.draw = func() {
						if s := score.Render(p.Client); s != 0 && p.Status() == tickwire.Playing {
							drawn = append(drawn, s)
						}
					}
					m.onNextTick(func() {
						*score.Get(m.room) = 7
						fanfare.Emit(m.room, 1)
						end(p.peer())
						m.onNextTick(func() { *score.Get(m.room) = 8 })
					})
					m.within(4*second, "the end", func() bool { return p.Status() != tickwire.Playing })
					if len(drawn) == 0 || drawn[len(drawn)-1] != 7 || heard != 1 {
						t.Errorf("seed %d: drew the scores %v, and heard %d fanfares", seed, drawn, heard)
					}
				}
			})
		}
	}
}

func TestChangesInAPauseAreDrawnInThePause(t *testing.T) {
	for _, budget := range []int{0, 4000} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			g := newWalkers()
			things, ready := tickwire.Entity[prop](g.Game, "thing"), tickwire.Single[uint8](g.Game, "ready")
			m := g.start(t, reference, tickwire.RoomConfig{Budget: budget})
			crowd(m, things, 300)
			p, leaver := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
			m.Run(2 * second)
			m.room.SetTimeScale(0)
			tick := m.room.Tick()
			g.notes.Handle(m.room, func(from *tickwire.Peer, n note) {
				*ready.Get(m.room)++
				_, w := g.players.Of(from)
				w.X = 50
				for id := range things.All(m.room) {
					if id%2 == 0 {
						things.Despawn(m.room, id)
					}
				}
				must(t, g.notes.SendTo(from, n))
			})
			answered := false
			g.notes.Receive(p.Client, func(note) { answered = *ready.Get(p.Client) == 1 })
			must(t, g.notes.Send(p.Client, note{}))
			leaver.Close()
			late := m.play(sim.ClientConfig{})
			m.Run(4 * second)
			equal(t, "ticks run", m.room.Tick(), tick)
			equal(t, "the answer found the change", answered, true)
			for _, c := range []*player{p, late} {
				equal(t, "ready", ready.Render(c.Client), 1)
				equal(t, "players", count(g.players.Render(c.Client)), 2)
				equal(t, "things", count(things.Render(c.Client)), 150)
				for id, drawn := range things.Render(c.Client) {
					atMost(t, "error in a thing's place", math.Abs(float64(drawn.X-things.Get(m.room, id).X)), 1.0/64)
				}
				_, _, mine := g.players.Mine(c.Client)
				equal(t, "it has a walker", mine, true)
			}
			_, me, _ := g.players.Mine(p.Client)
			equal(t, "the predicted walker's place", me.X, 50)

			snapshots := p.peer().Stats().Snapshots
			m.Run(2 * second)
			equal(t, "snapshots once nothing changes", p.peer().Stats().Snapshots, snapshots)
		})
	}
}

func TestALastMessageThatTakesSecondsStillArrives(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms,rate=400kbit", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	got := 0
	g.notes.Receive(p.Client, func(n note) { got = len(n.Data) })
	m.onNextTick(func() {
		must(t, g.notes.Broadcast(m.room, note{Data: noise(1, 200_000)}))
		m.room.Close("over")
	})
	atLeast(t, "time to the end", m.within(12*second, "the end", func() bool { return p.Err() != nil }), 4*second)
	equal(t, "bytes of the results", got, 200_000)
}

func TestALeaverIsSentNoStaticFromAfterItsLastTick(t *testing.T) {
	g := newWalkers()
	level := tickwire.Static[uint8](g.Game, "level")
	m := g.start(t, "rtt=200ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	p.peer().Kick("")
	m.Run(100 * ms)
	must(t, level.Set(m.room, 2))
	m.within(5*second, "the end", func() bool { return p.Err() != nil })
	equal(t, "level", *level.Get(p.Client), 0)
}

func TestTheLastEffectIsShownHoweverLongTheEndTakes(t *testing.T) {
	g := newWalkers()
	fanfare, results := tickwire.Effect[bool](g.Game, "fanfare"), tickwire.Entity[note](g.Game, "results")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p, shown := m.play(sim.ClientConfig{}), 0
	fanfare.Receive(p.Client, func(bool) { shown++ })
	m.onNextTick(func() {
		results.Spawn(m.room, note{Data: noise(1, 2500)})
		fanfare.Emit(m.room, true)
		p.peer().Kick("")
	})
	m.within(15*second, "the end", func() bool { return p.Err() != nil })
	equal(t, "shown", shown, 1)
}

func TestAClientThatWakesLongAfterTheEndDrawsItsOwnLastState(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	p.net.Freeze(8 * second)
	m.onNextTick(func() {
		_, body := g.players.Of(p.peer())
		body.Shots = 9
		p.peer().Kick("")
	})
	m.within(15*second, "the end", func() bool { return p.Err() != nil })
	_, last, _ := g.players.Mine(p.Client)
	equal(t, "shots", last.Shots, 9)
}

func TestAStreamOfEffectsHoldsUpNoOtherChannelOnASmallBudget(t *testing.T) {
	g := newWalkers()
	sparks := tickwire.Effect[uint64](g.Game, "spark")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p, arrived := m.play(sim.ClientConfig{}), false
	g.notes.Receive(p.Client, func(note) { arrived = true })
	m.room.OnTick(func(s *tickwire.Step) { sparks.Emit(s, s.Tick) })
	m.Run(2 * second)
	must(t, g.notes.SendTo(p.peer(), note{}))
	m.within(3*second, "the command", func() bool { return arrived })
}

func TestAClientThatIsTransferredInAHiddenTabArrives(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	next := newRoom(t, g.Game, tickwire.RoomConfig{})
	must(t, m.AddRoom("next", next))
	p := m.play(sim.ClientConfig{})
	p.net.Hide(30 * second)
	must(t, p.peer().Transfer("next"))
	m.Run(35 * second)
	must(t, p.Err())
	equal(t, "it is in the next room", next.Peer(p.ID()) != nil, true)
}

func TestAKickBetweenTicksJoltsNobodyElse(t *testing.T) {
	g := newWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{SnapshotRate: 20})
	id := cars.Spawn(m.room, ball{})
	players := m.threePlayers()
	seen := watchMotion(players[2], cars, &id)
	g.players.Spawn(m.room, walker{})
	players[0].peer().Kick("")
	m.Run(second)
	atMost(t, "the fastest frame", seen.fastest, 1.1)
}

func TestAMessageToAHiddenTabFindsItsOwnEntity(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p, handled := m.play(sim.ClientConfig{}), 0
	id := mine(g, p)
	g.notes.Receive(p.Client, func(n note) {
		handled++
		equal(t, "shots", g.players.Get(p.Client, id).Shots, n.N)
	})
	p.net.Hide(8 * second)
	m.onNextTick(func() {
		g.players.Get(m.room, id).Shots = 9
		must(t, g.notes.SendTo(p.peer(), note{N: 9}))
	})
	m.Run(10 * second)
	equal(t, "handled", handled, 1)
}

func TestLargeStateHasItsShareOfASmallBudget(t *testing.T) {
	g := newWalkers()
	sparks, books := tickwire.Effect[uint64](g.Game, "spark"), tickwire.Entity[note](g.Game, "book")
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p := m.play(sim.ClientConfig{})
	m.room.OnTick(func(s *tickwire.Step) { sparks.Emit(s, s.Tick) })
	id := books.Spawn(m.room, note{Data: noise(1, 1000)})
	t.Log(m.within(20*second, "the book", func() bool { return books.Get(p.Client, id) != nil }))
}
