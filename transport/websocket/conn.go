//go:build !js

package websocket

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"

	ws "github.com/coder/websocket"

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
	return hub.Single(Name, newConn(socket, raw)), nil
}

type conn struct{ socket *ws.Conn }

func newConn(socket *ws.Conn, raw net.Conn) conn {
	if secure, ok := raw.(*tls.Conn); ok {
		raw = secure.NetConn()
	}
	if tcp, ok := raw.(*net.TCPConn); ok {
		limitUnsent(tcp)
	}
	return conn{socket}
}

var errTooLarge = errors.New("websocket: a message is larger than a datagram")

func (c conn) Receive(buffer []byte) ([]byte, error) {
	_, message, err := c.socket.Reader(context.Background())
	for n := 0; err == nil; {
		if n == len(buffer) {
			return nil, errTooLarge
		}
		var more int
		more, err = message.Read(buffer[n:])
		if n += more; err == io.EOF { //nolint:errorlint // a wrapped EOF is the connection's, not the message's
			return buffer[:n], nil
		}
	}
	return nil, err
}

func (c conn) Send(data []byte) error {
	return c.socket.Write(context.Background(), ws.MessageBinary, data)
}

func (c conn) Close() { _ = c.socket.CloseNow() }
