package session_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const anyPath = sim.UDP4 | sim.WebSocket

func TestScenarioBlackout(t *testing.T) {
	for seed := range seeds(30) {
		f := setUp(t, seed, "rtt=80ms,blackout=2s+3s")
		p := f.play(sim.ClientConfig{Paths: anyPath})
		f.Run(5*second - f.Now())
		f.awaitEcho(p, 80*ms+3*tick)
		f.Run(3 * second)
		wantKinds(t, "room", &f.room.journal, drive.Opened)
		wantKinds(t, "client", &p.journal, drive.Opened)
	}
}

func TestAwayComesAtFiveSecondsAndBackAfter(t *testing.T) {
	f := setUp(t, 1, "rtt=80ms,blackout=3s+12s")
	p := f.play(sim.ClientConfig{Paths: anyPath})
	f.Run(15*second - f.Now())
	f.awaitEcho(p, 300*ms)
	f.Run(second)
	wantKinds(t, "room", &f.room.journal, drive.Opened, drive.Away, drive.Back)
	wantKinds(t, "client", &p.journal, drive.Opened, drive.Away, drive.Back)
	for _, at := range []time.Duration{f.room.events[1].At, p.WorldTime(p.events[1].At)} {
		if at < 7900*ms || at > 8200*ms {
			t.Errorf("Away came at %v, after a blackout from 3s", at)
		}
	}
	if p.Transport() != "udp" {
		t.Errorf("a blackout moved the client to %s", p.Transport())
	}
}

func TestScenarioNewAddress(t *testing.T) {
	changes := map[string]func(*sim.Client){"address": (*sim.Client).ChangeAddress, "port": (*sim.Client).Rebind}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			for seed := range seeds(30) {
				f := setUp(t, seed, "rtt=80ms")
				p := f.play(sim.ClientConfig{Paths: anyPath})
				f.Run(5*second - f.Now())
				change(p.Client)
				f.Run(200 * ms)
				f.awaitEcho(p, 1400*ms)
				f.Run(10 * second)
				wantKinds(t, "room", &f.room.journal, drive.Opened, drive.Back)
				wantKinds(t, "client", &p.journal, drive.Opened, drive.Back)
				opened, back := f.room.events[0], f.room.events[1]
				if back.From != opened.From || back.Fresh || back.Who.Addr == opened.Who.Addr || p.Transport() != "udp" {
					t.Fatalf("opened as %+v, back as %+v", opened, back)
				}
			}
		})
	}
}

func TestAStreamResumesOnANewAddress(t *testing.T) {
	f := setUp(t, 1, "rtt=80ms")
	p := f.play(sim.ClientConfig{Paths: sim.WebSocket})
	f.Run(3 * second)
	p.ChangeAddress()
	f.Run(200 * ms)
	f.awaitEcho(p, 1800*ms)
	wantKinds(t, "room", &f.room.journal, drive.Opened, drive.Back)
}

func TestTheSessionFollowsAChangeOfTransport(t *testing.T) {
	f := setUp(t, 1, "rtt=80ms")
	p := f.play(sim.ClientConfig{Paths: anyPath})
	for _, step := range []struct {
		blocked sim.Path
		want    string
	}{{sim.UDP, "websocket"}, {sim.WebSocket, "udp"}} {
		f.Run(5 * second)
		p.Block(step.blocked)
		f.Run(200 * ms)
		f.awaitEcho(p, 1800*ms)
		if got := f.room.last(); got.Kind != drive.Back || got.Who.Transport != step.want || p.Transport() != step.want {
			t.Fatalf("the room saw %+v, and the client is on %s", got, p.Transport())
		}
	}
}

func TestTheSessionReturnsToABetterTransport(t *testing.T) {
	f := setUp(t, 1, "rtt=80ms")
	p, neverHadUDP := f.play(sim.ClientConfig{Paths: anyPath}), f.play(sim.ClientConfig{Paths: anyPath, Blocked: sim.UDP})
	f.Run(3 * second)
	p.Block(sim.UDP)
	f.Run(100 * second)
	// After the first connection and the two that raced, tries at 10, 30 and 70 s.
	if p.Transport() != "websocket" || p.Stats().Attempts != 6 || neverHadUDP.Stats().Attempts != 2 {
		t.Fatalf("on %s after %d attempts; the other made %d", p.Transport(), p.Stats().Attempts, neverHadUDP.Stats().Attempts)
	}
	p.Block(0)
	missing := int(p.sent) - p.echoes
	f.Run(60 * second)
	if lost := int(p.sent) - p.echoes - missing; p.Transport() != "udp" || lost > 8 {
		t.Errorf("on %s, having lost %d packets", p.Transport(), lost)
	}
}

func TestAStalledUplinkDoesNotMoveTheSession(t *testing.T) {
	for stall := 1000 * ms; stall < 3*second; stall += 70 * ms {
		f := setUp(t, 1, "rtt=40ms")
		stalled := false
		p := f.play(sim.ClientConfig{Paths: anyPath, Filter: func(d sim.Datagram) bool {
			return !stalled || d.Direction == netsim.Down
		}})
		f.Run(3 * second)
		stalled = true
		f.Run(stall)
		stalled = false
		f.Run(3 * second)
		f.awaitEcho(p, 2*tick)
		wantKinds(t, "room", &f.room.journal, drive.Opened)
	}
}

// Each attempt reaches the server and spends its token, but no answer returns.
func TestResumeTokensDoNotRunOut(t *testing.T) {
	f := setUp(t, 1, "rtt=80ms")
	room := newEchoRoom()
	room.window = time.Hour
	f.addRoom("patient", room)
	deaf := false
	p := f.play(sim.ClientConfig{Room: "patient", Filter: func(d sim.Datagram) bool { return !deaf || d.Direction == netsim.Up }})
	f.Run(3 * second)
	deaf = true
	stop := f.Every(7*second, p.ChangeAddress)
	f.Run(10 * second)
	p.ResetTraffic()
	p.quiet = true
	f.Run(10 * time.Minute)
	if rate := p.Traffic().Up.Bytes / 600; rate > 2500 || p.Stats().Attempts < 100 {
		t.Errorf("%d attempts cost %d bytes a second", p.Stats().Attempts, rate)
	}
	stop()
	deaf, p.quiet = false, false
	f.awaitEcho(p, 4*second)
	wantKinds(t, "room", &room.journal, drive.Opened, drive.Away, drive.Back)
}

func TestScenarioPageReload(t *testing.T) {
	for _, path := range []sim.Path{sim.UDP4, sim.WebSocket} {
		f := setUp(t, 1, "rtt=80ms")
		first := f.play(sim.ClientConfig{Paths: path})
		saved := first.line.ResumeToken()
		f.Run(time.Minute)
		first.Kill()
		for reload := range 3 {
			f.Run(200 * ms)
			next := f.join(sim.ClientConfig{Resume: saved})
			f.awaitEcho(next, 550*ms)
			wantKinds(t, "client", &next.journal, drive.Opened)
			back := f.room.last()
			if len(f.room.events) != reload+2 || !back.Fresh || back.From != f.room.events[0].From || back.Who.Player != "player1" || next.Stats().Attempts != 1 {
				t.Fatalf("after %d attempts the room saw %+v", next.Stats().Attempts, f.room.events)
			}
			next.Kill()
		}
	}
}

func TestADuplicatedTabSupersedesTheFirst(t *testing.T) {
	for _, firstAway := range []time.Duration{0, 10 * second} {
		f := setUp(t, 1, "rtt=80ms")
		first := f.play(sim.ClientConfig{})
		first.Suspend(firstAway)
		next := f.play(sim.ClientConfig{Resume: first.line.ResumeToken()})
		wantReason(t, f.awaitEnd(first, firstAway+second), drive.Superseded)
		f.Run(5 * second)
		f.awaitEcho(next, 2*tick)
		wantKinds(t, "room", &f.room.journal, drive.Opened, drive.Back)
	}
}

func TestNothingOfTheOldProcessCrossesAReload(t *testing.T) {
	f := setUp(t, 1, "rtt=20ms,jitter=10ms,reorder=30%")
	first := f.play(sim.ClientConfig{FrameRate: 2000})
	first.sent = 1 << 30
	reloaded := false
	f.room.onEvent = func(ev drive.Event) {
		reloaded = reloaded || ev.Fresh
		if reloaded && ev.Kind == drive.Packet && ev.Payload[4] != 0 {
			t.Fatal("the room read a packet of the old process")
		}
	}
	f.play(sim.ClientConfig{Resume: first.line.ResumeToken(), Tap: func(d netsim.Direction, payload []byte) {
		if payload[4] != 0 {
			t.Fatal("the new process read an answer to the old one")
		}
	}})
	f.Run(second)
}

func TestAUselessResumeTokenFallsBackToAGrant(t *testing.T) {
	other := setUp(t, 2, "lan")
	ofAnotherServer := other.play(sim.ClientConfig{}).Kill()
	f := setUp(t, 1, "rtt=40ms")
	ofAnEndedSession := f.play(sim.ClientConfig{}).Kill()
	f.Run(40 * second)
	for _, c := range []struct {
		resume []byte
		within time.Duration
	}{{[]byte("junk"), 250 * ms}, {ofAnEndedSession, 400 * ms}, {ofAnotherServer, 3300 * ms}} {
		f.awaitEcho(f.join(sim.ClientConfig{Resume: c.resume}), c.within)
		if got := f.room.last(); got.Kind != drive.Opened {
			t.Errorf("the room saw %+v", got)
		}
	}
}

func TestBothEndsGiveUpAfterTheWindow(t *testing.T) {
	for held, want := range map[time.Duration][]drive.Kind{
		0:           {drive.Opened, drive.Closed},
		10 * second: {drive.Opened, drive.Away, drive.Closed},
	} {
		room := newEchoRoom()
		room.window = held
		f := setUpWith(t, sim.Config{Net: netsim.MustParse("rtt=40ms,blackout=3s+1h"), Open: func(string) (*tickwire.Room, error) { return room.public(), nil }})
		p := f.play(sim.ClientConfig{Room: "made"})
		wantReason(t, f.awaitEnd(p, time.Minute), drive.TimedOut)
		if late := f.Now() - 8*second - held; late < -50*ms || late > 300*ms {
			t.Errorf("with a window of %v, the client gave up at %v", held, f.Now())
		}
		f.Run(200 * ms)
		wantKinds(t, "room", &room.journal, want...)
		wantKinds(t, "client", &p.journal, want...)
	}
}

func TestAClientLearnsOfAKickThatItMissed(t *testing.T) {
	f := setUp(t, 1, "rtt=40ms,blackout=3s+20s")
	p := f.play(sim.ClientConfig{})
	f.Run(4 * second)
	kick := drive.Goodbye{Reason: drive.Kicked, Text: "idle"}
	f.room.host.Close(f.room.last().From, kick)
	wantReason(t, f.awaitEnd(p, 21*second), drive.Kicked)
	if got := p.last().Goodbye; got != kick {
		t.Errorf("got %q", got)
	}
}

func TestASleepingProcessAsksBeforeGivingUp(t *testing.T) {
	f := setUp(t, 1, "rtt=40ms")
	p := f.play(sim.ClientConfig{})
	p.Suspend(20 * second)
	f.Run(20*second + 30*ms)
	f.awaitEcho(p, 300*ms)
	p.Suspend(time.Hour)
	f.Run(time.Hour)
	wantReason(t, f.awaitEnd(p, second), drive.TimedOut)
	if got := p.last().Goodbye; got.Text == "" {
		t.Errorf("got %q, which is not the server's word", got)
	}
}

func TestAStuckLoopKeepsItsSessionAndTheNewestPackets(t *testing.T) {
	for name, stall := range map[string]func(*sim.Client, time.Duration){"frozen": (*sim.Client).Freeze, "hidden": (*sim.Client).Hide} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, 1, "rtt=80ms")
			var read []byte
			p := f.play(sim.ClientConfig{Tap: func(d netsim.Direction, payload []byte) {
				if d == netsim.Down {
					read = append(read, payload[1])
				}
			}})
			id, count := f.room.last().From, byte(0)
			stall(p.Client, 120*second)
			f.Run(second)
			f.room.onTick = func() {
				count++
				f.room.host.Send(id, []byte{1, count})
			}
			f.Run(118 * second)
			f.room.onTick, read = nil, nil
			f.awaitEcho(p, 2*second)
			if len(read) != 512 || read[511] != count || p.Stats().Dropped.Overflowed < 6000 || p.Stats().Attempts != 1 {
				t.Errorf("read %d packets; %+v", len(read), p.Stats())
			}
			wantKinds(t, "room", &f.room.journal, drive.Opened)
		})
	}
}

func TestSessionsOutliveRandomTrouble(t *testing.T) {
	for seed := range seeds(20) {
		f := setUp(t, seed, "awful")
		p := f.join(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket})
		f.awaitEcho(p, 10*second)
		troubles := []func(){
			p.ChangeAddress, p.Rebind,
			func() { p.Block(sim.UDP) }, func() { p.Block(sim.WebSocket) }, func() { p.Block(0) },
			func() { p.Suspend(7 * second) },
			func() { p.SetNet(netsim.MustParse("awful,blackout=0s+6s")) },
		}
		for step := range seed%3 + 30 {
			pick := (seed*7919 + step*step*31 + step) % 97
			troubles[int(pick)%len(troubles)]()
			f.Run(time.Duration(pick) * 120 * ms)
		}
		f.awaitEcho(p, 15*second)
		if slices.Contains(f.room.kinds(), drive.Closed) || f.ServerStats().Opened != 1 {
			t.Fatalf("seed %d: the room saw %v", seed, f.room.kinds())
		}
	}
}

func TestAReloadOnABusyPageStillResumes(t *testing.T) {
	for name, slow := range map[string]func(*fixture, []byte) *player{
		"slow answers": func(f *fixture, resume []byte) *player {
			return f.join(sim.ClientConfig{Resume: resume, Net: netsim.MustParse("rtt=2s")})
		},
		"a stall": func(f *fixture, resume []byte) *player {
			p := f.join(sim.ClientConfig{Resume: resume})
			f.Run(10 * ms)
			p.Suspend(5 * second)
			return p
		},
	} {
		f := setUp(t, 1, "rtt=80ms")
		next := slow(f, f.play(sim.ClientConfig{}).Kill())
		f.awaitEcho(next, 15*second)
		if got := f.room.last(); got.Kind != drive.Back {
			t.Errorf("after %s the room saw %+v", name, got)
		}
	}
}
