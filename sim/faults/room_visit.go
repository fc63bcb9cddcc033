package faults

import (
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// visit is one process's time in one room, until that is restored.
type visit struct {
	// mappings has one for each type that differs in the client's build.
	mappings map[*wire.Schema]*schema.Mapping

	*process
	in       *watchedRoom
	peer     tickwire.PeerID // zero until the client is welcomed
	slot     int             // among the room's viewers, or -1
	number   int             // among its visits; a slot may pass to another while this client still draws
	applied  uint64
	missed   uint64 // the server's count of inputs
	latest   func(*inspect.Entity)
	up, down ledger
	presses  *pressLedger
	parting  *parting // nil unless the run has kicked or transferred it, or closed its room
}

// arrive starts a visit, which the client will be in once it is welcomed.
func (p *process) arrive(in *watchedRoom) *visit {
	p.coming = &visit{process: p, in: in, slot: -1, number: len(in.byLink)}
	p.coming.latest = p.coming.checkLatest
	return p.coming
}

// follow returns the visit that the client is in, or nil between two.
func (p *process) follow() *visit {
	if p.client.ID() == 0 && p.stay != nil {
		p.stay.checkParting(tickwire.ErrTransferred)
		p.stay, p.leftAt = nil, p.room.run.Now()
	}
	session := p.inside.Session()
	if session == p.session {
		return p.visit
	}
	p.session, p.visit = session, nil
	if session == nil {
		return nil
	}
	v := p.coming
	v.peer, v.presses = p.client.ID(), new(pressLedger)
	if p.stay != nil && p.stay.in.past == v.in.past && p.stay.peer == v.peer {
		v.presses = p.stay.presses
	}
	p.visit, p.stay, p.coming = v, v, nil
	p.droppedAt = 0
	v.checkReturn()
	return v
}

// staysIn reports whether the client's place is in a room, whichever process runs that.
func (p *process) staysIn(w *watchedRoom) bool { return p.stay != nil && p.stay.in.past == w.past }

func (v *visit) String() string { return fmt.Sprintf("%s (peer %d)", v.name, v.peer) }

func (v *visit) note(m *inspect.Message, down bool) {
	if m.Name == "" {
		return
	}
	book, way := &v.up, "from"
	if down {
		book, way = &v.down, "to"
	}
	if !m.Sent {
		v.room.messagesChecked++
	}
	if err := book.note(m, v.room.run.Now()); err != nil {
		v.room.run.fail(Delivery, "%s %v: %v", way, v, err)
	}
}

// drawn follows each Update.
func (v *visit) drawn() {
	v.parting.look(v.client)
	applied := v.inside.Applied()
	if applied == v.applied || v.client.SnapshotTick() == 0 {
		return
	}
	v.applied = applied
	if v.slot < 0 {
		slot, joined := v.in.slots[v.peer]
		if !joined {
			v.room.run.fail(Secrecy, "%v was sent a snapshot before it joined", v)
			return
		}
		v.slot = slot
	}
	v.inside.Latest(v.latest)
}
