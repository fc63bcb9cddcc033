package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

const (
	proxyPacketBytes = 65535
	proxyLinkBytes   = 4 << 20   // one client, one direction
	proxyTotalBytes  = 256 << 20 // all together
	// proxyErrorPause keeps a socket that fails on every read from spinning.
	proxyErrorPause = time.Millisecond
)

// proxy forwards UDP through simulated links. Each client gets its own socket
// toward the target, which so tells clients apart as it would without the proxy.
type proxy struct {
	front      *net.UDPConn
	target     *net.UDPAddr
	spec       netsim.Spec
	seed       uint64
	maxClients int
	idle       time.Duration
	log        *slog.Logger
	epoch      time.Time
	workers    sync.WaitGroup

	mu       sync.Mutex // guards what follows, and every flow's links
	flows    map[netip.AddrPort]*proxyFlow
	held     int
	totals   proxyTotals
	warnedAt time.Time
}

type proxyTotals struct {
	Clients     uint64 `json:"clients"`
	PacketsUp   uint64 `json:"packets_up"`
	PacketsDown uint64 `json:"packets_down"`
	Lost        uint64 `json:"packets_lost"`
	OverLimit   uint64 `json:"packets_over_limit"`
	Errors      uint64 `json:"socket_errors"`
}

type proxyFlow struct {
	client netip.AddrPort
	back   *net.UDPConn
	links  [2]*netsim.Link // by direction
	usedAt time.Duration
	wake   chan struct{}
	closed bool
}

// serve runs until ctx ends.
func (p *proxy) serve(ctx context.Context) proxyTotals {
	_ = p.front.SetReadBuffer(4 << 20)
	context.AfterFunc(ctx, func() { _ = p.front.Close() })
	p.read(p.front, func(from netip.AddrPort, packet []byte) {
		if f := p.flowOf(ctx, from); f != nil {
			p.push(f, netsim.Up, packet)
		}
	})
	p.workers.Wait()
	return p.totals
}

// read passes each packet to take, under the lock, until the socket is closed.
func (p *proxy) read(conn *net.UDPConn, take func(from netip.AddrPort, packet []byte)) {
	buf := make([]byte, proxyPacketBytes)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			p.failed(err)
			time.Sleep(proxyErrorPause)
			continue
		}
		p.mu.Lock()
		take(from, buf[:n])
		p.mu.Unlock()
	}
}

func (p *proxy) failed(err error) {
	if err != nil && !errors.Is(err, net.ErrClosed) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.totals.Errors++
		p.warn("socket error; is the program at --to running?", "err", err)
	}
}

func (p *proxy) warn(message string, args ...any) {
	if time.Since(p.warnedAt) >= 5*time.Second {
		p.warnedAt = time.Now()
		p.log.Warn(message, args...)
	}
}

func (p *proxy) flowOf(ctx context.Context, client netip.AddrPort) *proxyFlow {
	if f := p.flows[client]; f != nil {
		return f
	}
	if len(p.flows) >= p.maxClients {
		p.totals.OverLimit++
		p.warn("ignoring a new client; raise --max-clients", "client", client)
		return nil
	}
	back, err := net.DialUDP("udp", nil, p.target)
	if err != nil {
		p.totals.Errors++
		p.warn("cannot open a socket for a new client", "client", client, "err", err)
		return nil
	}
	f := &proxyFlow{client: client, back: back, usedAt: time.Since(p.epoch), wake: make(chan struct{}, 1)}
	cfg := netsim.Config{Seed: p.seed + p.totals.Clients, Start: f.usedAt, MaxBytes: proxyLinkBytes}
	f.links[netsim.Up], f.links[netsim.Down] = netsim.NewPair(p.spec, cfg)
	p.flows[client] = f
	p.totals.Clients++
	p.workers.Go(func() { p.read(back, func(_ netip.AddrPort, packet []byte) { p.push(f, netsim.Down, packet) }) })
	p.workers.Go(func() { p.deliver(ctx, f) })
	return f
}

func (p *proxy) push(f *proxyFlow, dir netsim.Direction, packet []byte) {
	link := f.links[dir]
	f.usedAt = time.Since(p.epoch)
	if f.closed || p.held+len(packet) > proxyTotalBytes {
		p.totals.OverLimit++
		return
	}
	held, overflowed := link.Bytes(), link.Stats().Overflowed
	if arrives := link.Push(f.usedAt, packet); link.Stats().Overflowed > overflowed {
		p.totals.OverLimit++
	} else if !arrives {
		p.totals.Lost++
	}
	p.held += link.Bytes() - held
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// deliver sends a flow's packets as they fall due, and closes it once it is idle.
func (p *proxy) deliver(ctx context.Context, f *proxyFlow) {
	defer f.back.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		packet, dir, wait, open := p.take(f)
		switch {
		case !open:
			return
		case wait > 0:
			timer.Reset(wait)
			select {
			case <-timer.C:
			case <-f.wake:
			case <-ctx.Done():
			}
		case dir == netsim.Up:
			_, err := f.back.Write(packet)
			p.failed(err)
		default:
			_, err := p.front.WriteToUDPAddrPort(packet, f.client)
			p.failed(err)
		}
	}
}

// take returns a packet that is due, or else how long to wait.
func (p *proxy) take(f *proxyFlow) (packet []byte, dir netsim.Direction, wait time.Duration, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Since(p.epoch)
	next, busy := f.usedAt+p.idle, false
	for d, link := range f.links {
		if due, ok := link.Next(); ok && (!busy || due < next) {
			next, dir, busy = due, netsim.Direction(d), true
		}
	}
	if next > now {
		return nil, dir, next - now, true
	}
	if !busy {
		f.closed = true
		delete(p.flows, f.client)
		return nil, dir, 0, false
	}
	packet, _, _ = f.links[dir].Pop(now)
	p.held -= len(packet)
	f.usedAt = now
	if dir == netsim.Up {
		p.totals.PacketsUp++
	} else {
		p.totals.PacketsDown++
	}
	return packet, dir, 0, true
}
