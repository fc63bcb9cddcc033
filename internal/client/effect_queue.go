package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

const (
	// A client that holds more effects than this shows the oldest before their moment.
	maxWaitingEffects     = 1 << 15
	maxWaitingEffectBytes = 4 << 20
	// keptEffectBytes is the largest buffer that is kept for a later effect.
	keptEffectBytes = 1 << 10
)

// codedEffect is an effect whose value is still encoded.
type codedEffect struct {
	decl *proto.Decl
	tick uint64
	// source stands for the entity whose rule emitted it, if the client predicts that.
	source    uint16
	hasSource bool
	// press is the number of the press that the rule was running, or 0, and pressTick the tick
	// that the client gave that.
	press, pressTick uint64
	body             []byte
}

// set makes e a copy of another effect, in e's own buffer.
func (e *codedEffect) set(from codedEffect) {
	from.body = append(e.body[:0], from.body...)
	*e = from
}

// release lets go of a buffer that is too large to keep.
func (e *codedEffect) release() {
	if cap(e.body) > keptEffectBytes {
		e.body = nil
	}
}

// effectQueue holds a client's effects until their moment is drawn.
type effectQueue struct {
	waiting []codedEffect // by tick, which is zero for one that does not wait
	bytes   int
	// drawn is the moment of the last frame.
	drawn       float64
	staleBefore float64
	dropped     uint64
	// skipped counts those of them that have yet to be reported.
	skipped []skippedEffects
}

type skippedEffects struct {
	decl  *proto.Decl
	count uint64
}

func (q *effectQueue) skip(d *proto.Decl, count uint64) {
	q.dropped += count
	if i := slices.IndexFunc(q.skipped, func(s skippedEffects) bool { return s.decl == d }); i >= 0 {
		q.skipped[i].count += count
	} else {
		q.skipped = append(q.skipped, skippedEffects{d, count})
	}
}

func (q *effectQueue) add(e codedEffect) {
	proto.Extend(&q.waiting).set(e)
	q.bytes += len(e.body)
	for i := len(q.waiting) - 1; i > 0 && q.waiting[i-1].tick > e.tick; i-- {
		q.waiting[i-1], q.waiting[i] = q.waiting[i], q.waiting[i-1]
	}
}

// dropAfter forgets the effects of the ticks after one.
func (q *effectQueue) dropAfter(tick uint64) {
	for last := len(q.waiting) - 1; last >= 0 && q.waiting[last].tick > tick; last-- {
		q.bytes -= len(q.waiting[last].body)
		q.waiting[last].release()
		q.waiting = q.waiting[:last]
	}
}

func (q *effectQueue) full() bool {
	return len(q.waiting) > maxWaitingEffects || q.bytes > maxWaitingEffectBytes
}

// advance moves on to a frame that draws one moment. wanted is later if snapshots are lacking.
// Once the client has been more than patience ticks behind that, what it missed is stale.
func (q *effectQueue) advance(drawn, wanted, patience float64) {
	// wanted goes back if the server turns out to have stalled.
	if horizon := wanted - patience; q.drawn < horizon || horizon < q.staleBefore {
		q.staleBefore = horizon
	}
	q.drawn = drawn
}

// show hands over the effects whose moment has come, and half of a queue that is full.
func (q *effectQueue) show(handle func(*codedEffect)) {
	early, shown := 0, 0
	if q.full() {
		early = (len(q.waiting) + 1) / 2
	}
	for ; shown < len(q.waiting); shown++ {
		e := &q.waiting[shown]
		if shown >= early && float64(e.tick) > q.drawn {
			break
		}
		if e.tick != 0 && float64(e.tick) < q.staleBefore {
			q.skip(e.decl, 1)
		} else {
			handle(e)
		}
		q.bytes -= len(e.body)
		e.release()
	}
	// Swapping keeps every slot's buffer for later effects.
	for i := shown; shown > 0 && i < len(q.waiting); i++ {
		q.waiting[i-shown], q.waiting[i] = q.waiting[i], q.waiting[i-shown]
	}
	q.waiting = q.waiting[:len(q.waiting)-shown]
}
