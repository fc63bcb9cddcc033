package sim

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
)

// shortestSleep keeps time moving when a room asks to run again at once.
const shortestSleep = 100 * time.Microsecond

// Room is a *tickwire.Room.
type Room = drive.Holder[drive.Room]

type server struct {
	gate      *session.Gate
	gateTimer timer
	// dead says that the gate's process has crashed.
	dead     *bool
	key      token.Key
	runners  []*runner
	failures []error

	udp, stream socket
	// paths holds the clients' open sockets, by the number that the gate knows.
	paths    map[uint64]*path
	lastPath uint64
	lastHost uint32
}

// runner steps one room.
type runner struct{ timer timer }

func (w *World) openPorts() {
	secure.Fill(w.entropy, w.key[:])
	w.paths = map[uint64]*path{}
	w.udp, w.stream = socket{w, token.UDP}, socket{w, token.WebSocket}
}

// startServer starts a process.
func (w *World) startServer() {
	process := new(bool)
	w.dead = process
	later := func(delay time.Duration, f func()) {
		w.At(w.Now()+delay, func() {
			if !*process {
				f()
			}
		})
	}
	cfg := session.GateConfig{
		Now: w.Now, Wall: w.Wall, Rand: w.entropy, Log: w.cfg.Log,
		Keys: token.Keys{w.key}, Audience: audience(), Decoder: w.cfg.Decoder,
		Launch: w.launch, Seed: w.roomSeed,
		Go:    func(work func(context.Context)) { later(w.cfg.WorkDelay, func() { work(context.Background()) }) },
		Store: w.cfg.Store, GoStore: func(write func()) { later(w.cfg.StoreDelay, write) },
		MaxSessions: w.cfg.MaxSessions, MaxRooms: w.cfg.MaxRooms,
		HandshakeRate: w.cfg.HandshakeRate, EmptyRoomGrace: w.cfg.EmptyRoomGrace,
	}
	if w.cfg.Open != nil {
		cfg.Open = w.open
	}
	w.gate = session.NewGate(cfg)
	w.gateTimer.run = func() { w.clock.set(&w.gateTimer, w.gate.Advance()) }
	w.clock.set(&w.gateTimer, 0)
	if w.cfg.Store != nil {
		later(0, func() { w.failures = append(w.failures, w.gate.Reopen()) })
	}
}

func audience() (all []netip.AddrPort) {
	for _, e := range advertised {
		addr, _ := e.Audience() // they are constants
		all = append(all, addr)
	}
	return all
}

func (w *World) open(name string) (drive.Room, error) {
	room, err := w.cfg.Open(name)
	if err != nil || room == nil {
		return nil, err
	}
	return drive.Core[drive.Room](room), nil
}

// roomSeed does not depend on the order in which rooms open.
func (w *World) roomSeed(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return rand.NewPCG(w.cfg.Seed, h.Sum64()).Uint64()
}

func (w *World) launch(room *session.Room) (wake func()) {
	r := new(runner)
	r.timer.run = func() {
		next, alive := room.Step()
		if alive {
			if next <= w.Now() {
				next = w.Now() + shortestSleep
			}
			w.clock.hasten(&r.timer, next)
			return
		}
		w.clock.cancel(&r.timer)
		w.runners = slices.DeleteFunc(w.runners, func(other *runner) bool { return other == r })
		// An Open that turns a name down is no failure.
		if err := room.Err(); err != nil && (room.Core() != nil || errors.Is(err, drive.RoomFailed)) {
			w.failures = append(w.failures, err)
		}
	}
	w.runners = append(w.runners, r)
	wake = func() { w.clock.hasten(&r.timer, w.Now()) }
	wake()
	return wake
}

// AddRoom serves a room under a name. Clients join "" unless they name another.
func (w *World) AddRoom(name string, room Room) error {
	_, err := w.gate.AddRoom(name, drive.Core(room))
	return err
}

// CloseRoom stops a room, and reports whether there was one of that name.
func (w *World) CloseRoom(name, text string) bool {
	return w.gate.CloseRoom(name, drive.Goodbye{Reason: drive.Shutdown, Text: text})
}

// Rooms lists the open rooms, oldest first.
func (w *World) Rooms() []string {
	var names []string
	for _, r := range w.gate.Rooms() {
		names = append(names, r.Name())
	}
	return names
}

// Drain makes the server refuse new players, while the others play on.
func (w *World) Drain() { w.gate.Drain() }

// Shutdown drains the server and stops its rooms, giving each client the text.
func (w *World) Shutdown(text string) { w.gate.Shutdown(text) }

// Key is the key that the world mints tokens with.
func (w *World) Key() token.Key { return w.key }

// SetKeys makes the server accept tokens from these keys, and mints with the first.
func (w *World) SetKeys(first token.Key, others ...token.Key) {
	w.key = first
	w.gate.SetKeys(append(token.Keys{first}, others...))
}

// Grant mints a grant for this world's server, as a back end would now.
func (w *World) Grant(claims token.Claims, paths Path) (token.Grant, error) {
	m := token.Minter{Key: w.key, Lifetime: w.cfg.TokenLifetime, Now: w.Wall, Rand: w.entropy}
	for i, e := range advertised {
		if paths&(1<<i) != 0 {
			m.Endpoints = append(m.Endpoints, e)
		}
	}
	return m.Mint(claims)
}
