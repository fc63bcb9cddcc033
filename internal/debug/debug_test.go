package debug_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func lastReport(d *roomtest.DebugTool) *tickwire.DebugReport { return d.Reports[len(d.Reports)-1] }

func about(d *roomtest.DebugTool, p *roomtest.Player) tickwire.PeerReport {
	peers := lastReport(d).Peers
	return peers[slices.IndexFunc(peers, func(r tickwire.PeerReport) bool { return r.ID == p.ID() })]
}

func events(d *roomtest.DebugTool, kind string) (events []tickwire.DebugEvent) {
	for _, r := range d.Reports {
		for _, e := range r.Events {
			if e.Kind == kind {
				events = append(events, e)
			}
		}
	}
	return events
}

// roam keeps a player changing direction, and sending a note and firing now and then.
func roam(g roomtest.Walkers, p *roomtest.Player) *roomtest.Player {
	frames := 0
	p.Frame = func() {
		frames++
		g.Pad.Set(p.Client, roomtest.Controls{X: float32(frames/40%3 - 1), Y: float32(frames/70%3 - 1), Fire: frames%30 == 0})
		if frames%20 == 0 {
			_ = g.Notes.Send(p.Client, roomtest.Note{N: uint32(frames), Data: make([]byte, 40)})
		}
	}
	return p
}

func TestDebugNamesTheFieldThatAClientMispredicts(t *testing.T) {
	g := roomtest.NewWalkers()
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, _ roomtest.Controls) {
		if s.Room() != nil {
			p.Y += 2 * s.Dt // a wind that the client knows nothing of
		}
	})
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{Player: "ada"})
	d := m.Attach(tickwire.DebugQuery{})
	m.Run(3 * time.Second)
	corrections := events(d, "correction")
	roomtest.AtLeast(t, "corrections", len(corrections), 20)
	for _, e := range corrections {
		if e.Peer != p.ID() || e.Player != "ada" || e.Name != "player" || e.InputMissed || len(e.Fields) != 1 || e.Fields[0].Path != "Y" || e.Fields[0].A == e.Fields[0].B {
			t.Fatalf("got %+v", e)
		}
	}
	claims := about(d, p).Claims
	roomtest.AtLeast(t, "corrections claimed", claims.Corrections, 200)
	roomtest.AtLeast(t, "interpolation delay", claims.InterpolationDelay, 30*time.Millisecond)
	roomtest.AtLeast(t, "corrections counted as dropped", lastReport(d).EventsDropped, 1)
}

func TestDebugBytesAddUpToWhatCrossedTheLink(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, roomtest.Reference, tickwire.RoomConfig{DebugControls: true})
	g.Notes.Handle(m.Room, func(_ *tickwire.Peer, n roomtest.Note) { _ = g.Notes.Broadcast(m.Room, n) })
	// What the server never received it cannot count, so one link loses nothing.
	players := []*roomtest.Player{roam(g, m.Play(sim.ClientConfig{Net: netsim.MustParse("rtt=40ms")}))}
	for range 3 {
		players = append(players, roam(g, m.Play(sim.ClientConfig{})))
	}
	one, all := m.Attach(tickwire.DebugQuery{Bytes: true, Peer: players[0].ID()}), m.Attach(tickwire.DebugQuery{Bytes: true})
	nextReport := func() {
		n := len(all.Reports)
		m.Within(time.Second, "a report", func() bool { return len(all.Reports) > n && lastReport(one).At == lastReport(all).At })
	}
	nextReport()
	one.Reports, all.Reports = nil, nil
	for _, p := range players {
		p.Net.ResetTraffic()
	}
	m.Run(10 * time.Second)
	nextReport()

	check := func(d *roomtest.DebugTool, up bool, crossed uint64, parts ...string) {
		sums, total := map[string]float64{}, 0.0
		for _, r := range d.Reports {
			for _, c := range r.Bytes {
				if c.Up == up {
					sums[strings.TrimSpace(c.Name+" "+c.Field)] += c.Bytes
					total += c.Bytes
				}
			}
		}
		t.Logf("up %v: %.0f bytes in the breakdown, %d on the link: %v", up, total, crossed, sums)
		roomtest.AtMost(t, "the breakdown's error", math.Abs(total/float64(crossed)-1), 0.02)
		for name, sum := range sums {
			roomtest.AtLeast(t, name, sum, 0)
		}
		for _, name := range parts {
			roomtest.AtLeast(t, name, sums[name], 100)
		}
		roomtest.Equal(t, "bytes of a server field", sums["player Secret"], 0)
		if d == one && up {
			// Three notes a second, of an id, a number, a length and 40 bytes.
			roomtest.AtMost(t, "the error in notes", math.Abs(sums["note"]/(3*10.25*47)-1), 0.06)
		}
	}
	var down uint64
	for _, p := range players {
		down += p.Net.Traffic().Down.Bytes
	}
	check(all, false, down, "player X", "player Y", "note")
	check(one, false, players[0].Net.Traffic().Down.Bytes, "player X", "note")
	check(one, true, players[0].Net.Traffic().Up.Bytes, "note", "(inputs, views and pings)")
}

func TestDebugWatchingChangesNoRecording(t *testing.T) {
	record := func(watched bool) []byte {
		var file bytes.Buffer
		g := roomtest.NewWalkers()
		lookOnFire(g)
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{Record: &file, Seed: 7})
		roam(g, m.Play(sim.ClientConfig{}))
		roam(g, m.Play(sim.ClientConfig{}))
		m.At(m.Now()+6*time.Second, func() { m.Room.Close("") })
		end := m.Now() + 7*time.Second
		if watched {
			d := m.Attach(tickwire.DebugQuery{Bytes: true, EntityType: "player"})
			m.Run(3 * time.Second)
			roomtest.AtLeast(t, "shots seen", len(events(d, "shot")), 5)
			d.Client.Close()
		}
		m.Run(time.Second)
		roomtest.Equal(t, "the next peer's id", m.Room.AddBot("late").ID(), 3)
		m.Room.Peer(3).Kick("")
		m.Run(end - m.Now())
		return file.Bytes()
	}
	plain, watched := record(false), record(true)
	roomtest.AtLeast(t, "the recording's size", len(plain), 1000)
	roomtest.Equal(t, "the recordings are the same", bytes.Equal(plain, watched), true)
}

// lookOnFire has the server, and not the client, call Seen for each shot.
func lookOnFire(g roomtest.Walkers) {
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		if in.Fire && s.Room() != nil {
			roomtest.Count(g.Players.Seen(s))
		}
	})
}

func TestDebugShowsWhatAShooterDrew(t *testing.T) {
	g := roomtest.NewWalkers()
	lookOnFire(g)
	m := g.Start(t, "rtt=150ms", tickwire.RoomConfig{})
	shooter, target := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	target.Frame = func() { g.Pad.Set(target.Client, roomtest.Controls{X: 1}) }
	d := m.Attach(tickwire.DebugQuery{})
	var onScreen float32
	for range 3 {
		m.Run(time.Second)
		shooter.Frame = func() {
			for id, w := range g.Players.Render(shooter.Client) {
				if g.Players.Owner(shooter.Client, id) == target.ID() {
					onScreen = w.X
				}
			}
			g.Pad.Set(shooter.Client, roomtest.Controls{Fire: true})
			shooter.Frame = func() {}
		}
	}
	m.Run(time.Second)
	shots := events(d, "shot")
	if len(shots) != 3 || len(shots[2].Targets) != 1 {
		t.Fatalf("got %+v", shots)
	}
	seen := shots[2].Targets[0]
	roomtest.Equal(t, "claimed", seen.Claimed, true)
	roomtest.Equal(t, "drawn", seen.Drawn[0], float64(onScreen))
	roomtest.Equal(t, "tested", seen.Tested, seen.Drawn)
	roomtest.AtMost(t, "the error in the rewind", math.Abs(seen.Present[0]-seen.Tested[0]-shots[2].Rewound*roomtest.RunSpeed/60), 0.01)
	roomtest.AtLeast(t, "ticks rewound", shots[2].Rewound, 9)
}

func TestDebugLogsCommandsAndListsEntities(t *testing.T) {
	g := roomtest.NewWalkers()
	ban := tickwire.Command[struct{ Who string }](g.Game, "ban", tickwire.Require(token.Admin))
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	for range 70 {
		g.Players.Spawn(m.Room, roomtest.Walker{})
	}
	var last *tickwire.DebugReport
	local := m.Room.Watch(func(r *tickwire.DebugReport) { last = r })
	local.SetQuery(tickwire.DebugQuery{EntityType: "player", Skip: 50})
	d := m.Attach(tickwire.DebugQuery{EntityType: "player", Owner: p.ID(), Peer: p.ID()})
	roomtest.Must(t, g.Notes.Send(p.Client, roomtest.Note{N: 7}))
	roomtest.ForgeRoles(p.Client, uint32(token.Admin), 1, p.ID())
	roomtest.Must(t, ban.Send(p.Client, struct{ Who string }{"bob"}))
	m.Run(time.Second)

	var lines []string
	for _, e := range append(events(d, "command"), events(d, "violation")...) {
		lines = append(lines, fmt.Sprintf("%s|%s|%s", e.Name, e.Detail, e.Refused))
	}
	forbidden := guard.Forbidden.String()
	roomtest.Equal(t, "the log", strings.Join(lines, "\n"), "note|N: 7, Data: []|\nban|Who: bob|"+forbidden+"\n"+forbidden+`|"ban"; warned|`)
	roomtest.Equal(t, "the inspector", fmt.Sprint(lastReport(d).Fields, lastReport(d).Entities), "[X Y Shots Ammo Secret] [{1 1 1 true   [0 0 0 10 7]}]")
	roomtest.Equal(t, "the second page", fmt.Sprint(last.Census, last.Matching, len(last.Entities)), "map[player:71] 71 21")
}

func TestDebugControls(t *testing.T) {
	var log bytes.Buffer
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{DebugControls: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
	bent, other := roam(g, m.Play(sim.ClientConfig{})), roam(g, m.Play(sim.ClientConfig{}))
	d := m.Attach(tickwire.DebugQuery{})
	use := func(control tickwire.DebugControl, wait time.Duration) {
		roomtest.Must(t, d.Debug(control))
		m.Run(wait)
	}
	use(tickwire.DebugControl{Action: "net", Peer: bent.ID(), Down: "rtt=200ms,loss=10%"}, 15*time.Second)
	stats := about(d, bent).Stats
	roomtest.AtMost(t, "the error in the round trip", (stats.RTT - 120*time.Millisecond).Abs(), 10*time.Millisecond)
	roomtest.AtMost(t, "the error in the loss down", math.Abs(stats.LossOut-0.1), 0.05)
	roomtest.Equal(t, "the loss up", stats.LossIn, 0)
	roomtest.AtMost(t, "the other's round trip", about(d, other).Stats.RTT, 25*time.Millisecond)

	use(tickwire.DebugControl{Action: "net", Up: "rtt=300ms", Down: "rtt=300ms"}, time.Second)
	late := roam(g, m.Play(sim.ClientConfig{}))
	m.Run(3 * time.Second)
	roomtest.AtLeast(t, "a newcomer's round trip", about(d, late).Stats.RTT, 290*time.Millisecond)
	roomtest.AtMost(t, "the debugger's own round trip", d.Stats().RTT, 10*time.Millisecond)
	use(tickwire.DebugControl{Action: "net", Up: "up=trace.txt"}, time.Second)
	use(tickwire.DebugControl{Action: "scale"}, time.Second)
	paused := m.Room.Tick()
	use(tickwire.DebugControl{Action: "step"}, 2*time.Second)
	roomtest.Equal(t, "the tick after a step", lastReport(d).Tick, paused+1)
	controls := events(d, "control")
	roomtest.Equal(t, "controls reported", len(controls), 5)
	roomtest.Equal(t, "a spec that names a file is refused", controls[2].Refused != "", true)
	roomtest.Equal(t, "controls logged", strings.Count(log.String(), "by=dev"), 5)

	d.Net.Kill()
	m.Run(35 * time.Second)
	roomtest.Equal(t, "the time scale once the tool has gone", m.Room.TimeScale(), 1)
	roomtest.AtMost(t, "the round trip once the tool has gone", bent.Peer().Stats().RTT, 25*time.Millisecond)
}

func TestDebugControlsAreOffByDefault(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{})
	d := m.Attach(tickwire.DebugQuery{})
	roomtest.Must(t, d.Debug(tickwire.DebugControl{Action: "scale"}))
	m.Run(time.Second)
	roomtest.Equal(t, "the time scale", m.Room.TimeScale(), 1)
	roomtest.Equal(t, "the refusal names the cure", strings.Contains(events(d, "control")[0].Refused, "DebugControls"), true)
}

func TestDebugGivesAPlayerNothing(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{DebugControls: true})
	m.AddWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{}).ExpectRefusal(tickwire.ErrRefused, "admin")
	p := m.Play(sim.ClientConfig{})
	reports := 0
	watch := func(*tickwire.DebugReport) { reports++ }
	_, err := p.Watch(watch)
	roomtest.Equal(t, "an honest client refuses", errors.Is(err, tickwire.ErrForbidden), true)
	roomtest.ForgeTool(p.Client)
	_, err = p.Watch(watch)
	roomtest.Must(t, err)
	roomtest.Must(t, p.Debug(tickwire.DebugControl{Action: "scale"}))
	m.Run(2 * time.Second)
	roomtest.Equal(t, "reports", reports, 0)
	roomtest.Equal(t, "watched", roomtest.Watched(m.Room), false)
	roomtest.Equal(t, "the time scale", m.Room.TimeScale(), 1)
	roomtest.Equal(t, "violations", p.Peer().Stats().Violations, 2)
}

func TestDebugClaimsAreBoundedAndOnlyClaims(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{})
	liar, honest := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	d := m.Attach(tickwire.DebugQuery{})
	liar.Draw = func() {
		lie := tickwire.Correction{Type: strings.Repeat("x", 500)}
		roomtest.ForgeClaims(liar.Client, tickwire.ClientClaims{Corrections: 1e9}, lie)
		roomtest.ForgeClaims(liar.Client, tickwire.ClientClaims{}, slices.Repeat([]tickwire.Correction{{}}, 5)...)
	}
	m.Run(4 * time.Second)
	corrections := events(d, "correction")
	roomtest.AtLeast(t, "claims shown", len(corrections), 1)
	roomtest.AtMost(t, "claims shown", len(corrections), 16+4*8)
	for _, e := range corrections {
		roomtest.Equal(t, "whose claim", e.Peer, liar.ID())
		roomtest.Equal(t, "the name's length", len(e.Name), 64)
	}
	roomtest.AtLeast(t, "claims dropped", about(d, liar).Stats.ClaimsDropped, 400)
	roomtest.Equal(t, "the honest client's corrections", about(d, honest).Claims.Corrections, 0)
}

func TestDebugStopsWorkingForAStalledTool(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	// The same match, unwatched, says what the client would send anyway.
	twin := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{})
	alone := twin.Play(sim.ClientConfig{})
	extraRate := func() float64 {
		twin.Run(m.Now() - twin.Now())
		for _, each := range []*roomtest.Player{p, alone} {
			each.Net.ResetTraffic()
			each.M.Run(4 * time.Second)
		}
		return (float64(p.Net.Traffic().Up.Bytes) - float64(alone.Net.Traffic().Up.Bytes)) / 4
	}
	d := m.Attach(tickwire.DebugQuery{Bytes: true})
	claims := extraRate()
	t.Logf("claims take %.0f bytes a second", claims)
	roomtest.AtLeast(t, "bytes a second of claims", claims, 50)
	roomtest.AtMost(t, "bytes a second of claims", claims, 300)

	before := m.Room.Stats()
	d.Net.Freeze(30 * time.Second)
	m.Run(20 * time.Second)
	roomtest.Equal(t, "watched", roomtest.Watched(m.Room), false)
	roomtest.AtMost(t, "bytes a second of claims", extraRate(), 10)
	roomtest.Equal(t, "ticks", m.Room.Stats().Ticks-before.Ticks, 24*60)
	roomtest.Equal(t, "inputs missed", m.Room.Stats().InputsMissed, before.InputsMissed)
	m.Run(10 * time.Second)
	roomtest.AtMost(t, "the age of the last report", m.Room.Clock()-lastReport(d).At, time.Second)
	roomtest.Equal(t, "watched again", roomtest.Watched(m.Room), true)

	d.Close()
	m.Run(time.Second)
	roomtest.Equal(t, "watched after Close", roomtest.Watched(m.Room), false)
	roomtest.Equal(t, "allocations when unwatched", testing.AllocsPerRun(10, func() { roomtest.RunDebugHooks(m.Room) }), 0)
}

func TestDebugKeepsUpWithTwoHundredClients(t *testing.T) {
	m := roomtest.NewWalkers().Start(t, "rtt=20ms", tickwire.RoomConfig{TickRate: 10})
	for range 200 {
		m.Add(sim.ClientConfig{FrameRate: 10})
	}
	m.Run(time.Second)
	d := m.Attach(tickwire.DebugQuery{Bytes: true, EntityType: "player"})
	m.Run(4 * time.Second)
	t.Logf("%d reports, of %d bytes each", len(d.Reports), d.Stats().BytesReceived/uint64(len(d.Reports)))
	roomtest.Equal(t, "peers", len(lastReport(d).Peers), 200)
	roomtest.AtMost(t, "the age of the last report", m.Room.Clock()-lastReport(d).At, 600*time.Millisecond)
}
