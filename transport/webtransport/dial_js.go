package webtransport

import (
	"context"
	"errors"
	"sync"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
	"github.com/tickwire/tickwire/transport"
)

const (
	inboxLimit = 256
	// What the browser may hold back for its congestion control.
	unsentLimit  = 32
	unsentMaxAge = 200 // milliseconds
)

// ignore swallows a promise's rejection, which the browser would otherwise log.
var ignore = js.Global().Get("Boolean")

type browserConn struct {
	session, writer js.Value
	datagrams       js.Value
	inbox           *transport.Queue
	closing         sync.Once
	closed          bool
	splitter
	joiner
}

// Dial opens an https:// URL. With hashes, the server's certificate must have one of
// these SHA-256 sums and need not be signed by anyone. The context bounds the opening
// only. Dial waits for the browser, so it must not be called from one of its callbacks.
func Dial(ctx context.Context, url string, hashes ...[]byte) (transport.Transport, error) {
	if !js.Global().Get("WebTransport").Truthy() {
		return nil, errors.New("webtransport: this browser lacks it, or the page is not on https or localhost")
	}
	session, err := connect(ctx, url, hashes)
	if err != nil {
		return nil, err
	}
	c := &browserConn{session: session, inbox: transport.NewQueue(inboxLimit)}
	if err := browser.Try(c.start); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *browserConn) start() {
	datagrams := c.session.Get("datagrams")
	c.datagrams = datagrams
	datagrams.Set("outgoingMaxAge", unsentMaxAge)
	// The specification has renamed these, and browsers differ.
	for _, name := range []string{"outgoingHighWaterMark", "outgoingMaxBufferedDatagrams"} {
		datagrams.Set(name, unsentLimit)
	}
	for _, name := range []string{"incomingHighWaterMark", "incomingMaxBufferedDatagrams"} {
		datagrams.Set(name, inboxLimit)
	}
	if datagrams.Get("createWritable").Truthy() {
		c.writer = datagrams.Call("createWritable").Call("getWriter")
	} else {
		c.writer = datagrams.Get("writable").Call("getWriter")
	}
	c.receive(datagrams.Get("readable").Call("getReader"))
}

// receive starts a chain of reads, each begun by the one before.
func (c *browserConn) receive(reader js.Value) {
	buffer := make([]byte, transport.MaxDatagram)
	var got, failed js.Func
	end := func(cause error) {
		c.closed = true
		c.inbox.Close(cause)
		got.Release()
		failed.Release()
	}
	failed = browser.Callback(func(thrown js.Value) { end(browser.Error(thrown)) })
	got = browser.Callback(func(result js.Value) {
		if result.Get("done").Truthy() {
			end(nil)
			return
		}
		if data, ok := browser.Copy(buffer, result.Get("value")); ok {
			c.deliver(data)
		}
		reader.Call("read").Call("then", got, failed)
	})
	reader.Call("read").Call("then", got, failed)
}

func (c *browserConn) deliver(data []byte) {
	if whole, ok := c.join(data); ok {
		_ = c.inbox.Push(transport.Addr{}, whole) // a full inbox is loss
	}
}

func (c *browserConn) Name() string { return name }

func (c *browserConn) Read(batch []transport.Datagram) (int, error) { return c.inbox.Read(batch) }

func (c *browserConn) Write(batch []transport.Datagram) (sent int, err error) {
	for _, d := range batch {
		room := c.writer.Get("desiredSize")
		switch {
		case c.closed || room.Type() != js.TypeNumber:
			return sent, transport.ErrClosed
		case len(d.Data) > maxDatagram || room.Int() <= -unsentLimit:
			err = transport.ErrDropped
		default:
			c.send(d.Data)
			sent++
		}
	}
	return sent, err
}

// send keeps to maxDatagramSize, which may change. A browser drops what is larger with no error.
func (c *browserConn) send(data []byte) {
	limit := maxHalf
	if size := c.datagrams.Get("maxDatagramSize"); size.Type() == js.TypeNumber {
		limit = max(limit, size.Int())
	}
	first, second := c.split(data, limit)
	c.writer.Call("write", browser.Bytes(first)).Call("catch", ignore)
	if second != nil {
		c.writer.Call("write", browser.Bytes(second)).Call("catch", ignore)
	}
}

func (c *browserConn) Close() error {
	c.closing.Do(func() {
		c.closed = true
		c.inbox.Close(nil)
		// Closing discards unsent datagrams, and the last ones are goodbyes.
		js.Global().Call("setTimeout", c.session.Get("close").Call("bind", c.session), unsentMaxAge)
	})
	return nil
}
