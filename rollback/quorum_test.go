package rollback_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

var lossy, dead = netsim.MustParse("rtt=100ms,jitter=10ms,loss=5%"), netsim.MustParse("loss=100%")

// table is a match with the real mesh under it.
type table struct {
	*sim.World
	*sim.Match
	t       *testing.T
	game    rollback.Game[Rope, Hands]
	config  rollback.Config
	players []*player
	// These are for those who join next.
	browser, create bool
	label           *string // in place of their names
}

type player struct {
	*rollback.Session[Rope, Hands]
	peer  *sim.Peer
	story []string
}

func newTable(t *testing.T, seed uint64, game rollback.Game[Rope, Hands], config rollback.Config, network sim.MatchConfig) *table {
	world := sim.Test(t, sim.Config{Seed: seed, Net: lossy})
	b := &table{World: world, Match: world.NewMatch(network), t: t, game: game, config: config}
	for i := range config.Players {
		b.players = append(b.players, b.join(string(rune('A'+i)), false))
	}
	b.Run(4 * time.Second)
	return b
}

func (b *table) join(name string, spectator bool) *player {
	config := b.config
	config.Name, config.Spectator = name, spectator
	if b.label != nil {
		config.Name = *b.label
	}
	session, err := rollback.New(b.game, config)
	if err != nil {
		b.t.Fatal(err)
	}
	p := &player{Session: session}
	p.peer = b.Match.Join(session, sim.PeerConfig{Identity: identity(name), Browser: b.browser, Create: b.create, Frame: func() {
		_ = session.Update(Hands{Pull: session.Frame()/7%2 == 0})
	}})
	session.OnLeave(func(who int, _ uint64, why error) {
		p.story = append(p.story, fmt.Sprint(who, map[error]string{rollback.ErrLeft: " left", rollback.ErrTimeout: " lost"}[why]))
	})
	session.OnRejoin(func(who int, _ uint64) { p.story = append(p.story, fmt.Sprint(who, " back")) })
	return p
}

// emptyTable is one that nobody has joined yet.
func emptyTable(t *testing.T, seed uint64, config rollback.Config, network sim.MatchConfig) *table {
	world := sim.Test(t, sim.Config{Seed: seed, Net: lossy})
	return &table{World: world, Match: world.NewMatch(network), t: t, game: tugOfWar, config: config}
}

// identity is what the player of a name has saved.
func identity(name string) invite.Identity { return sha256.Sum256([]byte(name)) }

// cut parts some players from the relay and from the rest for a time.
func (b *table) cut(d time.Duration, side ...*player) {
	for _, p := range side {
		b.SetRelayLink(p.peer, 0, dead)
		for _, other := range b.Peers() {
			if other != side[0].peer && other != side[len(side)-1].peer {
				b.SetLink(p.peer, other, dead)
			}
		}
	}
	b.Run(d)
	b.SetNet(lossy)
}

// together fails unless the players run in step, and the first saw this story.
func (b *table) together(story string, players ...*player) {
	b.t.Helper()
	from := players[0].Confirmed()
	b.Run(3 * time.Second)
	for i, p := range players {
		if p.Err() != nil || p.Confirmed() <= from || p.Confirmed() > from+400 || p.Stats().Desyncs > 0 {
			b.t.Errorf("node %d is %v at frame %d, from %d, having seen %q: %v", i, p.Status(), p.Confirmed(), from, p.story, p.Err())
		}
	}
	if got := strings.Join(players[0].story, ", "); got != story {
		b.t.Errorf("it saw %q, want %q", got, story)
	}
}

func TestAnIsolatedPlayerWaitsAndComesBack(t *testing.T) {
	for _, c := range []struct {
		players      int
		sleeps       bool
		inputTimeout time.Duration
	}{{2, true, 0}, {3, true, 0}, {2, false, 0}, {3, false, 0}, {2, false, time.Second}, {3, false, time.Second}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			b := newTable(t, 1, tugOfWar, rollback.Config{Players: c.players, InputTimeout: c.inputTimeout}, sim.MatchConfig{})
			last := c.players - 1
			alone := b.players[last]
			if c.sleeps {
				alone.peer.Suspend(8 * time.Second)
				b.Run(8 * time.Second)
			} else {
				b.cut(16*time.Second, alone)
			}
			b.Run(6 * time.Second)
			b.together(fmt.Sprintf("%d lost, %[1]d back", last), b.players...)
			if got := strings.Join(alone.story, ", "); alone.Status() != rollback.Playing || got != fmt.Sprint(last, " back") {
				t.Errorf("it is %v, and saw %q", alone.Status(), got)
			}
		})
	}
}

func TestAPlayerWhoHearsButIsNotHeardNeverPlaysOnAlone(t *testing.T) {
	quick := netsim.MustParse("rtt=20ms")
	for _, players := range []int{2, 3} {
		for _, inputTimeout := range []time.Duration{0, time.Second} {
			var mute *sim.Peer
			b := newTable(t, 1, tugOfWar, rollback.Config{Players: players, InputTimeout: inputTimeout}, sim.MatchConfig{
				Net:    quick,
				Filter: func(from, _ *sim.Peer, _ []byte) bool { return mute == nil || from != mute },
			})
			last := b.players[players-1]
			// As after a blackout that ends in one direction only.
			mute = last.peer
			b.SetNet(dead)
			b.Run(1500 * time.Millisecond)
			b.SetNet(quick)
			b.Run(20 * time.Second)
			if last.story != nil {
				t.Errorf("of %d players with an InputTimeout of %v, it saw %q", players, inputTimeout, last.story)
			}
			mute = nil
			b.Run(6 * time.Second)
			b.together(fmt.Sprintf("%d lost, %[1]d back", players-1), b.players...)
		}
	}
}

func TestABrowserOutlivesAnOutage(t *testing.T) {
	for outage, story := range map[time.Duration]string{1500 * time.Millisecond: "", 6 * time.Second: "2 lost, 2 back"} {
		world := sim.Test(t, sim.Config{Seed: 1, Net: lossy})
		b := &table{World: world, Match: world.NewMatch(sim.MatchConfig{}), t: t, game: tugOfWar, config: rollback.Config{Players: 3}}
		b.players = []*player{b.join("A", false), b.join("B", false)}
		b.browser = true
		b.players = append(b.players, b.join("C", false))
		b.Run(4 * time.Second)
		b.cut(outage, b.players[2])
		b.Run(10 * time.Second)
		b.together(story, b.players...)
	}
}

// Its stream falls silent, and only a new one reaches the relay.
func TestABrowserThatChangesNetworksKeepsItsSeat(t *testing.T) {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("rtt=40ms")})
	b := &table{World: world, Match: world.NewMatch(sim.MatchConfig{}), t: t, game: tugOfWar, config: rollback.Config{Players: 2}, browser: true}
	b.players = []*player{b.join("A", false), b.join("B", false)}
	for range 8 {
		b.Run(4300 * time.Millisecond)
		b.players[1].peer.ChangeAddress()
		b.Run(4 * time.Second)
		b.together("", b.players...)
	}
}

// An order that ran without those before it could do what its player never meant.
func TestADroppedPlayerLosesAllItsWaitingOrders(t *testing.T) {
	type orders struct {
		Numbers []uint16 `wire:"max=8"`
	}
	type log struct{ Last, AfterGap uint16 }
	game := rollback.Game[log, orders]{TickRate: 10, Lockstep: true, Step: func(l *log, frame *rollback.Frame[orders]) {
		for _, number := range frame.Inputs[1].Numbers {
			if number != l.Last+1 && l.AfterGap == 0 {
				l.AfterGap = number
			}
			l.Last = number
		}
	}}
	world := sim.Test(t, sim.Config{Seed: 1, Net: lossy})
	b := &table{World: world, Match: world.NewMatch(sim.MatchConfig{})}
	var session *rollback.Session[log, orders]
	var given, firstOnReturn uint16
	for _, name := range []string{"A", "B"} {
		s, err := rollback.New(game, rollback.Config{Players: 2, Name: name})
		if err != nil {
			t.Fatal(err)
		}
		session = s
		b.Match.Join(s, sim.PeerConfig{FrameRate: 10, Frame: func() {
			var in orders
			if s.Player(0) == 1 {
				if given++; firstOnReturn == 0 && s.Stats().Dropped > 0 {
					firstOnReturn = given
				}
				in.Numbers = []uint16{given}
			}
			_ = s.Update(in)
		}})
	}
	b.Run(4 * time.Second)
	b.cut(8*time.Second, &player{peer: b.Peers()[1]})
	b.Run(8 * time.Second)
	if got := session.State(); firstOnReturn == 0 || got.AfterGap != firstOnReturn {
		t.Errorf("its orders went on from %d, and it gave %d first on its return", got.AfterGap, firstOnReturn)
	}
}

func TestAnIsolatedPlayerNeverWins(t *testing.T) {
	for name, isolate := range map[string]func(*table){
		"long outage": func(b *table) { b.cut(30*time.Second, b.players[1]) },
		"long sleep":  func(b *table) { b.players[1].peer.Suspend(30 * time.Second) },
		"the winner quits meanwhile": func(b *table) {
			b.At(b.Now()+6*time.Second, func() { _ = b.players[0].Close() })
			b.cut(8*time.Second, b.players[1])
		},
	} {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
		isolate(b)
		b.Run(32 * time.Second)
		if p := b.players[1]; !errors.Is(p.Err(), rollback.ErrTimeout) || p.story != nil || len(b.players[0].story) != 1 {
			t.Errorf("%s: it has %v and saw %q, and the other %q", name, p.Err(), p.story, b.players[0].story)
		}
	}
}

// The new process could tell it of a newer view, and it would then wait in vain for a member that it had turned down.
func TestAPlayerPastItsWindowEndsThoughANewProcessGreetsIt(t *testing.T) {
	for seed := range uint64(12) {
		b := newTable(t, seed, tugOfWar, rollback.Config{Players: 4}, sim.MatchConfig{})
		_ = b.players[0].Close()
		b.Run(time.Second / 2)
		cut := b.players[3]
		b.At(b.Now()+25*time.Second, func() { b.players[0] = b.join("A", false) })
		b.cut(25500*time.Millisecond, cut)
		b.Run(10 * time.Second)
		if cut.Status() != rollback.Playing && !errors.Is(cut.Err(), rollback.ErrTimeout) {
			t.Errorf("seed %d: it is %v, with %v", seed, cut.Status(), cut.Err())
		}
	}
}

func TestOfTwoEqualSidesTheOneWithTheRelayGoesOn(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 4}, sim.MatchConfig{})
	before := b.players[0].Confirmed()
	b.cut(12*time.Second, b.players[:2]...)
	if cut, kept := b.players[0], b.players[2]; cut.Confirmed() > before+30 || len(kept.story) != 2 {
		t.Errorf("one side ran %d frames, and the other saw %q", cut.Confirmed()-before, kept.story)
	}
	b.Run(10 * time.Second)
	for i, p := range b.players {
		if p.Status() != rollback.Playing || p.Confirmed()+60 < b.players[2].Confirmed() {
			t.Errorf("player %d is %v at %d, having seen %q: %v", i, p.Status(), p.Confirmed(), p.story, p.Err())
		}
	}
}

func TestAnOutageOfEveryoneDropsNobody(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{})
	watcher := b.join("", true)
	b.Run(2 * time.Second)
	b.SetNet(dead)
	b.Run(15 * time.Second)
	b.SetNet(lossy)
	b.Run(4 * time.Second)
	b.together("", append(b.players, watcher)...)
}

func TestEveryoneLearnsWhoIsAwaitedAndWhyTheyLeft(t *testing.T) {
	game := tugOfWar
	game.Lockstep, game.TickRate = true, 10
	b := newTable(t, 1, game, rollback.Config{Players: 4}, sim.MatchConfig{})
	watcher := b.join("", true)
	b.Run(2 * time.Second)
	_ = b.players[3].Close()
	b.Run(3 * time.Second)
	b.players[2].peer.Kill()
	b.Run(3 * time.Second)
	for i, info := range b.players[0].Players(nil) {
		if waited := info.Waiting > 2*time.Second; waited != (i == 2) || !waited && info.Waiting != 0 {
			t.Errorf("player %d has been awaited for %v", i, info.Waiting)
		}
	}
	b.Run(3 * time.Second)
	b.together("3 left, 2 lost", b.players[:2]...)
	b.together("3 left, 2 lost", watcher)
	if wait := b.players[0].Players(nil)[2].Waiting; wait != 0 {
		t.Errorf("a player who has gone is awaited for %v", wait)
	}
	stranger := b.join("c", false)
	b.Run(6 * time.Second)
	if err := stranger.Err(); !errors.Is(err, rollback.ErrFull) || !strings.Contains(err.Error(), "Identity") {
		t.Errorf("a stranger got %v", err)
	}
}

func TestAQuickRestartTakesItsSeatBack(t *testing.T) {
	// Among three the seat is only idle meanwhile.
	for players, story := range map[int]string{2: "1 lost, 1 back", 3: ""} {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{})
		twin := b.join("B", false)
		b.Run(4 * time.Second)
		b.together("", b.players...)
		_ = twin.Close()

		a, before := b.players[0], b.players[0].Stats().Stalled
		b.players[1].peer.Kill()
		b.players[1] = b.join("B", false)
		b.Run(4 * time.Second)
		b.together(story, b.players...)
		if stalled := a.Stats().Stalled - before; stalled > 120 {
			t.Errorf("%d players stalled %d frames", players, stalled)
		}
	}
}

func TestScenarioRejoinAfterASilentCrash(t *testing.T) {
	game := tugOfWar
	game.MaxStall = 200 * time.Millisecond
	for seed := range uint64(5) {
		b := newTable(t, seed+1, game, rollback.Config{Players: 3}, sim.MatchConfig{})
		stalls := func() [2]uint64 { return [2]uint64{b.players[0].Stats().Stalled, b.players[1].Stats().Stalled} }
		b.RunUntil(time.Minute, func() bool { return b.players[2].Confirmed() >= 1000 })
		before := stalls()
		b.players[2].peer.Kill()
		b.Run(10 * time.Second)
		b.players[2] = b.join("C", false)
		b.Run(3 * time.Second)
		b.together("2 lost, 2 back", b.players...)
		stalled := max(stalls()[0]-before[0], stalls()[1]-before[1])
		if t.Logf("stalled %d frames", stalled); stalled > 30 {
			t.Errorf("seed %d stalled %d frames", seed+1, stalled)
		}

		// A player who was only slow is idled as quickly, and returns without having left.
		b.cut(time.Second, b.players[0])
		b.Run(4 * time.Second)
		b.together("2 lost, 2 back", b.players[1], b.players[0], b.players[2])
	}
}

// With no relay a guest cannot tell the listener's crash from its own outage.
func TestWithNoRelayTheListenerBreaksATie(t *testing.T) {
	for killed, want := range []string{"", "1 lost"} {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{NoRelay: true})
		b.players[killed].peer.Kill()
		b.Run(30 * time.Second)
		if p := b.players[1-killed]; strings.Join(p.story, "") != want || errors.Is(p.Err(), rollback.ErrTimeout) != (want == "") {
			t.Errorf("player %d saw %q, and has %v", 1-killed, p.story, p.Err())
		}
	}
}

func TestWithNoRelayAnIdlePlayerBreaksATie(t *testing.T) {
	for killed := range 2 {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{NoRelay: true})
		other, idle := b.players[1-killed], b.players[2]
		idle.peer.Freeze(1200 * time.Millisecond)
		b.await("the idling", func() bool { return other.Players(nil)[2].Idle })
		b.Run(200 * time.Millisecond)
		b.players[killed].peer.Kill()
		t.Log(b.longestFreeze(10*time.Second, other))
		b.together(fmt.Sprint(killed, " lost"), other, idle)
		if idle.Status() != rollback.Playing {
			t.Errorf("the idle player is %v", idle.Status())
		}
	}
}
