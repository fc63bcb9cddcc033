package platform

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/websocket"
	"github.com/tickwire/tickwire/transport/webtransport"
)

// TLSConfig is tls.Config, except in a browser, which has no use for one.
type TLSConfig struct{}

// DefaultServer is the server that an empty address means.
func DefaultServer() string {
	if location := js.Global().Get("location"); location.Truthy() {
		return location.Get("origin").String()
	}
	return "localhost:7777"
}

// Fetch returns the status and up to one byte more than MaxAnswer of the body.
func Fetch(ctx context.Context, method, address string, header map[string]string, _ *TLSConfig) (status int, body []byte, err error) {
	headers := make(map[string]any, len(header))
	for name, value := range header {
		headers[name] = value
	}
	abort := js.Global().Get("AbortController").New()
	defer abort.Call("abort") // or the browser would fetch the rest of an answer that is too long
	options := map[string]any{"method": method, "headers": headers, "cache": "no-store", "signal": abort.Get("signal")}
	if ctx.Value(cookiesKey{}) != nil {
		options["credentials"] = "include"
	}
	response, err := browser.Await(ctx, js.Global().Call("fetch", address, options))
	if err != nil {
		return 0, nil, errors.Join(err, errors.New("the server is down, or does not allow this page's origin"))
	}
	body, err = io.ReadAll(io.LimitReader(browser.Body(ctx, response), MaxAnswer+1))
	return response.Get("status").Int(), body, err
}

// CanDial reports whether Dial has a transport of this name.
func CanDial(name string) bool {
	return name == token.WebSocket || name == token.WebTransport && js.Global().Get("WebTransport").Truthy()
}

// Dial opens a transport whose only far end is e, for which CanDial is true.
func Dial(ctx context.Context, e token.Endpoint, _ *TLSConfig) (transport.Transport, error) {
	if e.Transport == token.WebTransport {
		return webtransport.Dial(ctx, e.Address, e.CertHashes...)
	}
	return websocket.Dial(ctx, e.Address)
}

// Resolve fails, as a browser has no UDP.
func Resolve(context.Context, string) ([]netip.AddrPort, error) {
	return nil, errors.ErrUnsupported
}
