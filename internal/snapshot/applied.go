package snapshot

// appliedLog is what a receiver remembers of the parts themselves, so that
// later ones can refer to them.
type appliedLog struct {
	parts     ring[appliedPart] // in order of arrival
	listed    ring[ID]          // the moving entities of each part, which later ones expect again
	models    []savedModel
	listsFrom uint64 // the index of the oldest part that may have its list
}

type appliedPart struct {
	sequence, tick uint64
	amended        uint64
	seed           uint64 // the sequence of the part that seeded it, plus 1; 0 is none
	end            uint64 // its list is the count entries before and including this index
	count          int
	usedAt         uint64 // the tick of a part that had it as its reference, or 0
	trailer
}

type savedModel struct {
	from  uint64 // a part's sequence, plus 1
	model model
}

// maxAppliedParts bounds the log when many parts share few ticks.
const maxAppliedParts = 4 * referencePackets

func (a *appliedLog) find(sequence uint64) *appliedPart {
	for i := a.parts.last(); a.parts.holds(i); i-- {
		if part := a.parts.at(i); part.sequence == sequence {
			return part
		}
	}
	return nil
}

// expire drops the parts that only a stale one could refer to, and the oldest
// of the rest if they list more than limit entities.
func (a *appliedLog) expire(newest uint64, limit int) {
	for ; a.parts.len() > 0; a.parts.pop() {
		part := a.parts.at(a.parts.first())
		if part.tick+referenceTicks+staleTicks >= newest && a.parts.len() <= maxAppliedParts && a.listed.len() <= limit {
			break
		}
		a.listed.Start = max(a.listed.Start, part.end)
	}
	// A list is large, and goes sooner: once a later tick has been a reference for a while.
	a.listsFrom = max(a.listsFrom, a.parts.first())
	for i := a.listsFrom; i <= a.parts.last() && a.parts.at(i).tick+reorderTicks < newest; i++ {
		used := a.parts.at(i)
		if used.usedAt == 0 || used.usedAt+reorderTicks > newest {
			continue
		}
		for ; a.parts.at(a.listsFrom).tick < used.tick; a.listsFrom++ {
			a.listed.Start = a.parts.at(a.listsFrom).end
		}
	}
}

// settles reports whether every part of a tick that has exact entities is here.
func (a *appliedLog) settles(tick uint64) bool {
	// They are the incomplete parts and the first complete one. Each incomplete
	// part has a lower index than any complete one.
	var incomplete uint64
	for pass := range 2 {
		for i := a.parts.last(); a.parts.holds(i); i-- {
			part := a.parts.at(i)
			if part.tick+staleTicks < tick {
				break
			}
			switch {
			case part.tick != tick:
			case !part.complete:
				incomplete += uint64(1 - pass)
			case part.index == incomplete:
				return true
			}
		}
	}
	return false
}

func (a *appliedLog) seed(from uint64) (model, bool) {
	for _, saved := range a.models {
		if saved.from == from {
			return saved.model, true
		}
	}
	return blankModel, from == 0
}

// save keeps a copy of m, in place of the oldest if there are enough.
func (a *appliedLog) save(from uint64, m model) {
	if len(a.models) < keptModels {
		a.models = append(a.models, savedModel{})
	}
	oldest := &a.models[0]
	for i := range a.models {
		if a.models[i].from < oldest.from {
			oldest = &a.models[i]
		}
	}
	oldest.from, oldest.model = from, oldest.model.load(m, len(m))
}
