package snapshot

import "slices"

// A paused game stays on one tick while its entities may still change. So that each
// change is a sample like any other, a World counts ticks of its own: the game's, plus
// one for each Amend so far. Exported names deal in game ticks, and all else in these.

// Stamp is a World's own tick, which tells apart the states of a paused one.
type Stamp uint64

// pauses converts between the two kinds of tick. It is ordered.
type pauses []pause

// pause says how many amendments there had been by the end of a game tick.
type pause struct{ gameTick, amended uint64 }

// maxPauses bounds the list. Ticks from before its first entry are too old to matter.
const maxPauses = 1024

// note records that there had been so many amendments by a game tick. A client may hear of pauses in any order.
func (p *pauses) note(gameTick, amended uint64) {
	list := *p
	end := len(list)
	for end > 0 && list[end-1].gameTick > gameTick {
		end--
	}
	if list[:end].last().amended >= amended {
		return
	}
	// It takes the place of those that it implies.
	start := end
	if start > 0 && list[start-1].gameTick == gameTick {
		start--
	}
	for end < len(list) && list[end].amended <= amended {
		end++
	}
	if list = slices.Replace(list, start, end, pause{gameTick, amended}); len(list) > maxPauses {
		list = slices.Delete(list, 0, maxPauses/2)
	}
	*p = list
}

func (p pauses) last() pause {
	if len(p) == 0 {
		return pause{}
	}
	return p[len(p)-1]
}

// tick returns the newest tick at which the game was on gameTick.
func (p pauses) tick(gameTick uint64) uint64 {
	for _, at := range slices.Backward(p) {
		if at.gameTick <= gameTick {
			return gameTick + at.amended
		}
	}
	return gameTick
}

// gameTick is the inverse of tick.
func (p pauses) gameTick(tick uint64) uint64 {
	for i, at := range slices.Backward(p) {
		if tick > at.gameTick+p[:i].last().amended {
			return max(at.gameTick+at.amended, tick) - at.amended
		}
	}
	return tick
}

// Amended reports whether a game tick has had more than one state.
func (r *Receiver) Amended(tick uint64) bool { return r.pauses.tick(tick) != r.pauses.tick(tick-1)+1 }

// Stamp names the state that was last committed.
func (w *World) Stamp() Stamp { return Stamp(w.tick) }

// Changed reports whether there is anything to commit.
func (w *World) Changed() bool { return len(w.touched) > 0 || w.barrier.wanted }

// Amend is Commit for a game that is still on the same tick. Time passes for the viewers,
// so a paused game also calls it for as long as one of them is Behind.
func (w *World) Amend() {
	w.pauses.note(w.gameTick, w.pauses.last().amended+1)
	w.Commit(w.gameTick)
}

// pausedHistory is how many seconds of amendments the history may stretch over.
const pausedHistory = 4

// stretchHistory makes the history reach as many game ticks back as it was asked to.
func (w *World) stretchHistory() {
	oldest := w.pauses.tick(w.gameTick - min(w.gameTick, w.gameHistory))
	w.history = min(max(w.tick-oldest, w.gameHistory), w.gameHistory+pausedHistory*w.tickRate)
}

// Behind reports whether the client needs another snapshot, even if nothing changes.
// It must not be called between Plan and the last NextPart.
func (v *Viewer) Behind() bool {
	if v.sent.ackedTick < v.sent.owedTick {
		return true
	}
	v.plan.thin = false // a pause has no later snapshot to leave a repeat to
	v.refresh()
	v.plan.closed, v.plan.started = true, true // its queue is gone
	return len(v.plan.queue) > 0
}

// drawnTick converts a view's tick as its client did, which knew of no later amendment.
func (v *Viewer) drawnTick(view View) uint64 {
	w, log := v.world, &v.sent
	tick := w.pauses.tick(view.Tick)
	if len(w.pauses) == 0 || w.pauses.last().gameTick+w.gameHistory < w.gameTick {
		return tick // there has been none lately
	}
	for i := log.parts.last(); log.parts.holds(i); i-- {
		if p := log.parts.at(i); uint16(p.sequence) == view.Sequence {
			return max(min(tick, view.Tick+p.amended), w.horizon())
		}
	}
	return tick
}
