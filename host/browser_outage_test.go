//go:build !js

package host_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// Chromium doubles a page's wait for WebTransport with each handshake that failed or was
// abandoned in the last five minutes. There is no WebSocket to fall back on here.
func TestChromiumOutlivesRepeatedOutages(t *testing.T) {
	t.Parallel()
	tab := chromium.Launch(t, chromium.Options{})
	quic, err := webtransport.Listen(t.Context(), "127.0.0.1:0", webtransport.Config{})
	if err != nil {
		t.Fatal(err)
	}
	cable := testenv.NewCable(t)
	r := browserRig{newRig(t, onLocalhost, host.Config{
		Transports: []transport.Transport{quic}, Advertise: []string{"https://" + cable.UDP() + "/"}, Timeout: 5 * time.Second,
	}), tab}
	cable.Connect(r.Addr(), fmt.Sprint("127.0.0.1:", quic.Port()))
	r.Handle("GET /", buildPage(t))
	tab.Do(chromedp.Navigate(r.URL()))
	r.expectPlaying()

	for n := range 4 {
		cable.Outage(12 * time.Second)
		back := time.Now()
		r.expectPlaying()
		t.Logf("outage %d: playing after %v", n+1, time.Since(back))
		time.Sleep(2 * time.Second) // a connection that dies sooner looks like a firewall's work
	}
	if r.joins.Load() != 1 || r.leaves.Load() != 0 {
		t.Errorf("%d joins and %d leaves", r.joins.Load(), r.leaves.Load())
	}
}
