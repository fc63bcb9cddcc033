package session_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

func wantKinds(t testing.TB, who string, j *journal, want ...drive.Kind) {
	t.Helper()
	if got := j.kinds(); !slices.Equal(got, want) {
		t.Fatalf("the %s saw events %v, want %v", who, got, want)
	}
}

func wantReason(t testing.TB, got error, want drive.Reason) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("the session ended with %q, want %q", got, want)
	}
}

// fixedGrant mints now, and hands out that grant whenever it is asked.
func (f *fixture) fixedGrant(paths sim.Path) func() (token.Grant, error) {
	grant, err := f.Grant(token.Claims{}, paths)
	return func() (token.Grant, error) { return grant, err }
}

func TestClaimsReachTheRoom(t *testing.T) {
	f := setUp(t, 1, "rtt=100ms")
	p := f.play(sim.ClientConfig{Player: "ada", Roles: token.Admin, Data: []byte{7}})
	who := f.room.last().Who
	if who.Player != "ada" || who.Roles != uint32(token.Admin) || !slices.Equal(who.Data, []byte{7}) || who.Transport != "udp" || !strings.HasPrefix(who.Addr, "10.") {
		t.Errorf("the room was told %+v", who)
	}
	p.line.Close()
	f.Run(100 * ms)
	wantKinds(t, "room", &f.room.journal, drive.Opened, drive.Closed)
	wantReason(t, f.room.last().Goodbye, drive.Left)
	if stats := f.ServerStats(); stats.Connections+stats.Sessions != 0 {
		t.Errorf("something was left behind: %+v", stats)
	}
}

// The client's wall clock is the real one here, so the server's is what is moved.
func TestScenarioWrongWallClock(t *testing.T) {
	for _, clientAhead := range []time.Duration{-24 * time.Hour, 5 * time.Minute, 24 * time.Hour} {
		f := setUpWith(t, sim.Config{Wall: time.Now().Add(-clientAhead), Net: netsim.MustParse("rtt=100ms")})
		inTime, tooLate := f.fixedGrant(sim.UDP4), f.fixedGrant(sim.UDP4)
		f.Run(28 * second)
		p := f.play(sim.ClientConfig{Grant: inTime})
		f.Run(31*second - f.Now())
		wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Grant: tooLate}), 6*second), drive.NoAnswer)
		if stats := f.ServerStats(); stats.Dropped.Expired == 0 || stats.Handshakes != 1 {
			t.Errorf("the late token was not ignored as expired: %+v", stats)
		}
		for _, step := range []time.Duration{time.Hour, -2 * time.Hour} {
			f.StepWall(step)
			p.ChangeAddress()
			f.Run(4 * second)
			f.awaitEcho(p, 2*tick)
		}
	}
}

func TestScenarioWhyWasIRefused(t *testing.T) {
	closeWith := func(why drive.Goodbye) func(*fixture) {
		return func(f *fixture) {
			f.room.onEvent = func(ev drive.Event) { f.room.host.Close(ev.From, why) }
		}
	}
	cases := map[string]struct {
		arrange func(*fixture)
		room    string
		want    drive.Goodbye
	}{
		"server full": {func(f *fixture) { f.play(sim.ClientConfig{}) }, "", drive.Goodbye{Reason: drive.Full}},
		"no room":     {func(*fixture) {}, "attic", drive.Goodbye{Reason: drive.NoSuchRoom, Text: `"attic"`}},
		"draining":    {func(f *fixture) { f.Drain() }, "", drive.Goodbye{Reason: drive.Shutdown, Text: "the server takes no new players"}},
		"by the game": {closeWith(drive.Goodbye{Reason: drive.Refused, Text: "banned"}), "", drive.Goodbye{Reason: drive.Refused, Text: "banned"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for seed := range seeds(100) {
				f := setUpWith(t, sim.Config{Seed: seed, Net: netsim.MustParse("rtt=100ms,loss=5%"), MaxSessions: 1})
				c.arrange(f)
				if got := f.awaitEnd(f.join(sim.ClientConfig{Room: c.room}), second); !errors.Is(got, c.want) {
					t.Fatalf("seed %d: got %q, want %q", seed, got, c.want)
				}
			}
		})
	}
}

func TestFailuresBeforeAHandshake(t *testing.T) {
	grantOf := func(g token.Grant, err error) func() (token.Grant, error) {
		return func() (token.Grant, error) { return g, err }
	}
	elsewhere, _ := token.Mint(token.NewKey(), token.Claims{}, "203.0.113.1:1")
	cases := map[string]struct {
		client      sim.ClientConfig
		lifetime    time.Duration
		want        drive.Reason
		text        string
		least, most time.Duration
	}{
		"silence":         {sim.ClientConfig{Blocked: sim.UDP}, 0, drive.NoAnswer, "udp 192.0.2.1:7777: silence", 5 * second, 5200 * ms},
		"token runs out":  {sim.ClientConfig{Blocked: sim.UDP}, 2 * second, drive.TokenExpired, "lifetime", 2 * second, 2200 * ms},
		"unreachable":     {sim.ClientConfig{Unroutable: sim.UDP}, 0, drive.NoAnswer, "unreachable", 3 * second, 5200 * ms},
		"back end fails":  {sim.ClientConfig{Grant: grantOf(token.Grant{}, errors.New("503"))}, 0, drive.NoGrant, "503", 0, 50 * ms},
		"back end reason": {sim.ClientConfig{Grant: grantOf(token.Grant{}, drive.Full)}, 0, drive.Full, "", 0, 50 * ms},
		"empty grant":     {sim.ClientConfig{Grant: grantOf(token.Grant{}, nil)}, 0, drive.NoGrant, "endpoints", 0, 50 * ms},
		"no token":        {sim.ClientConfig{Grant: grantOf(token.Grant{Endpoints: make([]token.Endpoint, 1)}, nil)}, 0, drive.NoGrant, "0 bytes", 0, 50 * ms},
		"unsupported":     {sim.ClientConfig{Grant: grantOf(elsewhere, nil)}, 0, drive.NoGrant, "cannot use", 0, 50 * ms},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := setUpWith(t, sim.Config{TokenLifetime: c.lifetime})
			err := f.awaitEnd(f.join(c.client), c.most)
			wantReason(t, err, c.want)
			if !strings.Contains(err.Error(), c.text) || f.Now() < c.least {
				t.Errorf("got %q at %v, want %q after %v", err, f.Now(), c.text, c.least)
			}
		})
	}
}

func TestALongReasonIsCutBetweenCharacters(t *testing.T) {
	f := setUp(t, 1, "lan")
	p := f.play(sim.ClientConfig{})
	f.room.host.Close(f.room.last().From, drive.Goodbye{Reason: drive.Kicked, Text: strings.Repeat("語", 500)})
	wantReason(t, f.awaitEnd(p, second), drive.Kicked)
	if text := p.last().Goodbye.Text; len(text) != 399 || !utf8.ValidString(text) {
		t.Errorf("the text has %d bytes: %q", len(text), text)
	}
}

func TestScenarioIPv6AndIPv4(t *testing.T) {
	cases := map[string]struct {
		client sim.ClientConfig
		prefix string
		within time.Duration
	}{
		"dual":       {sim.ClientConfig{}, "[fd00:", 450 * ms},
		"v4 only":    {sim.ClientConfig{Unroutable: sim.UDP6}, "10.", 480 * ms},
		"v6 only":    {sim.ClientConfig{Unroutable: sim.UDP4}, "[fd00:", 450 * ms},
		"v6 dropped": {sim.ClientConfig{Blocked: sim.UDP6}, "10.", 700 * ms},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, 1, "rtt=100ms")
			c.client.Paths = sim.UDP
			f.awaitEcho(f.join(c.client), c.within)
			f.Run(15 * second)
			wantKinds(t, "room", &f.room.journal, drive.Opened)
			if addr := f.room.last().Who.Addr; !strings.HasPrefix(addr, c.prefix) || f.ServerStats().Connections != 1 {
				t.Errorf("connected from %s, with %+v", addr, f.ServerStats())
			}
		})
	}
}

func TestRacingAttemptsMakeOneSession(t *testing.T) {
	for seed := range seeds(60) {
		f := setUp(t, seed, "rtt=600ms,jitter=250ms,loss=25%,dup=10%")
		p := f.join(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket})
		f.awaitEcho(p, 20*second)
		f.Run(15 * second)
		if stats := f.ServerStats(); stats.Opened != 1 || stats.Sessions != 1 || p.ended != nil {
			t.Fatalf("seed %d: %v, with %+v", seed, p.ended, stats)
		}
	}
}

func TestScenarioUDPBlocked(t *testing.T) {
	f := setUp(t, 1, "rtt=100ms,jitter=10ms")
	var players []*player
	for range 50 {
		players = append(players, f.join(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket, Blocked: sim.UDP}))
	}
	f.Run(1300 * ms)
	for _, p := range players {
		if p.echoes == 0 || p.Transport() != "websocket" {
			t.Fatalf("%s has %d echoes over %q", p.Player(), p.echoes, p.Transport())
		}
	}
}

// passing lets only each flow's first datagrams through, as some firewalls do.
func passing(first int) func(sim.Datagram) bool {
	passed := map[netip.AddrPort]int{}
	return func(d sim.Datagram) bool {
		passed[d.Addr]++
		return d.Path == sim.WebSocket || passed[d.Addr] <= first
	}
}

func TestDatagramsThatDieAfterTheHandshake(t *testing.T) {
	for first := 1; first <= 30; first++ {
		f := setUp(t, 1, "rtt=80ms")
		p := f.join(sim.ClientConfig{Paths: sim.UDP4 | sim.WebSocket, Filter: passing(first)})
		f.Run(3 * second)
		f.awaitEcho(p, 2*tick)
		if p.Transport() != "websocket" || f.ServerStats().Opened != 1 {
			t.Errorf("after %d datagrams: on %q with %+v", first, p.Transport(), f.ServerStats())
		}

		f = setUp(t, 1, "rtt=80ms")
		err := f.awaitEnd(f.join(sim.ClientConfig{Filter: passing(first)}), 45*second)
		if !errors.Is(err, drive.TimedOut) && !errors.Is(err, drive.NoAnswer) {
			t.Errorf("after %d datagrams, with no fallback: %v", first, err)
		}
	}
}

func TestKeysRotateWithoutDroppingAnyone(t *testing.T) {
	f := setUp(t, 1, "rtt=40ms")
	veteran := f.play(sim.ClientConfig{})
	duringOverlap, afterRetirement := f.fixedGrant(sim.UDP4), f.fixedGrant(sim.UDP4)
	next := token.NewKey()
	f.SetKeys(next, f.Key())
	f.play(sim.ClientConfig{Grant: duringOverlap})
	f.play(sim.ClientConfig{})
	f.SetKeys(next)
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Grant: afterRetirement}), 6*second), drive.NoAnswer)
	veteran.ChangeAddress()
	f.Run(2 * second)
	f.awaitEcho(veteran, 2*tick)
	if stats := f.ServerStats(); stats.Sessions != 3 || stats.Dropped.Forged == 0 {
		t.Errorf("%+v", stats)
	}
}

func TestATokenWorksOnce(t *testing.T) {
	f := setUp(t, 1, "rtt=40ms")
	grant := f.fixedGrant(sim.UDP4)
	f.play(sim.ClientConfig{Grant: grant}).line.Close()
	f.Run(second)
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Grant: grant}), 6*second), drive.NoAnswer)
	if f.ServerStats().Dropped.Spent == 0 {
		t.Error("the second use was not counted")
	}
}

func TestDecoderIsReplaceable(t *testing.T) {
	f := setUpWith(t, sim.Config{Decoder: func(id uint64, user [token.UserBytes]byte) (token.Claims, error) {
		claims, _ := token.Decode(id, user)
		switch claims.Player {
		case "banned":
			return claims, drive.Goodbye{Reason: drive.Kicked, Text: "for a week"}
		case "odd":
			panic("cannot cope")
		}
		return token.Claims{Player: "account/" + claims.Player}, nil
	}})
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Player: "banned"}), second), drive.Kicked)
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Player: "odd"}), second), drive.Refused)
	f.play(sim.ClientConfig{Player: "ada"})
	if got := f.room.last().Who.Player; got != "account/ada" {
		t.Errorf("the room was told %q", got)
	}
}
