package snapshot

// awaits follows the entities that needs and marks have named, until the client has them.
// They go first under a budget. Sets of them are numbered, and the floor is the number up to
// which all have been acknowledged. The client is told the floor, so it never waits for an
// entity that will not come. While one entity's bulk holds the floor back, the client is also told
// the floor of the records alone, so that it waits for no bulk that it did not ask for.
type awaits struct {
	list ring[await]
	// ticks has the newest tick in the list for each entity.
	ticks map[ID]uint64
	// numbered is the newest number given out, and urgent the newest that only a floor can meet.
	numbered, urgent uint64
	added            bool // since then
	told, toldAt     uint64
	// recorded is the index in the list up to which the records have arrived.
	recorded, toldRecords uint64
	markedAt              uint64 // the latest tick with a mark
}

type await struct {
	id           ID
	tick, number uint64
	survey       uint64 // the viewer's count of them
}

func (v *Viewer) await(id ID, tick uint64) {
	a := &v.awaits
	if a.ticks[id] >= tick {
		return
	}
	if a.ticks == nil {
		a.ticks = map[ID]uint64{}
	}
	a.ticks[id], a.added = tick, true
	*a.list.push() = await{id, tick, a.numbered + 1, v.surveys}
}

// number returns a number whose floor covers all that has been awaited.
func (a *awaits) number(urgent bool) uint64 {
	a.numbered += uint64(count(a.added))
	if a.added = false; urgent {
		a.urgent = a.numbered
	}
	return a.numbered
}

// floorsPerSecond is how often a floor is told that the client probably has no use for.
const floorsPerSecond = 2

// awaitsPerVisible bounds the list for a client that acknowledges its messages and never their
// state. Past that the oldest count as arrived.
const awaitsPerVisible = 4

// raiseFloor forgets what has arrived, and tells the client.
func (v *Viewer) raiseFloor() {
	a, w := &v.awaits, v.world
	floor := a.numbered
	for ; a.list.len() > 0; a.list.pop() {
		first := a.list.at(a.list.first())
		if !v.arrived(first, true) && a.list.len() <= awaitsPerVisible*w.maxVisible {
			floor = first.number - 1
			break
		}
		if a.ticks[first.id] == first.tick {
			delete(a.ticks, first.id)
		}
	}
	// A paused world has no later tick to wait for.
	paused := w.pauses.last().gameTick == w.gameTick
	due := paused || w.tick >= a.toldAt+w.tickRate/floorsPerSecond
	if floor > a.told && (a.urgent > a.told || due) {
		a.told, a.toldAt = floor, w.tick
		v.openStream().add(itemFloor, floor, v.sent.ackedTick)
	}
	if records := v.recordFloor(); due && records > max(floor, a.toldRecords) {
		a.toldRecords, a.toldAt = records, w.tick
		v.openStream().add(itemRecordFloor, records, v.sent.ackedTick)
	}
}

// recordFloor returns the floor that there would be but for bulk.
func (v *Viewer) recordFloor() uint64 {
	a := &v.awaits
	for a.recorded = max(a.recorded, a.list.first()-1); a.recorded < a.list.last(); a.recorded++ {
		if next := a.list.at(a.recorded + 1); !v.arrived(next, false) {
			return next.number - 1
		}
	}
	return a.numbered
}

func (v *Viewer) arrived(a *await, withBulk bool) bool {
	l := v.find(a.id)
	switch {
	case a.survey == v.surveys:
		return false
	case l == nil:
		return v.departed < maxDeparted // past that, the survey has let nothing in
	case !l.visible && l.settled():
		return true
	}
	v.sent.catchUp(l)
	e := v.streamed(a.id)
	return l.baseTick >= a.tick && (!withBulk || !l.split || e != nil && e.through >= a.tick)
}

// floors is the client's side.
type floors struct {
	// The floor that has arrived counts as drawn once the moment has passed its tick.
	arrived, drawn uint64
	undrawn        ring[floor]
}

type floor struct{ number, tick uint64 }

// maxUndrawn bounds the floors kept while no frame is drawn.
const maxUndrawn = 64

func (f *floors) note(number, tick uint64) {
	if f.undrawn.len() == maxUndrawn {
		f.undrawn.pop()
	}
	f.arrived, *f.undrawn.push() = number, floor{number, tick}
}

// reached returns the floor that counts for some needs.
func (f *floors) reached(flags uint64) uint64 {
	if flags&needDrawn != 0 {
		return f.drawn
	}
	return f.arrived
}

func (f *floors) reach(at moment) {
	for ; f.undrawn.len() > 0 && momentOf(f.undrawn.at(f.undrawn.first()).tick, 0) <= at; f.undrawn.pop() {
		f.drawn = f.undrawn.at(f.undrawn.first()).number
	}
}
