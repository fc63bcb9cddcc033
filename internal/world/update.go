package world

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/token"
)

// Update handles all that has been posted since the last, and then runs a tick if one is due.
// It is the only place where the game's server code runs.
func (w *World) Update(ticking bool) {
	w.Updates++
	if ticking {
		w.Tick++
		w.Step.Tick = w.Tick
	}
	w.updating = true
	batch := w.queue.take(proto.Mix(w.Updates ^ w.tieSalt))
	w.log.begin(ticking, batch)
	w.deliverEvents()
	for i := range batch.list {
		w.dispatch(&batch.list[i], batch.body(&batch.list[i]))
		w.deliverEvents()
	}
	if ticking {
		w.simulate()
	} else {
		w.settleParents()
		w.scan()
	}
	w.updating = false
	w.peers = slices.DeleteFunc(w.peers, func(p *Peer) bool { return p.Phase == PeerGone })
	w.endFrame()
}

func (w *World) simulate() {
	w.Stats.Ticks++
	w.prefetchLikely()
	w.judgeWrites()
	w.switchControls()
	w.runTimers()
	for p := range w.Peers {
		p.takeInputs()
	}
	for _, rule := range w.Game.Rules {
		w.runRule(rule)
		w.deliverEvents()
	}
	for _, hook := range w.Hooks.Tick {
		hook(&w.Step)
		w.deliverEvents()
	}
	w.settleParents()
	w.commit()
}

func (w *World) runRule(rule proto.Rule) {
	if rule.Simulation != nil {
		w.Simulating = true
		w.RunSimulation(rule.Simulation, &w.Step)
		w.Simulating = false
		return
	}
	t, step := w.parts.Of(rule.Entities).(*Table), &w.Step
	for i, n := 0, len(t.Entities); i < n; i++ {
		e := t.Entities[proto.Turn(w.Tick, i, n)]
		if !e.Alive || rule.Input != nil && (e.Seat == nil || e.Meta.Frozen) {
			continue
		}
		w.touch(e)
		w.Stepping, step.Entity, step.Meta = e, e.ID, &e.Meta
		var input proto.Value
		if seat := e.Seat; rule.Input != nil {
			step.Seat, step.SeatID = unsafe.Pointer(seat), seat.id()
			step.Guessed = !seat.supplied && seat.Peer.Input.Guessed
			input = seat.Inputs[rule.Input.Ordinal].Current()
		}
		rule.Run(step, e.Value, input)
		t.clamp(e.Value)
		w.Stepping = nil
		step.Leave()
	}
}

// stepSeat returns the seat whose input the running rule has, or nil.
func (w *World) stepSeat() *Seat { return (*Seat)(w.Step.Seat) }

func (w *World) dispatch(e *simEvent, body []byte) {
	w.reader.Reset(body)
	switch e.kind {
	case SimArrival:
		w.arrive(e.from)
	case simRestored:
		for _, handle := range w.Hooks.Restore {
			handle(e.number>>1, e.number&1 == 1)
		}
	case simSaved:
		w.reportSave(body)
	case simResult, simOutsideEvent:
		if e.run != nil {
			e.run()
		} else {
			w.Playback.replayOutside(w, e, body)
		}
	default:
		if p := w.byConnection[e.from]; p != nil {
			p.dispatch(e, body)
		}
	}
}

func (p *Peer) dispatch(e *simEvent, body []byte) {
	w := p.World
	if e.kind == SimLeave || e.kind == SimMessage && !w.Game.Decls[e.number].OwnerWritten {
		w.judge(&p.writes.pending) // they came before this
	}
	switch {
	case e.kind == SimLeave:
		p.depart(drive.Goodbye{Reason: drive.Reason(e.number), Text: string(body)})
	case p.Dismissed:
	case e.kind == SimLoad:
		p.join()
	case e.kind == SimUndone:
		p.reportUndone()
	case p.Phase != PeerJoined:
	case e.kind == SimContinue:
		p.links++
		p.comeBack(false, 0)
	case e.kind == SimRoles:
		p.Roles = token.Role(e.number)
	case e.kind == SimViolation:
		p.Report(guard.Violation{Kind: guard.Kind(e.number), Detail: string(body)})
	case e.kind == SimAway:
		p.goAway()
	case e.kind == SimBack:
		p.comeBack(e.number > 0, int(max(e.number, 1)-1))
	case e.kind == SimMessage:
		w.Stats.Commands++
		d := w.Game.Decls[e.number]
		w.outbox.Handled(p, d)
		if w.Saving && d.Numbered() {
			serial, n := binary.Uvarint(body)
			p.Mail.Handled.Add(serial)
			w.reader.Reset(body[max(n, 0):])
		}
		if err := w.parts.Of(d).(receiver).receive(p, &w.reader); err != nil {
			w.Stats.Malformed++
			p.Report(guard.Violation{Kind: guard.Malformed, Detail: fmt.Sprintf("%v: %v", d, err)})
		}
	}
}

// Updating reports whether an update is running.
func (w *World) Updating() bool { return w.updating }
