package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// connectTime is how long the last clients have to connect to the taker.
	connectTime = 2 * time.Second
	// leastPatience and patiencePerRoom are for Giver.patience.
	leastPatience, patiencePerRoom = 2 * time.Second, 10 * time.Millisecond
	// joinTime is how long a player who has been sent to the giver takes to arrive.
	joinTime = time.Second
	// givenFor outlasts the tokens that send players here for a room that has moved.
	givenFor = 10 * time.Minute
)

var errRoomMoved = drive.Goodbye{Reason: drive.Shutdown, Text: "the room is moving to another server"}

type giverPhase uint8

const (
	awaitingAsk giverPhase = iota
	offered
	announced // clients are connecting to the taker
	stopping  // rooms are writing their last records
	cut       // the taker may decide
	reclaimed // so may this side, which has lost patience
	gave      // or kept; only the register is left to remove
)

// Giver is the side of a handover that has the rooms.
type Giver struct {
	gate  *Gate
	link  Link
	phase giverPhase
	since time.Duration
	// all says that the whole server is moving, with any room that opens before the cut.
	all   bool
	rooms []*Room
	// next is where the clients are to go.
	next destination
	// awaited has the sessions that the taker knows of, which a newcomer's is not.
	awaited  map[uint64]bool
	register register
	cause    error
}

// Give answers a Taker.
func (g *Gate) Give(link Link) *Giver {
	g.lock()
	defer g.mu.Unlock()
	v := &Giver{gate: g, link: link, since: g.now, register: register{gate: g}}
	g.handovers = append(g.handovers, v)
	return v
}

// Receive implements Side.
func (v *Giver) Receive(s Signal) {
	g := v.gate
	g.lock()
	defer g.mu.Unlock()
	switch {
	case s.Step == stepAsk && v.phase == awaitingAsk:
		v.offer(s.Rooms)
	case s.Step == stepReady && v.phase == offered:
		v.announce(s)
	case s.Step == stepTaken && v.phase == cut:
		v.give()
		v.register.remove()
	case s.Step == stepFailed && v.phase <= cut:
		wasCut := v.phase == cut
		v.keep(errors.New(s.Failure))
		if wasCut {
			v.register.remove()
		}
	}
	g.tendHandovers()
}

// Fail implements Side.
func (v *Giver) Fail(err error) {
	v.gate.lock()
	defer v.gate.mu.Unlock()
	v.callOff(err)
	v.gate.tendHandovers()
}

func (v *Giver) enter(phase giverPhase) { v.phase, v.since = phase, v.gate.now }

func (v *Giver) offer(names []string) {
	g := v.gate
	v.all = len(names) == 0
	if err := v.check(names); err != nil {
		v.callOff(err)
		return
	}
	if v.all {
		g.giver = v
	}
	for _, r := range g.rooms {
		if g.isOpen(r) && (v.all || slices.Contains(names, r.name)) {
			v.add(r)
		}
	}
	v.enter(offered)
	v.link.Send(Signal{Step: stepOffer, Rooms: namesOf(v.rooms)})
}

func (v *Giver) check(names []string) error {
	g := v.gate
	switch {
	case g.cfg.Store == nil:
		return errNoStore
	case g.giver != nil || g.taker != nil:
		return errors.New("another handover is under way")
	}
	if v.all {
		names = namesOf(slices.DeleteFunc(slices.Clone(g.rooms), func(r *Room) bool { return !g.isOpen(r) }))
	}
	for _, name := range names {
		switch r := g.byName[name]; {
		case r == nil:
			return noSuchRoom(name)
		case r.giver != nil || r.stage() != staying:
			return fmt.Errorf("room %q is already being handed over", name)
		case r.core != nil && !r.restorable:
			return errCannotSave(name)
		}
	}
	return nil
}

func errCannotSave(room string) error {
	return fmt.Errorf("room %q cannot be handed over, as it was made without RoomConfig.Saving", room)
}

func (v *Giver) add(r *Room) { r.giver, v.rooms = v, append(v.rooms, r) }

func namesOf(rooms []*Room) (names []string) {
	for _, r := range rooms {
		names = append(names, r.name)
	}
	return names
}

func (v *Giver) announce(s Signal) {
	v.next, v.register.name = destination{s.Endpoints, s.SamePort}, s.Register
	if err := v.next.check(); err != nil || !isReserved(s.Register) {
		v.callOff(errors.Join(errors.New("the new server's terms are not valid"), err))
		return
	}
	v.awaited = map[uint64]bool{}
	for _, handle := range s.Sessions {
		v.awaited[handle] = true
	}
	v.enter(announced)
	v.tellClients()
}

// announcement is what the welcomes of its rooms' sessions say.
func (v *Giver) announcement() []byte {
	if v == nil || v.phase < announced || v.next.samePort {
		return nil
	}
	return v.next.append(nil)
}

func (v *Giver) tellClients() {
	for _, s := range v.gate.sessions {
		if !s.ended && string(s.welcome.next) != string(s.room.giver.announcement()) {
			s.standingBy = false
			v.gate.revise(s)
		}
	}
}

func (v *Giver) tend() (over bool) {
	waited := v.gate.now - v.since
	switch v.phase {
	case awaitingAsk, offered:
		if waited > stepTimeout {
			v.callOff(errors.New("the new server did not get ready in time"))
		}
	case announced:
		v.awaitClients(waited)
	case stopping:
		v.awaitRooms(waited)
	case cut:
		if waited > v.patience() {
			v.callOff(errors.New("the new server did not take the rooms in time"))
		}
		if i := slices.IndexFunc(v.rooms, func(r *Room) bool { return !v.gate.isOpen(r) }); i >= 0 {
			v.callOff(fmt.Errorf("room %q was closed", v.rooms[i].name))
		}
	}
	switch {
	case v.phase != reclaimed:
	case v.register.verdict == "":
		v.register.propose(stepFailed)
	case v.register.verdict == stepTaken:
		v.give()
	default:
		v.keep(v.cause)
	}
	return v.phase == gave && !v.register.busy
}

// patience is how long it waits for most clients to connect, for its rooms to stop, and for the taker to
// decide. The last two, for which players are held up, together stay within the sessions' timeout.
func (v *Giver) patience() time.Duration {
	return max(leastPatience, v.gate.cfg.Timeout/5*2) + patiencePerRoom*time.Duration(len(v.rooms))
}

// awaitClients picks the moment: one at which no client is between two rooms, no job is running, and no room is closing.
func (v *Giver) awaitClients(waited time.Duration) {
	g := v.gate
	var present, connected, entering int
	for _, s := range g.sessions {
		if s.ended || s.room.giver != v {
			continue
		}
		if s.entersAt != 0 {
			entering++
		}
		if v.awaited[s.welcome.ticket.Handle] && s.conn != nil && g.now-s.heard < suspectAfter && !s.local() {
			present++
			if s.standingBy || v.next.samePort {
				connected++
			}
		}
	}
	working := slices.ContainsFunc(v.rooms, func(r *Room) bool { return r.work.running.Load() > 0 })
	joining := v.next.samePort && g.now < g.joiningUntil
	switch {
	case waited < connectTime && (connected < present || entering > 0 || joining):
	case 2*connected < present && waited < v.patience():
	case 2*connected < present:
		v.callOff(fmt.Errorf("only %d of %d clients could reach the new server at %v; check its Config.Advertise and the firewall", connected, present, v.next.endpoints))
	case (working || slices.ContainsFunc(g.rooms, v.leavesBehind)) && waited < g.workTime:
	default:
		v.enter(stopping)
		for _, r := range v.rooms {
			r.setStage(stopOrdered)
		}
	}
}

// leavesBehind reports whether a stored room is stopping, on a server that is about to be replaced.
func (v *Giver) leavesBehind(r *Room) bool { return v.all && r.journal != nil && !v.gate.isOpen(r) }

func (v *Giver) awaitRooms(waited time.Duration) {
	g := v.gate
	v.rooms = slices.DeleteFunc(v.rooms, func(r *Room) bool {
		closed := r.stage() == staying || !g.isOpen(r)
		if closed {
			r.stay()
		}
		return closed
	})
	// The taker may open any room in the store, so each that is closing must first have said so there.
	late := slices.IndexFunc(g.rooms, func(r *Room) bool {
		return r.giver == v && r.stage() != recorded || v.leavesBehind(r) && !r.closeStored
	})
	switch {
	case late >= 0 && waited > v.patience():
		v.callOff(fmt.Errorf("room %q did not stop and save in time", g.rooms[late].name))
	case late >= 0:
	case len(v.rooms) == 0 && !v.all:
		v.callOff(errors.New("the room has closed"))
	case len(v.rooms) == 0 && len(g.rooms) > 0: // the taker will open what these leave in the store
	default:
		v.enter(cut)
		v.link.Send(Signal{Step: stepCut, Rooms: namesOf(v.rooms)})
	}
}

func (v *Giver) callOff(cause error) {
	switch {
	case v.phase < cut:
		v.link.Send(Signal{Step: stepFailed, Failure: cause.Error()})
		v.keep(cause)
	case v.phase == cut:
		v.cause = cause
		v.enter(reclaimed)
	}
}

func (v *Giver) keep(cause error) {
	for _, r := range v.rooms {
		r.stay()
	}
	v.tellClients()
	v.end(cause)
}

func (v *Giver) give() {
	g := v.gate
	g.draining, g.gaveAll = g.draining || v.all, g.gaveAll || v.all
	notice := v.next.append([]byte{kindMoved})
	for _, s := range g.sessions {
		if !s.ended && s.room.giver == v {
			g.suspendSession(s, notice)
		}
	}
	for _, r := range v.rooms {
		g.given[r.name] = g.now + givenFor
		r.setStage(given)
		g.retireAs(r, interrupted, errRoomMoved)
	}
	if v.all {
		for _, c := range g.conns {
			if !c.gone && c.session == nil && c.goodbye == nil {
				g.disconnect(c) // so that it asks for another grant
			}
		}
	}
	g.joiningUntil = g.now + joinTime
	v.end(nil)
}

func (v *Giver) end(err error) {
	if v.gate.giver == v {
		v.gate.giver = nil
	}
	v.enter(gave)
	v.link.End(err)
}

// All reports whether the taker asked for the whole server. Like the next two, it is for after Link.End.
func (v *Giver) All() bool { return v.all }

// SamePort reports whether it asked for the port too.
func (v *Giver) SamePort() bool { return v.next.samePort }

// Rooms lists those that moved.
func (v *Giver) Rooms() []string { return namesOf(v.rooms) }

// GaveAll reports whether another server has replaced this one.
func (g *Gate) GaveAll() bool {
	g.lock()
	defer g.mu.Unlock()
	return g.gaveAll
}

// shuts reports that no session may enter a room of this name, nor such a room open, because of a handover.
func (g *Gate) shuts(name string) bool {
	if r := g.byName[name]; r != nil {
		return r.giver != nil && r.giver.phase >= stopping
	}
	return g.giver != nil && g.giver.phase >= stopping || g.gaveAll || g.given[name] > 0
}

// defersJoins reports that a new player's request is best left for the port's next owner.
func (g *Gate) defersJoins() bool {
	v := g.giver
	return v != nil && v.next.samePort && (v.phase >= stopping || v.phase == announced && g.now-v.since < connectTime)
}

func (g *Gate) tendHandovers() { g.handovers = slices.DeleteFunc(g.handovers, tender.tend) }
