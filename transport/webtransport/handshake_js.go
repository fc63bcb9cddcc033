package webtransport

import (
	"context"
	"fmt"
	"slices"
	"syscall/js"
	"time"

	"github.com/tickwire/tickwire/internal/browser"
)

// Chromium holds each handshake that fails or is abandoned against the page for five minutes,
// and each doubles its delay before the next, from 10 ms: the twelfth makes it 20 s. So a
// handshake is never abandoned, and after a few failures the rest are spent slowly.
const (
	failureMemory = 5 * time.Minute
	// A handshake fails after 4 s of silence, so these span the default resume window.
	freeFailures = 6
	retrySpacing = 10 * time.Second
)

var (
	// failures has the times of the page's recent ones.
	failures []time.Time
	targets  = map[string]*target{}
)

// target is one URL, with its pins.
type target struct {
	// unclaimed are handshakes under way whose Dial has given up.
	unclaimed []*handshake
	retryAt   time.Time
}

type handshake struct {
	session js.Value
	done    chan struct{}
	err     error
}

// connect returns a session that is ready.
func connect(ctx context.Context, url string, hashes [][]byte) (js.Value, error) {
	key := fmt.Sprintf("%s %x", url, hashes)
	if targets[key] == nil {
		targets[key] = new(target)
	}
	t := targets[key]
	h, err := t.claim(ctx, url, hashes)
	if err != nil {
		return js.Undefined(), err
	}
	select {
	case <-h.done:
	case <-ctx.Done():
	}
	select {
	case <-h.done:
		return h.session, h.err
	default:
		t.unclaimed = append(t.unclaimed, h)
		return js.Undefined(), ctx.Err()
	}
}

// claim takes over a handshake that is under way, or starts one when that is due.
func (t *target) claim(ctx context.Context, url string, hashes [][]byte) (*handshake, error) {
	if len(t.unclaimed) > 0 {
		h := t.unclaimed[0]
		t.unclaimed = t.unclaimed[1:]
		return h, nil
	}
	if wait := time.Until(t.retryAt); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	h := &handshake{done: make(chan struct{})}
	if err := browser.Try(func() { h.session = js.Global().Get("WebTransport").New(url, options(hashes)) }); err != nil {
		return nil, err
	}
	h.session.Get("closed").Call("catch", ignore)
	go t.await(context.WithoutCancel(ctx), h)
	return h, nil
}

func (t *target) await(ctx context.Context, h *handshake) {
	defer close(h.done)
	started := time.Now()
	_, h.err = browser.Await(ctx, h.session.Get("ready"))
	if h.err != nil {
		failures = slices.DeleteFunc(failures, func(at time.Time) bool { return time.Since(at) > failureMemory })
		failures = append(failures, time.Now())
		if len(failures) >= freeFailures {
			t.retryAt = started.Add(retrySpacing)
		}
	}
	if i := slices.Index(t.unclaimed, h); i >= 0 {
		t.unclaimed = slices.Delete(t.unclaimed, i, i+1)
		h.session.Call("close")
	}
}

func options(hashes [][]byte) map[string]any {
	all := map[string]any{"requireUnreliable": true, "congestionControl": "low-latency"}
	var pins []any
	for _, hash := range hashes {
		pins = append(pins, map[string]any{"algorithm": "sha-256", "value": browser.Bytes(hash)})
		all["serverCertificateHashes"] = pins
	}
	return all
}
