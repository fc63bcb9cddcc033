package member

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
)

var hostLeft = drive.Goodbye{Reason: drive.Shutdown, Text: "the host left"}

// RoomConfig sets up a Room.
type RoomConfig struct {
	Name string
	// Go runs slow work elsewhere.
	Go func(work func(context.Context))
	// Seeded makes the room's random choices follow from the member's seed.
	Seeded bool
}

// Room runs a room's core on a star's host. One goroutine calls Step.
type Room struct {
	m     *Member
	inbox mailbox
	core  drive.Room
	cfg   RoomConfig
	// savable is nil unless the room migrates, and inherited unless it has.
	savable   drive.Savable
	inherited *inheritance
	term      uint64

	stage     stage
	writtenAt time.Duration
	guests    map[drive.ID]drive.Who
	shapes    []*shape

	// The member's lock guards the rest. A room is live once it gets the node's sessions.
	live, stopped bool
	locals        map[drive.ID]*line
	lastID        drive.ID
	err           error
}

type stage uint8

const (
	unstarted stage = iota
	running
	// quitting is a room whose host wants to leave, and leaving one whose council knows.
	quitting
	leaving
	// suspended is a room that runs no more here, and may go on elsewhere.
	suspended
)

// shape is a simulated network on one session.
type shape struct {
	id       drive.ID
	up, down *netsim.Link
}

func newRoom(m *Member, term uint64) *Room {
	return &Room{m: m, term: term, guests: map[drive.ID]drive.Who{}, locals: map[drive.ID]*line{}}
}

// Host gives a star's founder its room. It comes before the member's first datagram.
func (m *Member) Host(core drive.Room, cfg RoomConfig) (r *Room) {
	m.With(func(now time.Duration, _ *route.Node) {
		s := m.star
		r = s.room
		r.core, r.cfg, r.live = core, cfg, true
		if s.migration != nil {
			s.council.Found()
			s.roster, s.wake = s.council.Roster(), now
		}
	})
	return r
}

func (r *Room) start(now time.Duration) {
	r.stage = running
	r.core.Start(now, (*host)(r))
	if r.m.star.migration == nil {
		return
	}
	r.savable = r.core.Settings().Savable
	r.savable.Keep(&standbys{room: r})
	if r.inherited == nil {
		return
	}
	if r.inherited.handedOver {
		r.savable.RunAhead() // no other standby has the last record
	}
	r.meetInherited(now)
}

// Step hands the core its events and runs its ticks. It returns when it next wants
// to run, or that the room has stopped.
func (r *Room) Step() (wake time.Duration, alive bool) {
	if r.isStopped() {
		return route.Never, false
	}
	defer func() {
		if panicked := recover(); panicked != nil {
			r.stop(drive.Goodbye{Reason: drive.RoomFailed}, fmt.Errorf("room panicked: %v\n%s", panicked, debug.Stack()))
			wake, alive = route.Never, false
		}
	}()
	now := r.m.Now()
	if r.stage == unstarted {
		r.start(now)
	}
	// The bound keeps a flood from putting off the tick for ever.
	for range 2 * inboxPackets {
		ev, ok := r.inbox.pop()
		if !ok {
			break
		}
		switch {
		case ev.Kind != drive.Closed || ev.From != 0:
			if r.stage != suspended {
				r.handle(ev)
			}
		case ev.Goodbye != hostLeft:
			r.stop(ev.Goodbye, ev.Goodbye)
			return route.Never, false
		case r.savable != nil:
			r.stage = max(r.stage, quitting)
		default:
			r.stop(hostLeft, nil)
			return route.Never, false
		}
	}
	r.releaseShaped(now)
	r.awaitMissing(now)
	now = r.m.Now()
	wake = r.core.Advance(now)
	r.core.Spent(r.m.Now() - now)
	if r.savable != nil && !r.migrate() {
		return route.Never, false
	}
	if r.core.Done() {
		r.stop(drive.Goodbye{Reason: drive.Shutdown}, nil)
		return route.Never, false
	}
	for _, s := range r.shapes {
		if due, ok := s.down.Next(); ok {
			wake = min(wake, due)
		}
	}
	return wake, true
}

func (r *Room) handle(ev drive.Event) {
	switch ev.Kind {
	case drive.Opened, drive.Back:
		ev.Who.Roles |= uint32(token.Player)
		if r.inherited.claim(ev.From) {
			ev.Kind = drive.Back
		} else if ev.Kind == drive.Opened {
			r.guests[ev.From] = ev.Who
		}
	case drive.Closed:
		delete(r.guests, ev.From)
		r.unshape(ev.From)
	case drive.Packet:
		if s := r.shapeOf(ev.From); s != nil {
			s.up.Push(ev.At, ev.Payload)
			return
		}
	}
	r.core.Handle(ev)
}

// Call runs f in a later Step, unless the room has stopped.
func (r *Room) Call(f func()) bool {
	if r.isStopped() {
		return false
	}
	r.inbox.push(drive.Event{Kind: drive.Call, At: r.m.Now(), Func: f})
	return true
}

// Shutdown stops the room in the next Step or, if it migrates, once it has been handed over.
func (r *Room) Shutdown() {
	r.inbox.push(drive.Event{Kind: drive.Closed, At: r.m.Now(), Goodbye: hostLeft})
}

// Err returns why the room stopped, unless that was by Shutdown or the game's choice.
func (r *Room) Err() error {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	return r.err
}

func (r *Room) isStopped() bool {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	return r.stopped
}

func (r *Room) stop(why drive.Goodbye, cause error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			cause = errors.Join(cause, fmt.Errorf("room panicked while stopping: %v", panicked))
		}
		r.m.With(func(time.Duration, *route.Node) {
			r.stopped, r.err = true, cause
			for _, l := range r.locals {
				l.end(why)
			}
			clear(r.locals)
			if s := r.m.star; s.room == r {
				s.close(why, r.stage == suspended)
			}
		})
	}()
	told := why
	if r.stage == suspended {
		// Even if its game has closed it, it must start no work that the standbys lack.
		told = drive.Goodbye{Reason: drive.RoomFailed}
	}
	cause = errors.Join(cause, r.core.Stop(r.m.Now(), told))
}

func (r *Room) send(to drive.ID, payload []byte) {
	r.m.With(func(now time.Duration, _ *route.Node) {
		if l := r.locals[to]; l != nil {
			l.receive(payload)
		} else if s := r.m.star; s.room == r {
			s.send(now, to, r.term, payload)
		}
	})
}

func (r *Room) shapeOf(id drive.ID) *shape {
	for _, s := range r.shapes {
		if s.id == id {
			return s
		}
	}
	return nil
}

func (r *Room) unshape(id drive.ID) {
	// A new slice, since releaseShaped may be walking the old one.
	r.shapes = slices.DeleteFunc(slices.Clone(r.shapes), func(s *shape) bool { return s.id == id })
}

func (r *Room) releaseShaped(now time.Duration) {
	for _, s := range r.shapes {
		for payload, at, ok := s.up.Pop(now); ok; payload, at, ok = s.up.Pop(now) {
			r.core.Handle(drive.Event{Kind: drive.Packet, From: s.id, At: at, Payload: payload})
		}
		for payload, _, ok := s.down.Pop(now); ok; payload, _, ok = s.down.Pop(now) {
			r.send(s.id, payload)
		}
	}
}

// host is the face that a Room shows its core.
type host Room

func (h *host) Name() string         { return h.cfg.Name }
func (h *host) Rooms() []string      { return []string{h.cfg.Name} }
func (h *host) Seed() (uint64, bool) { return h.m.seed, h.cfg.Seeded }

func (h *host) Send(to drive.ID, payload []byte) {
	if s := (*Room)(h).shapeOf(to); s != nil {
		s.down.Push(h.m.Now(), payload)
		return
	}
	(*Room)(h).send(to, payload)
}

func (h *host) Close(id drive.ID, why drive.Goodbye) {
	if h.stage == suspended {
		return // the session may go on elsewhere
	}
	(*Room)(h).unshape(id)
	delete(h.guests, id)
	h.inherited.claim(id)
	h.m.With(func(time.Duration, *route.Node) {
		if l := h.locals[id]; l != nil {
			(*Room)(h).unseat(l)
			l.end(why)
		} else if s := h.m.star; s.room == (*Room)(h) {
			s.dismiss(id, why)
		}
	})
}

func (h *host) Transfer(drive.ID, string) error {
	return errors.New("a player-hosted room has no other room to hand a player to")
}

func (h *host) PrepareTransfer(id drive.ID, room string) error { return h.Transfer(id, room) }

func (h *host) Go(work func(context.Context) (then func())) {
	h.cfg.Go(func(ctx context.Context) {
		defer func() {
			// The room fails, as it would for a panic in a tick, and the game lives on.
			if panicked := recover(); panicked != nil {
				(*Room)(h).Call(func() { panic(panicked) })
			}
		}()
		if then := work(ctx); then != nil {
			(*Room)(h).Call(then)
		}
	})
}

func (h *host) Shape(id drive.ID, up, down string) error {
	upSpec, upErr := netsim.ParseUntrusted(up)
	downSpec, downErr := netsim.ParseUntrusted(down)
	if err := errors.Join(upErr, downErr); err != nil {
		return err
	}
	r, now := (*Room)(h), h.m.Now()
	if up == "" && down == "" {
		r.unshape(id)
		return nil
	}
	s := r.shapeOf(id)
	if s == nil {
		s = &shape{id: id}
		s.up, s.down = netsim.NewPair(netsim.Spec{}, netsim.Config{Seed: uint64(id), Start: now, MaxBytes: 1 << 20})
		r.shapes = append(r.shapes, s)
	}
	s.up.SetSpec(now, upSpec)
	s.down.SetSpec(now, downSpec)
	return nil
}

func (h *host) Traffic(id drive.ID) drive.Traffic {
	h.m.mu.Lock()
	defer h.m.mu.Unlock()
	if l := h.locals[id]; l != nil {
		t := l.traffic
		return drive.Traffic{
			PacketsSent: t.PacketsReceived, BytesSent: t.BytesReceived,
			PacketsReceived: t.PacketsSent, BytesReceived: t.BytesSent,
		}
	}
	return h.m.node.Peer(id).Traffic
}
