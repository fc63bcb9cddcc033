package sim

import (
	"context"
	"errors"
	"hash/fnv"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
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
	// process is the one that new players are sent to. sites has the one at each address, and
	// processes all that may still be running.
	*process
	sites, processes []*process
	upgrade          *Upgrade
	key              token.Key
	failures         []error

	udp, stream socket
	// paths holds the clients' open sockets, by the number that the gate knows.
	paths    map[uint64]*path
	lastPath uint64
	lastHost uint32
}

// process is one run of the server's program.
type process struct {
	gate      *session.Gate
	gateTimer timer
	runners   []*runner
	site      int
	dead      bool
}

// runner steps one room.
type runner struct{ timer timer }

func (w *World) openPorts() {
	secure.Fill(w.entropy, w.key[:])
	w.paths = map[uint64]*path{}
	w.udp, w.stream = socket{w, token.UDP}, socket{w, token.WebSocket}
}

// startServer starts the next process, at the last one's address.
func (w *World) startServer() {
	if w.process == nil {
		w.process, w.sites = new(process), make([]*process, 1)
	}
	p := w.newProcess(w.site, w.cfg.Open)
	w.process, w.sites[p.site] = p, p
	if w.cfg.Store != nil {
		w.reopen(p)
	}
}

func (w *World) reopen(p *process) {
	w.later(p, 0, func() { w.failures = append(w.failures, p.gate.Reopen()) })
}

// later runs f after a delay, unless the process has died.
func (w *World) later(p *process, delay time.Duration, f func()) {
	w.At(w.Now()+delay, func() {
		if !p.dead {
			f()
		}
	})
}

func (w *World) newProcess(site int, open func(string) (*tickwire.Room, error)) *process {
	p := &process{site: site}
	cfg := session.GateConfig{
		Now: w.Now, Wall: w.Wall, Rand: w.entropy, Log: w.cfg.Log,
		Keys: token.Keys{w.key}, Audience: audience(site), Decoder: w.cfg.Decoder,
		Launch: func(room *session.Room) func() { return w.launch(p, room) }, Seed: w.roomSeed,
		Go:    func(work func(context.Context)) { w.later(p, w.cfg.WorkDelay, func() { work(context.Background()) }) },
		Store: w.cfg.Store, GoStore: func(write func()) { w.later(p, w.cfg.StoreDelay, write) },
		MaxSessions: w.cfg.MaxSessions, MaxRooms: w.cfg.MaxRooms,
		HandshakeRate: w.cfg.HandshakeRate, EmptyRoomGrace: w.cfg.EmptyRoomGrace,
	}
	if open != nil {
		cfg.Open = func(name string) (drive.Room, error) {
			room, err := open(name)
			if err != nil || room == nil {
				return nil, err
			}
			return drive.Core[drive.Room](room), nil
		}
	}
	p.gate = session.NewGate(cfg)
	p.gateTimer.run = func() { w.clock.set(&p.gateTimer, p.gate.Advance()) }
	w.clock.set(&p.gateTimer, 0)
	w.processes = append(w.processes, p)
	return p
}

func audience(site int) (all []netip.AddrPort) {
	for _, e := range advertised(site) {
		addr, _ := e.Audience() // they are well formed
		all = append(all, addr)
	}
	return all
}

// roomSeed does not depend on the order in which rooms open.
func (w *World) roomSeed(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return rand.NewPCG(w.cfg.Seed, h.Sum64()).Uint64()
}

func (w *World) launch(p *process, room *session.Room) (wake func()) {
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
		p.runners = slices.DeleteFunc(p.runners, func(other *runner) bool { return other == r })
		// An Open that turns a name down is no failure.
		if err := room.Err(); err != nil && (room.Core() != nil || errors.Is(err, drive.RoomFailed)) {
			w.failures = append(w.failures, err)
		}
	}
	p.runners = append(p.runners, r)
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
	for i, e := range advertised(w.site) {
		if paths&(1<<i) != 0 {
			m.Endpoints = append(m.Endpoints, e)
		}
	}
	return m.Mint(claims)
}
