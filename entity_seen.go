package tickwire

import "github.com/tickwire/tickwire/internal/snapshot"

// SeenOne returns one entity as [EntityType.Seen] would yield it, and false if Seen
// would not. It rewinds and records only that one, so in a rule that runs on every
// tick it costs a server far less than Seen.
func (e *EntityType[T]) SeenOne(s *Step, id ID) (state T, ok bool) {
	if s.room == nil {
		for other, state := range e.Seen(s) {
			if other == id {
				return state, true
			}
		}
		return state, false
	}
	table := e.server(s.room)
	if id == s.id || !table.seenOne(s, id, &table.sighted) {
		return state, false
	}
	return table.sighted, true
}

// SeenTick returns the moment, in ticks, that [EntityType.Seen] yields in this step: the
// player's [Client.DrawnTick] on making this input. Tick minus it is the age of their
// view. Where Seen yields the present, it is Tick.
func (s *Step) SeenTick() float64 {
	at := s.Tick << 8
	switch r := s.room; {
	case r == nil:
		if note := s.client.stepNote; note != nil && s.seatID != 0 {
			at = moment(note.view)
		}
	case !s.seat.hasView():
	case r.playback != nil:
		at -= r.playback.reader.ReadUvarint()
	default:
		if conn := s.seat.peer.conn; conn != nil {
			at = moment(conn.inputs.view)
		}
		if r.recorder != nil {
			r.recorder.record.WriteUvarint(s.Tick<<8 - at)
		}
	}
	return float64(at) / 256
}

func (t *serverTable[T]) seenOne(s *Step, id ID, dst *T) (ok bool) {
	r := t.room
	switch {
	case !s.seat.hasView() || !t.decl.shared():
		if e := t.byID[id]; e != nil {
			t.codec.Copy(dst, &e.value)
			return true
		}
	case r.playback != nil:
		if reader := &r.playback.reader; reader.ReadBool() {
			if err := t.codec.DecodeExact(reader, dst); err != nil {
				reader.Fail(err)
			}
			return true
		}
	default:
		if ok = t.rewindOne(s.seat.peer, id, dst); r.recorder != nil {
			if r.recorder.record.WriteBool(ok); ok {
				t.codec.EncodeExact(&r.recorder.record, dst)
			}
		}
	}
	return ok
}

func (t *serverTable[T]) rewindOne(p *Peer, id ID, dst *T) (ok bool) {
	conn, e := p.conn, t.byID[id]
	if conn == nil || conn.viewer == nil {
		return false
	}
	t.room.stats.Rewinds++
	switch {
	case e == nil: // it may have gone since it was drawn
		conn.eachRewound(t.decl, t.worldType, func(drawn ID, pair snapshot.Pair) {
			if drawn == id {
				ok = true
				t.blender.blend(dst, &pair)
			}
		})
	case predicts(p.id, t.decl, &e.meta) && p.sees(&e.entity):
		ok = true
		t.codec.Copy(dst, &e.value)
	default:
		pair, drawn := conn.viewer.Rewind(conn.inputs.view, e.wireID)
		if ok = drawn && !predicts(p.id, t.decl, &pair.Meta); ok {
			t.blender.blend(dst, &pair)
		}
	}
	return ok
}
