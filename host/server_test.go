//go:build !js

package host_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// only is a source whose grants list one of the server's endpoints.
func (r *rig) only(index int) host.Source {
	return host.SourceFunc(func(ctx context.Context) (token.Grant, error) {
		grant, err := grantsOf(r.Server, token.Claims{}).Grant(ctx)
		grant.Endpoints = grant.Endpoints[index : index+1]
		return grant, err
	})
}

// leavesSoon closes a player, and reports whether the room hears of it within a second.
func (r *rig) leavesSoon(p *player) bool {
	before := r.goodbyes.Load()
	p.Close()
	deadline := time.Now().Add(time.Second)
	r.until("a leave", func() bool { return r.goodbyes.Load() > before || time.Now().After(deadline) })
	return r.goodbyes.Load() > before
}

func TestEveryTransportReachesOneRoom(t *testing.T) {
	t.Parallel()
	quic, err := webtransport.Listen(t.Context(), "localhost:0", webtransport.Config{})
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, onLocalhost, host.Config{Transports: []transport.Transport{quic}})
	d := patient()
	d.Transports = map[string]func(context.Context, token.Endpoint) (transport.Transport, error){
		token.WebTransport: func(ctx context.Context, e token.Endpoint) (transport.Transport, error) {
			return webtransport.Dial(ctx, e.Address, e.CertHashes...)
		},
	}
	endpoints := r.Endpoints()
	if len(endpoints) != 4 {
		testenv.Missing(t, "IPv6 on loopback")
	}
	sources := []host.Source{r.only(0), r.only(1), r.only(2), r.only(3), r.Local(token.Claims{})}
	for _, source := range sources {
		r.join(d, source)
	}

	var carriers []string
	for _, p := range r.players {
		r.until("each sees all", func() bool { return p.sees() == 5 })
		carriers = append(carriers, p.Stats().Transport)
	}
	r.expectAlive(r.players...)
	if !slices.Equal(carriers, []string{"udp", "udp", "webtransport", "websocket", "memory"}) || !strings.HasPrefix(endpoints[1].Address, "[::1]") {
		t.Errorf("played over %v, at %v", carriers, endpoints)
	}
	for i, p := range r.players {
		// On a busy machine the end of a stream can overtake the goodbye. Then another player tries.
		testenv.Eventually(t, "a goodbye arrives by "+carriers[i], func() bool {
			if r.leavesSoon(p) {
				return true
			}
			t.Log("none came by", carriers[i])
			p = r.join(d, sources[i])
			r.expectAlive(p)
			return false
		})
	}
	r.until("the streams are closed", func() bool {
		return r.transport("websocket").Connections+r.transport("webtransport").Connections == 0
	})
}

func TestJunkIsCountedAndDropped(t *testing.T) {
	r := newRig(t, onLocalhost, host.Config{})
	p := r.join(patient(), host.DevServer(r.Addr()))
	conn, err := net.Dial("udp", r.Endpoints()[0].Address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for size := range 40 {
		_, _ = conn.Write(slices.Repeat([]byte{byte(size * 7)}, size*50))
	}
	r.until("all of it is counted", func() bool {
		d := r.Stats().Dropped
		return d.Malformed+d.Forged+d.Stray+d.Elsewhere+d.Expired >= 40
	})
	r.expectAlive(p)
}

func TestListenAndServeEndsWithItsRoom(t *testing.T) {
	for name, c := range map[string]struct {
		tick func(*tickwire.Room)
		want error
	}{
		"closed":   {func(room *tickwire.Room) { room.Close("over") }, nil},
		"panicked": {func(*tickwire.Room) { panic("on purpose") }, tickwire.ErrRoomFailed},
	} {
		room, _ := trial.NewRoom(tickwire.RoomConfig{})
		room.OnTick(func(*tickwire.Step) { c.tick(room) })
		if err := host.ListenAndServe(t.Context(), "localhost:0", room); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBadConfigsNameTheirCauseAndFreeThePort(t *testing.T) {
	busy := newRig(t, onLocalhost, host.Config{})
	for want, c := range map[string]struct {
		addr string
		cfg  host.Config
	}{
		"HOST:PORT":    {"7777", host.Config{}},
		"bind: ":       {busy.Addr(), host.Config{}},
		"no-such.keys": {"localhost:0", host.Config{KeyFile: "no-such.keys"}},
		"keygen":       {"localhost:0", host.Config{Keys: token.Keys{}}},
		"port":         {"localhost:0", host.Config{Advertise: []string{"example.test"}}},
		"lag":          {"localhost:0", host.Config{Net: "lag=5"}},
	} {
		if _, err := host.Listen(t.Context(), c.addr, c.cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
	unserved, err := host.Listen(t.Context(), "localhost:"+testenv.FreePort(t), host.Config{})
	if err != nil || unserved.Close() != nil {
		t.Fatal(err)
	}
	newRig(t, listenOn(unserved.Addr()), host.Config{})
}

func get(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestDrain(t *testing.T) {
	t.Parallel()
	r := newRig(t, onLocalhost, host.Config{DrainTime: time.Hour})
	var recording testenv.Output
	room, _ := r.newRoom(tickwire.RoomConfig{Record: &recording})
	if err := r.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	r.Handle("/mine", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "mine") }))
	overStream := patient()
	overStream.Only = []string{token.WebSocket}
	r.join(patient(), host.DevServer(r.Addr()))
	r.join(overStream, host.DevServer(r.Addr()))
	if status, _ := get(t, r.URL()+"/healthz"); status != http.StatusOK {
		t.Errorf("healthz is %d", status)
	}

	r.stop()
	r.until("healthz fails", func() bool { status, _ := get(t, r.URL()+"/healthz"); return status == http.StatusServiceUnavailable })
	if _, err := r.dial(patient(), host.DevServer(r.Addr())); !errors.Is(err, tickwire.ErrShutdown) {
		t.Errorf("a newcomer got %v", err)
	}
	r.expectAlive(r.players...)
	if _, body := get(t, r.URL()+"/mine"); body != "mine" {
		t.Errorf("the game's handler said %q", body)
	}

	before := len(recording.String())
	if err := errors.Join(r.Close(), r.result()); err != nil {
		t.Error(err)
	}
	for _, p := range r.players {
		r.until("the client hears", func() bool { return p.Err() != nil })
		if !errors.Is(p.Err(), tickwire.ErrShutdown) {
			t.Errorf("over %s: %v", p.Stats().Transport, p.Err())
		}
	}
	if len(recording.String()) <= before {
		t.Error("the recording was not finished")
	}
}

func TestDrainEndsWithItsTimeOrItsLastPlayer(t *testing.T) {
	for stays, want := range map[time.Duration]time.Duration{time.Second: time.Second, time.Hour: 3 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, host.NewServer, host.Config{DrainTime: 3 * time.Second})
			p, start := r.join(patient(), r.Local(token.Claims{})), time.Now()
			defer time.AfterFunc(stays, p.Close).Stop()
			r.stop()
			if err := r.result(); err != nil || time.Since(start).Round(time.Second) != want {
				t.Errorf("stopped after %v with %v", time.Since(start), err)
			}
		})
	}
}

type brokenDisk struct{}

func (brokenDisk) Write(p []byte) (int, error) { return len(p), nil }
func (brokenDisk) Close() error                { return os.ErrPermission }

func TestALostRecordingFailsServe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{})
		room, _ := r.newRoom(tickwire.RoomConfig{Record: brokenDisk{}})
		_ = r.AddRoom("final", room)
		time.Sleep(time.Second)
		r.stop()
		if err := r.result(); !errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), "final") {
			t.Errorf("Serve returned %v", err)
		}
	})
}

func TestKeysRotateFromTheirFileAndDropNobody(t *testing.T) {
	t.Parallel()
	old, next, file := token.NewKey(), token.NewKey(), filepath.Join(t.TempDir(), "server.keys")
	if err := (token.Keys{old}).Save(file); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, onLocalhost, host.Config{KeyFile: file})
	backend := func(key token.Key) host.Source {
		return host.SourceFunc(func(context.Context) (token.Grant, error) {
			return token.Mint(key, token.Claims{}, r.Endpoints()[0].Address)
		})
	}
	r.join(patient(), backend(old))

	_ = os.WriteFile(file, []byte("half writ"), 0o600)
	r.awaitLog("keeping the old keys", 1)
	r.join(patient(), backend(old))
	_ = token.Keys{next}.Save(file)
	r.awaitLog("keys reloaded", 1)
	r.join(patient(), backend(next))

	if _, err := r.dial(&host.Dialer{ConnectTimeout: 300 * time.Millisecond}, backend(old)); !errors.Is(err, tickwire.ErrNoAnswer) {
		t.Errorf("the retired key got %v", err)
	}
	r.expectAlive(r.players...)
	if strings.Contains(r.log.String(), next.Hex()) {
		t.Error("a key is in the log")
	}
}

func TestRoomsOfTwoGamesComeAndGo(t *testing.T) {
	chess := tickwire.NewGame("chess")
	synctest.Test(t, func(t *testing.T) {
		var opened atomic.Int64
		r := newRig(t, host.NewServer, host.Config{Open: func(name string) (*tickwire.Room, error) {
			opened.Add(1)
			switch game, _, _ := strings.Cut(name, "/"); game {
			case "chess":
				return tickwire.NewRoom(chess, tickwire.RoomConfig{TickRate: 10})
			case "trial":
				return trial.NewRoom(tickwire.RoomConfig{})
			}
			return nil, errors.New("unknown game")
		}})
		in := func(room string) host.Source { return r.Local(token.Claims{Room: room}) }
		a, b, alone := r.join(patient(), in("trial/1")), r.join(patient(), in("trial/1")), r.join(patient(), in("trial/2"))
		thinker, err := host.Dial(t.Context(), chess, in("chess/1"))
		if err != nil {
			t.Fatal(err)
		}
		defer thinker.Close()
		r.chatter(time.Second)
		if a.sees() != 2 || b.sees() != 2 || alone.sees() != 1 || opened.Load() != 3 {
			t.Errorf("they see %d, %d and %d players, in %d rooms", a.sees(), b.sees(), alone.sees(), opened.Load())
		}
		for room, want := range map[string]error{"chess/1": tickwire.ErrVersionMismatch, "golf/1": tickwire.ErrNoSuchRoom} {
			if _, err := r.dial(patient(), in(room)); !errors.Is(err, want) {
				t.Errorf("%s: %v", room, err)
			}
		}

		rate := 0
		if err := r.Do(t.Context(), "chess/1", func(room *tickwire.Room) { rate = room.TickRate() }); err != nil || rate != 10 {
			t.Errorf("Do saw the rate %d: %v", rate, err)
		}
		if err := r.Do(t.Context(), "golf/1", nil); !errors.Is(err, tickwire.ErrNoSuchRoom) {
			t.Errorf("Do on no room: %v", err)
		}
		if err := r.Do(t.Context(), "chess/1", func(*tickwire.Room) { panic("on purpose") }); !errors.Is(err, tickwire.ErrRoomFailed) {
			t.Errorf("Do that panics: %v", err)
		}

		alone.Close()
		r.until("the empty room closes", func() bool { return slices.Equal(r.Rooms(), []string{"trial/1"}) })
		r.CloseRoom("trial/1", "maintenance")
		r.until("its players hear", func() bool { return a.Err() != nil })
		if text := tickwire.ReasonText(a.Err()); text != "maintenance" {
			t.Errorf("they were told %q", text)
		}
	})
}

func TestAStuckRoomIsLoggedAndHarmsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{Timeout: 5 * time.Second})
		slow, _ := r.newRoom(tickwire.RoomConfig{})
		slow.OnTick(func(s *tickwire.Step) {
			if s.Tick == 100 {
				time.Sleep(8 * time.Second)
			}
		})
		_ = r.AddRoom("slow", slow)
		waiting, other := r.join(patient(), r.Local(token.Claims{Room: "slow"})), r.join(patient(), r.Local(token.Claims{}))
		r.chatter(6 * time.Second)
		if other.sent-other.echoed > 4 || waiting.sent-waiting.echoed < 200 {
			t.Errorf("the rooms are %d and %d numbers behind", other.sent-other.echoed, waiting.sent-waiting.echoed)
		}
		r.chatter(6 * time.Second)
		r.expectAlive(r.players...)
		for _, want := range []string{`"room is stuck" room=slow after_tick=99`, `"overlong tick" room=slow tick=100`} {
			if strings.Count(r.log.String(), want) != 1 {
				t.Errorf("the log lacks one %s", want)
			}
		}
	})
}
