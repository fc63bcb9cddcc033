//go:build !js

package websocket

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	ws "github.com/coder/websocket"

	"github.com/tickwire/tickwire/internal/unsent"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/internal/hub"
)

// Dial opens a ws:// or wss:// URL. The context bounds the opening only.
func Dial(ctx context.Context, url string) (transport.Transport, error) {
	return DialWith(ctx, url, nil)
}

// DialWith is Dial with the caller's client, for its own proxy or trusted roots.
func DialWith(ctx context.Context, url string, client *http.Client) (transport.Transport, error) {
	var raw net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { raw = got.Conn }})
	socket, _, err := ws.Dial(ctx, url, &ws.DialOptions{HTTPClient: client})
	if err != nil {
		return nil, err
	}
	return hub.Single(name, newConn(socket, raw)), nil
}

// closeTime is how long the far end has to answer a close frame.
const closeTime = 250 * time.Millisecond

type conn struct {
	socket *ws.Conn
	// raw is nil if the caller's HTTP client hides it.
	raw net.Conn
}

func newConn(socket *ws.Conn, raw net.Conn) conn {
	if secure, ok := raw.(*tls.Conn); ok {
		raw = secure.NetConn()
	}
	limited := unsent.Limit(raw, unsentLimit)
	if tcp, ok := raw.(*net.TCPConn); ok && !limited {
		// This bounds the bytes in flight too, so it leaves room for a round trip's worth.
		_ = tcp.SetWriteBuffer(8 * unsentLimit)
	}
	return conn{socket, raw}
}

var (
	errTooLarge = fmt.Errorf("websocket: %w: it is too large", hub.ErrMalformed)
	errText     = fmt.Errorf("websocket: %w: it is text, not binary", hub.ErrMalformed)
)

func (c conn) Receive(buffer []byte) ([]byte, error) {
	kind, message, err := c.socket.Reader(context.Background())
	if err == nil && kind != ws.MessageBinary {
		c.end(ws.StatusUnsupportedData)
		return nil, errText
	}
	for n := 0; err == nil; {
		space := buffer[n:]
		if len(space) == 0 {
			space = make([]byte, 1) // only another read tells whether the message ends here
		}
		var more int
		more, err = message.Read(space)
		if n += more; n > len(buffer) {
			c.end(ws.StatusMessageTooBig)
			return nil, errTooLarge
		} else if err == io.EOF { //nolint:errorlint // a wrapped EOF is the connection's, not the message's
			return buffer[:n], nil
		}
	}
	return nil, err
}

func (c conn) Send(data []byte) error {
	return c.socket.Write(context.Background(), ws.MessageBinary, data)
}

func (c conn) Close() { c.end(ws.StatusNormalClosure) }

// end makes the closing handshake. Without it a browser reports a failure, and TCP may
// reset and lose the last messages. The library would wait 10 s or more for a far end
// that is silent, and only closing the connection beneath it cuts that short.
func (c conn) end(status ws.StatusCode) {
	if c.raw == nil {
		_ = c.socket.CloseNow()
		return
	}
	defer time.AfterFunc(closeTime, func() { _ = c.raw.Close() }).Stop()
	_ = c.socket.Close(status, "")
}
