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
	inbox           *transport.Queue
	closing         sync.Once
	closed          bool
}

// Dial opens an https:// URL. With hashes, the server's certificate must have one of
// these SHA-256 sums and need not be signed by anyone. The context bounds the opening
// only. Dial waits for the browser, so it must not be called from one of its callbacks.
func Dial(ctx context.Context, url string, hashes ...[]byte) (transport.Transport, error) {
	constructor := js.Global().Get("WebTransport")
	if !constructor.Truthy() {
		return nil, errors.New("webtransport: this browser lacks it, or the page is not on https or localhost")
	}
	options := map[string]any{"requireUnreliable": true, "congestionControl": "low-latency"}
	var pins []any
	for _, hash := range hashes {
		pins = append(pins, map[string]any{"algorithm": "sha-256", "value": browser.Bytes(hash)})
		options["serverCertificateHashes"] = pins
	}
	c := &browserConn{inbox: transport.NewQueue(inboxLimit)}
	if err := browser.Try(func() { c.session = constructor.New(url, options) }); err != nil {
		return nil, err
	}
	c.session.Get("closed").Call("catch", ignore)
	_, err := browser.Await(ctx, c.session.Get("ready"))
	if err == nil {
		err = browser.Try(c.start)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *browserConn) start() {
	datagrams := c.session.Get("datagrams")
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
			_ = c.inbox.Push(transport.Addr{}, data) // a full inbox is loss
		}
		reader.Call("read").Call("then", got, failed)
	})
	reader.Call("read").Call("then", got, failed)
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
			c.writer.Call("write", browser.Bytes(d.Data)).Call("catch", ignore)
			sent++
		}
	}
	return sent, err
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
