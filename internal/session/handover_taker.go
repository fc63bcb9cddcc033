package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
)

type takerPhase uint8

const (
	awaitingLink takerPhase = iota
	asking
	trying // rooms are loading on trial
	standingBy
	loading // their last records
	deciding
	took // or did not; only the store is left to tidy
)

// Taker is the side of a handover that is to have the rooms. It holds them back until then.
type Taker struct {
	gate  *Gate
	link  Link
	phase takerPhase
	since time.Duration
	// held is every room that waits, and rooms those of them that the giver has.
	held, rooms []*Room
	next        destination
	register    register
	// listed is the rooms that the inheritance names.
	inheritance  inheritance
	listed       []string
	alone, empty atomic.Bool
	cause        error
}

// TakeAll holds back each room that is added or opened from now on, until the taker has ended.
func (g *Gate) TakeAll() (*Taker, error) {
	g.lock()
	defer g.mu.Unlock()
	if g.cfg.Store == nil {
		return nil, errNoStore
	}
	g.taker = g.newTaker()
	return g.taker, nil
}

// TakeRoom adds one room, which waits for the taker to end.
func (g *Gate) TakeRoom(name string, core drive.Room) (*Taker, *Room, error) {
	g.lock()
	defer g.mu.Unlock()
	if g.cfg.Store == nil {
		return nil, nil, errNoStore
	}
	if err := g.checkName(name); err != nil {
		return nil, nil, err
	}
	t, r := g.newTaker(), g.newRoom(name, core, true)
	r.onDemand = true // so that it is what the store says
	t.hold(r)
	return t, g.launch(r), nil
}

func (g *Gate) newTaker() *Taker {
	id := fmt.Sprintf("%016x", randomID(g.cfg.Rand))
	t := &Taker{gate: g, register: register{gate: g, name: registerPrefix + id}}
	t.inheritance.list = register{gate: g, name: listPrefix + id}
	g.handovers = append(g.handovers, t)
	return t
}

func (t *Taker) hold(r *Room) {
	r.taker, t.held = t, append(t.held, r)
	r.setStage(held)
}

// Ask starts the handover. The endpoints are this server's. If it is to have the giver's port, they
// are only those on other ports.
func (t *Taker) Ask(link Link, endpoints []token.Endpoint, samePort bool) {
	t.gate.lock()
	defer t.gate.mu.Unlock()
	if t.phase != awaitingLink { // it was called off
		link.End(t.cause)
		return
	}
	t.link, t.next = link, destination{endpoints, samePort}
	t.enter(asking)
	ask := Signal{Step: stepAsk}
	if t.gate.taker != t {
		ask.Rooms = namesOf(t.held)
	}
	link.Send(ask)
}

func (t *Taker) enter(phase takerPhase) { t.phase, t.since = phase, t.gate.now }

// Receive implements Side.
func (t *Taker) Receive(s Signal) {
	t.gate.lock()
	defer t.gate.mu.Unlock()
	switch {
	case s.Step == stepOffer && t.phase == asking:
		t.enter(trying)
		t.prepare(s.Rooms)
		t.load(s.Rooms, trialOrdered)
	case s.Step == stepCut && t.phase == standingBy:
		t.enter(loading)
		if !slices.Equal(s.Rooms, t.listed) {
			t.prepare(s.Rooms)
		}
		t.load(s.Rooms, loadOrdered)
	case s.Step == stepFailed:
		t.callOff(errors.New(s.Failure))
	}
	t.gate.tendHandovers()
}

// prepare claims the register if it has yet to, and lists the rooms.
func (t *Taker) prepare(rooms []string) {
	store, decision, list := t.gate.cfg.Store, t.register.claim, t.inheritance.list.claim
	t.listed = rooms
	t.register.run(func(ctx context.Context) (err error) {
		if decision == nil {
			if decision, err = store.Claim(ctx, t.register.name); err != nil {
				return err
			}
			if err = decision.Replace(ctx, []byte(undecided)); err != nil {
				return err
			}
			if list, err = store.Claim(ctx, t.inheritance.list.name); err != nil {
				return err
			}
		}
		names, _ := json.Marshal(rooms)
		return list.Replace(ctx, names)
	}, func(err error) {
		t.register.claim, t.inheritance.list.claim = decision, list
		if err != nil {
			t.callOff(err)
		}
	})
}

// Fail implements Side. Once the giver has stopped its rooms, the register alone decides.
func (t *Taker) Fail(err error) {
	t.gate.lock()
	defer t.gate.mu.Unlock()
	if t.phase < loading {
		t.callOff(err)
	}
}

// GoAlone says that the giver's process is gone, so the rooms go on from the store as after a crash.
// If it died before all its clients had learnt of this address, they are left for its restart.
func (t *Taker) GoAlone() {
	g := t.gate
	g.lock()
	defer g.mu.Unlock()
	handles := t.handles()
	stranded := func(handle uint64) bool { return g.expected[handle] == nil || g.expected[handle].conn == nil }
	reached := len(handles) > 0 && !slices.ContainsFunc(handles, stranded)
	switch {
	case t.phase >= loading:
	case t.phase == awaitingLink || t.next.samePort || reached:
		t.rooms = t.held
		t.alone.Store(true)
		t.release()
	default:
		t.callOff(errors.New("the old server died before its clients had the new address"))
	}
}

func (t *Taker) load(names []string, order stage) {
	g := t.gate
	t.rooms = nil
	for _, name := range names {
		r, err := g.findRoom(name)
		if errors.Is(err, drive.NoSuchRoom) || err == nil && r.taker != t {
			err = errors.New("the new server has no such room; add it before Serve, or set Config.Open")
		}
		if err != nil {
			t.callOff(fmt.Errorf("room %q: %w", name, err))
			return
		}
		t.rooms = append(t.rooms, r)
		r.setStage(order)
	}
}

func (t *Taker) tend() (over bool) {
	allLoaded := !slices.ContainsFunc(t.rooms, func(r *Room) bool { return r.stage() != held })
	switch {
	case t.phase == awaitingLink:
	case t.phase == took:
		return t.tidy()
	case t.phase == deciding:
		t.decide()
	case t.gate.now-t.since > stepTimeout:
		t.callOff(errors.New("the handover took too long"))
	case t.phase == trying && allLoaded && !t.register.busy:
		t.enter(standingBy)
		t.link.Send(Signal{Step: stepReady, Endpoints: t.next.endpoints, SamePort: t.next.samePort, Register: t.register.name, Sessions: t.handles()})
	case t.phase == loading && allLoaded && !t.register.busy:
		t.enter(deciding)
		t.register.propose(stepTaken)
	}
	return false
}

// tidy removes the list, and then the register if this side never proposed anything.
func (t *Taker) tidy() (over bool) {
	if t.register.busy || !t.inheritance.tend() {
		return false
	}
	if t.register.claim != nil {
		t.register.remove()
	}
	return !t.register.busy
}

func (t *Taker) handles() (all []uint64) {
	for _, r := range t.rooms {
		for _, ticket := range r.tickets {
			all = append(all, ticket.Handle)
		}
	}
	return all
}

func (t *Taker) decide() {
	switch t.register.verdict {
	case "": // a write that failed may have taken effect
		if t.cause == nil || t.register.busy {
			t.register.propose(stepFailed)
			return
		}
		// It stops as if it had died. The giver asks the register, and a restart finds the list.
		t.inheritance.list.claim = nil
		for _, r := range t.rooms {
			r.claimBy = t.gate.now // so that its clients wait for that restart
		}
		t.abandon(fmt.Errorf("%w, and the store has yet to say who has the rooms; if this server does, its restart opens them", t.cause))
	case stepTaken:
		t.link.Send(Signal{Step: stepTaken})
		t.inheritance.rooms = t.rooms
		t.empty.Store(len(t.rooms) == 0)
		t.release()
	default:
		t.drop(errors.New("the old server stopped waiting, and plays on"))
	}
}

func (t *Taker) callOff(cause error) {
	if t.phase < deciding {
		t.drop(cause)
	} else if t.phase == deciding {
		t.cause = cause
	}
}

// release starts the rooms, but for any that the giver has closed since its trial.
func (t *Taker) release() {
	for _, r := range t.held {
		if r.taker = nil; r.tickets != nil && !slices.Contains(t.rooms, r) {
			t.gate.dropHeld(r)
		} else {
			r.emptySince, r.claimBy = t.gate.now, t.gate.now+claimPatience
			r.setStage(staying)
		}
	}
	t.end(nil)
}

func (t *Taker) drop(cause error) {
	if t.link != nil {
		t.link.Send(Signal{Step: stepFailed, Failure: cause.Error()})
	}
	t.abandon(cause)
}

// abandon is drop with no word to the giver.
func (t *Taker) abandon(cause error) {
	for _, r := range t.held {
		t.gate.dropHeld(r)
	}
	t.gate.draining = t.gate.draining || t.gate.taker == t // the rooms are still another's
	t.end(cause)
}

func (t *Taker) end(err error) {
	if t.gate.taker == t {
		t.gate.taker = nil
	}
	t.cause = err
	t.enter(took)
	if t.link != nil {
		t.link.End(err)
	}
}

// Alone reports whether the taker ended through GoAlone. It is for Link.End, and after it.
func (t *Taker) Alone() bool { return t.alone.Load() }

// LeftToStore reports, as Alone does, that Reopen should follow: the giver had gone, or had no room to
// give, as when it was stopping.
func (t *Taker) LeftToStore() bool { return t.alone.Load() || t.empty.Load() }

func (g *Gate) dropHeld(r *Room) {
	r.taker = nil
	r.setStage(dropped)
	g.retire(r, errRoomMoved)
}
