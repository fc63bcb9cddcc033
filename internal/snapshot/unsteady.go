package snapshot

// unsteadyBodies is to the other records of plain snapshots what sharedBodies is to the steady
// ones. Clients that are sent the same body also share the copy that their logs keep.
type unsteadyBodies struct {
	bodies []unsteadyBody
	newest []int32 // by slot; stale unless that body has the slot
	coder  coder   // it has their bits
}

type unsteadyBody struct {
	given, base timing // base is zero if it is whole
	// against is the baseline, unless that is from the history, and logged is nil until a log
	// needs it. The body holds both.
	against, logged *record
	typ             int
	trend           trend
	slot            int32
	other           int32  // the index of an earlier body of the same entity, or -1
	start, end      uint32 // in bits
}

func (w *World) dropUnsteady() {
	s := &w.unsteady
	for i := range s.bodies {
		body := &s.bodies[i]
		w.releaseRecord(body.typ, body.against)
		w.releaseRecord(body.typ, body.logged)
		body.against, body.logged = nil, nil
	}
	s.bodies, s.coder.encoder = s.bodies[:0], newEncoder(s.coder.out[:0], true)
}

// putBody is writeBody, but copies one that other clients may need too, and returns that.
func (w *partWriter) putBody(e *entity, t *timing, base *baseline) *unsteadyBody {
	if !w.plan.plain || w.measure || t.form == formOwned || t.split {
		w.world.writeBody(w.c, e, t, base)
		return nil
	}
	body := w.world.shareUnsteady(e, t, base)
	w.c.putFrom(&w.world.unsteady.coder.encoder, body.start, body.end)
	t.trend = body.trend
	return body
}

// shareUnsteady codes a body if no viewer has yet. The result is valid until the next call.
func (w *World) shareUnsteady(e *entity, t *timing, base *baseline) *unsteadyBody {
	s := &w.unsteady
	if missing := len(w.slots) - len(s.newest); missing > 0 {
		s.newest = append(s.newest, make([]int32, missing)...)
	}
	body := unsteadyBody{given: *t, typ: e.typ, slot: e.slot, other: -1}
	if base != nil {
		body.base, body.against = base.timing, base.record
	}
	if i := s.newest[e.slot]; int(i) < len(s.bodies) && s.bodies[i].slot == e.slot {
		body.other = i
	}
	for i, tries := body.other, maxVariants; i >= 0 && tries > 0; i, tries = s.bodies[i].other, tries-1 {
		if found := &s.bodies[i]; found.base == body.base && found.given == body.given && found.against.saysSame(body.against) {
			return found
		}
	}
	body.start = s.coder.bits()
	w.writeBody(&s.coder, e, t, base)
	s.coder.flush()
	body.end, body.trend = s.coder.bits(), t.trend
	body.against.hold()
	s.newest[e.slot], s.bodies = int32(len(s.bodies)), append(s.bodies, body)
	return &s.bodies[len(s.bodies)-1]
}

// maxVariants bounds the search among an entity's bodies, since each client may need its own.
const maxVariants = 16

// recordOf is newRecord for a record that putBody has written.
func (w *World) recordOf(body *unsteadyBody, e *entity, t *timing, base *baseline) *record {
	if body == nil {
		return w.newRecord(e, t, base)
	}
	if body.logged == nil {
		body.logged = w.newRecord(e, t, base)
	}
	body.logged.hold()
	return body.logged
}
