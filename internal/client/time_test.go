package client_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestPacingOnTheReferenceLink(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{})
	var players []*roomtest.Player
	var lead, age time.Duration
	var ticks, frames int
	for i := range 8 {
		p := m.Add(sim.ClientConfig{Drift: float64(i-4) * 1e-4})
		g.Wander(p, uint64(i))
		players = append(players, p)
	}
	m.Run(2 * time.Second)
	before := m.Room.Stats()
	var extrapolated uint64
	for _, p := range players {
		extrapolated -= p.Stats().Extrapolated
		last := p.Tick()
		p.Draw = func() {
			for ; last < p.Tick(); last++ {
				lead, ticks = lead+time.Duration(last+1)*time.Second/60-m.Now(), ticks+1
			}
			age, frames = age+m.Now()-time.Duration(p.DrawnTick()/60*float64(time.Second)), frames+1
		}
	}
	m.Run(60 * time.Second)
	after := m.Room.Stats()
	for _, p := range players {
		extrapolated += p.Stats().Extrapolated
		roomtest.Equal(t, "resyncs", p.Stats().Resyncs, 0)
		roomtest.AtMost(t, "error of the server's time", (p.ServerClock() - m.Room.Clock()).Abs(), 25*time.Millisecond)
	}
	missed := 100 * float64(after.InputsMissed-before.InputsMissed) / float64(after.Inputs-before.Inputs)
	lead, age = lead/time.Duration(ticks), age/time.Duration(frames)
	t.Logf("missed %.3f%%, input delay %v, view delay %v, extrapolated %.2f%%, views clamped %d, %+v", missed, lead, age, 100*float64(extrapolated)/float64(frames), after.ViewsClamped, players[0].Stats())
	roomtest.AtMost(t, "inputs missed, percent", missed, 0.1)
	roomtest.AtMost(t, "input delay", lead, 110*time.Millisecond)
	roomtest.AtMost(t, "view delay", age, 110*time.Millisecond)
	roomtest.AtMost(t, "extrapolated, percent", 100*float64(extrapolated)/float64(frames), 1)
	roomtest.Equal(t, "views clamped", after.ViewsClamped-before.ViewsClamped, 0)
}

func TestALonePlayerIsNeverCorrected(t *testing.T) {
	for _, net := range []string{"rtt=1ms", "rtt=100ms,jitter=10ms", "rtt=300ms,jitter=20ms,dup=5%"} {
		g := roomtest.NewWalkers()
		m := g.Start(t, net, tickwire.RoomConfig{})
		p := m.Add(sim.ClientConfig{})
		g.Wander(p, 3)
		g.Pad.Set(p.Client, roomtest.Controls{X: 1})
		m.Run(30 * time.Second)
		roomtest.Equal(t, net+": corrections", p.Stats().Corrections, 0)
		roomtest.Equal(t, net+": inputs missed", m.Room.Stats().InputsMissed, 0)
		roomtest.AtLeast(t, net+": inputs", m.Room.Stats().Inputs, 1600)
	}
}

func TestInputShowsBeforeARoundTripUnlessPredictionIsOff(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=200ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	delay := func() time.Duration {
		_, start, _ := g.Players.Mine(p.Client)
		g.Pad.Set(p.Client, roomtest.Controls{X: 1})
		took := m.Within(time.Second, "the player to move", func() bool {
			_, now, _ := g.Players.Mine(p.Client)
			return now.X > start.X+0.001
		})
		g.Pad.Set(p.Client, roomtest.Controls{})
		m.Run(2 * time.Second)
		return took
	}
	roomtest.AtMost(t, "with prediction", delay(), 35*time.Millisecond)
	p.SetPrediction(false)
	m.Run(time.Second)
	roomtest.AtLeast(t, "without", delay(), 200*time.Millisecond)
}

func TestPacingFollowsTheRoundTrip(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=30ms;@10s rtt=200ms;@20s rtt=30ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	for _, phase := range []struct{ from, oneWay time.Duration }{{7 * time.Second, 15 * time.Millisecond}, {17 * time.Second, 100 * time.Millisecond}, {27 * time.Second, 15 * time.Millisecond}} {
		m.Run(phase.from - m.Now())
		missed := m.Room.Stats().InputsMissed
		m.Run(2 * time.Second)
		roomtest.Equal(t, "inputs missed once settled", m.Room.Stats().InputsMissed, missed)
		roomtest.AtMost(t, "lead beyond the one-way delay", p.Stats().InputLead-phase.oneWay, 35*time.Millisecond)
		roomtest.AtMost(t, "view delay beyond it", p.Stats().InterpolationDelay-phase.oneWay, 30*time.Millisecond)
	}
	roomtest.AtMost(t, "inputs missed in all", m.Room.Stats().InputsMissed, 60)
}

func TestScenarioLongPause(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	resyncs, mostTicks, ticks := 0, uint64(0), p.Stats().Ticks
	p.OnResync(func() { resyncs++ })
	p.Draw = func() { mostTicks, ticks = max(mostTicks, p.Stats().Ticks-ticks), p.Stats().Ticks }
	lead := p.Tick() - m.Room.Tick()

	p.Net.Freeze(50 * time.Millisecond)
	m.Run(2 * time.Second)
	roomtest.Equal(t, "resyncs after a hitch", resyncs, 0)

	p.Net.Freeze(5 * time.Second)
	m.Run(6 * time.Second)
	roomtest.Equal(t, "resyncs after a freeze", resyncs, 1)
	roomtest.AtMost(t, "ticks in one update", mostTicks, 8)
	roomtest.AtMost(t, "ticks off target", math.Abs(float64(p.Tick()-m.Room.Tick())-float64(lead)), 2)
	missed := m.Room.Stats().InputsMissed
	m.Run(time.Second)
	roomtest.Equal(t, "inputs missed afterwards", m.Room.Stats().InputsMissed, missed)
}

func TestScenarioWrap(t *testing.T) {
	for _, wrap := range []uint64{1 << 16, 1 << 32} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=60ms,jitter=5ms,loss=5%,reorder=5%", tickwire.RoomConfig{FirstTick: wrap - 100})
		p := m.Add(sim.ClientConfig{})
		var sent, handled, echoed uint32
		g.Notes.Handle(m.Room, func(from *tickwire.Peer, n roomtest.Note) {
			handled++
			roomtest.Equal(t, "number at the server", n.N, handled)
			roomtest.Must(t, g.Notes.SendTo(from, n))
		})
		g.Notes.Receive(p.Client, func(n roomtest.Note) {
			echoed++
			roomtest.Equal(t, "number at the client", n.N, echoed)
		})
		p.AwaitPlaying()
		roomtest.AtMost(t, "tick on joining", m.Room.Tick(), wrap-20)
		p.Frame = func() {
			g.Pad.Set(p.Client, roomtest.Controls{X: 1})
			sent++
			roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{N: sent}))
		}
		m.Run(1000 * time.Second / 60)
		p.Frame = func() { g.Pad.Set(p.Client, roomtest.Controls{}) }
		m.Run(time.Second)
		_, drawn, _ := g.Players.Mine(p.Client)
		_, truth := g.Players.Of(p.Peer())
		roomtest.Equal(t, "echoes", echoed, sent)
		roomtest.Equal(t, "position", drawn.X, truth.X)
		roomtest.AtLeast(t, "distance", truth.X, 98)
		roomtest.Equal(t, "resyncs", p.Stats().Resyncs, 0)
	}
}

func TestScenarioWrapAtRest(t *testing.T) {
	for _, rest := range []time.Duration{40_000 * time.Second / 60, 70_000 * time.Second / 60} {
		if testing.Short() && rest < 1000*time.Second {
			continue
		}
		g := roomtest.NewWalkers()
		m := roomtest.NewMatch(t, g.Game, "rtt=100ms", tickwire.RoomConfig{})
		id := g.Players.Spawn(m.Room, roomtest.Walker{X: 1})
		p := m.Play(sim.ClientConfig{})
		m.Run(rest)
		g.Players.Get(m.Room, id).X = 2
		m.Within(100*time.Millisecond+2*time.Second/60, "the change", func() bool { return g.Players.Get(p.Client, id).X == 2 })
	}
}

func TestScenarioMissingInputs(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	sent, cut := 0, false
	p := m.Play(sim.ClientConfig{Filter: func(d sim.Datagram) bool {
		if d.Direction != netsim.Up {
			return true
		}
		sent++
		return sent%5 != 0 && !cut
	}})
	g.Pad.Set(p.Client, roomtest.Controls{X: 1})
	missed := m.Room.Stats().InputsMissed
	m.Run(10 * time.Second)
	roomtest.Equal(t, "inputs missed with every fifth packet lost", m.Room.Stats().InputsMissed, missed)

	var moving, still int
	var lastX float32
	m.Room.OnTick(func(*tickwire.Step) {
		_, w := g.Players.Of(p.Peer())
		if now := m.Room.Stats().InputsMissed; now > missed {
			missed = now
			if w.X > lastX {
				roomtest.Equal(t, "guesses that stood still before this one", still, 0)
				moving++
			} else {
				still++
			}
		}
		lastX = w.X
	})
	m.Within(time.Second, "a packet that will pass", func() bool { return sent%5 == 1 })
	g.Pad.Set(p.Client, roomtest.Controls{X: 1, Fire: true})
	m.Within(time.Second, "the shot to leave", func() bool { return g.Players.Get(p.Client, roomtest.Mine(g, p)).Shots == 1 })
	cut = true
	ticks := m.Room.Tick()
	m.Run(30 * time.Second / 60)
	cut = false
	roomtest.Equal(t, "ticks that the server ran meanwhile", m.Room.Tick()-ticks, 30)
	m.Run(time.Second)
	_, w := g.Players.Of(p.Peer())
	roomtest.Equal(t, "shots", w.Shots, 1)
	roomtest.Equal(t, "guesses that kept moving", moving, 6)
	roomtest.AtLeast(t, "guesses that stood still", still, 15)
}

func TestAGuessedTickIsMarked(t *testing.T) {
	g := roomtest.NewWalkers()
	guessed := uint64(0)
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) {
		if s.Guessed() {
			guessed++
		}
	})
	m := g.Start(t, "rtt=50ms,blackout=3s+500ms", tickwire.RoomConfig{})
	m.Play(sim.ClientConfig{})
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "guessed ticks", guessed, 25)
	roomtest.Equal(t, "against the counter", guessed, m.Room.Stats().InputsMissed)
}

func TestScenarioShortTaps(t *testing.T) {
	for _, frameRate := range []float64{240, 10} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=60ms,jitter=5ms", tickwire.RoomConfig{TickRate: 30})
		p := m.Play(sim.ClientConfig{FrameRate: frameRate})
		rng := rand.New(rand.NewPCG(5, 5))
		taps, next := 0, m.Now()
		p.Frame = func() {
			tap := taps < 100 && m.Now() >= next
			if tap {
				taps, next = taps+1, m.Now()+100*time.Millisecond+time.Duration(rng.IntN(50_000))*time.Microsecond
			}
			g.Pad.Set(p.Client, roomtest.Controls{Fire: tap})
		}
		m.Run(30 * time.Second)
		_, w := g.Players.Of(p.Peer())
		roomtest.Equal(t, fmt.Sprint("taps counted at ", frameRate, " frames a second"), w.Shots, 100)
	}
}

func TestScenarioAnyFrameRate(t *testing.T) {
	for _, frameRate := range []float64{59.94, 75, 144, 240} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=80ms,jitter=8ms", tickwire.RoomConfig{})
		other := m.Add(sim.ClientConfig{})
		p := m.Add(sim.ClientConfig{FrameRate: frameRate})
		g.Pad.Set(other.Client, roomtest.Controls{X: 1})
		g.Pad.Set(p.Client, roomtest.Controls{X: 1})
		m.Run(3 * time.Second)
		last, worst, frames := map[tickwire.ID]float32{}, 0.0, 0
		p.Draw = func() {
			for id, w := range g.Players.Render(p.Client) {
				if before, ok := last[id]; ok {
					worst, frames = max(worst, math.Abs(float64(w.X-before)*frameRate/roomtest.RunSpeed-1)), frames+1
				}
				last[id] = w.X
			}
		}
		m.Run(10 * time.Second)
		roomtest.AtLeast(t, "samples", float64(frames), 19*frameRate)
		roomtest.AtMost(t, fmt.Sprint("worst error of speed at ", frameRate), worst, 0.05)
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
		g := roomtest.NewWalkers()
		m := roomtest.NewMatch(t, g.Game, "rtt=60ms", tickwire.RoomConfig{SnapshotRate: 20})
		id := g.Players.Spawn(m.Room, roomtest.Walker{})
		drop := false
		p := m.Play(sim.ClientConfig{FrameRate: 240, Filter: func(d sim.Datagram) bool {
			lose := drop && d.Direction == netsim.Down
			drop = drop && !lose
			return !lose
		}})
		var x float32
		p.Draw = func() {
			w, _ := g.Players.Drawn(p.Client, id)
			if x = w.X; x != 0 && x != c.to {
				t.Fatalf("%s: drawn at %v", c.name, x)
			}
		}
		m.Run(5 * time.Second)
		m.OnNextTick(func() {
			if g.Players.Get(m.Room, id).X, drop = c.to, c.drop; c.flagged {
				m.Room.Teleport(id)
			}
		})
		m.Run(time.Second)
		roomtest.Equal(t, c.name, x, c.to)
	}
}

func TestScenarioTeleportLeavesFastMotionSmooth(t *testing.T) {
	g := roomtest.NewWalkers()
	m := roomtest.NewMatch(t, g.Game, "rtt=60ms", tickwire.RoomConfig{SnapshotRate: 20})
	id := g.Players.Spawn(m.Room, roomtest.Walker{})
	m.Room.OnTick(func(s *tickwire.Step) { g.Players.Get(s, id).X += 50 * s.Dt })
	p := m.Play(sim.ClientConfig{FrameRate: 240})
	last, _ := g.Players.Drawn(p.Client, id)
	p.Draw = func() {
		now, _ := g.Players.Drawn(p.Client, id)
		roomtest.AtMost(t, "error of speed", math.Abs(float64(now.X-last.X)*240/50-1), 0.06)
		last = now
	}
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "distance", last.X, 200)
}

func TestScenarioHiddenTab(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	other, p := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	g.Pad.Set(other.Client, roomtest.Controls{X: 1})
	ticks := p.Stats().Ticks
	p.Net.Hide(120 * time.Second)
	m.Run(121 * time.Second)
	id, truth := g.Players.Of(other.Peer())
	drawn, _ := g.Players.Drawn(p.Client, id)
	roomtest.Equal(t, "state", p.Status(), tickwire.Playing)
	roomtest.AtLeast(t, "distance run", truth.X, 700)
	roomtest.AtMost(t, "distance behind", truth.X-drawn.X, 2)
	roomtest.AtMost(t, "ticks run", p.Stats().Ticks-ticks, 70)
	roomtest.AtMost(t, "bytes queued", p.Peer().Stats().QueuedBytes, 1000)
	roomtest.Equal(t, "resumes", m.Room.Stats().Resumes, 0)
}

func TestClientsFollowTheTimeScaleWithoutCorrections(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=120ms,jitter=10ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	g.Wander(p, 9)
	fired := 0
	m.Room.Every(100*time.Millisecond, func() { fired++ })
	for _, scale := range []float64{0.25, 1, 2, 0, 0.5, 4, 0, 1} {
		m.Room.SetTimeScale(scale)
		m.Run(time.Second)
		tick, before := m.Room.Tick(), fired
		m.Run(8 * time.Second)
		roomtest.AtMost(t, fmt.Sprint("error of ticks at ", scale), math.Abs(float64(m.Room.Tick()-tick)-480*scale), 1)
		roomtest.AtMost(t, fmt.Sprint("error of timers at ", scale), math.Abs(float64(fired-before)-80*scale), 1)
		roomtest.Equal(t, "scale on the client", p.TimeScale(), scale)
		roomtest.Equal(t, "state", p.Status(), tickwire.Playing)
		roomtest.Equal(t, fmt.Sprint("corrections by ", scale), p.Stats().Corrections, 0)
	}
	roomtest.Equal(t, "resyncs", p.Stats().Resyncs, 0)
}
