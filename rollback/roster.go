package rollback

import (
	"crypto/ed25519"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// seat is one node's place in a match, with one player or several. It never changes. Which
// process holds it is for the view to say.
type seat struct {
	key          string // of the identity that owns it
	signer       signer
	name         string
	first, count int      // its players
	node         drive.ID // the process that held it first
}

// signer checks an identity's inputs when another node forwards them.
type signer [ed25519.PublicKeySize]byte

type roster []seat

func (r roster) players() int {
	if len(r) == 0 {
		return 0
	}
	return r[len(r)-1].first + r[len(r)-1].count
}

func (r roster) has(key string) bool {
	return slices.ContainsFunc(r, func(s seat) bool { return s.key == key })
}

func (r roster) firstView(arbiter uint64) membership.View {
	view := membership.View{Number: 1, Arbiter: arbiter, Size: len(r)}
	for i, seat := range r {
		view.Seats[i] = membership.Seat{Holder: seat.node, Since: 1}
	}
	return view
}

func (r roster) write(w *wire.Writer) {
	writeNumbers(w, int64(len(r)))
	for _, seat := range r {
		w.WriteString(seat.key)
		w.WriteRaw(seat.signer[:])
		w.WriteString(seat.name)
		writeNumbers(w, int64(seat.count))
		w.WriteBits(uint64(seat.node), 64)
	}
}

func readRoster(r *wire.Reader) (seats roster) {
	for range r.ReadUpTo(MaxPlayers) {
		next := seat{first: seats.players()}
		next.key = r.ReadString(maxName)
		r.ReadRaw(next.signer[:])
		next.name = r.ReadString(maxName)
		next.count = int(r.ReadUpTo(int64(MaxPlayers - next.first)))
		next.node = drive.ID(r.ReadBits(64))
		if next.count == 0 {
			r.Fail(wire.ErrInvalid)
		}
		seats = append(seats, next)
	}
	return seats
}

// started reports whether this node knows of a match.
func (s *session) started() bool { return s.members.roster != nil }

// stranger reports whether this node wants to play in a match that has no seat for its key.
func (s *session) stranger() bool { return len(s.local) > 0 && !s.members.roster.has(s.key) }
