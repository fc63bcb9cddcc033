//go:build !js

package peer_test

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
	"github.com/tickwire/tickwire/transport/udp"
	"github.com/tickwire/tickwire/transport/websocket"
)

const anyLoopbackPort = "127.0.0.1:0"

// greeter is the least that plays on a mesh: it greets every peer until told to stop.
type greeter struct {
	drive.Handle[drive.Peer]
	*peer.Match
	mesh    drive.Mesh
	greeted map[drive.ID]bool
	closed  error
}

func (g *greeter) Attach(mesh drive.Mesh) { g.mesh = mesh }

func (g *greeter) update() (heard int) {
	for ev, ok := g.mesh.Poll(); ok; ev, ok = g.mesh.Poll() {
		g.greeted[ev.From] = g.greeted[ev.From] || ev.Kind == drive.Packet && len(ev.Payload) == drive.MaxPayload
		if ev.Kind == drive.Closed {
			g.closed = ev.Goodbye
		}
	}
	for id, greeted := range g.greeted {
		if g.mesh.Send(id, make([]byte, drive.MaxPayload)); greeted {
			heard++
		}
	}
	return heard
}

// greet creates a match, or with a code joins it. Timeouts allow for a busy machine.
func greet(t *testing.T, code string, cfg peer.Config) *greeter {
	t.Helper()
	g := &greeter{greeted: map[drive.ID]bool{}}
	g.Handle = drive.Hold[drive.Peer](g)
	cfg = patientPeer(cfg)
	var err error
	if code == "" {
		g.Match, err = peer.Create(g, cfg)
	} else {
		g.Match, err = peer.Join(g, code, cfg)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return g
}

func patientPeer(cfg peer.Config) peer.Config {
	cfg.Listen, cfg.Timeout = anyLoopbackPort, testenv.Patience
	if cfg.ConnectTimeout == 0 {
		cfg.ConnectTimeout = testenv.Patience
	}
	return cfg
}

func allGreeted(t *testing.T, path string, all ...*greeter) {
	t.Helper()
	testenv.Eventually(t, "greetings on a path that is "+path, func() bool {
		done := true
		for _, g := range all {
			done = g.update() == len(all)-1 && done
			for _, other := range g.Stats().Peers {
				done = done && other.Path == path
			}
		}
		return done
	})
}

func startRelay(t *testing.T, cfg relay.ServerConfig) *relay.Server {
	t.Helper()
	cfg.Log = slog.New(slog.DiscardHandler)
	server, err := relay.Listen(t.Context(), anyLoopbackPort, cfg)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- server.Serve(context.Background()) }()
	t.Cleanup(func() {
		if err := errors.Join(server.Close(), <-ended); err != nil {
			t.Error(err)
		}
	})
	return server
}

func TestPeersMeetAtARelayAndGoDirect(t *testing.T) {
	t.Parallel()
	server := startRelay(t, relay.ServerConfig{})
	cfg := peer.Config{Relay: server.Addr()}
	a := greet(t, "", cfg)
	b := greet(t, " "+strings.ToLower(a.Code().String())+"\r\n", cfg)
	allGreeted(t, "direct", a, b)

	a.Close()
	testenv.Eventually(t, "the goodbye", func() bool { b.update(); return errors.Is(b.closed, drive.Left) })
	b.mesh.Close()
	testenv.Eventually(t, "the room to go", func() bool { return server.Stats().Rooms == 0 })
}

func TestEveryFormOfARelaysAddress(t *testing.T) {
	t.Parallel()
	server := startRelay(t, relay.ServerConfig{})
	a := greet(t, "", peer.Config{Relay: "udp://" + server.Addr(), RelayOnly: true})
	all := []*greeter{a}
	for address, want := range map[string]string{
		" " + server.Addr() + "\n":         "udp",
		"HTTP://" + server.Addr() + "/":    "udp",
		"ws://" + server.Addr():            "websocket",
		"ws://" + server.Addr() + "/relay": "websocket",
	} {
		// After a stall of the machine, it may have fallen back to a WebSocket.
		testenv.Eventually(t, address+" by "+want, func() bool {
			g := greet(t, a.Code().String(), peer.Config{Relay: address, RelayOnly: true})
			if g.Wait(t.Context()) != nil || g.Stats().Transport != want {
				g.Close()
				return false
			}
			all = append(all, g)
			return true
		})
	}
	allGreeted(t, "relayed", all...)
}

func TestPeersFallBackToAWebSocketWhenUDPIsSilent(t *testing.T) {
	t.Parallel()
	deaf, err := udp.Listen(anyLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	r, _ := relay.New(relay.Config{})
	mux := http.NewServeMux()
	mux.Handle("/games/relay", r.Handler(relay.HandlerConfig{UDP: deaf.LocalAddr().String()}))
	plain, secure := httptest.NewServer(mux), httptest.NewTLSServer(mux)
	defer plain.Close()
	defer secure.Close()
	defer r.Close()

	roots := secure.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	a := greet(t, "", peer.Config{Relay: plain.URL + "/games/relay", RelayOnly: true})
	b := greet(t, a.Code().String(), peer.Config{
		Relay: "wss://" + secure.Listener.Addr().String() + "/games/relay", TLS: &tls.Config{RootCAs: roots},
	})
	allGreeted(t, "relayed", a, b)
	if got := a.Stats().Transport; got != "websocket" {
		t.Fatal(got)
	}
	a.Close()
	b.Close()
}

func TestTLSCoversTheRelaysListOfEndpoints(t *testing.T) {
	t.Parallel()
	r, _ := relay.New(relay.Config{})
	socket, err := udp.Listen(anyLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = r.Forward(socket) }()
	listing := r.Handler(relay.HandlerConfig{UDP: socket.LocalAddr().String()})
	web := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		req.Header.Del("Upgrade") // which leaves only the address in the list
		listing.ServeHTTP(w, req)
	}))
	defer web.Close()
	defer r.Close()
	roots := web.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	// A stall of the machine can use up the short time that the list gets.
	testenv.Eventually(t, "a match by UDP", func() bool {
		g := greet(t, "", peer.Config{Relay: web.URL, TLS: &tls.Config{RootCAs: roots}, ConnectTimeout: 2 * time.Second})
		defer g.Close()
		return g.Wait(t.Context()) == nil && g.Stats().Transport == token.UDP
	})
}

func TestASilentWebSocketIsDialledAgain(t *testing.T) {
	t.Parallel()
	r, _ := relay.New(relay.Config{})
	handler, mute := r.Handler(relay.HandlerConfig{}), websocket.NewListener(websocket.Config{Limits: transport.Limits{Idle: time.Hour}})
	var first sync.Once
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		chosen := handler
		first.Do(func() { chosen = mute })
		chosen.ServeHTTP(w, req)
	}))
	defer web.Close()
	defer r.Close()
	defer mute.Close()
	g := greet(t, "", peer.Config{Relay: "ws://" + web.Listener.Addr().String()})
	defer g.Close()
	if err := g.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestPeersPlayWithNoRelay(t *testing.T) {
	t.Parallel()
	a := greet(t, "", peer.Config{})
	cfg := peer.Config{Peer: a.Addr().String()}
	allGreeted(t, "direct", a, greet(t, a.Code().String(), cfg), greet(t, a.Code().String(), cfg))
}

func TestKeyedRelayAdmitsOnlyTickets(t *testing.T) {
	t.Parallel()
	key, code := token.NewKey(), invite.NewCode()
	server := startRelay(t, relay.ServerConfig{Config: relay.Config{Keys: token.Keys{key}}})
	soon := time.Now().Add(time.Hour)
	cfg := peer.Config{Relay: server.Addr(), Code: code, Ticket: invite.NewTicket(key, code, soon)}
	// The founder may be the later to arrive.
	b := greet(t, code.String(), cfg)
	testenv.Eventually(t, "a first refusal", func() bool { return server.Stats().NoRoom > 0 })
	allGreeted(t, "direct", greet(t, "", cfg), b)

	for ticket, want := range map[invite.Ticket]error{
		{}: drive.Refused,
		invite.NewTicket(token.NewKey(), code, soon): drive.Refused,
		invite.NewTicket(key, code, time.Now()):      drive.TokenExpired,
	} {
		cfg.Ticket = ticket
		if err := greet(t, code.String(), cfg).Wait(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestPeerNetChangesInPlay(t *testing.T) {
	t.Parallel()
	a := greet(t, "", peer.Config{})
	b := greet(t, a.Code().String(), peer.Config{Peer: a.Addr().String()})
	allGreeted(t, "direct", a, b)
	if b.SetNet("rtt=banana") == nil || b.SetNet("rtt=300ms") != nil {
		t.Fatal("SetNet took a bad spec, or refused a good one")
	}
	testenv.Eventually(t, "a slower path", func() bool { return a.Stats().Peers[0].RTT > 100*time.Millisecond })
}

func TestMeasureRelaysPutsTheNearestFirst(t *testing.T) {
	t.Parallel()
	var addrs []string
	for _, spec := range []string{"loss=100%", "rtt=900ms", ""} {
		socket, err := udp.Listen(anyLoopbackPort)
		if err != nil {
			t.Fatal(err)
		}
		network := &shaped.Network{Server: true}
		network.Set(netsim.MustParse(spec))
		r, _ := relay.New(relay.Config{})
		defer r.Close()
		go func() { _ = r.Forward(network.Wrap(socket)) }()
		addrs = append(addrs, "udp://"+socket.LocalAddr().String())
	}
	times, err := peer.MeasureRelays(t.Context(), addrs...)
	// On a busy machine the far one may not be back in time.
	if err != nil || len(times) > 2 || times[0].Relay != addrs[2] || len(times) == 2 && times[1].RTT < 900*time.Millisecond {
		t.Fatal(times, err)
	}
}

func TestPeerMistakesNameTheirCause(t *testing.T) {
	t.Parallel()
	const relayAddr = "localhost:7778" // never contacted
	code := invite.NewCode().String()
	for _, c := range []struct {
		code string
		cfg  peer.Config
		want string
	}{
		{code[1:], peer.Config{Relay: relayAddr}, "it has 24 letters"},
		{code, peer.Config{}, "set a Relay"},
		{code, peer.Config{Relay: "localhost"}, "needs a port"},
		{code, peer.Config{Peer: "localhost:99999"}, "needs a port"},
		{code, peer.Config{Relay: "ftp://localhost"}, "scheme"},
		{code, peer.Config{Relays: []string{""}}, "is not an address"},
		{code, peer.Config{Relay: relayAddr, Peer: relayAddr}, "not both"},
		{code, peer.Config{Relay: relayAddr, Net: "rtt=fast"}, "rtt"},
		{code, peer.Config{Relay: relayAddr, Resume: []byte("junk")}, "resume token"},
		{code, peer.Config{Relay: relayAddr, Data: make([]byte, 257)}, "257 bytes"},
		{code, peer.Config{Relay: relayAddr, Ticket: invite.NewTicket(token.Key{}, invite.NewCode(), time.Now())}, "another join code"},
	} {
		if _, err := peer.Join(&greeter{}, c.code, c.cfg); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
