package server

import (
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
)

// seatBuffer holds the values of one seat's inputs of one type. The inputWindow has their ticks.
type seatBuffer struct {
	*world.SeatInput
	decoded proto.Value
	// early is by tick, around a ring, and presses by slot in the pressQueue. Both stay empty
	// if the client's build lacks the type.
	early, presses proto.Array
}

// buffers returns one for each input that each seat sends, in the order of a packet.
func (c *Conn) buffers() []seatBuffer {
	w := &c.inputs
	if w.buffers == nil {
		for _, seat := range c.Peer.Seats {
			for _, d := range c.Table.Inputs {
				in := &seat.Inputs[d.Ordinal]
				w.buffers = append(w.buffers, seatBuffer{SeatInput: in, decoded: in.Layout.New()})
			}
		}
	}
	return w.buffers
}

// decodeInputs reads one tick's input of each seat.
func (c *Conn) decodeInputs(r *schema.Reader, first bool) {
	for i := range c.buffers() {
		b := &c.inputs.buffers[i]
		if first {
			b.Layout.Copy(b.decoded, b.Neutral)
		}
		if err := b.Layout.DecodeChanges(r, b.decoded); err != nil {
			r.Fail(err)
		}
	}
}

// keep stores the decoded input in a ring of so many slots, and reports whether that changed it.
func (b *seatBuffer) keep(slot, slots int) bool {
	if narrow := b.early; narrow.Len < slots {
		b.early = proto.NewArray(b.Layout, slots)
		for i := 0; narrow.Len > 0 && i < slots; i++ {
			b.Layout.Copy(b.early.At(i), narrow.At(i%narrow.Len))
		}
	}
	if b.Layout.Equal(b.early.At(slot), b.decoded) {
		return false
	}
	b.Layout.Copy(b.early.At(slot), b.decoded)
	return true
}

func (b *seatBuffer) keepPress(slot int) {
	if b.presses.Len == 0 {
		b.presses = proto.NewArray(b.Layout, maxQueuedPresses)
	}
	b.Layout.Copy(b.presses.At(slot), b.decoded)
}

func (b *seatBuffer) take(from inputSource) {
	if from.press {
		b.Layout.Copy(b.Received, b.presses.At(from.slot))
		return
	}
	b.Layout.Copy(b.Received, b.early.At(from.slot%b.early.Len)) // the window may have grown since the last keep
	b.Layout.ClearPulses(b.Received)                             // only a press carries any
}

// Inputs takes what the client sent for this tick, or guesses. The server never waits.
func (n network) Inputs(peer *world.Peer) {
	r := n.r
	p := r.Player(peer)
	var from inputSource
	if p.conn != nil {
		from = p.conn.inputFor(r.Tick)
	}
	if p.silentTicks++; from.arrived {
		p.silentTicks = 0
	}
	repeat := p.silentTicks <= r.Config.GuessTicks && !from.letGo
	// Letting go of a button that is still held would make a second press of it.
	holdButtons := repeat || uint64(p.silentTicks) <= r.mostTicksIn(proto.StalePress) && !from.letGo
	started := p.conn != nil && p.conn.inputs.started
	peer.Input = world.TickInput{
		Guessed:   !from.arrived && (p.conn == nil || started || p.conn.inputs.restored),
		HasView:   from.arrived || peer.Input.HasView && repeat && started,
		LateTicks: from.late,
	}
	if from.press {
		peer.Input.Press = p.conn.inputs.presses.running
	}
	for _, seat := range peer.Seats {
		for i := range seat.Inputs {
			// What has arrived leaves neutral only the types that the client's build lacks.
			seat.Inputs[i].Guess(repeat && !from.arrived, holdButtons && !from.arrived)
		}
	}
	if from.arrived {
		for i := range p.conn.buffers() {
			p.conn.inputs.buffers[i].take(from)
		}
	}
}
