//go:build !js

package sqlstore_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

var (
	echoGame = tickwire.NewGame("echo")
	echo     = tickwire.Command[uint32](echoGame, "echo", tickwire.ReliableOrdered)
)

func openEcho(string) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(echoGame, tickwire.RoomConfig{Saving: true, ResumeWindow: testenv.Patience})
	if err == nil {
		echo.Handle(room, func(from *tickwire.Peer, n uint32) { _ = echo.SendTo(from, n) })
	}
	return room, err
}

type server struct {
	*host.Server
	result func() error
}

func startServer(t *testing.T, addr string, store save.Store, replaces string) server {
	s, err := host.Listen(t.Context(), addr, host.Config{
		Open: openEcho, Store: store, Replaces: replaces, Timeout: testenv.Patience, Log: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	served := make(chan error, 1)
	go func() { served <- s.Serve(context.Background()) }()
	t.Cleanup(func() { _ = s.Close() })
	return server{s, sync.OnceValue(func() error { return <-served })}
}

// talker sends a number each frame, and checks that each comes back once.
type talker struct {
	*tickwire.Client
	t                      *testing.T
	sent, echoed, restores uint32
}

func newTalker(t *testing.T, s server) *talker {
	dialer := host.Dialer{ConnectTimeout: testenv.Patience, Timeout: testenv.Patience}
	client, err := dialer.Dial(t.Context(), echoGame, host.SourceFunc(func(context.Context) (token.Grant, error) {
		return s.Grant(token.Claims{Room: "lobby"})
	}))
	check(t, err)
	t.Cleanup(func() { client.Close() })
	p := &talker{Client: client, t: t}
	echo.Receive(client, func(n uint32) {
		if n != p.echoed {
			t.Errorf("got number %d, want %d", n, p.echoed)
		}
		p.echoed++
	})
	client.OnRestore(func(r tickwire.Restore) {
		if p.restores++; r.WentBack {
			t.Errorf("the room went back to tick %d", r.Tick)
		}
	})
	p.expectRestores(0)
	return p
}

func (p *talker) expectRestores(count uint32) {
	p.t.Helper()
	goal := p.sent + 3
	testenv.Eventually(p.t, "the player is heard", func() bool {
		if p.sent-p.echoed < 100 && echo.Send(p.Client, p.sent) == nil {
			p.sent++
		}
		p.Update()
		check(p.t, p.Err())
		if p.restores < count {
			goal = p.sent + 1
		}
		return p.echoed >= goal
	})
}

// fickleStore fails so many claims of the room.
type fickleStore struct {
	save.Store
	failures, failed atomic.Int32
}

func (s *fickleStore) Claim(ctx context.Context, room string) (save.Claim, error) {
	if room == "lobby" && s.failed.Add(1) <= s.failures.Load() {
		return nil, errors.New("the database is restarting")
	}
	return s.Store.Claim(ctx, room)
}

func expectOnlyTheRoom(t *testing.T, store save.Store) {
	testenv.Eventually(t, "the handover leaves nothing in the store", func() bool {
		claimed, _ := store.Claimed(t.Context())
		claimed = slices.DeleteFunc(claimed, func(name string) bool { return strings.HasPrefix(name, "tickwire:secrets:") })
		return slices.Equal(claimed, []string{"lobby"})
	})
}

func TestAnUpgradeGoesThroughADatabaseThatFalters(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, source string) {
		old := startServer(t, "localhost:"+testenv.FreePort(t), openSaves(t, source, "eu1"), "")
		p := newTalker(t, old)
		store := &fickleStore{Store: openSaves(t, source, "eu2")}
		store.failures.Store(2)
		startServer(t, "localhost:0", store, old.Addr())
		p.expectRestores(1)
		expectOnlyTheRoom(t, store)
		check(t, old.result())
	})
}

func TestPlayersGetBackToANewServerThatStoppedBeforeItClaimedTheirRoom(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, source string) {
		old := startServer(t, "localhost:"+testenv.FreePort(t), openSaves(t, source, "eu1"), "")
		p := newTalker(t, old)
		store := &fickleStore{Store: openSaves(t, source, "eu2")}
		store.failures.Store(1 << 30)
		next := startServer(t, "localhost:"+testenv.FreePort(t), store, old.Addr())
		testenv.Eventually(t, "the new server has won", func() bool { return store.failed.Load() > 0 && len(old.Rooms()) == 0 })
		check(t, next.Close())
		startServer(t, next.Addr(), store.Store, old.Addr())
		p.expectRestores(1)
		expectOnlyTheRoom(t, store)
	})
}

func TestANewServerRestartsThoughTheOldMachineNoLongerAnswers(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, source string) {
		first, second := openSaves(t, source, "eu1"), openSaves(t, source, "eu2")
		old := startServer(t, "localhost:"+testenv.FreePort(t), first, "")
		p := newTalker(t, old)
		target, _ := url.Parse(old.URL())
		forward := httputil.NewSingleHostReverseProxy(target)
		forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
		proxy := httptest.NewServer(forward)
		defer proxy.Close()

		next := startServer(t, "localhost:"+testenv.FreePort(t), second, proxy.URL)
		p.expectRestores(1)
		check(t, errors.Join(old.result(), next.Close()))
		next = startServer(t, next.Addr(), second, proxy.URL)
		p.expectRestores(2)

		// Once it has been replaced in turn, silence there no longer means that the rooms are its own.
		startServer(t, "localhost:0", first, next.Addr())
		p.expectRestores(3)
		check(t, next.result())
		if err := startServer(t, next.Addr(), second, proxy.URL).result(); err == nil || !strings.Contains(err.Error(), "502") {
			t.Errorf("got %v", err)
		}
	})
}
