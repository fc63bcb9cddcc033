package client_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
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
func crowd(m *roomtest.Match, things *tickwire.EntityType[prop], many int) {
	var ids []tickwire.ID
	for range many {
		ids = append(ids, things.Spawn(m.Room, prop{}))
	}
	m.Room.OnTick(func(s *tickwire.Step) {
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
			g := roomtest.NewWalkers()
			things, round := tickwire.Entity[prop](g.Game, "thing"), tickwire.Single[uint32](g.Game, "round")
			news := tickwire.Command[opened](g.Game, "opened")
			buy := tickwire.Request[uint8, uint32](g.Game, "buy", tickwire.Lane(1))
			m := g.Start(t, roomtest.Reference, config)
			crowd(m, things, 600)
			buy.Handle(m.Room, func(from *tickwire.Peer, _ uint8) (uint32, error) {
				_, w := g.Players.Of(from)
				w.Shots++
				return w.Shots, nil
			})
			p := m.Play(sim.ClientConfig{})
			handled, answered := 0, 0
			news.Receive(p.Client, func(o opened) {
				handled++
				roomtest.AtLeast(t, "the round", *round.Get(p.Client), o.Round)
				for _, id := range o.Chests {
					roomtest.Equal(t, "the chest is there", things.Get(p.Client, id) != nil, true)
				}
			})
			for i := range 200 {
				m.OnNextTick(func() {
					*round.Get(m.Room)++
					o := opened{Round: *round.Get(m.Room)}
					// Now and then one is large, or there are too many to list.
					for range 1 + 40*min(i%50/49, 1) {
						o.Chests = append(o.Chests, things.Spawn(m.Room, prop{Data: roomtest.Noise(byte(i), 3000*(i%20/18)*(1-i%2))}))
					}
					roomtest.Must(t, news.Broadcast(m.Room, o))
				})
				buy.Call(p.Client, 0, func(shots uint32, err error) {
					roomtest.Must(t, err)
					id, _, _ := g.Players.Mine(p.Client)
					roomtest.AtLeast(t, "what was bought", g.Players.Get(p.Client, id).Shots, shots)
					answered++
				})
				m.Run(50 * time.Millisecond)
			}
			m.Run(3 * time.Second)
			roomtest.Equal(t, "messages", handled, 200)
			roomtest.Equal(t, "replies", answered, 200)
		})
	}
}

func TestAMessageWaitsForNothingElse(t *testing.T) {
	g := roomtest.NewWalkers()
	things := tickwire.Entity[prop](g.Game, "thing")
	named := tickwire.Command[tickwire.ID](g.Game, "named", tickwire.Lane(1))
	m := g.Start(t, "rtt=100ms,rate=1mbit", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	var sent, plain time.Duration
	var arrivals []time.Duration
	g.Notes.Receive(p.Client, func(roomtest.Note) { plain = m.Now() - sent })
	named.Receive(p.Client, func(tickwire.ID) { arrivals = append(arrivals, m.Now()-sent) })
	m.OnNextTick(func() {
		hidden, brief := things.Spawn(m.Room, prop{}), things.Spawn(m.Room, prop{})
		m.Room.SetGroup(hidden, "elsewhere")
		things.Despawn(m.Room, brief)
		for _, id := range []tickwire.ID{hidden, brief, 12345, things.Spawn(m.Room, prop{Data: roomtest.Noise(1, 200_000)})} {
			roomtest.Must(t, named.Broadcast(m.Room, id))
		}
		roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{}))
		sent = m.Now()
	})
	m.Run(5 * time.Second)
	if len(arrivals) != 4 {
		t.Fatalf("%d of 4 were handled", len(arrivals))
	}
	roomtest.AtMost(t, "a message on another lane", plain, 90*time.Millisecond)
	roomtest.AtMost(t, "one that names what the client cannot see", arrivals[2], 90*time.Millisecond)
	roomtest.AtLeast(t, "one that names a large entity", arrivals[3], time.Second)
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
	}{{"rtt=0ms", 10, 5, 1}, {roomtest.Reference, 10, 5, 1}, {roomtest.Reference, 200_000, 5, 1}, {roomtest.Reference, 10, 300, 1}, {"rtt=0ms", 10, 300, 1}, {roomtest.Reference, 5000, 5, 0}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			g := roomtest.NewWalkers()
			things, levels := tickwire.Entity[prop](g.Game, "thing"), tickwire.Static[level](g.Game, "level")
			m := g.Start(t, c.net, tickwire.RoomConfig{})
			p, runner := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
			g.Pad.Set(runner.Client, roomtest.Controls{X: 1})
			own, _ := g.Players.Of(p.Peer())
			other, _ := g.Players.Of(runner.Peer())
			g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) {
				for id := range things.All(m.Room) {
					things.Despawn(m.Room, id)
				}
				roomtest.Must(t, levels.Set(m.Room, level{uint16(n.N), roomtest.Noise(byte(n.N), c.size)}))
				for range c.many {
					things.Spawn(m.Room, prop{Level: uint16(n.N)})
				}
				g.Players.Get(m.Room, own).Y = 100 * float32(n.N)
				m.Room.Teleport(own)
				roomtest.Must(t, g.Notes.SendTo(p.Peer(), n))
			})
			g.Notes.Receive(p.Client, func(n roomtest.Note) {
				roomtest.Equal(t, "the level in a later command", uint32(levels.Get(p.Client).Number), n.N)
			})
			m.Room.SetTimeScale(c.scale)
			m.Run(time.Second)
			var oldest uint64
			p.Draw = func() {
				number := levels.Get(p.Client).Number
				drawn := 0
				for _, e := range things.Render(p.Client) {
					if drawn++; e.Level != number {
						t.Fatalf("a thing of level %d is drawn on level %d", e.Level, number)
					}
				}
				if _, me, _ := g.Players.Mine(p.Client); number > 0 && drawn != c.many || me.Y != 100*float32(number) {
					t.Fatalf("level %d has %d things, and the player at %v", number, drawn, me.Y)
				}
				tick, _ := g.Players.LatestTick(p.Client, other)
				if c.scale > 0 {
					oldest = max(oldest, m.Room.Tick()-tick)
				}
			}
			for n := range uint32(12) {
				roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{N: n + 1}))
				m.Within(10*time.Second, "the level", func() bool { return uint32(levels.Get(p.Client).Number) == n+1 })
				m.Run(time.Duration(n) * 30 * time.Millisecond)
			}
			roomtest.AtMost(t, "ticks for which another player stood still", oldest, 12)
		})
	}
}

func TestWhatIsNamedIsThere(t *testing.T) {
	for _, budget := range []int{0, tickwire.BudgetLargeWorld} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			g := roomtest.NewWalkers()
			things := tickwire.Entity[prop](g.Game, "thing")
			sparks := tickwire.Effect[tickwire.ID](g.Game, "spark")
			m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{Budget: budget})
			crowd(m, things, 300)
			p := m.Play(sim.ClientConfig{})
			holder := things.SpawnOwned(p.Peer(), prop{})
			there := func(id tickwire.ID) {
				if _, ok := things.Drawn(p.Client, id); id != 0 && !ok {
					t.Fatalf("thing %d is named, and not drawn", id)
				}
			}
			heard := 0
			sparks.Receive(p.Client, func(id tickwire.ID) { there(id); heard++ })
			p.Draw = func() {
				for _, e := range things.Render(p.Client) {
					there(e.Next)
					for _, key := range e.Keys {
						there(key)
					}
				}
			}
			for i := range 100 {
				m.OnNextTick(func() {
					a := things.Spawn(m.Room, prop{Data: roomtest.Noise(1, 2000*(i%10/9))})
					b := things.Spawn(m.Room, prop{Next: a})
					things.Get(m.Room, a).Next = b
					h := things.Get(m.Room, holder)
					for h.Next = b; len(h.Keys) < i/20*20; {
						h.Keys = append(h.Keys, things.Spawn(m.Room, prop{}))
					}
					sparks.Emit(m.Room, a)
				})
				m.Run(80 * time.Millisecond)
			}
			m.Run(3 * time.Second)
			roomtest.Equal(t, "effects", heard, 100)
			roomtest.Equal(t, "things drawn", roomtest.Count(things.Render(p.Client)), roomtest.Count(things.All(m.Room)))
			roomtest.Equal(t, "keys", len(things.Get(p.Client, holder).Keys), 80)
		})
	}
}

func TestTheLastTickIsDrawnBeforeTheEnd(t *testing.T) {
	for name, end := range map[string]func(*tickwire.Peer){
		"close":    func(p *tickwire.Peer) { p.Room().Close("over") },
		"kick":     func(p *tickwire.Peer) { p.Kick("out") },
		"transfer": func(p *tickwire.Peer) { roomtest.Must(t, p.Transfer("next")) },
	} {
		for _, net := range []string{"rtt=0ms", "rtt=100ms,loss=20%"} {
			t.Run(name+" "+net, func(t *testing.T) {
				for seed := range uint64(10) {
					g := roomtest.NewWalkers()
					score, fanfare := tickwire.Single[uint16](g.Game, "score"), tickwire.Effect[uint8](g.Game, "fanfare")
					m := roomtest.Serve(t, g.Game, roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{SnapshotRate: 20}), sim.Config{Seed: seed + 1, Net: netsim.MustParse(net)})
					roomtest.Must(t, m.AddRoom("next", roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})))
					p := m.Play(sim.ClientConfig{})
					m.Run(time.Duration(seed) * 7 * time.Millisecond)
					var drawn []uint16
					heard := 0
					fanfare.Receive(p.Client, func(uint8) { heard++ })
					p.Draw = func() {
						if s := score.Render(p.Client); s != 0 && p.Status() == tickwire.Playing {
							drawn = append(drawn, s)
						}
					}
					m.OnNextTick(func() {
						*score.Get(m.Room) = 7
						fanfare.Emit(m.Room, 1)
						end(p.Peer())
						m.OnNextTick(func() { *score.Get(m.Room) = 8 })
					})
					m.Within(4*time.Second, "the end", func() bool { return p.Status() != tickwire.Playing })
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
			g := roomtest.NewWalkers()
			things, ready := tickwire.Entity[prop](g.Game, "thing"), tickwire.Single[uint8](g.Game, "ready")
			m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{Budget: budget})
			crowd(m, things, 300)
			p, leaver := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
			m.Run(2 * time.Second)
			m.Room.SetTimeScale(0)
			tick := m.Room.Tick()
			g.Notes.Handle(m.Room, func(from *tickwire.Peer, n roomtest.Note) {
				*ready.Get(m.Room)++
				_, w := g.Players.Of(from)
				w.X = 50
				for id := range things.All(m.Room) {
					if id%2 == 0 {
						things.Despawn(m.Room, id)
					}
				}
				roomtest.Must(t, g.Notes.SendTo(from, n))
			})
			answered := false
			g.Notes.Receive(p.Client, func(roomtest.Note) { answered = *ready.Get(p.Client) == 1 })
			roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{}))
			leaver.Close()
			late := m.Play(sim.ClientConfig{})
			m.Run(4 * time.Second)
			roomtest.Equal(t, "ticks run", m.Room.Tick(), tick)
			roomtest.Equal(t, "the answer found the change", answered, true)
			for _, c := range []*roomtest.Player{p, late} {
				roomtest.Equal(t, "ready", ready.Render(c.Client), 1)
				roomtest.Equal(t, "players", roomtest.Count(g.Players.Render(c.Client)), 2)
				roomtest.Equal(t, "things", roomtest.Count(things.Render(c.Client)), 150)
				for id, drawn := range things.Render(c.Client) {
					roomtest.AtMost(t, "error in a thing's place", math.Abs(float64(drawn.X-things.Get(m.Room, id).X)), 1.0/64)
				}
				_, _, mine := g.Players.Mine(c.Client)
				roomtest.Equal(t, "it has a walker", mine, true)
			}
			_, me, _ := g.Players.Mine(p.Client)
			roomtest.Equal(t, "the predicted walker's place", me.X, 50)

			snapshots := p.Peer().Stats().Snapshots
			m.Run(2 * time.Second)
			roomtest.Equal(t, "snapshots once nothing changes", p.Peer().Stats().Snapshots, snapshots)
		})
	}
}

func TestALastMessageThatTakesSecondsStillArrives(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms,rate=400kbit", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	got := 0
	g.Notes.Receive(p.Client, func(n roomtest.Note) { got = len(n.Data) })
	m.OnNextTick(func() {
		roomtest.Must(t, g.Notes.Broadcast(m.Room, roomtest.Note{Data: roomtest.Noise(1, 200_000)}))
		m.Room.Close("over")
	})
	roomtest.AtLeast(t, "time to the end", m.Within(12*time.Second, "the end", func() bool { return p.Err() != nil }), 4*time.Second)
	roomtest.Equal(t, "bytes of the results", got, 200_000)
}

func TestALeaverIsSentNoStaticFromAfterItsLastTick(t *testing.T) {
	g := roomtest.NewWalkers()
	level := tickwire.Static[uint8](g.Game, "level")
	m := g.Start(t, "rtt=200ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	p.Peer().Kick("")
	m.Run(100 * time.Millisecond)
	roomtest.Must(t, level.Set(m.Room, 2))
	m.Within(5*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "level", *level.Get(p.Client), 0)
}

func TestTheLastEffectIsShownHoweverLongTheEndTakes(t *testing.T) {
	g := roomtest.NewWalkers()
	fanfare, results := tickwire.Effect[bool](g.Game, "fanfare"), tickwire.Entity[roomtest.Note](g.Game, "results")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p, shown := m.Play(sim.ClientConfig{}), 0
	fanfare.Receive(p.Client, func(bool) { shown++ })
	m.OnNextTick(func() {
		results.Spawn(m.Room, roomtest.Note{Data: roomtest.Noise(1, 2500)})
		fanfare.Emit(m.Room, true)
		p.Peer().Kick("")
	})
	m.Within(15*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "shown", shown, 1)
}

func TestAClientThatWakesLongAfterTheEndDrawsItsOwnLastState(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	p.Net.Freeze(8 * time.Second)
	m.OnNextTick(func() {
		_, body := g.Players.Of(p.Peer())
		body.Shots = 9
		p.Peer().Kick("")
	})
	m.Within(15*time.Second, "the end", func() bool { return p.Err() != nil })
	_, last, _ := g.Players.Mine(p.Client)
	roomtest.Equal(t, "shots", last.Shots, 9)
}

func TestAStreamOfEffectsHoldsUpNoOtherChannelOnASmallBudget(t *testing.T) {
	g := roomtest.NewWalkers()
	sparks := tickwire.Effect[uint64](g.Game, "spark")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p, arrived := m.Play(sim.ClientConfig{}), false
	g.Notes.Receive(p.Client, func(roomtest.Note) { arrived = true })
	m.Room.OnTick(func(s *tickwire.Step) { sparks.Emit(s, s.Tick) })
	m.Run(2 * time.Second)
	roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
	m.Within(3*time.Second, "the command", func() bool { return arrived })
}

func TestAClientThatIsTransferredInAHiddenTabArrives(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	next := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
	roomtest.Must(t, m.AddRoom("next", next))
	p := m.Play(sim.ClientConfig{})
	p.Net.Hide(30 * time.Second)
	roomtest.Must(t, p.Peer().Transfer("next"))
	m.Run(35 * time.Second)
	roomtest.Must(t, p.Err())
	roomtest.Equal(t, "it is in the next room", next.Peer(p.ID()) != nil, true)
}

func TestAKickBetweenTicksJoltsNobodyElse(t *testing.T) {
	g := roomtest.NewWalkers()
	cars := tickwire.Entity[ball](g.Game, "car")
	tickwire.Move(cars, func(s *tickwire.Step, c *ball) { c.X += handoverSpeed * s.Dt })
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{SnapshotRate: 20})
	id := cars.Spawn(m.Room, ball{})
	players := threePlayers(m)
	seen := watchMotion(players[2], cars, &id)
	g.Players.Spawn(m.Room, roomtest.Walker{})
	players[0].Peer().Kick("")
	m.Run(time.Second)
	roomtest.AtMost(t, "the fastest frame", seen.fastest, 1.1)
}

func TestAMessageToAHiddenTabFindsItsOwnEntity(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p, handled := m.Play(sim.ClientConfig{}), 0
	id := roomtest.Mine(g, p)
	g.Notes.Receive(p.Client, func(n roomtest.Note) {
		handled++
		roomtest.Equal(t, "shots", g.Players.Get(p.Client, id).Shots, n.N)
	})
	p.Net.Hide(8 * time.Second)
	m.OnNextTick(func() {
		g.Players.Get(m.Room, id).Shots = 9
		roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{N: 9}))
	})
	m.Run(10 * time.Second)
	roomtest.Equal(t, "handled", handled, 1)
}

func TestLargeStateHasItsShareOfASmallBudget(t *testing.T) {
	g := roomtest.NewWalkers()
	sparks, books := tickwire.Effect[uint64](g.Game, "spark"), tickwire.Entity[roomtest.Note](g.Game, "book")
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Budget: tickwire.BudgetTurnBased})
	p := m.Play(sim.ClientConfig{})
	m.Room.OnTick(func(s *tickwire.Step) { sparks.Emit(s, s.Tick) })
	id := books.Spawn(m.Room, roomtest.Note{Data: roomtest.Noise(1, 1000)})
	t.Log(m.Within(20*time.Second, "the book", func() bool { return books.Get(p.Client, id) != nil }))
}
