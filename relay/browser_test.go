//go:build !js

package relay_test

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/transport/webtransport"
)

func TestBrowserPlaysByWebTransportAndThenByWebSocket(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	tab, quiet := chromium.Launch(t, chromium.Options{}), slog.New(slog.DiscardHandler)
	testenv.DependOnSource(t)
	program := page.New(t.Context(), page.Config{Package: "./testdata/page", Log: quiet})
	must(program.Wait(t.Context()))
	datagrams, err := webtransport.Listen(t.Context(), "localhost:0", webtransport.Config{})
	must(err)
	server, err := relay.Listen(t.Context(), "localhost:0", relay.ServerConfig{
		Config: relay.Config{Log: quiet}, HandlerConfig: relay.HandlerConfig{WebTransport: datagrams},
	})
	must(err)
	server.Handle("/", program)

	session, err := rollback.New(rollback.Game[int32, bool]{Name: "idle", Step: func(s *int32, _ *rollback.Frame[bool]) { *s++ }},
		rollback.Config{InputTimeout: time.Hour})
	must(err)
	match, err := peer.Create(session, peer.Config{Relay: server.Addr(), Listen: "127.0.0.1:0", Timeout: time.Hour, ConnectTimeout: time.Hour})
	must(err)
	var background sync.WaitGroup
	t.Cleanup(func() { background.Wait(); match.Close() })
	background.Go(func() { _ = server.Serve(t.Context()) })
	background.Go(func() {
		for t.Context().Err() == nil && session.Update(false) == nil {
			time.Sleep(16 * time.Millisecond)
		}
	})

	tab.Do(chromedp.Navigate("http://" + server.Addr() + "/#" + match.Code().String()))
	tab.WaitFor(`transport == "webtransport" && confirmed > 60`)
	must(datagrams.Close())
	tab.WaitFor(`transport == "websocket"`)
	tab.WaitFor(fmt.Sprint("confirmed > ", chromium.Eval[int](tab, "confirmed")+60))
}
