package proto

import (
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// MaxQuestionBytes bounds a Join's question, which the server keeps.
const MaxQuestionBytes = 16 << 10

// Hello is a client's first message.
type Hello struct {
	Game     string
	Build    uint64
	Seats    int
	Tool     bool
	Types    []TypeOffer // in the order of the client's catalogue
	Question []byte
	// Continues says that the client was in this room before it was restored, and Received is the
	// messages that it had by then.
	Continues bool
	Received  Serials
	// Carries says that it still draws what it had of this room, and Loaded that it needs no time to load.
	Carries, Loaded bool
}

// TypeOffer is a declaration that a client has.
type TypeOffer struct {
	Name     string
	Kind     Kind
	Optional bool
	Hash     uint64
	// Outline comes later, and only if the server's hash is another.
	Outline Outline
	// Early is the outline as it is sent, from a client that continues, if all of those are small.
	Early []byte
	// Held is the StaticSum of a static that the client carries, or zero.
	Held uint64
}

// StaticSum tells a static's encoded values apart.
func StaticSum(body []byte) uint64 { return max(xxhash.Sum64(body), 1) }

func (h *Hello) Write(w *schema.Writer) {
	w.WriteString(h.Game)
	w.WriteUvarint(h.Build)
	w.WriteBits(uint64(h.Seats-1), SeatBits)
	w.WriteBool(h.Tool)
	w.WriteUvarint(uint64(len(h.Types)))
	for _, t := range h.Types {
		w.WriteString(t.Name)
		w.WriteBits(uint64(t.Kind), 4)
		w.WriteBool(t.Optional)
		w.WriteBits(t.Hash, 64)
	}
	w.WriteBytes(h.Question)
	w.WriteBool(h.Continues)
	if h.Continues {
		h.Received.Write(w)
	}
	w.WriteBool(h.Carries)
	if !h.Carries {
		return
	}
	w.WriteBool(h.Loaded)
	for _, t := range h.Types {
		w.WriteBytes(t.Early)
		if t.Kind == KindStatic {
			w.WriteBits(t.Held, 64)
		}
	}
}

// ParseHello reads one.
func ParseHello(r *schema.Reader) (h Hello, err error) {
	h.Game = r.ReadString(MaxNameBytes)
	h.Build = r.ReadUvarint()
	h.Seats = int(r.ReadBits(SeatBits)) + 1
	h.Tool = r.ReadBool()
	count := r.ReadUvarint()
	if count > maxDeclarations {
		return h, ErrMalformed
	}
	for i := 0; i < int(count) && r.Err() == nil; i++ {
		t := TypeOffer{Name: r.ReadString(MaxNameBytes), Kind: Kind(r.ReadBits(4)), Optional: r.ReadBool(), Hash: r.ReadBits(64)}
		if i > 0 && t.Name <= h.Types[i-1].Name {
			return h, ErrMalformed
		}
		h.Types = append(h.Types, t)
	}
	h.Question = r.ReadBytes(nil, MaxQuestionBytes)
	h.Continues = r.ReadBool()
	if h.Continues {
		h.Received = ReadSerials(r)
	}
	h.Carries = r.ReadBool()
	if !h.Carries {
		return h, r.Err()
	}
	h.Loaded = r.ReadBool()
	for i := range h.Types {
		t := &h.Types[i]
		t.Early = r.ReadBytes(nil, MaxEarlyOutlines)
		if t.Kind == KindStatic {
			t.Held = r.ReadBits(64)
		}
	}
	return h, r.Err()
}

// Welcome is the server's answer to a hello. Statics follow it, and then ready.
type Welcome struct {
	ID            PeerID
	TickRate      int
	Interpolation time.Duration
	Seats         int
	Roles         uint32
	WorldSeed     uint64
	Taken         []bool
	Mismatches    []report.Mismatch
	Quota         Quota
	Answer        []byte
	// FirstSerial numbers the client's next message. It is zero unless the room can be saved.
	FirstSerial uint64
	// OriginSalt is added to a seat in the ids of its predicted spawns.
	OriginSalt uint32
	// Continuation is nil unless the client goes on as before.
	Continuation *Continuation
	// Game and Types describe the room to a tool.
	Game  string
	Types []report.TypeInfo
}

func (m *Welcome) Write(w *schema.Writer) {
	w.WriteUvarint(uint64(m.ID))
	w.WriteUvarint(uint64(m.TickRate))
	w.WriteUvarint(uint64(m.Interpolation.Milliseconds()))
	w.WriteUvarint(uint64(m.Seats))
	w.WriteUvarint(uint64(m.Roles))
	w.WriteBits(m.WorldSeed, 64)
	w.WriteUvarint(uint64(len(m.Taken)))
	for _, taken := range m.Taken {
		w.WriteBool(taken)
	}
	writeMismatches(w, m.Mismatches)
	m.Quota.write(w)
	w.WriteBytes(m.Answer)
	w.WriteUvarint(m.FirstSerial)
	w.WriteUvarint(uint64(m.OriginSalt))
	w.WriteBool(m.Continuation != nil)
	if m.Continuation != nil {
		m.Continuation.write(w)
	}
	w.WriteString(m.Game)
	w.WriteUvarint(uint64(len(m.Types)))
	for _, t := range m.Types {
		w.WriteString(t.Name)
		w.WriteString(t.Kind)
		w.WriteBool(len(t.Schemas) == 2)
		for _, s := range t.Schemas {
			described, _ := s.MarshalBinary()
			w.WriteBytes(described)
		}
	}
}

// ParseWelcome reads one.
func ParseWelcome(r *schema.Reader) (m Welcome, err error) {
	number := func(least, most uint64) uint64 {
		n := r.ReadUvarint()
		if n < least || n > most {
			r.Fail(ErrMalformed)
			return least
		}
		return n
	}
	m.ID = PeerID(number(1, MaxPeerID))
	m.TickRate = int(number(1, MaxTickRate))
	m.Interpolation = time.Duration(number(0, uint64(MaxInterpolationDelay.Milliseconds()))) * time.Millisecond
	m.Seats = int(number(0, MaxSeats))
	m.Roles = uint32(number(0, 1<<32-1))
	m.WorldSeed = r.ReadBits(64)
	m.Taken = make([]bool, number(0, maxDeclarations))
	for i := range m.Taken {
		m.Taken[i] = r.ReadBool()
	}
	m.Mismatches = readMismatches(r)
	m.Quota = readQuota(r)
	m.Answer = r.ReadBytes(nil, MaxMessage)
	m.FirstSerial = r.ReadUvarint()
	m.OriginSalt = uint32(number(0, 1<<32-1))
	if r.ReadBool() {
		m.Continuation = readContinuation(r)
	}
	m.Game = r.ReadString(MaxNameBytes)
	for range number(0, maxDeclarations) {
		t := report.TypeInfo{Name: r.ReadString(MaxNameBytes), Kind: r.ReadString(MaxNameBytes)}
		for range 1 + r.ReadBits(1) {
			schema, err := schema.ParseSchema(r.ReadBytes(nil, MaxMessage))
			if err != nil {
				return m, errors.Join(r.Err(), err)
			}
			t.Schemas = append(t.Schemas, schema)
		}
		m.Types = append(m.Types, t)
	}
	return m, r.Err()
}
