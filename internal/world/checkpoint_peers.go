package world

import (
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/token"
)

// This file saves and loads the peers, and their writes.

// savedPeer is followed by its serials, and then by the inputs of each seat.
type savedPeer struct {
	ID, Connection, Roles        uint32
	Player, Data                 string
	Question, Answer             string
	Phase                        uint8
	Bot, Away, Absent, Dismissed bool
	Reason                       uint8
	ReasonText                   string
	Guessed, HasView             bool
	Reloads, Links, WritesLink   uint32
	Fence, LostBefore, LastPress uint64
	Strikes                      string
	LastOrigins                  []uint64 // one for each seat
	LastSerial, WentBackTo       uint64
	WentBack                     bool
	Kept                         []savedMessage
}

type savedMessage struct {
	Type   uint16
	Serial uint64
	Body   string
	Names  []uint64
}

func (s *saver) peer(p *Peer) {
	saved := savedPeer{
		ID: uint32(p.ID), Connection: uint32(p.Connection), Roles: uint32(p.Roles), Player: p.Player, Data: string(p.Data),
		Question: string(p.Question), Answer: string(p.Answer), Phase: uint8(p.Phase),
		Bot: p.Bot, Away: p.Away, Absent: p.Absent, Dismissed: p.Dismissed, Reason: uint8(p.Dismissal.Reason), ReasonText: p.Dismissal.Text,
		Guessed: p.Input.Guessed, HasView: p.Input.HasView, LastPress: p.LastPress,
		Reloads: uint32(p.reloads), Links: uint32(p.links), WritesLink: uint32(p.writes.links), Fence: p.writes.fence, LostBefore: p.writes.lostBefore,
		LastSerial: p.Mail.last, WentBackTo: p.Mail.WentBackTo, WentBack: p.Mail.WentBack,
	}
	if p.strikes != nil {
		strikes := *p.strikes
		strikes.Policy = guard.Policy{}
		saved.Strikes = string(s.pack("strikes", &strikes))
	}
	for _, seat := range p.Seats {
		saved.LastOrigins = append(saved.LastOrigins, seat.lastOrigin)
	}
	for _, m := range p.Mail.Kept {
		saved.Kept = append(saved.Kept, savedMessage{uint16(m.Decl.Index), m.Serial, string(m.Body), m.Names})
	}
	s.Structs.Write(&s.out, &saved)
	p.Mail.Handled.Write(&s.out)
	p.Mail.Sent.Write(&s.out)
	p.SkippedPresses.Write(&s.out)
	for _, seat := range p.Seats {
		for _, in := range seat.Inputs {
			s.out.WriteBool(in.Autopilot)
			s.value(in.Layout, in.Received)
			s.value(in.Layout, in.current)
		}
	}
}

func (l *loader) peer() {
	var saved savedPeer
	l.Structs.Read(&l.in, &saved)
	id := proto.PeerID(saved.ID)
	inOrder := id != 0 && id <= l.lastPeer && (len(l.peers) == 0 || l.peers[len(l.peers)-1].ID < id)
	if !l.check(inOrder && PeerPhase(saved.Phase) < PeerGone && len(saved.LastOrigins) <= proto.MaxSeats) {
		return
	}
	p := l.oldPeers[id]
	if p == nil {
		p = new(Peer)
	}
	*p = Peer{
		Arrival: Arrival{saved.Player, token.Role(saved.Roles), []byte(saved.Data), len(saved.LastOrigins), []byte(saved.Question)},
		World:   l.World, ID: id, Connection: ConnectionID(saved.Connection), Phase: PeerPhase(saved.Phase),
		Bot: saved.Bot, Away: saved.Away, Absent: saved.Absent,
		Dismissed: saved.Dismissed, Dismissal: drive.Goodbye{Reason: drive.Reason(saved.Reason), Text: saved.ReasonText},
		Answer: []byte(saved.Answer), Seats: p.Seats[:min(len(p.Seats), len(saved.LastOrigins))],
		Input: TickInput{Guessed: saved.Guessed, HasView: saved.HasView}, LastPress: saved.LastPress,
		reloads: int(saved.Reloads), links: int(saved.Links),
		writes: peerWrites{links: int(saved.WritesLink), fence: saved.Fence, lostBefore: saved.LostBefore},
	}
	if saved.Strikes != "" {
		p.strikes = new(guard.Strikes)
		_, err := l.handles(nil).Decode([]byte(saved.Strikes), p.strikes)
		l.check(err == nil)
		p.strikes.Policy = l.Policy
	}
	l.mail(p, &saved)
	p.SkippedPresses = proto.ReadSerials(&l.in)
	for i, lastOrigin := range saved.LastOrigins {
		if i == len(p.Seats) {
			p.Seats = append(p.Seats, new(Seat))
		}
		*p.Seats[i] = *l.newSeat(p, i)
		p.Seats[i].lastOrigin = lastOrigin
		l.seatInputs(p.Seats[i])
	}
	l.peers = append(l.peers, p)
	if !p.Bot {
		l.byConnection[p.Connection] = p
	}
}

func (l *loader) mail(p *Peer, saved *savedPeer) {
	p.Mail = Mail{Handled: proto.ReadSerials(&l.in), Sent: proto.ReadSerials(&l.in), WentBack: saved.WentBack, WentBackTo: saved.WentBackTo, last: saved.LastSerial}
	for _, m := range saved.Kept {
		t := l.savedType(uint64(m.Type), proto.KindCommand, proto.KindRequest)
		if t == nil || t.decl == nil {
			continue
		}
		body := []byte(m.Body)
		if t.kind == proto.KindCommand {
			body = l.message(t, 0, body, 0)
		} else if prefix, answered := replyPrefix(body); answered {
			body = l.message(t, 1, body, prefix)
		}
		p.Mail.keep(Message{t.decl, body, m.Names, m.Serial})
	}
	if i := slices.IndexFunc(l.saved, func(t *savedType) bool { return t.kind == proto.KindJoin && t.decl != nil }); i >= 0 {
		p.Question, p.Answer = l.message(l.saved[i], 0, p.Question, 0), l.message(l.saved[i], 1, p.Answer, 0)
	} else {
		p.Question, p.Answer = nil, nil
	}
}

// replyPrefix counts the bits of a reply before its answer, and reports whether it has one.
func replyPrefix(reply []byte) (bits int, answered bool) {
	var r schema.Reader
	r.Reset(reply)
	r.ReadUvarint()
	answered = r.ReadBool()
	return 8*len(reply) - r.Remaining(), answered
}

// seatInputs leaves neutral an input whose type has changed, since the next tick brings another.
func (l *loader) seatInputs(seat *Seat) {
	for _, t := range l.saved {
		if t.kind != proto.KindInput || !l.check(len(t.schemas) == 1) {
			continue
		}
		autopilot := l.in.ReadBool()
		t.schemas[0].ReadRow(&l.in, &l.row)
		t.schemas[0].ReadRow(&l.in, &l.next)
		if t.decl == nil || l.in.Err() != nil {
			continue
		}
		in := &seat.Inputs[t.decl.Ordinal]
		in.Autopilot = autopilot
		if t.same {
			in.Layout.Unpack(in.Received, l.row)
			in.Layout.Unpack(in.recorded, l.row)
			in.Layout.Unpack(in.current, l.next)
		}
	}
}

// savedWrites is followed by each writeLog.
type savedWrites struct {
	// Unclamped has the entities that a pause has left outside their tags, and Written those with a
	// write that waits, in order.
	Unclamped, Written []proto.ID
	Logs               uint32
}

// savedWriteLog is followed by its three values.
type savedWriteLog struct {
	Type             uint16
	Entity           proto.ID
	Owner, Reloads   uint32
	Number, JudgedOn uint64
	Epoch            uint8
	Pending, Asked   bool
	Fields           []loggedField
}

func (s *saver) writes() {
	var saved savedWrites
	var logged []*Entity
	for _, e := range s.touched {
		if t := e.Table; e.Alive && !t.Layout.Equal(e.Clamped(), e.Value) {
			saved.Unclamped = append(saved.Unclamped, e.ID)
		}
	}
	for _, e := range s.written {
		if e.Alive {
			saved.Written = append(saved.Written, e.ID)
		}
	}
	for _, t := range s.Tables {
		for i := 0; t.writes != nil && i < len(t.Entities); i++ {
			if e := t.Entities[i]; e.Alive && e.writeLog != nil && e.writeLog.owner.Phase != PeerGone {
				logged = append(logged, e)
			}
		}
	}
	saved.Logs = uint32(len(logged))
	s.Structs.Write(&s.out, &saved)
	for _, e := range logged {
		c := e.writeLog
		s.Structs.Write(&s.out, &savedWriteLog{
			uint16(e.Table.Decl.Index), e.ID, uint32(c.owner.ID), uint32(c.reloads), c.number, c.judgedOn, c.epoch, c.pending, c.asked, c.fields,
		})
		for _, value := range [...]proto.Value{c.expected, c.sent, c.before} {
			s.value(e.Table.Layout, value)
		}
	}
}

func (l *loader) writes() {
	var saved savedWrites
	l.Structs.Read(&l.in, &saved)
	for i := uint32(0); i < saved.Logs && l.in.Err() == nil; i++ {
		l.writeLog()
	}
	for _, id := range saved.Unclamped {
		if e := l.byID[id]; e != nil {
			l.unclamped = append(l.unclamped, e)
		}
	}
	for _, id := range saved.Written {
		if e := l.byID[id]; e != nil && e.writeLog != nil && e.writeLog.pending {
			owner := e.writeLog.owner
			l.written, owner.writes.pending = append(l.written, e), append(owner.writes.pending, e)
		}
	}
}

func (l *loader) writeLog() {
	var saved savedWriteLog
	l.Structs.Read(&l.in, &saved)
	t := l.savedType(uint64(saved.Type), proto.KindEntity, proto.KindSingle)
	if t == nil || !l.check(len(t.schemas) == 1) {
		return
	}
	var rows [3]schema.Row
	for i := range rows {
		t.schemas[0].ReadRow(&l.in, &rows[i])
	}
	e, owner := l.byID[saved.Entity], l.Peer(proto.PeerID(saved.Owner))
	if t.decl == nil || !t.decl.OwnerWritten || !l.check(e != nil && e.Table.Decl == t.decl && owner != nil && len(saved.Fields) == t.schemas[0].Fields()) {
		return
	}
	if !t.same {
		l.convertWriteLog(t, e, owner, &saved, rows[0])
		return
	}
	c := &writeLog{
		owner: owner, number: saved.Number, reloads: int(saved.Reloads), fields: saved.Fields, epoch: saved.Epoch,
		pending: saved.Pending, asked: saved.Asked, judgedOn: saved.JudgedOn,
	}
	proto.Allocate(e.Table.Layout, &c.expected, &c.sent, &c.before)
	for i, value := range [...]proto.Value{c.expected, c.sent, c.before} {
		e.Table.Layout.Unpack(value, rows[i])
	}
	e.writeLog = c
}

// convertWriteLog keeps, of a type that has changed, when the server last changed each field. The owner
// repeats a write until it has a verdict, and must not undo by that what the server has done since.
func (l *loader) convertWriteLog(t *savedType, e *Entity, owner *Peer, saved *savedWriteLog, expected schema.Row) {
	if e.Owner != owner {
		return
	}
	c, layout := newWriteLog(e), e.Table.Layout
	c.epoch, e.writeLog = saved.Epoch, c
	if !saved.Pending { // or the owner must be able to repeat that write
		c.number, c.reloads = saved.Number, int(saved.Reloads)
	}
	byName, err := schema.NewMapping(t.schemas[0], layout.Schema(), schema.SentFields)
	if err != nil || t.migration != nil { // any field may have been made from any
		for i := range c.fields {
			for _, f := range saved.Fields {
				c.fields[i].ChangedAt = max(c.fields[i].ChangedAt, f.ChangedAt)
			}
		}
		return
	}
	t.mapping.Convert(&l.next, expected, nil)
	layout.Unpack(c.expected, l.next)
	for i, sources := range byName.Sources() {
		for _, source := range sources {
			c.fields[i].ChangedAt = max(c.fields[i].ChangedAt, saved.Fields[source].ChangedAt)
		}
	}
}
