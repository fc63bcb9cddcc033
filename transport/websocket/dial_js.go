package websocket

import (
	"context"
	"errors"
	"sync"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
	"github.com/tickwire/tickwire/transport"
)

const (
	inboxLimit    = 256
	stateOpen     = 1
	normalClosure = 1000
)

type browserConn struct {
	socket   js.Value
	inbox    *transport.Queue
	handlers map[string]js.Func
	closing  sync.Once
}

// Dial opens a ws:// or wss:// URL. The context bounds the opening only. It waits for
// the browser, so it must not be called from one of the browser's callbacks.
func Dial(ctx context.Context, url string) (transport.Transport, error) {
	server := serverAt(url)
	if err := server.check(ctx); err != nil {
		return nil, err
	}
	conn, err := dial(ctx, url)
	server.record(ctx, err)
	return conn, err
}

func dial(ctx context.Context, url string) (transport.Transport, error) {
	c := &browserConn{inbox: transport.NewQueue(inboxLimit)}
	if err := browser.Try(func() { c.socket = js.Global().Get("WebSocket").New(url) }); err != nil {
		return nil, err
	}
	c.socket.Set("binaryType", "arraybuffer")
	opened := make(chan error, 2)
	buffer := make([]byte, transport.MaxDatagram)
	c.handlers = map[string]js.Func{
		"onopen": browser.Callback(func(js.Value) { opened <- nil }),
		"onclose": browser.Callback(func(js.Value) {
			// A browser does not tell a page why.
			err := errors.New("websocket: " + url + " was refused or closed")
			c.inbox.Close(err)
			opened <- err
		}),
		"onmessage": browser.Callback(func(event js.Value) {
			if data, ok := browser.Copy(buffer, event.Get("data")); ok {
				_ = c.inbox.Push(transport.Addr{}, data) // a full inbox is loss
			}
		}),
	}
	for name, handler := range c.handlers {
		c.socket.Set(name, handler)
	}
	var err error
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *browserConn) Name() string { return name }

func (c *browserConn) Read(batch []transport.Datagram) (int, error) { return c.inbox.Read(batch) }

func (c *browserConn) Write(batch []transport.Datagram) (sent int, err error) {
	if c.socket.Get("readyState").Int() != stateOpen {
		return 0, transport.ErrClosed
	}
	// The browser counts all that the current task has sent as unsent, so the limit
	// must leave room for one frame's burst.
	if c.socket.Get("bufferedAmount").Int() > 4*unsentLimit {
		return 0, transport.ErrDropped
	}
	for _, d := range batch {
		if len(d.Data) > transport.MaxDatagram {
			err = transport.ErrDropped // the server would hang up
			continue
		}
		c.socket.Call("send", browser.Bytes(d.Data))
		sent++
	}
	return sent, err
}

func (c *browserConn) Close() error {
	c.closing.Do(func() {
		for name, handler := range c.handlers {
			c.socket.Set(name, js.Null())
			handler.Release()
		}
		c.socket.Call("close", normalClosure)
		c.inbox.Close(nil)
	})
	return nil
}
