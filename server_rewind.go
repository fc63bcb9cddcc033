package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// seen lists the entities of the type as the stepping seat's player drew them.
func (t *serverTable[T]) seen(s *Step) sightings[T] {
	r := t.room
	t.sightings = t.sightings[:0]
	rewinding := s.seat.hasView() && t.decl.shared()
	switch {
	case !rewinding:
		for _, e := range t.records {
			if e.alive && e.id != s.id {
				t.codec.Copy(t.sightings.add(e.id), &e.value)
			}
		}
	case r.playback != nil:
		t.readSightings(&r.playback.reader)
	default:
		t.rewind(s, s.seat.peer)
		if conn := s.seat.peer.conn; conn != nil && conn.probe != nil {
			t.noteShot(s, conn)
		}
		if r.recorder != nil {
			t.writeSightings(&r.recorder.record)
		}
	}
	return t.sightings
}

func (t *serverTable[T]) rewind(s *Step, p *Peer) {
	conn := p.conn
	if conn == nil || conn.viewer == nil {
		return
	}
	t.room.stats.Rewinds++
	conn.eachRewound(t.decl, t.worldType, func(id ID, pair snapshot.Pair) {
		if id != s.id {
			t.blender.blend(t.sightings.add(id), &pair)
		}
	})
	// What the player predicts, it drew in the present.
	add := func(e *record[T]) {
		if e.alive && e.id != s.id && predicts(p.id, t.decl, &e.meta) && p.sees(&e.entity) {
			t.codec.Copy(t.sightings.add(e.id), &e.value)
		}
	}
	if t.decl.predicted {
		for _, e := range t.records {
			add(e)
		}
		return
	}
	for _, e := range p.entities {
		if e.decl == t.decl {
			add(t.byID[e.id])
		}
	}
}

// writeSightings records a rewind's result. What a player had been sent depends on
// the network, which a playback does not have.
func (t *serverTable[T]) writeSightings(w *wire.Writer) {
	w.WriteUvarint(uint64(len(t.sightings)))
	for i := range t.sightings {
		w.WriteUvarint(uint64(t.sightings[i].id))
		t.codec.EncodeExact(w, &t.sightings[i].value)
	}
}

func (t *serverTable[T]) readSightings(r *wire.Reader) {
	for n := r.ReadUvarint(); n > 0 && r.Err() == nil; n-- {
		if err := t.codec.DecodeExact(r, t.sightings.add(ID(r.ReadUvarint()))); err != nil {
			r.Fail(err)
		}
	}
}

// slowFrame is the longest that an honest input is made after the frame it refers to.
const slowFrame = 100 * time.Millisecond

// plausibleView returns the view of an input for this tick, moved into the window
// that an honest client could have drawn. A view never goes back, so a cheat cannot
// pick the best moment for each shot, and its age is bounded by the history and by
// what this client's own round trip and jitter explain as of the input's own tick.
func (c *connection) plausibleView(input *inputSlot) snapshot.View {
	r, claimed, margin := c.room, input.view, input.margin
	view, oldest := claimed, r.tick-min(r.historyTicks(), r.tick)
	if rate := r.timeline.Rate(r.now); rate > 0 && c.roundTrip > 0 {
		spares := clock.Spares(c.loss*2, extrapolationRisk, maxViewSpares)
		waiting := time.Duration(float64(c.snapshotEvery*uint64(2+spares)) / rate * float64(time.Second))
		age := c.roundTrip + 4*c.jitter + max(margin, 0) + max(waiting, r.config.InterpolationDelay) + slowFrame
		oldest = max(oldest, input.tick-min(uint64(age.Seconds()*rate)+1, input.tick))
		// Denying packets would hold the others still at an old moment just as well.
		back := uint64((age-c.roundTrip).Seconds()*rate) + 1 + r.tick - input.tick
		if slots := c.inputs.slots; back < min(uint64(len(slots)), r.tick) {
			view = slots[(r.tick-back)%uint64(len(slots))].acked.addTo(view)
		}
	}
	if last := c.inputs.view; moment(view) < moment(last) {
		view.Tick, view.Fraction = last.Tick, last.Fraction
	}
	switch {
	case view.Tick >= r.tick:
		view.Tick, view.Fraction = r.tick-1, 0
	case view.Tick < oldest:
		view.Tick, view.Fraction = oldest, 0
	}
	if moment(view) != moment(claimed) {
		c.stats.ViewsClamped++
		r.stats.ViewsClamped++
	}
	// Only a claim that no network explains counts against the player.
	gross := r.mostTicksIn(4 * time.Second)
	// A press keeps its view from as far back as the input before, which is seconds for
	// a client that waits for a slowed room to catch up.
	current := !c.hitches.explainsOldView(min(input.at, c.inputs.lastAt)) && c.roundTrip < hitchRecovery
	if claimed.Tick > r.tick+gross || current && claimed.Tick+gross < oldest {
		c.violate(guard.ViewTime, "claimed to be drawing a moment seconds away")
	}
	return view
}

func moment(v snapshot.View) uint64 { return v.Tick<<8 | uint64(v.Fraction) }
