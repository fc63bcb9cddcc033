package tickwire

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/guard"
)

// uncommitted is the tick of a change that no snapshot has shown yet.
const uncommitted = math.MaxUint64

// claim is the server's record of one owner's writes to one entity.
type claim struct {
	owner *Peer
	// number is that of the newest write, from the owner's process of that count.
	number  uint64
	process int
	fields  []claimedField
	epoch   uint8

	// pending says that a write is waiting to be judged, and asked that a verdict is owed.
	pending, asked bool
	// judgedOn is the last tick on which a write was judged.
	judgedOn uint64
}

type claimedField struct {
	// changedAt is the tick on which anyone but the owner last changed the field.
	changedAt uint64
	// written says that the newest write holds the field, and base is as in writtenField.
	written bool
	base    uint64
	// taken says that the value is one that the owner wrote on the tick judgedOn.
	taken bool
}

// overruled reports whether the owner wrote the field without knowing of its last change.
func (f *claimedField) overruled() bool { return f.written && f.base < f.changedAt }

func (f *claimedField) change() { f.changedAt, f.taken = uncommitted, false }

// restart gives the claim to an entity's new owner, who must start from a state that shows that.
func (c *claim) restart(e *entity, fields int) {
	*c = claim{owner: e.owner, epoch: e.meta.Epoch, fields: slices.Grow(c.fields[:0], fields)[:fields]}
	for i := range c.fields {
		c.fields[i] = claimedField{changedAt: e.ownedSince}
	}
}

// admit reports whether a write is newer than the last. If so its fields join those of a
// write that is still pending, or replace those of one that is not.
func (c *claim) admit(number uint64) bool {
	c.asked = true
	if c.process != c.owner.process {
		c.process, c.number = c.owner.process, 0
	}
	if number <= c.number {
		return false
	}
	c.number = number
	for i := 0; !c.pending && i < len(c.fields); i++ {
		c.fields[i].written = false
	}
	return true
}

// commit dates the changes that a tick's snapshot is the first to show, and answers the owner.
func (c *claim) commit(e *entity, r *Room) {
	v := &r.verdict
	*v = verdict{id: e.id, number: c.number, tick: r.tick, overruled: v.overruled[:0]}
	for i := range c.fields {
		f := &c.fields[i]
		f.changedAt = min(f.changedAt, r.tick)
		if f.overruled() {
			v.overruled = append(v.overruled, i)
		}
	}
	if c.asked && !c.pending {
		c.asked = false
		r.outgoing.Reset()
		v.write(&r.outgoing)
		_ = c.owner.send(e.decl, r.outgoing.Bytes(), nil) // the owner asks until it hears
	}
}

// peerWrites is how far a peer's writes have got.
type peerWrites struct {
	process int
	fence   uint64
	pending []writtenRecord
}

// inTurn reports whether the commands that a peer sent before a write have been handled.
// One that comes early is dropped, and the client repeats it.
func (p *Peer) inTurn(h writeHeader) bool {
	w := &p.writes
	if w.process != p.process {
		w.process, w.fence = p.process, 0
	}
	if h.ordered {
		w.fence = h.fence
	}
	return h.fence <= w.fence
}

// blameForeignWrite reports a write to another's entity, unless the peer began it before it
// could know of the last one that it lost. An outage can hold such a write up for long.
func (p *Peer) blameForeignWrite(d *declaration, fields []writtenField) {
	var base uint64
	for _, f := range fields {
		base = max(base, f.base)
	}
	// The connection's verdict is recorded.
	if p.conn != nil && base >= p.lostWrittenBefore {
		p.conn.violate(guard.ForeignEntity, "wrote "+d.String()+" that it does not own")
	}
}

// writtenRecord is a record that may have a pending write, seen without its type.
type writtenRecord interface{ judgeWrite() }

// judgeWrites runs on each tick. Until then a newer write takes a pending one's place.
func (r *Room) judgeWrites() {
	r.judge(&r.written)
	for _, p := range r.peers {
		p.writes.pending = p.writes.pending[:0]
	}
}

// judgeWrites runs before anything that the peer did after its pending writes.
func (p *Peer) judgeWrites() { p.room.judge(&p.writes.pending) }

func (r *Room) judge(list *[]writtenRecord) {
	for _, e := range *list {
		e.judgeWrite()
		r.deliverEvents()
	}
	*list = (*list)[:0]
}
