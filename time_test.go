package tickwire_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// wander changes a player's direction about once a second.
func (g walkers) wander(p *player, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	var in controls
	p.frame = func() {
		if rng.IntN(60) == 0 {
			in = controls{X: rng.Float32()*2 - 1, Y: rng.Float32()*2 - 1}
		}
		g.pad.Set(p.Client, in)
	}
}

func TestPacingOnTheReferenceLink(t *testing.T) {
	g := newWalkers()
	m := g.start(t, reference, tickwire.RoomConfig{})
	var players []*player
	var lead, age time.Duration
	var ticks, frames int
	for i := range 8 {
		p := m.join(sim.ClientConfig{Drift: float64(i-4) * 1e-4})
		g.wander(p, uint64(i))
		players = append(players, p)
	}
	m.Run(2 * second)
	before := m.room.Stats()
	var extrapolated uint64
	for _, p := range players {
		extrapolated -= p.Stats().Extrapolated
		last := p.Tick()
		p.draw = func() {
			for ; last < p.Tick(); last++ {
				lead, ticks = lead+time.Duration(last+1)*second/60-m.Now(), ticks+1
			}
			age, frames = age+m.Now()-time.Duration(p.DrawnTick()/60*float64(second)), frames+1
		}
	}
	m.Run(60 * second)
	after := m.room.Stats()
	for _, p := range players {
		extrapolated += p.Stats().Extrapolated
		equal(t, "resyncs", p.Stats().Resyncs, 0)
		atMost(t, "error of the server's time", (p.ServerClock() - m.room.Clock()).Abs(), 25*ms)
	}
	missed := 100 * float64(after.InputsMissed-before.InputsMissed) / float64(after.Inputs-before.Inputs)
	lead, age = lead/time.Duration(ticks), age/time.Duration(frames)
	t.Logf("missed %.3f%%, input delay %v, view delay %v, extrapolated %.2f%%, views clamped %d, %+v", missed, lead, age, 100*float64(extrapolated)/float64(frames), after.ViewsClamped, players[0].Stats())
	atMost(t, "inputs missed, percent", missed, 0.1)
	atMost(t, "input delay", lead, 110*ms)
	atMost(t, "view delay", age, 110*ms)
	atMost(t, "extrapolated, percent", 100*float64(extrapolated)/float64(frames), 1)
	equal(t, "views clamped", after.ViewsClamped-before.ViewsClamped, 0)
}

func TestALonePlayerIsNeverCorrected(t *testing.T) {
	for _, net := range []string{"rtt=1ms", "rtt=100ms,jitter=10ms", "rtt=300ms,jitter=20ms,dup=5%"} {
		g := newWalkers()
		m := g.start(t, net, tickwire.RoomConfig{})
		p := m.join(sim.ClientConfig{})
		g.wander(p, 3)
		g.pad.Set(p.Client, controls{X: 1})
		m.Run(30 * second)
		equal(t, net+": corrections", p.Stats().Corrections, 0)
		equal(t, net+": inputs missed", m.room.Stats().InputsMissed, 0)
		atLeast(t, net+": inputs", m.room.Stats().Inputs, 1600)
	}
}

func TestInputShowsBeforeARoundTripUnlessPredictionIsOff(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=200ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	delay := func() time.Duration {
		_, start, _ := g.players.Mine(p.Client)
		g.pad.Set(p.Client, controls{X: 1})
		took := m.within(second, "the player to move", func() bool {
			_, now, _ := g.players.Mine(p.Client)
			return now.X > start.X+0.001
		})
		g.pad.Set(p.Client, controls{})
		m.Run(2 * second)
		return took
	}
	atMost(t, "with prediction", delay(), 35*ms)
	p.SetPrediction(false)
	m.Run(second)
	atLeast(t, "without", delay(), 200*ms)
}

func TestPacingFollowsTheRoundTrip(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=30ms;@10s rtt=200ms;@20s rtt=30ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	for _, phase := range []struct{ from, oneWay time.Duration }{{7 * second, 15 * ms}, {17 * second, 100 * ms}, {27 * second, 15 * ms}} {
		m.Run(phase.from - m.Now())
		missed := m.room.Stats().InputsMissed
		m.Run(2 * second)
		equal(t, "inputs missed once settled", m.room.Stats().InputsMissed, missed)
		atMost(t, "lead beyond the one-way delay", p.Stats().InputLead-phase.oneWay, 35*ms)
		atMost(t, "view delay beyond it", p.Stats().InterpolationDelay-phase.oneWay, 30*ms)
	}
	atMost(t, "inputs missed in all", m.room.Stats().InputsMissed, 60)
}

func TestScenarioLongPause(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	resyncs, mostTicks, ticks := 0, uint64(0), p.Stats().Ticks
	p.OnResync(func() { resyncs++ })
	p.draw = func() { mostTicks, ticks = max(mostTicks, p.Stats().Ticks-ticks), p.Stats().Ticks }
	lead := p.Tick() - m.room.Tick()

	p.net.Freeze(50 * ms)
	m.Run(2 * second)
	equal(t, "resyncs after a hitch", resyncs, 0)

	p.net.Freeze(5 * second)
	m.Run(6 * second)
	equal(t, "resyncs after a freeze", resyncs, 1)
	atMost(t, "ticks in one update", mostTicks, 8)
	atMost(t, "ticks off target", math.Abs(float64(p.Tick()-m.room.Tick())-float64(lead)), 2)
	missed := m.room.Stats().InputsMissed
	m.Run(second)
	equal(t, "inputs missed afterwards", m.room.Stats().InputsMissed, missed)
}

func TestScenarioWrap(t *testing.T) {
	for _, wrap := range []uint64{1 << 16, 1 << 32} {
		g := newWalkers()
		m := g.start(t, "rtt=60ms,jitter=5ms,loss=5%,reorder=5%", tickwire.RoomConfig{FirstTick: wrap - 100})
		p := m.join(sim.ClientConfig{})
		var sent, handled, echoed uint32
		g.notes.Handle(m.room, func(from *tickwire.Peer, n note) {
			handled++
			equal(t, "number at the server", n.N, handled)
			must(t, g.notes.SendTo(from, n))
		})
		g.notes.Receive(p.Client, func(n note) {
			echoed++
			equal(t, "number at the client", n.N, echoed)
		})
		p.awaitPlaying()
		atMost(t, "tick on joining", m.room.Tick(), wrap-20)
		p.frame = func() {
			g.pad.Set(p.Client, controls{X: 1})
			sent++
			must(t, g.notes.Send(p.Client, note{N: sent}))
		}
		m.Run(1000 * second / 60)
		p.frame = func() { g.pad.Set(p.Client, controls{}) }
		m.Run(second)
		_, drawn, _ := g.players.Mine(p.Client)
		_, truth := g.players.Of(p.peer())
		equal(t, "echoes", echoed, sent)
		equal(t, "position", drawn.X, truth.X)
		atLeast(t, "distance", truth.X, 98)
		equal(t, "resyncs", p.Stats().Resyncs, 0)
	}
}

func TestScenarioWrapAtRest(t *testing.T) {
	for _, rest := range []time.Duration{40_000 * second / 60, 70_000 * second / 60} {
		if testing.Short() && rest < 1000*second {
			continue
		}
		g := newWalkers()
		m := newMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
		id := g.players.Spawn(m.room, walker{X: 1})
		p := m.play(sim.ClientConfig{})
		m.Run(rest)
		g.players.Get(m.room, id).X = 2
		m.within(100*ms+2*second/60, "the change", func() bool { return g.players.Get(p.Client, id).X == 2 })
	}
}

func TestScenarioMissingInputs(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	sent, cut := 0, false
	p := m.play(sim.ClientConfig{Filter: func(d sim.Datagram) bool {
		if d.Direction != netsim.Up {
			return true
		}
		sent++
		return sent%5 != 0 && !cut
	}})
	g.pad.Set(p.Client, controls{X: 1})
	missed := m.room.Stats().InputsMissed
	m.Run(10 * second)
	equal(t, "inputs missed with every fifth packet lost", m.room.Stats().InputsMissed, missed)

	var moving, still int
	var lastX float32
	m.room.OnTick(func(*tickwire.Step) {
		_, w := g.players.Of(p.peer())
		if now := m.room.Stats().InputsMissed; now > missed {
			missed = now
			if w.X > lastX {
				equal(t, "guesses that stood still before this one", still, 0)
				moving++
			} else {
				still++
			}
		}
		lastX = w.X
	})
	m.within(second, "a packet that will pass", func() bool { return sent%5 == 1 })
	g.pad.Set(p.Client, controls{X: 1, Fire: true})
	m.within(second, "the shot to leave", func() bool { return g.players.Get(p.Client, mine(g, p)).Shots == 1 })
	cut = true
	ticks := m.room.Tick()
	m.Run(30 * second / 60)
	cut = false
	equal(t, "ticks that the server ran meanwhile", m.room.Tick()-ticks, 30)
	m.Run(second)
	_, w := g.players.Of(p.peer())
	equal(t, "shots", w.Shots, 1)
	equal(t, "guesses that kept moving", moving, 6)
	atLeast(t, "guesses that stood still", still, 15)
}

func mine(g walkers, p *player) tickwire.ID {
	id, _, _ := g.players.Mine(p.Client)
	return id
}

func TestAGuessedTickIsMarked(t *testing.T) {
	g := newWalkers()
	guessed := uint64(0)
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) {
		if s.Guessed() {
			guessed++
		}
	})
	m := g.start(t, "rtt=50ms,blackout=3s+500ms", tickwire.RoomConfig{})
	m.play(sim.ClientConfig{})
	m.Run(3 * second)
	atLeast(t, "guessed ticks", guessed, 25)
	equal(t, "against the counter", guessed, m.room.Stats().InputsMissed)
}

func TestScenarioShortTaps(t *testing.T) {
	for _, frameRate := range []float64{240, 10} {
		g := newWalkers()
		m := g.start(t, "rtt=60ms,jitter=5ms", tickwire.RoomConfig{TickRate: 30})
		p := m.play(sim.ClientConfig{FrameRate: frameRate})
		rng := rand.New(rand.NewPCG(5, 5))
		taps, next := 0, m.Now()
		p.frame = func() {
			tap := taps < 100 && m.Now() >= next
			if tap {
				taps, next = taps+1, m.Now()+100*ms+time.Duration(rng.IntN(50_000))*time.Microsecond
			}
			g.pad.Set(p.Client, controls{Fire: tap})
		}
		m.Run(30 * second)
		_, w := g.players.Of(p.peer())
		equal(t, fmt.Sprint("taps counted at ", frameRate, " frames a second"), w.Shots, 100)
	}
}

func TestScenarioAnyFrameRate(t *testing.T) {
	for _, frameRate := range []float64{59.94, 75, 144, 240} {
		g := newWalkers()
		m := g.start(t, "rtt=80ms,jitter=8ms", tickwire.RoomConfig{})
		other := m.join(sim.ClientConfig{})
		p := m.join(sim.ClientConfig{FrameRate: frameRate})
		g.pad.Set(other.Client, controls{X: 1})
		g.pad.Set(p.Client, controls{X: 1})
		m.Run(3 * second)
		last, worst, frames := map[tickwire.ID]float32{}, 0.0, 0
		p.draw = func() {
			for id, w := range g.players.Render(p.Client) {
				if before, ok := last[id]; ok {
					worst, frames = max(worst, math.Abs(float64(w.X-before)*frameRate/runSpeed-1)), frames+1
				}
				last[id] = w.X
			}
		}
		m.Run(10 * second)
		atLeast(t, "samples", float64(frames), 19*frameRate)
		atMost(t, fmt.Sprint("worst error of speed at ", frameRate), worst, 0.05)
	}
}

func TestScenarioTeleport(t *testing.T) {
	for _, c := range []struct {
		name          string
		to            float32
		flagged, drop bool
	}{
		{"far", 100, false, false},
		{"far, first snapshot lost", 100, false, true},
		{"near and flagged", 0.5, true, false},
		{"near and flagged, first snapshot lost", 0.5, true, true},
	} {
		g := newWalkers()
		m := newMatch(t, g.Game, "rtt=60ms", tickwire.RoomConfig{SnapshotRate: 20})
		id := g.players.Spawn(m.room, walker{})
		drop := false
		p := m.play(sim.ClientConfig{FrameRate: 240, Filter: func(d sim.Datagram) bool {
			lose := drop && d.Direction == netsim.Down
			drop = drop && !lose
			return !lose
		}})
		var x float32
		p.draw = func() {
			w, _ := g.players.Drawn(p.Client, id)
			if x = w.X; x != 0 && x != c.to {
				t.Fatalf("%s: drawn at %v", c.name, x)
			}
		}
		m.Run(5 * second)
		m.onNextTick(func() {
			if g.players.Get(m.room, id).X, drop = c.to, c.drop; c.flagged {
				m.room.Teleport(id)
			}
		})
		m.Run(second)
		equal(t, c.name, x, c.to)
	}
}

func TestScenarioTeleportLeavesFastMotionSmooth(t *testing.T) {
	g := newWalkers()
	m := newMatch(t, g.Game, "rtt=60ms", tickwire.RoomConfig{SnapshotRate: 20})
	id := g.players.Spawn(m.room, walker{})
	m.room.OnTick(func(s *tickwire.Step) { g.players.Get(s, id).X += 50 * s.Dt })
	p := m.play(sim.ClientConfig{FrameRate: 240})
	last, _ := g.players.Drawn(p.Client, id)
	p.draw = func() {
		now, _ := g.players.Drawn(p.Client, id)
		atMost(t, "error of speed", math.Abs(float64(now.X-last.X)*240/50-1), 0.06)
		last = now
	}
	m.Run(3 * second)
	atLeast(t, "distance", last.X, 200)
}

func TestScenarioHiddenTab(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{})
	other, p := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	g.pad.Set(other.Client, controls{X: 1})
	ticks := p.Stats().Ticks
	p.net.Hide(120 * second)
	m.Run(121 * second)
	id, truth := g.players.Of(other.peer())
	drawn, _ := g.players.Drawn(p.Client, id)
	equal(t, "state", p.Status(), tickwire.Playing)
	atLeast(t, "distance run", truth.X, 700)
	atMost(t, "distance behind", truth.X-drawn.X, 2)
	atMost(t, "ticks run", p.Stats().Ticks-ticks, 70)
	atMost(t, "bytes queued", p.peer().Stats().QueuedBytes, 1000)
	equal(t, "resumes", m.room.Stats().Resumes, 0)
}

func TestClientsFollowTheTimeScaleWithoutCorrections(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=120ms,jitter=10ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	g.wander(p, 9)
	fired := 0
	m.room.Every(100*ms, func() { fired++ })
	for _, scale := range []float64{0.25, 1, 2, 0, 0.5, 4, 0, 1} {
		m.room.SetTimeScale(scale)
		m.Run(second)
		tick, before := m.room.Tick(), fired
		m.Run(8 * second)
		atMost(t, fmt.Sprint("error of ticks at ", scale), math.Abs(float64(m.room.Tick()-tick)-480*scale), 1)
		atMost(t, fmt.Sprint("error of timers at ", scale), math.Abs(float64(fired-before)-80*scale), 1)
		equal(t, "scale on the client", p.TimeScale(), scale)
		equal(t, "state", p.Status(), tickwire.Playing)
		equal(t, fmt.Sprint("corrections by ", scale), p.Stats().Corrections, 0)
	}
	equal(t, "resyncs", p.Stats().Resyncs, 0)
}
