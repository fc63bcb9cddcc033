package tickwire

import (
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
)

// beat handles all that has happened since the last, and then runs a tick if one is
// due. It is the only place where the game's server code runs, and depends on
// nothing but the queue and the inputs, so a recording of those reproduces it.
func (r *Room) beat(ticking bool) {
	r.beats++
	if ticking {
		r.tick++
		r.step.Tick = r.tick
	}
	r.inBeat = true
	batch := r.queue.take(mix(r.beats ^ r.tieSalt))
	r.recorder.begin(ticking, batch)
	r.deliverEvents()
	for i := range batch.list {
		r.dispatch(&batch.list[i], batch.body(&batch.list[i]))
		r.deliverEvents()
	}
	if ticking {
		r.simulate()
	}
	r.inBeat = false
	r.peers = slices.DeleteFunc(r.peers, func(p *Peer) bool { return p.stage == peerGone })
	r.recorder.end(r)
	r.warn()
}

func (r *Room) simulate() {
	r.stats.Ticks++
	r.judgeWrites()
	r.switchControls()
	r.runTimers()
	for _, p := range r.peers {
		if p.stage == peerJoined {
			p.takeInputs()
		}
	}
	for _, rule := range r.game.rules {
		rule.onServer(r)
		r.deliverEvents()
	}
	for _, hook := range r.hooks.tick {
		hook(&r.step)
		r.deliverEvents()
	}
	r.commit()
}

func (r *Room) dispatch(h *happening, body []byte) {
	r.reader.Reset(body)
	switch h.kind {
	case happenedArrival:
		r.arrive(h.stay)
		return
	case happenedResult, happenedEvent:
		if h.run != nil {
			h.run()
		} else {
			r.playback.replayOutside(r, h, body)
		}
		return
	}
	p := r.byStay[h.stay]
	if p != nil && (h.kind == happenedLeave || h.kind == happenedMessage && !r.game.decls[h.number].ownerWritten) {
		p.judgeWrites()
	}
	switch {
	case p == nil:
	case h.kind == happenedLeave:
		p.depart(drive.Goodbye{Reason: drive.Reason(h.number), Text: string(body)})
	case p.dismissed:
	case h.kind == happenedLoad:
		p.join()
	case p.stage != peerJoined:
	case h.kind == happenedViolation:
		p.Report(guard.Violation{Kind: guard.Kind(h.number), Detail: string(body)})
	case h.kind == happenedAway:
		p.goAway()
	case h.kind == happenedBack:
		p.comeBack(Return{Reloaded: h.number > 0, Lost: int(max(h.number, 1) - 1)})
	case h.kind == happenedMessage:
		r.stats.Commands++
		d := r.game.decls[h.number]
		if conn := p.conn; conn != nil {
			conn.handled.add(&conn.table, d)
		}
		if err := part[serverInbox](&r.slots, d).receive(p, &r.reader); err != nil {
			r.stats.Malformed++
			p.Report(guard.Violation{Kind: guard.Malformed, Detail: fmt.Sprintf("%v: %v", d, err)})
		}
	}
}
