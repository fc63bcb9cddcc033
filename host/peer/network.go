package peer

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/member"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
)

const (
	batchSize = 16
	// How often the machine's own addresses are read again.
	interfacePeriod = 3 * time.Second

	streamDialTimeout = 10 * time.Second
	streamRedialWait  = 500 * time.Millisecond
	streamIdle        = 5 * time.Second
)

// network gives a member its clock, its UDP socket, and its connections to relays.
type network struct {
	member *member.Member
	shape  shaped.Network
	tls    *TLSConfig
	socket transport.Transport // nil in a browser
	bound  netip.AddrPort
	ctx    context.Context
	cancel context.CancelFunc
	wake   platform.Signal
	done   chan struct{}
	// patient keeps looking up relays whose names do not resolve, as a room's host must.
	patient bool

	mu      sync.Mutex
	streams []*relayStream // by Addr.Conn, from 1
	out     [1]transport.Datagram
}

// relayStream is a WebSocket or WebTransport endpoint. It is opened when the node
// first sends to it, and closed when the node has stopped.
type relayStream struct {
	endpoint token.Endpoint
	conn     transport.Transport
	dialing  bool
	waiting  []byte // the newest datagram, while dialing
	used     time.Duration
	opened   time.Duration
	redialAt time.Duration
}

func newNetwork(cfg Config) (*network, error) {
	spec, err := netsim.Parse(cfg.Net)
	if err != nil {
		return nil, err
	}
	socket, bound, err := listen(cfg.Listen)
	if err != nil {
		return nil, err
	}
	p := &network{tls: cfg.TLS, bound: bound, wake: platform.NewSignal(), done: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.shape.Seed = uint64(time.Now().UnixNano())
	p.shape.Set(spec)
	if socket != nil {
		p.socket = p.shape.Wrap(socket)
	}
	return p, nil
}

func (p *network) start(m *member.Member, relays []relayAddress) {
	p.member = m
	if p.socket != nil {
		go p.pump(p.socket, 0)
	}
	if len(relays) > 0 {
		go func() {
			for !p.findRelays(relays) {
				select {
				case <-time.After(resolveAgain):
				case <-p.ctx.Done():
					return
				}
			}
		}()
	}
	go p.run()
}

func (p *network) pump(t transport.Transport, conn uint64) {
	_ = transport.Pump(t, batchSize, func(batch []transport.Datagram) {
		for _, d := range batch {
			from := route.Addr{Conn: conn}
			if conn == 0 {
				from.IP = d.Addr.AddrPort()
			}
			p.member.Receive(from, d.Data)
		}
	}, nil)
}

func (p *network) run() {
	defer close(p.done)
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for tidyAt := platform.Now() + interfacePeriod; ; {
		if platform.Now() >= tidyAt {
			tidyAt = platform.Now() + interfacePeriod
			local := localAddresses(p.bound)
			p.member.With(func(now time.Duration, node *route.Node) { node.SetLocal(now, local) })
			p.closeStreams(platform.Now() - streamIdle)
		}
		wake, alive := p.member.Advance()
		if !alive {
			break
		}
		timer.Reset(min(wake, tidyAt) - platform.Now())
		select {
		case <-timer.C:
		case <-p.wake:
		}
	}
	p.cancel()
	p.closeStreams(route.Never)
	if p.socket != nil {
		_ = p.socket.Close()
	}
}

func (p *network) closeStreams(unusedSince time.Duration) {
	var idle []transport.Transport
	p.mu.Lock()
	for _, s := range p.streams {
		if s.conn != nil && s.used < unusedSince {
			idle, s.conn = append(idle, s.conn), nil
		}
	}
	p.mu.Unlock()
	for _, conn := range idle {
		_ = conn.Close()
	}
}

func (p *network) Now() time.Duration { return platform.Now() }
func (p *network) Wake()              { p.wake.Raise() }

func (p *network) Transmit(to route.Addr, datagram []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if to.Conn == 0 {
		p.write(p.socket, transport.IPAddr(to.IP), datagram)
		return
	}
	s := p.streams[to.Conn-1]
	s.used = platform.Now()
	if s.conn != nil {
		p.write(s.conn, transport.Addr{}, datagram)
		return
	}
	s.waiting = append(s.waiting[:0], datagram...)
	if !s.dialing && s.used >= s.redialAt {
		s.dialing = true
		go p.serveStream(s, to.Conn)
	}
}

func (p *network) Redial(stream route.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.streams[stream.Conn-1]; s.conn != nil && platform.Now()-s.opened >= route.StreamPatience {
		go s.conn.Close()
		s.conn = nil
	}
}

func (p *network) write(t transport.Transport, to transport.Addr, datagram []byte) {
	p.out[0] = transport.Datagram{Addr: to, Data: datagram}
	_, _ = t.Write(p.out[:]) // a failed write is a lost packet
}

func (p *network) serveStream(s *relayStream, number uint64) {
	ctx, cancel := context.WithTimeout(p.ctx, streamDialTimeout)
	conn, err := platform.Dial(ctx, s.endpoint, p.tls)
	cancel()

	p.mu.Lock()
	s.dialing, s.redialAt = false, platform.Now()+streamRedialWait
	wanted := err == nil && p.ctx.Err() == nil
	if wanted {
		conn = p.shape.Wrap(conn)
		s.conn, s.opened = conn, platform.Now()
		p.write(conn, transport.Addr{}, s.waiting)
	}
	p.mu.Unlock()
	if err != nil {
		p.member.With(func(_ time.Duration, node *route.Node) { node.Blame(s.endpoint.String() + ": " + err.Error()) })
		return
	}
	if wanted {
		p.pump(conn, number)
	}
	_ = conn.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.conn == conn {
		s.conn = nil
	}
}

func (p *network) addStream(endpoint token.Endpoint) route.Addr {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The node opens the second when the first stalls.
	p.streams = append(p.streams, &relayStream{endpoint: endpoint}, &relayStream{endpoint: endpoint})
	return route.Addr{Conn: uint64(len(p.streams) - 1)}
}

func (p *network) transportOf(addr route.Addr) string {
	if addr.Conn == 0 {
		return token.UDP
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.streams[addr.Conn-1].endpoint.Transport
}
