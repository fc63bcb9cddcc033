package server

import (
	"time"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// maxQueuedPresses bounds the presses that wait on the server. The client repeats the rest.
const maxQueuedPresses = ring.DefaultCapacity

// pressQueue holds a client's presses in order. Each runs on its own tick or, if that has
// passed, on the first that no earlier press takes.
type pressQueue struct {
	queued ring.Buffer[queuedPress]
	// taken is the number of the last press that was queued or found stale.
	taken uint64
	// asked says that the client's newest packet, with this sequence, still had presses.
	asked    bool
	sequence uint64
	// running is the number of the press that is this tick's input, or 0.
	running uint64
	stale   stalePresses
	// missedRelease says that a button which is down may have been let go by a press that was dropped.
	missedRelease bool
}

// stalePresses is a run of dropped presses. The client is told once it is known which input ran
// next, since a button that is still down in that one has counted after all.
type stalePresses struct {
	first, last uint64 // zero for none
	since       time.Duration
	// pulsesTold is the last of them that the client has heard of meanwhile.
	pulsesTold uint64
}

type queuedPress struct {
	// inputSlot's tick is the one as of which the view is judged.
	inputSlot
	number uint64
	// due is the tick that the client gave it.
	due    uint64
	madeAt time.Duration
}

// first returns the oldest press, or nil, and the slot in which the seats keep it.
func (q *pressQueue) first() (p *queuedPress, slot int) {
	p, _ = q.queued.At(q.queued.First())
	return p, int(q.queued.First() % maxQueuedPresses)
}

func (q *pressQueue) dropFirst() { q.queued.Ack(q.queued.First()) }

// done is the number of the last press that has run or been dropped.
func (q *pressQueue) done() uint64 {
	if p, _ := q.first(); p != nil {
		return p.number - 1
	}
	return q.taken
}

// pullBack makes the presses after a client's newest tick due, when it has gone back to
// that. They lose the older view that coming early allowed.
func (q *pressQueue) pullBack(newest, roomTick uint64) {
	for n := q.queued.First(); n <= q.queued.Latest(); n++ {
		if p, _ := q.queued.At(n); p.due > newest {
			p.due, p.tick, p.margin = roomTick, roomTick+1, 0
		}
	}
}

// bringForward follows a press that now has an earlier tick than it, or one before it, was queued with.
// Its client has gone back, and the packets that showed how far may be lost. It starts from a place
// in the queue, and returns where the packet's next press may.
func (q *pressQueue) bringForward(place, number, due, roomTick uint64) (next uint64) {
	for ; ; place++ {
		p, ok := q.queued.At(place)
		if !ok || p.number > number {
			return place
		}
		if p.due > due {
			p.due, p.tick, p.margin = due, roomTick+1, 0
		}
	}
}

// readPresses reads a packet's presses, and queues those that are new.
func (c *Conn) readPresses(at time.Duration, sequence uint64) {
	room, r, q := c.Room, &c.Room.reader, &c.inputs.presses
	present := r.ReadBool()
	if sequence > q.sequence {
		q.asked, q.sequence = present, sequence
	}
	if !present {
		return
	}
	wanted := c.Phase == Playing && len(c.Peer.Seats) > 0
	number := r.ReadUvarint()
	if wanted && number > q.taken+1 { // the client has given up on those before
		c.dropPresses(q.taken+1, number-1)
		q.taken = number - 1
		c.noteMissedRelease(func(b *seatBuffer) proto.Value { return b.Neutral })
	}
	for place := q.queued.First(); r.ReadBool(); number++ {
		p := queuedPress{number: number, due: proto.ExpandTick(r.ReadBits(proto.TickBits), room.Tick)}
		p.at, p.madeAt = at, expandPressClock(r.ReadBits(proto.PressClockBits), at)
		room.message = r.ReadBytes(room.message[:0], link.MaxState)
		if !wanted || r.Err() != nil {
			continue
		}
		place = q.bringForward(place, number, p.due, room.Tick)
		if number == q.taken+1 && q.queued.Len() < maxQueuedPresses {
			c.queuePress(p, room.message)
		}
	}
}

// expandPressClock returns the time nearest to another that has the given low bits.
func expandPressClock(low uint64, near time.Duration) time.Duration {
	const unsent = 64 - proto.PressClockBits
	age := (near.Milliseconds() - int64(low)) << unsent >> unsent
	return near - time.Duration(age)*time.Millisecond
}

func (c *Conn) queuePress(p queuedPress, body []byte) {
	room, w := c.Room, &c.inputs
	r := &room.pressReader
	r.Reset(body)
	c.decodeInputs(r, true)
	p.view.Read(r, &snapshot.View{Tick: p.due})
	if r.Err() != nil {
		room.reader.Fail(r.Err())
		return
	}
	// The client's clock is wrong for a while after a sleep, but it drew no tick before its time.
	if drawnAt, ok := room.timeline.Due(min(p.view.Tick, room.Tick)); ok {
		p.madeAt = max(p.madeAt, drawnAt)
	}
	switch p.tick = p.due; {
	case p.due > room.Tick:
		due, _ := room.timeline.Due(p.due)
		p.margin = max(due-p.at, 0)
	case p.due <= w.received:
		// A later input came first, so no delay explains an old view.
		p.tick = room.Tick + 1
	}
	w.received = max(w.received, min(p.due, room.Tick))
	w.presses.taken = p.number
	slot := int(w.presses.queued.Push(p) % maxQueuedPresses)
	for i := range c.buffers() {
		w.buffers[i].keepPress(slot)
	}
}

// duePress drops the stale presses, and reports whether another is due on a tick.
func (c *Conn) duePress(tick uint64) bool {
	q := &c.inputs.presses
	for p, slot := q.first(); p != nil && p.due <= tick; p, slot = q.first() {
		if p.due == tick || c.Room.Now-p.madeAt <= proto.StalePress {
			return true
		}
		q.dropFirst()
		c.dropPresses(p.number, p.number)
		c.noteMissedRelease(func(b *seatBuffer) proto.Value { return b.presses.At(slot) })
	}
	return false
}

// noteMissedRelease takes each seat's input in a dropped press.
func (c *Conn) noteMissedRelease(dropped func(*seatBuffer) proto.Value) {
	for i := range c.buffers() {
		b := &c.inputs.buffers[i]
		b.Layout.Copy(b.decoded, b.Neutral)
		b.Layout.CopyButtons(b.decoded, b.Received) // without its pulses
		kept := b.Layout.AppendButtons(nil, dropped(b))
		for j, down := range b.Layout.AppendButtons(nil, b.decoded) {
			if down&^kept[j] != 0 {
				c.inputs.presses.missedRelease = true
			}
		}
	}
}

// takePress takes the press that is due. It is valid until the next packet.
func (c *Conn) takePress(tick uint64) (p *queuedPress, slot int) {
	room, q := c.Room, &c.inputs.presses
	p, slot = q.first()
	q.dropFirst()
	if p.due < tick {
		// A client that hears late of a pause's end gives a fresh press a tick of any age. Only
		// its own word dates the press, so no tick earns a view from before it would be stale.
		p.tick = max(p.tick, tick-min(room.mostTicksIn(proto.StalePress), tick))
		c.Stats.LatePresses++
		room.Stats.LatePresses++
	}
	return p, slot
}

// dropPresses notes that a run of presses is stale.
func (c *Conn) dropPresses(first, last uint64) {
	s := &c.inputs.presses.stale
	if s.last+1 != first {
		c.reportStale(0)
	}
	if s.first == 0 {
		s.first, s.since = first, c.Room.Now
	}
	s.last = last
}

// reportStale tells the client of its stale presses, if it has any. shown is the press whose
// buttons the first input after them had, or 0 if none has run.
func (c *Conn) reportStale(shown uint64) {
	if s := &c.inputs.presses.stale; s.first != 0 {
		c.postStale(shown, true)
		*s = stalePresses{}
	}
}

// reportStalePulses is for when no input has run for a while. The buttons' fate must wait for one.
func (c *Conn) reportStalePulses() {
	if s := &c.inputs.presses.stale; s.pulsesTold < s.last && c.Room.Now-s.since > proto.StalePress {
		c.postStale(0, false)
		s.pulsesTold, s.since = s.last, c.Room.Now
	}
}

func (c *Conn) postStale(shown uint64, final bool) {
	s, w := &c.inputs.presses.stale, &c.Room.outgoing
	w.Reset()
	w.WriteUvarint(s.first)
	w.WriteUvarint(s.last)
	w.WriteUvarint(shown)
	w.WriteBool(final)
	_ = c.Post(proto.ChannelTimeline, proto.MessageStalePresses, w.Bytes()) // the link keeps room for a channel that holds little
}
