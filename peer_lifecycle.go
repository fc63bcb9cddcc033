package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

// arrival is all that the simulation learns of a newcomer.
type arrival struct {
	player    string
	roles     token.Role
	data      []byte
	seatCount int
	question  []byte
}

func (a *arrival) write(w *wire.Writer) {
	w.WriteString(a.player)
	w.WriteUvarint(uint64(a.roles))
	w.WriteBytes(a.data)
	w.WriteUvarint(uint64(a.seatCount))
	w.WriteBytes(a.question)
}

func readArrival(r *wire.Reader) (a arrival) {
	a.player = r.ReadString(MaxMessage)
	a.roles = token.Role(r.ReadUvarint())
	a.data = r.ReadBytes(nil, MaxMessage)
	a.seatCount = int(min(r.ReadUvarint(), maxSeats))
	a.question = r.ReadBytes(nil, maxQuestionBytes)
	return a
}

func (r *Room) addPeer(a arrival) *Peer {
	r.lastPeer++
	p := &Peer{arrival: a, room: r, id: r.lastPeer, budget: r.config.Budget}
	p.sight.radius, p.strikes.Policy = r.config.ViewRadius, r.config.Policy
	for i := range a.seatCount {
		seat := &Seat{peer: p, index: i}
		for _, input := range r.inputTypes {
			seat.inputs = append(seat.inputs, input.newSeatInput())
		}
		p.seats = append(p.seats, seat)
	}
	r.peers = append(r.peers, p)
	return p
}

// arrive puts a newcomer, described in r.reader, before the game.
func (r *Room) arrive(s stay) {
	p := r.addPeer(readArrival(&r.reader))
	p.stay, r.byStay[s] = s, p
	if i := slices.IndexFunc(r.conns, func(c *connection) bool { return c.stay == s }); i >= 0 {
		p.conn, r.conns[i].peer = r.conns[i], p
	}
	for _, check := range r.hooks.admit {
		if refusal := check(p); refusal != nil {
			p.decide(nil, refusal)
			return
		}
	}
	if r.joining != nil {
		r.joining.consider(p)
	} else {
		p.decide(nil, nil)
	}
}

// decide admits a peer with an answer, or refuses it.
func (p *Peer) decide(answer []byte, refusal error) {
	switch {
	case p.stage != peerAsking || p.dismissed:
	case refusal != nil:
		p.room.stats.Refused++
		p.dismiss(reasonFor(refusal))
	default:
		p.stage, p.answer = peerLoading, answer
		if p.conn != nil {
			p.conn.welcome()
		}
	}
}

func (p *Peer) join() {
	if p.stage != peerLoading {
		return
	}
	p.stage = peerJoined
	for _, handle := range p.room.hooks.join {
		handle(p)
	}
}

func (p *Peer) goAway() {
	if !p.away {
		p.away = true
		for _, handle := range p.room.hooks.away {
			handle(p)
		}
	}
}

func (p *Peer) comeBack(how Return) {
	if how.Reloaded {
		p.process++
	} else if !p.away {
		return
	}
	p.away = false
	p.room.stats.Resumes++
	for _, handle := range p.room.hooks.back {
		handle(p, how)
	}
}

func (p *Peer) depart(why drive.Goodbye) {
	r := p.room
	joined := p.stage == peerJoined
	p.stage = peerGone
	delete(r.byStay, p.stay)
	if joined {
		for _, handle := range r.hooks.leave {
			handle(p, why)
		}
	}
	held := p.entities
	p.entities = nil
	for _, e := range held {
		if e.owner == p && !e.lent && e.decl.kind != kindSingle {
			r.despawn(e)
			continue
		}
		owner, seat, next, switchTick := e.owner, e.seat, e.nextSeat, e.meta.SwitchTick
		if owner == p {
			owner = nil
		}
		if seat.holder() == p {
			seat = nil
		}
		if next.holder() == p {
			next, switchTick = nil, 0
		}
		r.change(e.id).hold(owner, seat, next, switchTick)
	}
}
