package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
)

// AddRoom launches a room that stays open when it is empty.
func (g *Gate) AddRoom(name string, core drive.Room) (*Room, error) {
	return g.addRoom(name, core, false)
}

// AddPrivateRoom is AddRoom for a room that takes no Unverified token.
func (g *Gate) AddPrivateRoom(name string, core drive.Room) (*Room, error) {
	return g.addRoom(name, core, true)
}

func (g *Gate) addRoom(name string, core drive.Room, private bool) (*Room, error) {
	r := g.newRoom(name, core, private)
	g.lock()
	defer g.mu.Unlock()
	if err := g.checkName(name); err != nil {
		return nil, err
	}
	// A room that cannot be loaded is its caller's error, unless it must wait for its namesake to stop.
	if g.cfg.Store != nil && g.taker == nil && !slices.ContainsFunc(g.rooms, func(other *Room) bool { return other.name == name }) {
		g.mu.Unlock()
		journal, err := r.claim()
		g.lock()
		if err = cmp.Or(err, g.checkName(name)); err != nil {
			return nil, err
		}
		r.journal = journal
	}
	return g.launch(r), nil
}

func (g *Gate) newRoom(name string, core drive.Room, private bool) *Room {
	r := &Room{gate: g, name: name, private: private}
	r.setCore(core)
	return r
}

func (r *Room) setCore(core drive.Room) {
	settings := core.Settings()
	r.core, r.window = core, max(0, settings.ResumeWindow)
	r.restorable = settings.Savable != nil && r.gate.cfg.Store != nil
}

func (g *Gate) isOpen(r *Room) bool { return g.byName[r.name] == r }

func (g *Gate) checkName(name string) error {
	if g.cfg.Store != nil && isReserved(name) {
		return fmt.Errorf("a room's name cannot start with %q, which the store keeps for itself", ReservedPrefix)
	}
	if g.giver != nil && g.shuts(name) {
		return errRoomMoved
	}
	if g.byName[name] != nil {
		return fmt.Errorf("there is already a room named %q", name)
	}
	return g.checkSpace()
}

// CloseRoom stops a room, and reports whether there was one of that name. One that a taker may
// have won already does not count, though it stops if it is kept.
func (g *Gate) CloseRoom(name string, why drive.Goodbye) bool {
	g.lock()
	defer g.mu.Unlock()
	r := g.byName[name]
	if r != nil {
		g.retire(r, why)
	}
	return r != nil && (r.giver == nil || r.giver.phase < cut)
}

// Room returns the open room of that name, or nil.
func (g *Gate) Room(name string) *Room {
	g.lock()
	defer g.mu.Unlock()
	return g.byName[name]
}

// Rooms lists the open rooms, oldest first.
func (g *Gate) Rooms() []*Room {
	g.lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.rooms), func(r *Room) bool { return !g.isOpen(r) })
}

// findRoom returns the room that a new session should join, making it if need be.
func (g *Gate) findRoom(name string) (*Room, error) {
	r := g.byName[name]
	switch {
	case g.draining:
		return nil, errDraining
	case g.shuts(name):
		return nil, errRoomMoved
	case r != nil && r.inbox.backlogged():
		return nil, drive.Goodbye{Reason: drive.Full, Text: "the room is not keeping up"}
	case r != nil:
		return r, nil
	case g.cfg.Open == nil || g.cfg.Store != nil && isReserved(name):
		return nil, noSuchRoom(name)
	}
	if err := g.checkSpace(); err != nil {
		return nil, err
	}
	return g.launch(&Room{name: name, onDemand: true}), nil
}

var errDraining = drive.Goodbye{Reason: drive.Shutdown, Text: "the server takes no new players"}

func noSuchRoom(name string) drive.Goodbye {
	return drive.Goodbye{Reason: drive.NoSuchRoom, Text: fmt.Sprintf("%q", name)}
}

func (g *Gate) checkSpace() error {
	switch {
	case g.draining:
		return errDraining
	case len(g.rooms) >= g.cfg.MaxRooms:
		return drive.Goodbye{Reason: drive.Full, Text: fmt.Sprintf("it has reached its limit of %d rooms", g.cfg.MaxRooms)}
	}
	return nil
}

func (g *Gate) launch(r *Room) *Room {
	r.gate, r.emptySince = g, g.now
	r.work.life, r.work.end = context.WithCancel(context.Background())
	r.seats, r.packet = map[drive.ID]seat{}, make([]byte, 0, secure.MaxPacket)
	g.byName[r.name], g.rooms = r, append(g.rooms, r)
	delete(g.given, r.name)
	if g.giver != nil {
		g.giver.add(r)
	} else if g.taker != nil && r.taker == nil {
		g.taker.hold(r)
	}
	r.inbox.setWake(g.cfg.Launch(r))
	return r
}

// retire takes a room's name away, so that nobody else joins, and has it stop once its
// slow work has settled.
func (g *Gate) retire(r *Room, why drive.Goodbye) { g.retireAs(r, ended, why) }

func (g *Gate) retireAs(r *Room, fate fate, why drive.Goodbye) {
	if g.isOpen(r) {
		delete(g.byName, r.name)
		r.fate = fate
		r.why, r.workDeadline = why, g.now+g.workTime
	}
	if r.taker != nil && r.taker.phase < deciding {
		r.taker.callOff(fmt.Errorf("room %q was closed", r.name))
	}
	if !g.awaitsWork(r) {
		r.inbox.requestStop(r.why)
	}
}

func (g *Gate) tendRoom(r *Room) {
	if !g.isOpen(r) {
		g.retire(r, r.why)
		return
	}
	if g.cfg.Store != nil && r.steps.Load() == 0 { // until it has loaded, nobody knows who is in it
		r.emptySince = g.now
	}
	// An empty room keeps its name while it saves, so that no successor loads too early.
	grace := g.cfg.EmptyRoomGrace
	if r.work.busy() {
		grace += g.workTime
	}
	if r.onDemand && !r.kept && r.stage() == staying && r.members == r.feeds && g.now-r.emptySince >= grace {
		g.retireAs(r, emptied, drive.Goodbye{Reason: drive.Shutdown, Text: "the room was empty"})
		r.inbox.requestStop(r.why)
	}
}

// roomOpened records the resume window of a room that was made on demand.
func (g *Gate) roomOpened(r *Room, core drive.Room) {
	g.lock()
	defer g.mu.Unlock()
	r.setCore(core)
	for _, s := range g.sessions {
		if s.room == r && !s.ended {
			g.revise(s)
		}
	}
}

// roomStopped ends the sessions that a room has left open.
func (g *Gate) roomStopped(r *Room, why drive.Goodbye, err, stopErr error) {
	g.lock()
	defer g.mu.Unlock()
	for _, s := range g.sessions {
		switch {
		case s.room != r || s.ended:
		case r.parting.suspended:
			g.suspendSession(s, nil)
		default:
			g.end(s, why)
		}
	}
	r.err, r.stopErr = err, stopErr
	r.leaveHandover(err)
	if r.panicked {
		g.stats.RoomPanics++
	}
	g.rooms = slices.DeleteFunc(g.rooms, func(other *Room) bool { return other == r })
	r.workDeadline = g.now + g.workTime
	if !g.finishWork(r) {
		g.finishing = append(g.finishing, r)
	}
}
