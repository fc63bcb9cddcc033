package host

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
)

const (
	// clientBatch is small, as a tick brings few datagrams and a process may hold
	// thousands of bots.
	clientBatch = 4
	saveEvery   = time.Second
	flushTime   = 100 * time.Millisecond
)

// line is a client's session, with the goroutine that keeps it alive.
type line struct {
	*session.Dialer
	paths *paths
	store *reloadStore
	heard platform.Signal
}

func newLine(d *Dialer, source Source) *line {
	l := &line{heard: platform.NewSignal()}
	l.paths = &paths{dialer: d, source: source, changed: platform.NewSignal(), open: make(map[session.PathID]*path)}
	l.paths.life, l.paths.end = context.WithCancel(context.Background())
	resume := d.Resume
	if resume == nil {
		l.store, resume = openReloadStore(source, func() []byte { return l.ResumeToken() })
	}
	// A Dev's player is part of the store's key, and it would be refused a name in use.
	_, isDev := source.(Dev)
	l.Dialer = session.NewDialer(session.DialerConfig{
		Now: platform.Now, Network: l.paths, Rand: rand.Reader, Resume: resume, ConfirmResume: l.store != nil && !isDev,
		ConnectTimeout: d.ConnectTimeout, Timeout: d.Timeout, Notify: l.heard.Raise,
	})
	l.paths.session = l.Dialer
	return l
}

// Close gives the goodbye a moment to leave, since the program may exit next. That
// takes no time unless a stream has stalled.
func (l *line) Close() {
	carriers := l.paths.carriers()
	l.Dialer.Close()
	l.paths.changed.Raise()
	closed := make(chan struct{})
	go func() {
		closeAll(carriers)
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(flushTime):
	}
}

func (l *line) Linger(step func() (done bool)) { platform.Linger(step, l.Close) }

func (l *line) run() {
	defer l.store.close()
	defer l.paths.end()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for saved := platform.Now(); ; {
		wake, alive := l.Advance()
		if !alive {
			return
		}
		if platform.Now()-saved >= saveEvery {
			saved = platform.Now()
			l.store.save()
		}
		timer.Reset(wake - platform.Now())
		select {
		case <-timer.C:
		case <-l.paths.changed:
		}
	}
}

// paths gives a session its grants and its transports. The session calls it under a
// lock, so whatever may wait, or calls back, runs on a goroutine of its own.
type paths struct {
	dialer  *Dialer
	source  Source
	session *session.Dialer
	changed platform.Signal
	life    context.Context
	end     context.CancelFunc

	mu     sync.Mutex
	open   map[session.PathID]*path
	single [1]transport.Datagram
}

type path struct {
	carrier transport.Transport // nil until it is open
	hangUp  context.CancelFunc
}

func (p *paths) carriers() (all []transport.Transport) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, open := range p.open {
		if open.carrier != nil {
			all = append(all, open.carrier)
		}
	}
	return all
}

func (p *paths) Fetch() {
	go func() {
		p.session.Granted(p.source.Grant(context.WithValue(p.life, tlsKey{}, p.dialer.TLS)))
		p.changed.Raise()
	}()
}

func (p *paths) opener(e token.Endpoint) func(context.Context, token.Endpoint) (transport.Transport, error) {
	d := p.dialer
	local, isLocal := p.source.(memoryDialer)
	switch {
	case isLocal && e.Transport == localEndpoint.Transport:
		return func(context.Context, token.Endpoint) (transport.Transport, error) { return local.dialMemory(), nil }
	case len(d.Only) > 0 && !slices.Contains(d.Only, e.Transport):
		return nil
	case d.Transports[e.Transport] != nil:
		return d.Transports[e.Transport]
	case platform.CanDial(e.Transport):
		return func(ctx context.Context, e token.Endpoint) (transport.Transport, error) {
			return platform.Dial(ctx, e, d.TLS)
		}
	}
	return nil
}

func (p *paths) Dial(id session.PathID, e token.Endpoint) bool {
	open := p.opener(e)
	if open == nil {
		return false
	}
	ctx, hangUp := context.WithCancel(p.life)
	attempt := &path{hangUp: hangUp}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[id] = attempt
	go func() {
		defer hangUp()
		carrier, err := open(ctx, e)
		if err == nil {
			err = p.carry(ctx, id, attempt, p.dialer.network.Wrap(carrier))
		}
		if ctx.Err() == nil {
			p.session.Failed(id, err)
			p.changed.Raise()
		}
	}()
	return true
}

// carry reads a transport until it breaks or ctx ends.
func (p *paths) carry(ctx context.Context, id session.PathID, attempt *path, carrier transport.Transport) error {
	context.AfterFunc(ctx, func() { _ = carrier.Close() })
	p.mu.Lock()
	attempt.carrier = carrier
	p.mu.Unlock()
	p.session.Ready(id)
	p.changed.Raise()
	return transport.Pump(carrier, clientBatch, func(batch []transport.Datagram) {
		at := platform.Now()
		for _, d := range batch {
			p.session.Receive(at, id, d.Data)
		}
	}, nil)
}

func (p *paths) Write(id session.PathID, packet []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if to := p.open[id]; to != nil && to.carrier != nil {
		p.single[0] = transport.Datagram{Data: packet}
		if _, err := to.carrier.Write(p.single[:]); errors.Is(err, transport.ErrClosed) {
			// Closing ends the reader, which reports the failure. Other errors are loss.
			go to.carrier.Close()
			to.carrier = nil
		}
	}
}

func (p *paths) Hangup(id session.PathID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ended := p.open[id]; ended != nil {
		delete(p.open, id)
		ended.hangUp()
	}
}
