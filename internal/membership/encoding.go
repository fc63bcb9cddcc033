package membership

import (
	"encoding/binary"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// maxNumber keeps views and ballots far from wrapping.
const maxNumber = 1 << 60

// Write writes a status, in at most 600 bytes.
func (s *Status) Write(w *wire.Writer) {
	w.WriteUvarint(uint64(s.View.Size))
	s.View.write(w, &View{})
	s.Wish.write(w, &s.View)
	w.WriteUvarint(uint64(s.Promised))
	if s.Promised != 0 {
		w.WriteBits(uint64(s.against), MaxSeats)
	}
	w.WriteUvarint(uint64(s.Accepted))
	if s.Accepted != 0 {
		s.Value.write(w, &s.View)
	}
}

// ReadStatus fails r for a status that no node could have.
func ReadStatus(r *wire.Reader) (s Status) {
	s.View = readView(r, View{Size: int(r.ReadUpTo(MaxSeats))})
	s.Wish = readView(r, s.View)
	s.Promised = Ballot(r.ReadUpTo(maxNumber))
	if s.Promised != 0 {
		s.against = set(r.ReadBits(MaxSeats))
	}
	s.Accepted = Ballot(r.ReadUpTo(int64(s.Promised)))
	if s.Accepted != 0 {
		s.Value = readView(r, s.View)
	}
	if !s.View.valid() || s.Accepted != 0 && (!s.Value.valid() || s.Value.Number != s.View.Number+1) {
		r.Fail(wire.ErrInvalid)
	}
	return s
}

// write leaves out the seats that are as in base.
func (v *View) write(w *wire.Writer, base *View) {
	w.WriteUvarint(v.Number)
	w.WriteBits(v.Arbiter, 64)
	for i, seat := range v.Seats[:v.Size] {
		w.WriteBool(seat != base.Seats[i])
		if seat != base.Seats[i] {
			w.WriteBits(uint64(seat.Holder), 64)
			w.WriteUvarint(uint64(seat.State))
			w.WriteBits(uint64(seat.Reason), 8)
			w.WriteUvarint(seat.Since)
		}
	}
}

func readView(r *wire.Reader, v View) View {
	v.Number = uint64(r.ReadUpTo(maxNumber))
	v.Arbiter = r.ReadBits(64)
	for i := range v.Size {
		if r.ReadBool() {
			v.Seats[i] = Seat{
				Holder: drive.ID(r.ReadBits(64)),
				State:  State(r.ReadUpTo(int64(Vacant))),
				Reason: drive.Reason(r.ReadBits(8)),
				Since:  uint64(r.ReadUpTo(int64(v.Number))),
			}
		}
	}
	return v
}

// valid reports whether a view has members, each in one seat.
func (v *View) valid() bool {
	for i, seat := range v.Seats[:v.Size] {
		if seat.Holder == 0 || seat.Since == 0 || seat.State == Active && v.SeatOf(seat.Holder) != i {
			return false
		}
	}
	return v.members() != 0
}

const (
	callSize    = 4 + 8 + 8
	requestSize = callSize + 2
	noticeSize  = callSize + 8 + 8
	objection   = 0xFFFF // in place of a patience
)

func (c Call) append(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, c.Group)
	b = binary.BigEndian.AppendUint64(b, c.View)
	return binary.BigEndian.AppendUint64(b, uint64(c.Caller))
}

func readCall(b []byte) Call {
	return Call{binary.BigEndian.Uint32(b), binary.BigEndian.Uint64(b[4:]), drive.ID(binary.BigEndian.Uint64(b[12:]))}
}

// Append appends the request's bytes.
func (r Request) Append(b []byte) []byte {
	last := uint16(r.Patience.Milliseconds())
	if r.Objection {
		last = objection
	}
	return binary.BigEndian.AppendUint16(r.append(b), last)
}

// ReadRequest decodes what Request.Append wrote.
func ReadRequest(b []byte) (Request, bool) {
	if len(b) != requestSize {
		return Request{}, false
	}
	last := binary.BigEndian.Uint16(b[callSize:])
	if last == objection {
		return Request{Call: readCall(b), Objection: true}, true
	}
	return Request{Call: readCall(b), Patience: time.Duration(last) * time.Millisecond}, true
}

// Append appends the notice's bytes.
func (n Notice) Append(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(n.append(b), n.Arbiter)
	return binary.BigEndian.AppendUint64(b, uint64(n.Holder))
}

// ReadNotice decodes what Notice.Append wrote.
func ReadNotice(b []byte) (Notice, bool) {
	if len(b) != noticeSize {
		return Notice{}, false
	}
	return Notice{readCall(b), binary.BigEndian.Uint64(b[callSize:]), drive.ID(binary.BigEndian.Uint64(b[callSize+8:]))}, true
}
