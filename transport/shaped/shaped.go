// Package shaped puts a simulated network in front of any transport, in real time.
// Each far end gets a link of its own, and the network can be changed while it runs.
package shaped

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/transport"
)

const (
	inboxLimit = 1024
	// maxPaths bounds the far ends, whose addresses anyone can make up.
	maxPaths   = 4096
	pathBytes  = 1 << 20
	pathExpiry = 30 * time.Second
)

// Network is the conditions that some transports share. The zero value is a perfect
// network, which costs them almost nothing. It is safe for concurrent use.
type Network struct {
	// Seed picks the random choices. Set it before Wrap.
	Seed uint64
	// Server says that the wrapped transports are a server's, so that their writes go
	// down and their reads come up. Set it before Wrap.
	Server bool

	current atomic.Pointer[conditions]
	paths   atomic.Uint64
	started sync.Once
	epoch   time.Time
}

type conditions struct {
	spec  netsim.Spec
	since time.Duration
}

// now is valid once the network has been set.
func (n *Network) now() time.Duration { return time.Since(n.epoch) }

// Set changes the network. The spec's phases and blackouts count from now, and packets
// under way arrive as they would have.
func (n *Network) Set(spec netsim.Spec) {
	if !spec.IsZero() || n.current.Load() != nil {
		n.started.Do(func() { n.epoch = time.Now() })
		n.current.Store(&conditions{spec, n.now()})
	}
}

// Spec returns what was last set.
func (n *Network) Spec() netsim.Spec {
	if c := n.current.Load(); c != nil {
		return c.spec
	}
	return netsim.Spec{}
}

// Wrap returns inner as seen through the network, and takes over closing it. Over a
// transport named "websocket", loss becomes the delay that it would be on a stream.
func (n *Network) Wrap(inner transport.Transport) transport.Transport {
	return &wrapper{network: n, inner: inner, inbox: transport.NewQueue(inboxLimit)}
}

type wrapper struct {
	network *Network
	inner   transport.Transport
	inbox   *transport.Queue
	pumping bool // the reader's alone

	mu     sync.Mutex
	paths  map[transport.Addr]*path
	timer  *time.Timer
	due    time.Duration // when the timer fires, or zero
	closed bool
	next   [1]transport.Datagram
}

type path struct {
	out, in *netsim.Link
	under   *conditions
	used    time.Duration
}

func (w *wrapper) Name() string { return w.inner.Name() }

func (w *wrapper) Read(batch []transport.Datagram) (int, error) {
	if !w.pumping {
		if w.network.current.Load() == nil {
			n, err := w.inner.Read(batch)
			if n == 0 || w.network.current.Load() == nil {
				return n, err
			}
			_, _ = w.push(batch[:n], false) // the network was set during the wait
		}
		w.pumping = true
		go w.pump(max(len(batch), 1))
	}
	return w.inbox.Read(batch)
}

func (w *wrapper) pump(size int) {
	err := transport.Pump(w.inner, size, func(got []transport.Datagram) { _, _ = w.push(got, false) }, nil)
	// What the far end sent before it hung up still arrives.
	w.mu.Lock()
	defer w.mu.Unlock()
	for addr, p := range w.paths {
		w.arrive(addr, p, w.network.now()+pathExpiry)
	}
	w.inbox.Close(err)
}

// Hangup implements transport.Hanger.
func (w *wrapper) Hangup(addr transport.Addr) {
	if connected, ok := w.inner.(transport.Hanger); ok {
		w.mu.Lock()
		defer w.mu.Unlock()
		if p := w.paths[addr]; p != nil {
			w.emit(addr, p, w.network.now()+pathExpiry)
		}
		connected.Hangup(addr)
	}
}

func (w *wrapper) Write(batch []transport.Datagram) (int, error) {
	if w.network.current.Load() == nil {
		return w.inner.Write(batch)
	}
	return w.push(batch, true)
}

func (w *wrapper) push(batch []transport.Datagram, outward bool) (taken int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := w.network.now()
	for _, d := range batch {
		if w.closed {
			return taken, transport.ErrClosed
		}
		p := w.pathTo(d.Addr, at)
		if p == nil {
			err = transport.ErrDropped
			continue
		}
		if taken++; outward {
			p.out.Push(at, d.Data)
		} else {
			p.in.Push(at, d.Data)
		}
		// Delivering here too keeps a hidden tab going, where timers are slowed.
		w.deliver(d.Addr, p, at)
	}
	return taken, err
}

func (w *wrapper) pathTo(addr transport.Addr, at time.Duration) *path {
	c := w.network.current.Load()
	p := w.paths[addr]
	if p == nil {
		if len(w.paths) >= maxPaths {
			return nil
		}
		p = &path{under: c}
		p.out, p.in = netsim.NewPair(c.spec, netsim.Config{
			Seed: w.network.Seed<<20 + w.network.paths.Add(1), Start: c.since,
			Stream: w.inner.Name() == "websocket", MaxBytes: pathBytes,
		})
		if w.network.Server {
			p.out, p.in = p.in, p.out
		}
		if w.paths == nil {
			w.paths = make(map[transport.Addr]*path)
		}
		w.paths[addr] = p
	}
	if p.under != c {
		p.under = c
		p.out.SetSpec(c.since, c.spec)
		p.in.SetSpec(c.since, c.spec)
	}
	p.used = at
	return p
}

// deliver passes on what has arrived by a time, and sets the timer for the rest.
func (w *wrapper) deliver(addr transport.Addr, p *path, at time.Duration) {
	w.arrive(addr, p, at)
	w.emit(addr, p, at)
	due := at + pathExpiry
	for _, link := range [...]*netsim.Link{p.in, p.out} {
		if next, ok := link.Next(); ok {
			due = min(due, next)
		}
	}
	if w.due != 0 && w.due <= due {
		return
	}
	if w.due = due; w.timer == nil {
		w.timer = time.AfterFunc(due-at, w.fire)
	} else {
		w.timer.Reset(due - at)
	}
}

func (w *wrapper) arrive(addr transport.Addr, p *path, at time.Duration) {
	for data, _, ok := p.in.Pop(at); ok; data, _, ok = p.in.Pop(at) {
		_ = w.inbox.Push(addr, data) // a full inbox is loss
	}
}

func (w *wrapper) emit(addr transport.Addr, p *path, at time.Duration) {
	for data, _, ok := p.out.Pop(at); ok; data, _, ok = p.out.Pop(at) {
		w.next[0] = transport.Datagram{Addr: addr, Data: data}
		if _, err := w.inner.Write(w.next[:]); errors.Is(err, transport.ErrClosed) {
			w.closed = true
		}
	}
}

func (w *wrapper) fire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = 0
	at := w.network.now()
	for addr, p := range w.paths {
		if w.closed || at-p.used >= pathExpiry && p.in.Len()+p.out.Len() == 0 {
			delete(w.paths, addr)
		} else {
			w.deliver(addr, p, at)
		}
	}
}

// Close sends at once what is still on its way out, as a real network would deliver
// the goodbyes of a program that has exited.
func (w *wrapper) Close() error {
	w.mu.Lock()
	for addr, p := range w.paths {
		w.emit(addr, p, w.network.now()+pathExpiry)
	}
	if w.closed, w.paths = true, nil; w.timer != nil {
		w.timer.Stop()
	}
	w.mu.Unlock()
	w.inbox.Close(nil)
	return w.inner.Close()
}
