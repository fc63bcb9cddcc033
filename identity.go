package tickwire

import "github.com/tickwire/tickwire/internal/snapshot"

// ID names an entity, on the server and on every client. It is never zero and never
// reused within a room, so it is safe to keep in another entity's field.
type ID uint64

// PeerID names a player's stay in a room. It is never zero and never reused.
type PeerID uint32

// A seat's id is its peer's id, then its number on that connection.
const (
	seatBits = 3
	maxSeats = 1 << seatBits
)

func seatID(peer PeerID, index int) uint32 { return uint32(peer)<<seatBits | uint32(index) }
func seatPeer(seat uint32) PeerID          { return PeerID(seat >> seatBits) }
func seatIndex(seat uint32) int            { return int(seat % maxSeats) }

// An entity spawned by a seat's step takes its id from where it came from: the tick,
// the seat and a count. Both sides work that out alike, so a predicted spawn has
// its final id from the start.
const (
	spawnCountBits = 5
	spawnSeatBits  = 24
	spawnTickShift = spawnCountBits + spawnSeatBits
	originMark     = 1 << 63

	// maxPredictedSpawns is how many entities a seat can predictably spawn in a tick.
	maxPredictedSpawns = 1<<spawnCountBits - 1
)

// origin is never zero, as count starts at 1.
func origin(tick uint64, seat uint32, count int) uint64 {
	return (tick<<spawnTickShift | uint64(seat%(1<<spawnSeatBits))<<spawnCountBits | uint64(count)) &^ originMark
}

// shortOrigin is the 24 bits that tell apart one connection's recent spawns.
func shortOrigin(origin uint64) uint32 {
	return uint32(uint16(origin>>spawnTickShift))<<8 | uint32(uint8(origin))
}

func publicID(wireID uint64, meta snapshot.Meta) ID {
	if meta.Origin != 0 {
		return ID(meta.Origin | originMark)
	}
	return ID(wireID)
}

// controller is the seat that controls an entity on a tick, or zero.
func controller(meta *snapshot.Meta, tick uint64) uint32 {
	if meta.SwitchTick != 0 && tick >= meta.SwitchTick {
		return meta.NextSeat
	}
	return meta.Seat
}

// controls reports whether a peer controls an entity, or is about to.
func controls(peer PeerID, meta *snapshot.Meta) bool {
	return seatPeer(meta.Seat) == peer || meta.SwitchTick != 0 && seatPeer(meta.NextSeat) == peer
}

// predicts reports whether a peer's client predicts an entity. Both sides ask it.
func predicts(peer PeerID, d *declaration, meta *snapshot.Meta) bool {
	switch {
	case d.ownerWritten:
		return false
	case d.predicted, controls(peer, meta):
		return true
	}
	return meta.Origin != 0 && PeerID(meta.Owner) == peer
}
