package tickwire_test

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
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// debugTool is a tool with one watch, and all that it has been sent.
type debugTool struct {
	*player
	*tickwire.Watch
	reports []*tickwire.DebugReport
}

func (m *match) attach(query tickwire.DebugQuery) *debugTool {
	m.t.Helper()
	config := sim.ClientConfig{Player: "dev", Roles: token.Admin, Net: netsim.MustParse("rtt=2ms")}
	d := &debugTool{player: m.joinWith(nil, tickwire.ClientConfig{Tool: true}, config)}
	var err error
	d.Watch, err = d.Client.Watch(func(r *tickwire.DebugReport) { d.reports = append(d.reports, r) })
	must(m.t, err)
	d.SetQuery(query)
	m.within(5*second, "a report", func() bool { return len(d.reports) > 0 })
	return d
}

func (d *debugTool) last() *tickwire.DebugReport { return d.reports[len(d.reports)-1] }

func (d *debugTool) about(p *player) tickwire.PeerReport {
	peers := d.last().Peers
	return peers[slices.IndexFunc(peers, func(r tickwire.PeerReport) bool { return r.ID == p.ID() })]
}

func (d *debugTool) events(kind string) (events []tickwire.DebugEvent) {
	for _, r := range d.reports {
		for _, e := range r.Events {
			if e.Kind == kind {
				events = append(events, e)
			}
		}
	}
	return events
}

// roam keeps a player changing direction, and sending a note and firing now and then.
func (g walkers) roam(p *player) *player {
	frames := 0
	p.frame = func() {
		frames++
		g.pad.Set(p.Client, controls{X: float32(frames/40%3 - 1), Y: float32(frames/70%3 - 1), Fire: frames%30 == 0})
		if frames%20 == 0 {
			_ = g.notes.Send(p.Client, note{N: uint32(frames), Data: make([]byte, 40)})
		}
	}
	return p
}

func TestDebugNamesTheFieldThatAClientMispredicts(t *testing.T) {
	g := newWalkers()
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, _ controls) {
		if s.Room() != nil {
			p.Y += 2 * s.Dt // a wind that the client knows nothing of
		}
	})
	m := g.start(t, "rtt=60ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{Player: "ada"})
	d := m.attach(tickwire.DebugQuery{})
	m.Run(3 * second)
	corrections := d.events("correction")
	atLeast(t, "corrections", len(corrections), 20)
	for _, e := range corrections {
		if e.Peer != p.ID() || e.Player != "ada" || e.Name != "player" || e.InputMissed || len(e.Fields) != 1 || e.Fields[0].Path != "Y" || e.Fields[0].A == e.Fields[0].B {
			t.Fatalf("got %+v", e)
		}
	}
	claims := d.about(p).Claims
	atLeast(t, "corrections claimed", claims.Corrections, 200)
	atLeast(t, "interpolation delay", claims.InterpolationDelay, 30*ms)
	atLeast(t, "corrections counted as dropped", d.last().EventsDropped, 1)
}

func TestDebugBytesAddUpToWhatCrossedTheLink(t *testing.T) {
	g := newWalkers()
	m := g.start(t, reference, tickwire.RoomConfig{DebugControls: true})
	g.notes.Handle(m.room, func(_ *tickwire.Peer, n note) { _ = g.notes.Broadcast(m.room, n) })
	// What the server never received it cannot count, so one link loses nothing.
	players := []*player{g.roam(m.play(sim.ClientConfig{Net: netsim.MustParse("rtt=40ms")}))}
	for range 3 {
		players = append(players, g.roam(m.play(sim.ClientConfig{})))
	}
	one, all := m.attach(tickwire.DebugQuery{Bytes: true, Peer: players[0].ID()}), m.attach(tickwire.DebugQuery{Bytes: true})
	nextReport := func() {
		n := len(all.reports)
		m.within(second, "a report", func() bool { return len(all.reports) > n && one.last().At == all.last().At })
	}
	nextReport()
	one.reports, all.reports = nil, nil
	for _, p := range players {
		p.net.ResetTraffic()
	}
	m.Run(10 * second)
	nextReport()

	check := func(d *debugTool, up bool, crossed uint64, parts ...string) {
		sums, total := map[string]float64{}, 0.0
		for _, r := range d.reports {
			for _, c := range r.Bytes {
				if c.Up == up {
					sums[strings.TrimSpace(c.Name+" "+c.Field)] += c.Bytes
					total += c.Bytes
				}
			}
		}
		t.Logf("up %v: %.0f bytes in the breakdown, %d on the link: %v", up, total, crossed, sums)
		atMost(t, "the breakdown's error", math.Abs(total/float64(crossed)-1), 0.02)
		for name, sum := range sums {
			atLeast(t, name, sum, 0)
		}
		for _, name := range parts {
			atLeast(t, name, sums[name], 100)
		}
		equal(t, "bytes of a server field", sums["player Secret"], 0)
		if d == one && up {
			// Three notes a second, of an id, a number, a length and 40 bytes.
			atMost(t, "the error in notes", math.Abs(sums["note"]/(3*10.25*47)-1), 0.06)
		}
	}
	var down uint64
	for _, p := range players {
		down += p.net.Traffic().Down.Bytes
	}
	check(all, false, down, "player X", "player Y", "note")
	check(one, false, players[0].net.Traffic().Down.Bytes, "player X", "note")
	check(one, true, players[0].net.Traffic().Up.Bytes, "note", "(inputs, views and pings)")
}

func TestDebugWatchingChangesNoRecording(t *testing.T) {
	record := func(watched bool) []byte {
		var file bytes.Buffer
		g := newWalkers()
		g.lookOnFire()
		m := g.start(t, "rtt=40ms", tickwire.RoomConfig{Record: &file, Seed: 7})
		g.roam(m.play(sim.ClientConfig{}))
		g.roam(m.play(sim.ClientConfig{}))
		m.At(m.Now()+6*second, func() { m.room.Close("") })
		end := m.Now() + 7*second
		if watched {
			d := m.attach(tickwire.DebugQuery{Bytes: true, EntityType: "player"})
			m.Run(3 * second)
			atLeast(t, "shots seen", len(d.events("shot")), 5)
			d.Client.Close()
		}
		m.Run(second)
		equal(t, "the next peer's id", m.room.AddBot("late").ID(), 3)
		m.room.Peer(3).Kick("")
		m.Run(end - m.Now())
		return file.Bytes()
	}
	plain, watched := record(false), record(true)
	atLeast(t, "the recording's size", len(plain), 1000)
	equal(t, "the recordings are the same", bytes.Equal(plain, watched), true)
}

// lookOnFire has the server, and not the client, call Seen for each shot.
func (g walkers) lookOnFire() {
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, in controls) {
		if in.Fire && s.Room() != nil {
			count(g.players.Seen(s))
		}
	})
}

func TestDebugShowsWhatAShooterDrew(t *testing.T) {
	g := newWalkers()
	g.lookOnFire()
	m := g.start(t, "rtt=150ms", tickwire.RoomConfig{})
	shooter, target := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	target.frame = func() { g.pad.Set(target.Client, controls{X: 1}) }
	d := m.attach(tickwire.DebugQuery{})
	var onScreen float32
	for range 3 {
		m.Run(second)
		shooter.frame = func() {
			for id, w := range g.players.Render(shooter.Client) {
				if g.players.Owner(shooter.Client, id) == target.ID() {
					onScreen = w.X
				}
			}
			g.pad.Set(shooter.Client, controls{Fire: true})
			shooter.frame = func() {}
		}
	}
	m.Run(second)
	shots := d.events("shot")
	if len(shots) != 3 || len(shots[2].Targets) != 1 {
		t.Fatalf("got %+v", shots)
	}
	seen := shots[2].Targets[0]
	equal(t, "claimed", seen.Claimed, true)
	equal(t, "drawn", seen.Drawn[0], float64(onScreen))
	equal(t, "tested", seen.Tested, seen.Drawn)
	atMost(t, "the error in the rewind", math.Abs(seen.Present[0]-seen.Tested[0]-shots[2].Rewound*runSpeed/60), 0.01)
	atLeast(t, "ticks rewound", shots[2].Rewound, 9)
}

func TestDebugLogsCommandsAndListsEntities(t *testing.T) {
	g := newWalkers()
	ban := tickwire.Command[struct{ Who string }](g.Game, "ban", tickwire.Require(token.Admin))
	m := g.start(t, "rtt=40ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	for range 70 {
		g.players.Spawn(m.room, walker{})
	}
	var last *tickwire.DebugReport
	local := m.room.Watch(func(r *tickwire.DebugReport) { last = r })
	local.SetQuery(tickwire.DebugQuery{EntityType: "player", Skip: 50})
	d := m.attach(tickwire.DebugQuery{EntityType: "player", Owner: p.ID(), Peer: p.ID()})
	must(t, g.notes.Send(p.Client, note{N: 7}))
	tickwire.ForgeRoles(p.Client, uint32(token.Admin), 1, p.ID())
	must(t, ban.Send(p.Client, struct{ Who string }{"bob"}))
	m.Run(second)

	var lines []string
	for _, e := range append(d.events("command"), d.events("violation")...) {
		lines = append(lines, fmt.Sprintf("%s|%s|%s", e.Name, e.Detail, e.Refused))
	}
	forbidden := guard.Forbidden.String()
	equal(t, "the log", strings.Join(lines, "\n"), "note|N: 7, Data: []|\nban|Who: bob|"+forbidden+"\n"+forbidden+`|"ban"; warned|`)
	equal(t, "the inspector", fmt.Sprint(d.last().Fields, d.last().Entities), "[X Y Shots Ammo Secret] [{1 1 1 true [0 0 0 10 7]}]")
	equal(t, "the second page", fmt.Sprint(last.Census, last.Matching, len(last.Entities)), "map[player:71] 71 21")
}

func TestDebugControls(t *testing.T) {
	var log bytes.Buffer
	g := newWalkers()
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{DebugControls: true, Log: slog.New(slog.NewTextHandler(&log, nil))})
	bent, other := g.roam(m.play(sim.ClientConfig{})), g.roam(m.play(sim.ClientConfig{}))
	d := m.attach(tickwire.DebugQuery{})
	use := func(control tickwire.DebugControl, wait time.Duration) {
		must(t, d.Debug(control))
		m.Run(wait)
	}
	use(tickwire.DebugControl{Action: "net", Peer: bent.ID(), Down: "rtt=200ms,loss=10%"}, 15*second)
	stats := d.about(bent).Stats
	atMost(t, "the error in the round trip", (stats.RTT - 120*ms).Abs(), 10*ms)
	atMost(t, "the error in the loss down", math.Abs(stats.LossOut-0.1), 0.05)
	equal(t, "the loss up", stats.LossIn, 0)
	atMost(t, "the other's round trip", d.about(other).Stats.RTT, 25*ms)

	use(tickwire.DebugControl{Action: "net", Up: "rtt=300ms", Down: "rtt=300ms"}, second)
	late := g.roam(m.play(sim.ClientConfig{}))
	m.Run(3 * second)
	atLeast(t, "a newcomer's round trip", d.about(late).Stats.RTT, 290*ms)
	atMost(t, "the debugger's own round trip", d.Stats().RTT, 10*ms)
	use(tickwire.DebugControl{Action: "net", Up: "up=trace.txt"}, second)
	use(tickwire.DebugControl{Action: "scale"}, second)
	paused := m.room.Tick()
	use(tickwire.DebugControl{Action: "step"}, 2*second)
	equal(t, "the tick after a step", d.last().Tick, paused+1)
	controls := d.events("control")
	equal(t, "controls reported", len(controls), 5)
	equal(t, "a spec that names a file is refused", controls[2].Refused != "", true)
	equal(t, "controls logged", strings.Count(log.String(), "by=dev"), 5)

	d.net.Kill()
	m.Run(35 * second)
	equal(t, "the time scale once the tool has gone", m.room.TimeScale(), 1)
	atMost(t, "the round trip once the tool has gone", bent.peer().Stats().RTT, 25*ms)
}

func TestDebugControlsAreOffByDefault(t *testing.T) {
	m := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{})
	d := m.attach(tickwire.DebugQuery{})
	must(t, d.Debug(tickwire.DebugControl{Action: "scale"}))
	m.Run(second)
	equal(t, "the time scale", m.room.TimeScale(), 1)
	equal(t, "the refusal names the cure", strings.Contains(d.events("control")[0].Refused, "DebugControls"), true)
}

func TestDebugGivesAPlayerNothing(t *testing.T) {
	m := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{DebugControls: true})
	m.joinWith(nil, tickwire.ClientConfig{Tool: true}, sim.ClientConfig{}).expectRefusal(tickwire.ErrRefused, "admin")
	p := m.play(sim.ClientConfig{})
	reports := 0
	watch := func(*tickwire.DebugReport) { reports++ }
	_, err := p.Watch(watch)
	equal(t, "an honest client refuses", errors.Is(err, tickwire.ErrForbidden), true)
	tickwire.ForgeTool(p.Client)
	_, err = p.Watch(watch)
	must(t, err)
	must(t, p.Debug(tickwire.DebugControl{Action: "scale"}))
	m.Run(2 * second)
	equal(t, "reports", reports, 0)
	equal(t, "watched", tickwire.Watched(m.room), false)
	equal(t, "the time scale", m.room.TimeScale(), 1)
	equal(t, "violations", p.peer().Stats().Violations, 2)
}

func TestDebugClaimsAreBoundedAndOnlyClaims(t *testing.T) {
	m := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{})
	liar, honest := m.play(sim.ClientConfig{}), m.play(sim.ClientConfig{})
	d := m.attach(tickwire.DebugQuery{})
	liar.draw = func() {
		lie := tickwire.Correction{Type: strings.Repeat("x", 500)}
		tickwire.ForgeClaims(liar.Client, tickwire.ClientClaims{Corrections: 1e9}, lie)
		tickwire.ForgeClaims(liar.Client, tickwire.ClientClaims{}, slices.Repeat([]tickwire.Correction{{}}, 5)...)
	}
	m.Run(4 * second)
	corrections := d.events("correction")
	atLeast(t, "claims shown", len(corrections), 1)
	atMost(t, "claims shown", len(corrections), 16+4*8)
	for _, e := range corrections {
		equal(t, "whose claim", e.Peer, liar.ID())
		equal(t, "the name's length", len(e.Name), 64)
	}
	atLeast(t, "claims dropped", d.about(liar).Stats.ClaimsDropped, 400)
	equal(t, "the honest client's corrections", d.about(honest).Claims.Corrections, 0)
}

func TestDebugStopsWorkingForAStalledTool(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	// The same match, unwatched, says what the client would send anyway.
	twin := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{})
	alone := twin.play(sim.ClientConfig{})
	extraRate := func() float64 {
		twin.Run(m.Now() - twin.Now())
		for _, each := range []*player{p, alone} {
			each.net.ResetTraffic()
			each.m.Run(4 * second)
		}
		return (float64(p.net.Traffic().Up.Bytes) - float64(alone.net.Traffic().Up.Bytes)) / 4
	}
	d := m.attach(tickwire.DebugQuery{Bytes: true})
	claims := extraRate()
	t.Logf("claims take %.0f bytes a second", claims)
	atLeast(t, "bytes a second of claims", claims, 50)
	atMost(t, "bytes a second of claims", claims, 300)

	before := m.room.Stats()
	d.net.Freeze(30 * second)
	m.Run(20 * second)
	equal(t, "watched", tickwire.Watched(m.room), false)
	atMost(t, "bytes a second of claims", extraRate(), 10)
	equal(t, "ticks", m.room.Stats().Ticks-before.Ticks, 24*60)
	equal(t, "inputs missed", m.room.Stats().InputsMissed, before.InputsMissed)
	m.Run(10 * second)
	atMost(t, "the age of the last report", m.room.Clock()-d.last().At, second)
	equal(t, "watched again", tickwire.Watched(m.room), true)

	d.Close()
	m.Run(second)
	equal(t, "watched after Close", tickwire.Watched(m.room), false)
	equal(t, "allocations when unwatched", testing.AllocsPerRun(10, func() { tickwire.RunDebugHooks(m.room) }), 0)
}

func TestDebugKeepsUpWithTwoHundredClients(t *testing.T) {
	m := newWalkers().start(t, "rtt=20ms", tickwire.RoomConfig{TickRate: 10})
	for range 200 {
		m.join(sim.ClientConfig{FrameRate: 10})
	}
	m.Run(second)
	d := m.attach(tickwire.DebugQuery{Bytes: true, EntityType: "player"})
	m.Run(4 * second)
	t.Logf("%d reports, of %d bytes each", len(d.reports), d.Stats().BytesReceived/uint64(len(d.reports)))
	equal(t, "peers", len(d.last().Peers), 200)
	atMost(t, "the age of the last report", m.room.Clock()-d.last().At, 600*ms)
}
