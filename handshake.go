package tickwire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/wire"
)

// maxQuestionBytes bounds a Join's question, which the server keeps.
const maxQuestionBytes = 16 << 10

// hello is a client's first message.
type hello struct {
	game     string
	build    uint64
	seats    int
	tool     bool
	types    []typeOffer // in the order of the client's catalogue
	question []byte
}

type typeOffer struct {
	name     string
	kind     kind
	optional bool
	hash     uint64
}

func (h *hello) write(w *wire.Writer) {
	w.WriteString(h.game)
	w.WriteUvarint(h.build)
	w.WriteBits(uint64(h.seats-1), seatBits)
	w.WriteBool(h.tool)
	w.WriteUvarint(uint64(len(h.types)))
	for _, t := range h.types {
		w.WriteString(t.name)
		w.WriteBits(uint64(t.kind), 4)
		w.WriteBool(t.optional)
		w.WriteBits(t.hash, 64)
	}
	w.WriteBytes(h.question)
}

func parseHello(r *wire.Reader) (h hello, err error) {
	h.game = r.ReadString(maxNameBytes)
	h.build = r.ReadUvarint()
	h.seats = int(r.ReadBits(seatBits)) + 1
	h.tool = r.ReadBool()
	count := r.ReadUvarint()
	if count > maxDeclarations {
		return h, errMalformed
	}
	for i := 0; i < int(count) && r.Err() == nil; i++ {
		t := typeOffer{r.ReadString(maxNameBytes), kind(r.ReadBits(4)), r.ReadBool(), r.ReadBits(64)}
		if i > 0 && t.name <= h.types[i-1].name {
			return h, errMalformed
		}
		h.types = append(h.types, t)
	}
	h.question = r.ReadBytes(nil, maxQuestionBytes)
	return h, r.Err()
}

// terms is what a client and a server have in common.
type terms struct {
	agreed []*declaration
	// taken says of each of the client's types whether it is agreed.
	taken      []bool
	mismatches []Mismatch
}

// agree matches a client's types with the server's catalogue.
func agree(catalogue []*declaration, offers []typeOffer) (terms, error) {
	t := terms{taken: make([]bool, len(offers))}
	known := make([]bool, len(offers))
	for _, d := range catalogue {
		i := slices.IndexFunc(offers, func(offer typeOffer) bool { return offer.name == d.name })
		m := Mismatch{Name: d.name, Kind: d.kind.String(), OnClient: i >= 0, OnServer: true}
		if m.OnClient {
			known[i] = true
		}
		switch {
		case m.OnClient && offers[i].hash == d.hash() && offers[i].kind == d.kind:
			t.agreed = append(t.agreed, d)
			t.taken[i] = true
		case m.OnClient && (!d.optional || !offers[i].optional):
			return t, fmt.Errorf("%v; rebuild both, or declare it Optional", m)
		case !d.optional:
			return t, fmt.Errorf("%v; rebuild it, or declare the type Optional", m)
		default:
			t.mismatches = append(t.mismatches, m)
		}
	}
	for i, offer := range offers {
		m := Mismatch{Name: offer.name, Kind: offer.kind.String(), OnClient: true}
		switch {
		case known[i]:
		case !offer.optional:
			return t, fmt.Errorf("%v; rebuild it, or declare the type Optional", m)
		default:
			t.mismatches = append(t.mismatches, m)
		}
	}
	return t, nil
}

// welcome is the server's answer to a hello. Statics follow it, and then ready.
type welcome struct {
	id            PeerID
	tickRate      int
	interpolation time.Duration
	seats         int
	roles         uint32
	worldSeed     uint64
	taken         []bool
	mismatches    []Mismatch
	quota         quota
	answer        []byte
	// game and types describe the room to a tool.
	game  string
	types []TypeInfo
}

// TypeInfo describes one declaration to a tool that was built without it.
type TypeInfo struct {
	Name string
	// Kind is "input", "entity", "single", "static", "command", "request", "join"
	// or "effect".
	Kind string
	// Schemas has the type's schema, and for a request or a join that of its answer.
	Schemas []*wire.Schema
}

func (m *welcome) write(w *wire.Writer) {
	w.WriteUvarint(uint64(m.id))
	w.WriteUvarint(uint64(m.tickRate))
	w.WriteUvarint(uint64(m.interpolation.Milliseconds()))
	w.WriteUvarint(uint64(m.seats))
	w.WriteUvarint(uint64(m.roles))
	w.WriteBits(m.worldSeed, 64)
	w.WriteUvarint(uint64(len(m.taken)))
	for _, taken := range m.taken {
		w.WriteBool(taken)
	}
	writeMismatches(w, m.mismatches)
	m.quota.write(w)
	w.WriteBytes(m.answer)
	w.WriteString(m.game)
	w.WriteUvarint(uint64(len(m.types)))
	for _, t := range m.types {
		w.WriteString(t.Name)
		w.WriteString(t.Kind)
		w.WriteBool(len(t.Schemas) == 2)
		for _, schema := range t.Schemas {
			described, _ := schema.MarshalBinary()
			w.WriteBytes(described)
		}
	}
}

func parseWelcome(r *wire.Reader) (m welcome, err error) {
	number := func(least, most uint64) uint64 {
		n := r.ReadUvarint()
		if n < least || n > most {
			r.Fail(errMalformed)
			return least
		}
		return n
	}
	m.id = PeerID(number(1, maxPeerID))
	m.tickRate = int(number(1, MaxTickRate))
	m.interpolation = time.Duration(number(0, uint64(maxInterpolationDelay.Milliseconds()))) * time.Millisecond
	m.seats = int(number(0, maxSeats))
	m.roles = uint32(number(0, 1<<32-1))
	m.worldSeed = r.ReadBits(64)
	m.taken = make([]bool, number(0, maxDeclarations))
	for i := range m.taken {
		m.taken[i] = r.ReadBool()
	}
	m.mismatches = readMismatches(r)
	m.quota = readQuota(r)
	m.answer = r.ReadBytes(nil, MaxMessage)
	m.game = r.ReadString(maxNameBytes)
	for range number(0, maxDeclarations) {
		t := TypeInfo{Name: r.ReadString(maxNameBytes), Kind: r.ReadString(maxNameBytes)}
		for range 1 + r.ReadBits(1) {
			schema, err := wire.ParseSchema(r.ReadBytes(nil, MaxMessage))
			if err != nil {
				return m, errors.Join(r.Err(), err)
			}
			t.Schemas = append(t.Schemas, schema)
		}
		m.types = append(m.types, t)
	}
	return m, r.Err()
}

func describe(catalogue []*declaration) []TypeInfo {
	types := make([]TypeInfo, len(catalogue))
	for i, d := range catalogue {
		types[i] = TypeInfo{d.name, d.kind.String(), d.schemas}
	}
	return types
}
