//go:build !js

package host_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/token"
)

func TestAStuckLoopStaysConnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{Timeout: 5 * time.Second})
		p := r.join(&host.Dialer{Net: "rtt=60ms"}, r.Local(token.Claims{}))
		r.chatter(time.Second)
		time.Sleep(time.Minute) // a loading screen, with no Update
		r.expectAlive(p)
		if stats := r.Stats(); stats.Timeouts != 0 || stats.Resumes != 0 {
			t.Errorf("%+v", stats)
		}
	})
}

// blackHole returns the address of a UDP socket that never answers.
func blackHole(t *testing.T) string {
	hole, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = hole.Close() })
	return hole.LocalAddr().String()
}

func TestFallsBackToSecureWebSocketWhenUDPIsSilent(t *testing.T) {
	t.Parallel()
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key := token.NewKey()
	r := newRig(t, listenOn("127.0.0.1:0"), host.Config{Keys: token.Keys{key}, TLS: &tls.Config{Certificates: issuer.TLS.Certificates}})
	grant, err := token.Mint(key, token.Claims{}, blackHole(t), "wss://"+r.Addr()+host.WebSocketPath)
	if err != nil {
		t.Fatal(err)
	}
	d := patient()
	d.TLS = issuer.Client().Transport.(*http.Transport).TLSClientConfig
	p := r.join(d, host.Granted(grant))
	if r.expectAlive(p); p.Stats().Transport != token.WebSocket {
		t.Errorf("playing over %s", p.Stats().Transport)
	}
}

func TestATokenForAnotherServerIsRefused(t *testing.T) {
	t.Parallel()
	key := token.NewKey()
	r := newRig(t, listenOn("127.0.0.1:0"), host.Config{Keys: token.Keys{key}, Advertise: []string{"game.example:7777"}})
	dial := func(mintedFor string) (*tickwire.Client, error) {
		grant, _ := token.Mint(key, token.Claims{}, mintedFor)
		grant.Endpoints[0].Address = r.Addr() // as a forwarded port would
		return patient().Connect(trial.Game, host.Granted(grant))
	}
	right, _ := dial("game.example:7777")
	wrong, _ := dial("other.example:7777")
	r.adopt(wrong)
	r.expectAlive(r.adopt(right))
	r.until("the other token is counted", func() bool { return r.Stats().Dropped.Elsewhere > 0 })
	if r.Stats().Opened != 1 {
		t.Error("both got in")
	}
}

func TestServersThatShareAKeyRefuseEachOthersTokensByDefault(t *testing.T) {
	t.Parallel()
	cfg := host.Config{Keys: token.Keys{token.NewKey()}}
	r, other := newRig(t, onLocalhost, cfg), newRig(t, onLocalhost, cfg)
	dial := func(minter token.Minter, mintedFor string) *player {
		minter.Endpoints = []token.Endpoint{{Transport: token.UDP, Address: mintedFor}}
		grant, _ := minter.Mint(token.Claims{})
		grant.Endpoints[0].Address = r.Endpoints()[0].Address
		client, _ := patient().Connect(trial.Game, host.Granted(grant))
		return r.adopt(client)
	}
	backEnd := token.Minter{Key: cfg.Keys[0]}
	dial(backEnd, other.Addr())
	dial(other.Minter(), r.Addr())
	r.until("both are dropped, and the log names the fix", func() bool {
		dropped := r.Stats().Dropped
		return dropped.Elsewhere > 0 && dropped.Forged > 0 && strings.Contains(r.log.String(), "list those endpoints in Config.Advertise")
	})
	r.expectAlive(dial(backEnd, r.Addr()))
	r.expectAlive(dial(backEnd, r.Endpoints()[0].Address))
	r.expectAlive(dial(r.Minter(), "as.a.fleet.names.it:7777"))
	if opened := r.Stats().Opened; opened != 3 {
		t.Errorf("%d got in", opened)
	}
}

func TestABackEndsErrorShowsNoSecretOfItsURL(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	address := strings.Replace(web.URL, "://", "://ada:secret@", 1) + "/join?key=secret"
	_, err := host.Backend{URL: address}.Grant(t.Context())
	if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), web.URL+"/join") {
		t.Errorf("got %v", err)
	}
}

func TestConnectIsPolledAndNetChangesWhilePlaying(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, d, start := newRig(t, host.NewServer, host.Config{}), &host.Dialer{Net: "rtt=100ms"}, time.Now()
		client, err := d.Connect(trial.Game, r.Local(token.Claims{}))
		if err != nil || time.Since(start) != 0 {
			t.Fatalf("Connect took %v: %v", time.Since(start), err)
		}
		p := r.adopt(client)
		expectRoundTrip := func(want time.Duration) {
			t.Helper()
			r.chatter(2 * time.Second)
			r.expectAlive(p)
			start := time.Now()
			r.expectAlive(p)
			if took := time.Since(start); took < want || took > want+60*time.Millisecond {
				t.Errorf("an echo took %v, want about %v", took, want)
			}
		}
		expectRoundTrip(100 * time.Millisecond)
		_ = d.SetNet("rtt=300ms")
		expectRoundTrip(300 * time.Millisecond)
		_, _ = d.SetNet(""), r.SetNet("rtt=200ms")
		expectRoundTrip(200 * time.Millisecond)
		if d.SetNet("rtt=fast") == nil {
			t.Error("a bad spec passed")
		}
	})
}

func TestCancelledDialLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := host.Dial(ctx, trial.Game, host.SourceFunc(func(ctx context.Context) (token.Grant, error) {
			<-ctx.Done()
			return token.Grant{}, ctx.Err()
		}))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestBackendMayAnswerInAnyForm(t *testing.T) {
	r := newRig(t, onLocalhost, host.Config{})
	r.Handle("POST /login/{form}", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		grant, _ := r.Grant(token.Claims{})
		switch form := request.PathValue("form"); {
		case request.Header.Get("Authorization") != "Bearer pass":
			http.Error(w, "log in first", http.StatusUnauthorized)
		case form == "json":
			_ = json.NewEncoder(w).Encode(grant)
		case form == "netcode":
			_, _ = w.Write(grant.Endpoints[0].Token)
		case form == "html":
			_, _ = io.WriteString(w, "<html>")
		default:
			host.WriteGrant(w, request, grant)
		}
	}))
	pass := map[string]string{"Authorization": "Bearer pass"}
	for _, form := range []string{"json", "netcode", "binary"} {
		r.join(patient(), host.Backend{URL: r.URL() + "/login/" + form, Header: pass})
	}
	for want, source := range map[string]host.Backend{
		"401: log in first": {URL: r.URL() + "/login/json?secret=hush"},
		"not a grant":       {URL: r.URL() + "/login/html", Header: pass},
	} {
		_, err := r.dial(patient(), source)
		if !errors.Is(err, tickwire.ErrNoGrant) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// The room is the witness, since a closed client hears no echo.
func TestCloseWaitsForMessagesThatWereLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const messages = 5
		var handled atomic.Int64
		r := newRig(t, host.NewServer, host.Config{Open: func(string) (*tickwire.Room, error) {
			room, err := trial.NewRoom(tickwire.RoomConfig{})
			if err == nil {
				trial.Echo.Handle(room, func(*tickwire.Peer, trial.Number) { handled.Add(1) })
			}
			return room, err
		}})
		dialer := patient()
		p := r.join(dialer, r.Local(token.Claims{Player: "leaver"}))
		r.expectAlive(p)
		if err := dialer.SetNet("rtt=20ms,blackout=0s+100ms"); err != nil {
			t.Fatal(err)
		}
		for range messages {
			p.say()
		}
		p.Close()
		time.Sleep(time.Second)
		if got := handled.Load(); got != 1+messages {
			t.Errorf("%d of %d messages arrived", got-1, messages)
		}
	})
}
