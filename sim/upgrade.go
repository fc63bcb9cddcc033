package sim

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/session"
)

var (
	errKilled     = errors.New("the new process was killed")
	errLinkBroken = errors.New("the link between the two processes broke")
)

// UpgradeConfig describes a server's next process.
type UpgradeConfig struct {
	// Rooms are added to it, and Open makes any other. Open is by default the old one's, and is
	// also that of each Restart after a success. A room is made and loaded on trial while the old one
	// still plays, so only its OnRestore says that it has taken over.
	Rooms map[string]Room
	Open  func(name string) (*tickwire.Room, error)
	// SamePort has it end up on the old one's address, where clients cannot connect in advance.
	SamePort bool
	// Delay is how long a message takes between the two, 1 ms by default.
	Delay time.Duration
}

// Upgrade is a handover that [World.Upgrade] began.
type Upgrade struct {
	world    *World
	cfg      UpgradeConfig
	old, new upgradeEnd
	taker    *session.Taker
	// portFree says that the old process has closed its port, for the new one.
	cut, portFree, done bool
	err                 error
}

// upgradeEnd is a session.Link.
type upgradeEnd struct {
	*Upgrade
	process *process
	side    session.Side
	other   *upgradeEnd
}

// Upgrade starts a new process that takes the server's rooms over as the world runs, as with
// host.Config.Replaces. It needs Config.Store. If it succeeds, the world's methods then act on the new
// process. If not, the old one plays on.
func (w *World) Upgrade(cfg UpgradeConfig) *Upgrade {
	if u := w.upgrade; u != nil && !u.done {
		return &Upgrade{done: true, err: errors.New("sim: another upgrade is under way")}
	}
	if cfg.Open == nil {
		cfg.Open = w.cfg.Open
	}
	cfg.Delay = cmp.Or(cfg.Delay, time.Millisecond)
	site, endpoints := len(w.sites), advertised(len(w.sites))
	if cfg.SamePort {
		site, endpoints = w.site, nil
	}
	u, p := &Upgrade{world: w, cfg: cfg}, w.newProcess(site, cfg.Open)
	if !cfg.SamePort {
		w.sites = append(w.sites, p)
	}
	u.old = upgradeEnd{Upgrade: u, process: w.process, other: &u.new}
	u.new = upgradeEnd{Upgrade: u, process: p, other: &u.old}
	u.taker, u.err = p.gate.TakeAll()
	for _, name := range slices.Sorted(maps.Keys(cfg.Rooms)) {
		if u.err == nil {
			_, u.err = p.gate.AddRoom(name, drive.Core(cfg.Rooms[name]))
		}
	}
	if u.err != nil {
		u.done = true
		w.kill(p)
		return u
	}
	w.upgrade = u
	u.old.side, u.new.side = w.gate.Give(&u.old), u.taker
	u.taker.Ask(&u.new, endpoints, cfg.SamePort)
	if w.dead {
		u.died(w.process)
	}
	return u
}

// Done reports whether the new process has the rooms, or never will.
func (u *Upgrade) Done() bool { return u.done }

// Err is why it never will.
func (u *Upgrade) Err() error { return u.err }

// Kill kills the new process. Once that has the rooms, this is [World.Crash].
func (u *Upgrade) Kill() {
	if p := u.new.process; p != nil && !p.dead {
		u.world.kill(p)
	}
}

// CutLink makes the messages between the two processes vanish from now on. Neither is told.
func (u *Upgrade) CutLink() { u.cut = true }

// died tells the other process, as the closing of a connection does.
func (u *Upgrade) died(p *process) {
	switch {
	case u == nil:
	case p == u.new.process:
		if !u.done {
			u.done, u.err = true, errKilled
		}
		u.new.tell(func() { u.old.side.Fail(errLinkBroken) })
	case p == u.old.process:
		u.old.tell(u.taker.GoAlone)
		u.takePort()
	}
}

// tell runs f in the other process, after the link's delay.
func (e *upgradeEnd) tell(f func()) {
	e.world.later(e.other.process, e.cfg.Delay, func() {
		if !e.cut {
			f()
		}
	})
}

func (e *upgradeEnd) Send(s session.Signal) { e.tell(func() { e.other.side.Receive(s) }) }

func (e *upgradeEnd) End(err error) {
	u, w := e.Upgrade, e.world
	switch {
	case e == &u.old && err == nil:
		u.retireOld()
	case e == &u.old:
		e.tell(func() { u.taker.Fail(errLinkBroken) })
	case err != nil:
		u.done, u.err = true, err
		u.exitWhenIdle(e.process)
	default:
		u.done = true
		w.process, w.cfg.Open = e.process, u.cfg.Open
		if u.taker.LeftToStore() {
			w.reopen(e.process)
		}
		u.takePort()
	}
}

func (u *Upgrade) retireOld() {
	if u.cfg.SamePort {
		u.portFree = true
		u.world.closeStreams(u.old.process.site)
		u.takePort()
	}
	u.exitWhenIdle(u.old.process)
}

// takePort gives the new process the address that the old has left, unless it has been restarted since.
func (u *Upgrade) takePort() {
	w, site := u.world, u.new.process.site
	if u.done && u.err == nil && (u.portFree || u.old.process.dead) && w.sites[site] == u.old.process {
		w.sites[site] = u.new.process
	}
}

func (u *Upgrade) exitWhenIdle(p *process) {
	u.world.later(p, 100*time.Millisecond, func() {
		if p.gate.Idle() && (u.cfg.SamePort || !p.gate.Forwarding()) {
			u.world.kill(p)
		} else {
			u.exitWhenIdle(p)
		}
	})
}
