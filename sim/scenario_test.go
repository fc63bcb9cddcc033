package sim_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

const withFallback = sim.UDP4 | sim.WebSocket

func TestScenarioBlackout(t *testing.T) {
	for _, lastSend := range []time.Duration{time.Hour, 4 * time.Second} {
		var restart, drain time.Duration
		for seed := range fewerIfShort(10) {
			s := newStage(t, seed, "rtt=80ms,blackout=2s+3s")
			a := s.play(sim.ClientConfig{Paths: withFallback}, time.Second)
			c := s.chat(a)
			s.Every(10*time.Millisecond, func() {
				if s.Now() <= lastSend {
					c.send()
				}
			})
			s.runTo(5 * time.Second)
			before := *c
			s.RunUntil(time.Minute, func() bool { return c.up > before.up && c.down > before.down })
			restart = max(restart, s.Now())
			// With no backlog, 100 ms of messages are under way at most.
			s.RunUntil(time.Minute, func() bool { return min(c.up, c.down) >= max(before.sent, c.sent-10) })
			drain = max(drain, s.Now())
			if a.Status() != tickwire.Playing || s.leaves != 0 || s.ServerStats().Timeouts != 0 {
				t.Errorf("seed %d: the client is %v, with %+v", seed, a.Status(), s.ServerStats())
			}
		}
		t.Logf("delivery restarted by %v, and the backlog was gone by %v", restart, drain)
		if restart > 5500*time.Millisecond || drain > 6500*time.Millisecond {
			t.Error("that is too late")
		}
	}
}

func TestScenarioNewAddress(t *testing.T) {
	for name, change := range map[string]func(*sim.Client){"address": (*sim.Client).ChangeAddress, "port": (*sim.Client).Rebind} {
		t.Run(name, func(t *testing.T) {
			var slowest time.Duration
			for seed := range fewerIfShort(10) {
				s := newStage(t, seed, "rtt=80ms")
				a := s.play(sim.ClientConfig{Paths: withFallback}, time.Second)
				c, id, addr := s.chat(a), a.ID(), s.peer.Stats().Addr
				s.runTo(5*time.Second - 20*time.Millisecond)
				for range 100 {
					c.send()
				}
				s.runTo(5 * time.Second)
				change(a.process)
				c.send()
				s.RunUntil(time.Minute, func() bool { return c.up == 101 && c.down == 101 })
				slowest = max(slowest, s.Now()-5*time.Second)
				s.Run(5 * time.Second)
				if c.up != 101 || c.down != 101 || s.joins != 1 || s.leaves != 0 || a.ID() != id || s.peer.Stats().Addr == addr {
					t.Errorf("seed %d: %d up, %d down, %d joins, %d leaves", seed, c.up, c.down, s.joins, s.leaves)
				}
			}
			t.Logf("every message had arrived after %v", slowest)
			if slowest > 2*time.Second {
				t.Error("that is too late")
			}
		})
	}
}

func TestScenarioPageReload(t *testing.T) {
	for _, path := range []sim.Path{sim.UDP4, sim.WebSocket} {
		s := newStageWith(t, sim.Config{Net: netsim.MustParse("rtt=80ms")}, tickwire.RoomConfig{MaxPlayers: 1})
		var returns []tickwire.Return
		s.room.OnBack(func(_ *tickwire.Peer, r tickwire.Return) { returns = append(returns, r) })
		first := s.play(sim.ClientConfig{Paths: path}, 2*time.Second)
		s.runTo(3 * time.Second)
		entity, _, _ := Walkers.Mine(first.Client)
		resume := first.process.Kill()
		s.Run(200 * time.Millisecond)

		second := s.play(sim.ClientConfig{Resume: resume}, time.Second)
		t.Logf("playing again over %s after %v", second.Stats().Transport, s.Now()-3200*time.Millisecond)
		s.Run(30 * time.Second)
		if mine, _, _ := Walkers.Mine(second.Client); mine != entity || entity == 0 || second.ID() != first.ID() || second.process.Stats().Attempts != 1 {
			t.Errorf("entity %d became %d, and peer %d became %d", entity, mine, first.ID(), second.ID())
		}
		if s.joins != 1 || s.leaves != 0 || s.room.Stats().Peers != 1 || len(returns) != 1 || !returns[0].Reloaded {
			t.Errorf("%d joins, %d leaves, and the returns %+v", s.joins, s.leaves, returns)
		}
		s.play(sim.ClientConfig{Resume: second.ResumeToken()}, time.Second)
		if !errors.Is(second.Err(), tickwire.ErrSuperseded) {
			t.Errorf("a process that was still alive ended with %v", second.Err())
		}
	}
}

func TestEveryoneResumesAfterALongBlackout(t *testing.T) {
	s := newStage(t, 1, netsim.Reference+",blackout=5s+12s")
	var actors []actor
	for range 8 {
		actors = append(actors, s.join(sim.ClientConfig{}))
	}
	s.runTo(16 * time.Second)
	for i, a := range actors {
		if a.Status() != tickwire.Reconnecting {
			t.Errorf("in the dark, client %d is %v", i, a.Status())
		}
		if i%2 == 0 {
			a.process.ChangeAddress()
		}
	}
	s.runTo(19 * time.Second)
	for i, a := range actors {
		if a.Status() != tickwire.Playing || s.leaves != 0 {
			t.Errorf("client %d is %v, after %d leaves", i, a.Status(), s.leaves)
		}
	}
}

func TestScenarioWhyWasIRefused(t *testing.T) {
	type setting struct {
		world  sim.Config
		room   tickwire.RoomConfig
		client sim.ClientConfig
	}
	cases := []struct {
		want error
		text string
		setting
		// before runs before the client joins, and during once it is playing.
		before, during func(*stage)
		within         time.Duration
	}{
		{want: tickwire.ErrFull, setting: setting{room: tickwire.RoomConfig{MaxPlayers: 1}}, before: func(s *stage) { s.play(sim.ClientConfig{}, 5*time.Second) }},
		{want: tickwire.ErrVersionMismatch, setting: setting{room: tickwire.RoomConfig{OldestBuild: 2}}},
		{want: tickwire.ErrRefused, text: "members only", before: func(s *stage) {
			s.room.OnAdmit(func(*tickwire.Peer) error { return errors.New("members only") })
		}},
		{want: tickwire.ErrNoSuchRoom, setting: setting{client: sim.ClientConfig{Room: "attic"}}},
		{want: tickwire.ErrKicked, text: "rude", during: func(s *stage) { s.room.After(0, func() { s.peer.Kick("rude") }) }},
		{want: tickwire.ErrShutdown, text: "back at six", during: func(s *stage) { s.Shutdown("back at six") }},
		{want: tickwire.ErrTokenExpired, setting: setting{world: sim.Config{TokenLifetime: time.Second}, client: sim.ClientConfig{Blocked: sim.UDP}}, within: 1100 * time.Millisecond},
		{want: tickwire.ErrNoAnswer, setting: setting{client: sim.ClientConfig{Blocked: sim.UDP}}, within: 5100 * time.Millisecond},
	}
	for _, c := range cases {
		t.Run(c.want.Error(), func(t *testing.T) {
			var slowest time.Duration
			for seed := range fewerIfShort(100) {
				c.world.Seed, c.world.Net = seed, netsim.MustParse("rtt=100ms,loss=5%")
				s := newStageWith(t, c.world, c.room)
				if c.before != nil {
					c.before(s)
				}
				var a actor
				if c.during != nil {
					a = s.play(c.client, 5*time.Second)
					c.during(s)
				} else {
					a = s.join(c.client)
				}
				began := s.Now()
				s.RunUntil(time.Minute, func() bool { return a.Err() != nil })
				slowest = max(slowest, s.Now()-began)
				for _, other := range cases {
					if errors.Is(a.Err(), other.want) != errors.Is(c.want, other.want) {
						t.Fatalf("seed %d: got %v", seed, a.Err())
					}
				}
				if c.text != "" && tickwire.ReasonText(a.Err()) != c.text || (a.process.Err() == nil) != (c.during != nil) {
					t.Fatalf("seed %d: got %v, and from joining %v", seed, a.Err(), a.process.Err())
				}
			}
			t.Logf("told within %v", slowest)
			if slowest > max(c.within, time.Second) {
				t.Error("that is too late")
			}
		})
	}
}

func TestScenarioWrongWallClock(t *testing.T) {
	// run returns what the client and the room measured at the end.
	run := func(clientAhead, step time.Duration) string {
		// The client's process has the real wall clock, so the server's is moved.
		s := newStageWith(t, sim.Config{Wall: time.Now().Add(-clientAhead), Net: netsim.MustParse(netsim.Reference)}, tickwire.RoomConfig{})
		stale, err := s.Grant(token.Claims{}, sim.UDP4)
		a := s.play(sim.ClientConfig{WallOffset: clientAhead}, 2*time.Second)
		s.runTo(31 * time.Second)
		late := s.join(sim.ClientConfig{WallOffset: clientAhead, Grant: func() (token.Grant, error) { return stale, err }})
		s.Run(6 * time.Second)
		if !errors.Is(late.Err(), tickwire.ErrNoAnswer) || s.ServerStats().Dropped.Expired == 0 {
			t.Errorf("a token of 31 s gave %v", late.Err())
		}
		s.StepWall(step)
		s.Run(5 * time.Second)
		return fmt.Sprint(a.Status(), a.Stats().RTT, a.Tick(), s.room.Tick())
	}
	want := run(0, 0)
	for _, clientAhead := range []time.Duration{-24 * time.Hour, 5 * time.Minute, 24 * time.Hour} {
		for _, step := range []time.Duration{time.Hour, -time.Hour} {
			if got := run(clientAhead, step); got != want {
				t.Errorf("%v ahead, then a step of %v: got %s, want %s", clientAhead, step, got, want)
			}
		}
	}
}

func TestScenarioIPv6AndIPv4(t *testing.T) {
	for _, cfg := range []sim.ClientConfig{{}, {Unroutable: sim.UDP4}, {Unroutable: sim.UDP6}, {Blocked: sim.UDP6}} {
		s := newStage(t, 1, "rtt=80ms")
		cfg.Paths = sim.UDP
		s.play(cfg, time.Second)
		addr := s.peer.Stats().Addr
		t.Logf("playing from %s after %v", addr, s.Now())
		if wantV6 := (cfg.Unroutable|cfg.Blocked)&sim.UDP6 == 0; (addr[0] == '[') != wantV6 {
			t.Error("that is the wrong family")
		}
	}
}

func TestScenarioUDPBlocked(t *testing.T) {
	s := newStage(t, 1, "rtt=100ms,jitter=10ms")
	var actors []actor
	for range fewerIfShort(50) {
		actors = append(actors, s.join(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket, Blocked: sim.UDP}))
	}
	for i, a := range actors {
		s.RunUntil(3*time.Second-s.Now(), func() bool { return a.Status() == tickwire.Playing })
		if a.Status() != tickwire.Playing || a.Stats().Transport != "websocket" {
			t.Fatalf("client %d is %v over %q", i, a.Status(), a.Stats().Transport)
		}
	}
	t.Logf("all were playing after %v", s.Now())

	for cut := 150 * time.Millisecond; cut < time.Second; cut += 50 * time.Millisecond {
		s := newStage(t, 1, "rtt=100ms")
		lucky, stranded := s.join(sim.ClientConfig{Paths: withFallback}), s.join(sim.ClientConfig{})
		s.Run(cut)
		lucky.process.Block(sim.UDP)
		stranded.process.Block(sim.UDP)
		s.Run(3 * time.Second)
		if lucky.Status() != tickwire.Playing || lucky.Stats().Transport != "websocket" {
			t.Errorf("cut off at %v, a client is %v over %q", cut, lucky.Status(), lucky.Stats().Transport)
		}
		s.Run(25 * time.Second)
		if !errors.Is(stranded.Err(), tickwire.ErrTimeout) {
			t.Errorf("cut off at %v with no fallback, a client is %v: %v", cut, stranded.Status(), stranded.Err())
		}
	}
}
