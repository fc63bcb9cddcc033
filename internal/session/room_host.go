package session

import (
	"errors"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
)

var errNoSession = errors.New("that client is no longer connected")

// roomHost is the drive.Host that a Room gives its core.
type roomHost struct{ *Room }

func (h roomHost) Seed() (uint64, bool) {
	if h.gate.cfg.Seed == nil {
		return 0, false
	}
	return h.gate.cfg.Seed(h.name), true
}

func (h roomHost) Send(to drive.ID, payload []byte) {
	seat, seated := h.seats[to]
	if !seated {
		return
	}
	if !isPayload(payload) {
		h.unsendable.Add(1)
		return
	}
	switch packet, remote := seat.session.sealPayload(h.packet, h.now, seat.tenure, payload); {
	case packet == nil:
	case h.output != nil:
		h.output(packet, remote)
	default:
		remote.Socket.WriteTo(packet, remote)
	}
}

// withSession runs f under the gate's lock, if the session is still open.
func (h roomHost) withSession(id drive.ID, f func(*Gate, *session) error) error {
	g, s := h.gate, h.seats[id].session
	g.lock()
	defer g.mu.Unlock()
	if s == nil || s.ended {
		return errNoSession
	}
	g.output = h.output
	defer func() { g.output = nil }()
	return f(g, s)
}

func (h roomHost) Close(id drive.ID, why drive.Goodbye) {
	_ = h.withSession(id, func(g *Gate, s *session) error {
		g.end(s, why)
		return nil
	})
	delete(h.seats, id)
}

func (h roomHost) Transfer(id drive.ID, room string) error {
	err := h.withSession(id, func(g *Gate, s *session) error { return g.transfer(s, room) })
	if err == nil {
		delete(h.seats, id)
	}
	return err
}

func (h roomHost) Reopen(id drive.ID) (next drive.ID, ok bool) {
	err := h.withSession(id, func(g *Gate, s *session) error {
		g.moveToRoom(s, h.Room)
		next = s.id
		return nil
	})
	delete(h.seats, id)
	return next, err == nil
}

func (h roomHost) PrepareTransfer(id drive.ID, room string) error {
	return h.withSession(id, func(g *Gate, _ *session) error {
		target, err := g.findRoom(room)
		if err == nil {
			target.emptySince = g.now // so that it waits for this player
		}
		return err
	})
}

func (h roomHost) Shape(id drive.ID, up, down string) error {
	upSpec, err := netsim.ParseUntrusted(up)
	if err != nil {
		return err
	}
	downSpec, err := netsim.ParseUntrusted(down)
	if err != nil {
		return err
	}
	return h.withSession(id, func(g *Gate, s *session) error {
		g.setShape(s, upSpec, downSpec)
		return nil
	})
}

func (h roomHost) Traffic(id drive.ID) (total drive.Traffic) {
	if s := h.seats[id].session; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		total = s.traffic
	}
	return total
}

func (h roomHost) Rooms() []string {
	var names []string
	for _, r := range h.gate.Rooms() {
		names = append(names, r.name)
	}
	return names
}
