// Package sim runs whole games in virtual time, for tests. A World holds a server
// with its rooms, and clients that each have a simulated network. The handshake,
// the encryption and everything above them are the code that runs in production.
//
// The same seed and the same calls give the same run, byte for byte. A World is
// not safe for concurrent use: every callback runs inside Run, on its goroutine.
//
// Worlds share nothing, so seeds can run in parallel. To play a modified client, set [ClientConfig].Tamper, and to lose
// chosen packets, Filter. To test a store, give [Config] a save.Memory, and call [World.Crash], [World.Restart] or
// [World.Upgrade]. To test host migration, set [PeerConfig].Migration, run until a guest is a [Peer.Standby], and then
// close or kill the host.
//
// # What is not simulated
//
// Code takes no virtual time, so a tick never overruns. Fetching a grant takes none either, and never fails unless the
// test supplies Grant. The work of tickwire.Go runs on the world's goroutine, so it must not wait for the world. A
// simulated WebSocket has no congestion control, and shares no bottleneck with the client's other packets.
package sim

import (
	"encoding/binary"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

// Config describes a World. The zero value is a perfect network.
type Config struct {
	// Seed decides every random choice: losses, keys and the rooms' own seeds.
	Seed uint64
	// Net is the network of each client that names no other. Every client has a
	// link of its own, whose phases and blackouts count from the world's start.
	Net netsim.Spec
	// Open, if set, makes the room that a token names when there is none. Such a
	// room closes once it has been empty for EmptyRoomGrace, 5 s by default.
	Open           func(name string) (*tickwire.Room, error)
	EmptyRoomGrace time.Duration
	// WorkDelay is how long a room's slow work takes. The work itself runs on the
	// world's goroutine, so it must not wait for the world.
	WorkDelay time.Duration
	// Store keeps the rooms that have RoomConfig.Saving, as on a real server; see [World.Crash].
	// Each write to it takes StoreDelay.
	Store      save.Store
	StoreDelay time.Duration
	// Wall is the server's wall clock at the start, by default 1 January 2030.
	Wall time.Time
	// TokenLifetime is token.DefaultLifetime by default.
	TokenLifetime time.Duration
	// Decoder reads tokens' claims, in place of token.Decode.
	Decoder token.Decoder
	// The server's limits, with the defaults of a real one.
	MaxSessions, MaxRooms, HandshakeRate int
	// Log gets rooms' panics and warnings. The default is slog.Default.
	Log *slog.Logger
}

// World is a server, its clients and the networks between them, on one clock.
type World struct {
	cfg   Config
	clock schedule
	// entropy makes keys, and chance picks links' seeds and clients' phases. They
	// are apart so that one more handshake does not change anyone's losses.
	entropy *rand.ChaCha8
	chance  *rand.Rand
	server
	clients []*Client
}

// New returns a world at time zero, with no rooms and no clients.
func New(cfg Config) *World {
	if cfg.Wall.IsZero() {
		cfg.Wall = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], cfg.Seed)
	w := &World{cfg: cfg, entropy: rand.NewChaCha8(seed), chance: rand.New(rand.NewPCG(cfg.Seed, 0))}
	w.openPorts()
	w.startServer()
	return w
}

// TB is the part of testing.TB that Test needs.
type TB interface {
	Cleanup(func())
	Errorf(format string, args ...any)
}

// Test is New for a test. When the test ends the world is closed, and the test
// fails if any room has.
func Test(t TB, cfg Config) *World {
	w := New(cfg)
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Errorf("sim with seed %d: %v", cfg.Seed, err)
		}
	})
	return w
}

// Now is the time since the world began. It is also the server's clock.
func (w *World) Now() time.Duration { return w.clock.now }

// Wall is the wall clock of the server, and of the back end that mints tokens.
func (w *World) Wall() time.Time { return w.cfg.Wall.Add(w.clock.now) }

// StepWall makes that wall clock jump, as when an operator corrects it.
func (w *World) StepWall(d time.Duration) { w.cfg.Wall = w.cfg.Wall.Add(d) }

// Run lets d of virtual time pass.
func (w *World) Run(d time.Duration) {
	end := w.clock.now + d
	for w.clock.step(end) {
	}
}

// RunUntil runs until done returns true, or for limit at most, and reports whether
// it did. It asks after every event, so Now is then the exact moment.
func (w *World) RunUntil(limit time.Duration, done func() bool) bool {
	end := w.clock.now + limit
	for !done() {
		if !w.clock.step(end) {
			return done()
		}
	}
	return true
}

// At calls f when Now reaches t, or at once in the next Run if it has.
func (w *World) At(t time.Duration, f func()) { w.clock.set(&timer{run: f}, t) }

// Every calls f after each interval from now on, until stop is called. It panics
// if the interval is not positive.
func (w *World) Every(interval time.Duration, f func()) (stop func()) {
	if interval <= 0 {
		panic("sim: Every needs a positive interval")
	}
	t := new(timer)
	t.run = func() {
		w.clock.set(t, w.clock.now+interval)
		f()
	}
	w.clock.set(t, w.clock.now+interval)
	return func() { w.clock.cancel(t) }
}

// Clients lists every client that has joined, in order, including the dead.
func (w *World) Clients() []*Client { return w.clients[:len(w.clients):len(w.clients)] }

// Err reports the rooms that have panicked, or failed to stop cleanly.
func (w *World) Err() error { return errors.Join(w.failures...) }

// Close stops every room, which flushes their recordings, and returns Err. Time
// passes only for slow work and for the Store.
func (w *World) Close() error {
	for _, p := range slices.Clone(w.processes) {
		w.stop(p)
	}
	return w.Err()
}

func (w *World) stop(p *process) {
	p.gate.Shutdown("")
	for p.gate.AwaitsWork() {
		w.Run(10 * time.Millisecond)
	}
	p.gate.Abort()
	for len(p.runners) > 0 {
		p.runners[0].timer.run()
		if w.cfg.Store != nil {
			w.Run(time.Millisecond)
		}
	}
}
