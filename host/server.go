package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
)

// Server serves many rooms, each on a goroutine of its own. Its methods are safe for
// concurrent use.
type Server struct {
	cfg         Config
	log         *slog.Logger
	gate        *session.Gate
	keys        keyRing
	advertised  []token.Endpoint
	network     shaped.Network
	simulated   atomic.Bool               // network has been set, and so queues what it reads
	sockets     atomic.Pointer[[]*socket] // which grow if the port comes late
	lostSockets atomic.Int64
	memory      transport.Memory
	local       *transport.MemoryEnd
	web         *web        // nil without Listen
	strays      strayTokens // for Serve's goroutine
	oneRoom     bool        // the server ends with its room

	// life ends when the server has stopped, and with it the rooms' slow work.
	life    context.Context
	end     context.CancelFunc
	claimed atomic.Bool
	started chan struct{}
	// hurry ends when the server should stop with no drain.
	hurry    context.Context
	stop     context.CancelCauseFunc
	draining atomic.Bool
	// replacing lasts until it has taken over from Config.Replaces. replaced says that another has from it.
	replacing, replaced atomic.Bool

	mu       sync.Mutex
	runners  map[*session.Room]*runner
	retired  Work    // of rooms that have ended
	failures []error // of rooms that lost data, or failed while the server was stopping
}

// ListenAndServe serves one room, on UDP and WebSocket, with development tokens for
// this machine. It returns when ctx ends or the room does, having said goodbye to each
// client. The error is nil unless something failed. With a context that never ends,
// SIGTERM drains the server before it ends the process.
func ListenAndServe(ctx context.Context, addr string, room *tickwire.Room) error {
	s, err := Listen(ctx, addr, Config{})
	if err != nil {
		return err
	}
	if ctx.Done() == nil {
		// Nothing else could stop this server in good order.
		return deferSIGTERM(ctx, func(ctx context.Context) error { return s.serveOne(ctx, room) })
	}
	return s.serveOne(ctx, room)
}

func (s *Server) serveOne(ctx context.Context, room *tickwire.Room) error {
	s.oneRoom = true
	r, err := s.addRoom("", room, s.gate.AddRoom)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	go func() {
		<-r.done
		s.stop(nil)
	}()
	return s.Serve(ctx)
}

// NewServer returns a server with no socket of its own, for local play or for
// Config.Transports alone. It also works in a browser. Call Serve or Close next.
func NewServer(cfg Config) (*Server, error) {
	if cfg.Replaces != "" {
		closeAll(cfg.Transports)
		return nil, errors.New("host: Config.Replaces needs a server from Listen")
	}
	return newServer(cfg)
}

func newServer(cfg Config) (*Server, error) {
	s := &Server{
		cfg: cfg, log: cmp.Or(cfg.Log, slog.Default()),
		started: make(chan struct{}), runners: make(map[*session.Room]*runner),
	}
	s.network.Server = true
	s.sockets.Store(new([]*socket))
	if err := errors.Join(s.keys.open(cfg), s.parseAdvertised(), s.SetNet(cfg.Net)); err != nil {
		closeAll(cfg.Transports)
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.hurry, s.stop = context.WithCancelCause(context.Background())
	s.local = s.memory.Listen()
	for _, t := range append([]transport.Transport{s.local}, cfg.Transports...) {
		s.addSocket(t)
	}
	gate := session.GateConfig{
		Now: platform.Now, Wall: time.Now, Rand: rand.Reader, Log: s.log,
		Keys: s.keys.current(), ProtocolID: cfg.ProtocolID, Audience: s.audience(), Decoder: cfg.Decoder,
		Launch: s.launch, Go: func(work func(context.Context)) { go work(s.life) },
		Store: cfg.Store, GoStore: func(write func()) { go write() },
		MaxSessions: cfg.MaxSessions, MaxRooms: cfg.MaxRooms, HandshakeRate: cfg.HandshakeRate,
		EmptyRoomGrace: cfg.EmptyRoomGrace, Timeout: cfg.Timeout,
	}
	if cfg.Open != nil {
		gate.Open = func(name string) (drive.Room, error) {
			room, err := cfg.Open(name)
			if err != nil || room == nil {
				return nil, err
			}
			if _, err := drive.Claim(room); err != nil {
				return nil, err
			}
			return coreOf(room), nil
		}
	}
	s.gate = session.NewGate(gate)
	s.gate.SetOwnKeys(s.ownKeys(gate.Keys))
	return s, nil
}

func closeAll(transports []transport.Transport) {
	var closing sync.WaitGroup
	for _, t := range transports {
		closing.Go(func() { _ = t.Close() }) // nothing more can be done with it
	}
	closing.Wait()
}

// SetNet changes the simulated network before each client, as in Config.Net.
func (s *Server) SetNet(spec string) error {
	err := setNet(&s.network, spec)
	if !s.network.Spec().IsZero() {
		s.simulated.Store(true)
	}
	return err
}

func setNet(network *shaped.Network, text string) error {
	spec, err := netsim.Parse(text)
	if err == nil {
		network.Set(spec)
	}
	return err
}

// Serve runs the server until ctx ends, and then drains it: new players are refused,
// matches get Config.DrainTime to finish and slow work a bounded time, each client is
// told why it was dropped, and recordings are flushed. If a signal ended ctx, a second one
// ends the waiting. The error reports what failed or was lost, such as any recording.
// It also returns once another server has taken over, or this one has failed to; see Config.Replaces.
func (s *Server) Serve(ctx context.Context) error {
	if s.claimed.Swap(true) {
		return errors.New("host: a server can be served only once, and not after Close")
	}
	defer s.end()
	if !s.replacing.Load() {
		s.reopen()
	}
	close(s.started)
	var pumps, takeover sync.WaitGroup
	s.startSockets(&pumps, *s.sockets.Load())
	s.web.serve(s)
	if s.replacing.Load() {
		takeover.Go(func() { s.web.replace(s, &pumps) })
	}

	s.advanceUntil(ctx.Done(), s.hurry.Done(), s.replaced.Load)
	interrupted := ctx.Done()
	if ctx.Err() != nil {
		interrupted = nil // it asked for this drain
	}
	s.windDown(stopRequestOf(ctx))
	s.forward(interrupted)

	err := s.outcome()
	s.stop(nil)
	takeover.Wait()
	s.closeSockets()
	s.web.close()
	pumps.Wait()
	return err
}

func (s *Server) reopen() {
	if err := s.gate.Reopen(); err != nil {
		s.log.Error("some stored rooms were not opened", "err", err)
	}
}

// Store returns Config.Store.
func (s *Server) Store() save.Store { return s.cfg.Store }

// advanceUntil gives the gate its time until a channel closes or done is true.
func (s *Server) advanceUntil(a, b <-chan struct{}, done func() bool) {
	timer, chores := time.NewTimer(0), time.NewTicker(time.Second)
	defer timer.Stop()
	defer chores.Stop()
	for !done() {
		select {
		case <-a:
			return
		case <-b:
			return
		case <-timer.C:
			timer.Reset(s.gate.Advance() - platform.Now())
		case <-chores.C:
			s.reloadKeys()
			s.placeRooms()
			s.reportStuckRooms()
			s.reportStrayTokens()
		}
	}
}
