package debug_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/report"
	"github.com/tickwire/tickwire/sim"
)

// watchOne has one roaming player in a room with controls, and a tool that uses them.
func watchOne(t *testing.T, g roomtest.Walkers, net string) (p *roomtest.Player, d *roomtest.DebugTool, use func(tickwire.DebugControl, time.Duration)) {
	m := g.Start(t, net, tickwire.RoomConfig{DebugControls: true})
	p = roam(g, m.Play(sim.ClientConfig{}))
	d = m.Attach(tickwire.DebugQuery{})
	return p, d, func(control tickwire.DebugControl, wait time.Duration) {
		t.Helper()
		roomtest.Must(t, d.Debug(control))
		m.Run(wait)
	}
}

func TestTheRoundTripIsTheMeanOfAllPackets(t *testing.T) {
	const jittery = "rtt=300ms,jitter=60ms"
	for _, c := range []struct {
		up, down string
		want     float64
	}{
		{"rtt=300ms", "rtt=300ms", 300},
		{jittery, jittery, 300},
		{jittery, "", 150},
		{"", jittery, 150},
		{"reference", "reference", 100},
		{"mobile", "mobile", 120},
		{"awful", "awful", 302}, // with its reordering
	} {
		server, client := meanShown(t, c.up, c.down, func(s report.NetStats) time.Duration { return s.RTT })
		t.Logf("%+v: %.1f at the server, %.1f at the client", c, server, client)
		roomtest.AtMost(t, fmt.Sprint("the error on ", c), max(math.Abs(server/c.want-1), math.Abs(client/c.want-1)), 0.04)
	}
}

// With a uniform offset within ±j, the mean step between delays is 2j/3 in one direction, and 14j/15 in both.
func TestJitterCountsOvertakenPackets(t *testing.T) {
	const jittery = "rtt=300ms,jitter=60ms"
	for _, c := range []struct {
		up, down string
		want     float64
	}{
		{jittery, jittery, 56},
		{jittery, "", 40},
		{"", jittery, 40},
		{"wifi", "wifi", 4.67},
		{"reference", "reference", 9.33},
		{"mobile", "mobile", 23.3},
	} {
		server, client := meanShown(t, c.up, c.down, func(s report.NetStats) time.Duration { return s.Jitter })
		t.Logf("%+v: %.1f at the server, %.1f at the client", c, server, client)
		roomtest.AtMost(t, fmt.Sprint("the error on ", c), max(math.Abs(server/c.want-1), math.Abs(client/c.want-1)), 0.2)
	}
}

func TestADeadLinkDoesNotKeepItsOldFigures(t *testing.T) {
	const dead = "loss=100%"
	for _, c := range [][2]string{{dead, dead}, {dead, ""}, {"", dead}} {
		p, d, use := watchOne(t, roomtest.NewWalkers(), "rtt=40ms")
		roomtest.Equal(t, "the outage before", about(d, p).Stats.Outage, 0)
		use(tickwire.DebugControl{Action: "net", Up: c[0], Down: c[1]}, 1500*time.Millisecond)
		server, client := about(d, p).Stats, p.Stats()
		roomtest.AtLeast(t, "the outage", min(server.Outage, client.Outage), time.Second)
		roomtest.Equal(t, "the share not acknowledged", min(server.LossOut, client.LossOut), 1)
		roomtest.Equal(t, fmt.Sprint("all is lost up, with ", c), server.LossIn == 1, c[0] == dead)
		roomtest.Equal(t, fmt.Sprint("all is lost down, with ", c), client.LossIn == 1, c[1] == dead)
		use(tickwire.DebugControl{Action: "net"}, time.Second)
		roomtest.Equal(t, "the outage after", about(d, p).Stats.Outage+p.Stats().Outage, 0)
	}
}

func TestACorrectionAfterABlackoutIsBlamedOnTheInputs(t *testing.T) {
	// The lengths cover each value of the server's count of misses, which wraps.
	for length := 1500; length < 1800; length += 15 {
		p, d, use := watchOne(t, roomtest.NewWalkers(), "rtt=40ms")
		spec := fmt.Sprintf("blackout=1s+%dms", length)
		use(tickwire.DebugControl{Action: "net", Up: spec, Down: spec}, 4*time.Second)
		corrections := events(d, "correction")
		roomtest.AtLeast(t, "corrections after "+spec, len(corrections), 1)
		for _, e := range corrections {
			roomtest.Equal(t, fmt.Sprintf("input missed on tick %d of %d, after %s", e.Tick, p.M.Room.Tick(), spec), e.InputMissed, true)
		}
	}
}

func TestARuleIsBlamedAgainSoonAfterABlackout(t *testing.T) {
	g := roomtest.NewWalkers()
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *roomtest.Walker, _ roomtest.Controls) {
		if s.Room() != nil {
			p.Y += 2 * s.Dt
		}
	})
	_, d, use := watchOne(t, g, "rtt=40ms")
	use(tickwire.DebugControl{Action: "net", Up: "blackout=0s+1s", Down: "blackout=0s+1s"}, 3*time.Second)
	corrections := lastReport(d).Events
	roomtest.AtLeast(t, "corrections", len(corrections), 1)
	roomtest.Equal(t, "input missed", corrections[0].InputMissed, false)
}

func TestAControlChangesOnlyWhatItNames(t *testing.T) {
	p, d, use := watchOne(t, roomtest.NewWalkers(), "rtt=20ms")
	shape := func(p *roomtest.Player) string { return about(d, p).Up + "|" + about(d, p).Down }
	use(tickwire.DebugControl{Action: "net down", Down: "lan"}, time.Second)
	use(tickwire.DebugControl{Action: "net down", Peer: p.ID(), Down: "wifi"}, time.Second)
	use(tickwire.DebugControl{Action: "net up", Up: "mobile"}, time.Second)
	roomtest.Equal(t, "its own link", shape(p), "mobile|wifi")
	roomtest.Equal(t, "a newcomer's", shape(p.M.Play(sim.ClientConfig{})), "mobile|lan")
	use(tickwire.DebugControl{Action: "net up", Peer: p.ID()}, time.Second)
	roomtest.Equal(t, "with one way cleared", shape(p), "|wifi")

	for _, control := range []tickwire.DebugControl{{Action: "scale", Scale: 0.25}, {Action: "scale"}, {Action: "scale"}, {Action: "resume"}} {
		use(control, time.Second)
	}
	roomtest.Equal(t, "the scale after a pause", p.M.Room.TimeScale(), 0.25)
}

// meanShown returns the mean of a figure over 30 s on a link, in milliseconds, at each end.
func meanShown(t *testing.T, up, down string, figure func(report.NetStats) time.Duration) (server, client float64) {
	t.Helper()
	p, d, use := watchOne(t, roomtest.NewWalkers(), "")
	use(tickwire.DebugControl{Action: "net", Up: up, Down: down}, 5*time.Second)
	const samples = 120
	for range samples {
		p.M.Run(250 * time.Millisecond)
		server += figure(about(d, p).Stats.NetStats).Seconds() * 1000 / samples
		client += figure(p.Stats().NetStats).Seconds() * 1000 / samples
	}
	return server, client
}
