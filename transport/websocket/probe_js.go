package websocket

import (
	"context"
	"errors"
	"strings"
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire/internal/browser"
)

const firstProbeTimeout = 10 * time.Second

// server is what this page has learnt of one URL.
//
// Firefox delays a WebSocket 1.5 times longer for each one to that URL that has failed, up
// to a minute, so retries during an outage would hold up the one after it. A failed HTTP
// request costs nothing. So after a failure, HEAD requests find out when the server is back.
type server struct {
	url string
	// answersProbes is learnt while the server is up. A page's content security policy,
	// or a proxy, may let only WebSockets through.
	answersProbes bool
	down          bool
}

var servers = map[string]*server{}

func serverAt(url string) *server {
	url, _, _ = strings.Cut(url, "?")
	if servers[url] == nil {
		servers[url] = &server{url: url}
	}
	return servers[url]
}

// check returns an error while the server is known to be out of reach.
func (s *server) check(ctx context.Context) error {
	if !s.down || !s.answersProbes || s.probe(ctx) {
		return nil
	}
	// A probe that hangs may be on a dead connection that the browser has kept.
	s.down = ctx.Err() == nil
	return errors.New("websocket: " + s.url + " cannot be reached")
}

// record takes the outcome of a dial. Firefox does not count one that was abandoned.
func (s *server) record(ctx context.Context, err error) {
	s.down = err != nil && ctx.Err() == nil
	if err == nil && !s.answersProbes {
		go func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstProbeTimeout)
			defer cancel()
			s.answersProbes = s.probe(ctx)
		}()
	}
}

func (s *server) probe(ctx context.Context) bool {
	abort := js.Global().Get("AbortController").New()
	defer abort.Call("abort")
	address := s.url
	if rest, ok := strings.CutPrefix(address, "ws"); ok {
		address = "http" + rest
	}
	options := map[string]any{"method": "HEAD", "cache": "no-store", "signal": abort.Get("signal")}
	response, err := browser.Await(ctx, js.Global().Call("fetch", address, options))
	return err == nil && response.Get("ok").Truthy()
}
