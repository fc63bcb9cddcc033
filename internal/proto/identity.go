package proto

import (
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// ID names an entity.
type ID = wire.ID

// PeerID names a peer.
type PeerID = wire.PeerID

// A seat's id is its peer's id, then its number on that connection.
const (
	SeatBits  = 3
	MaxSeats  = 1 << SeatBits
	MaxPeerID = 1<<(32-SeatBits) - 1
)

// SeatID numbers one of a peer's seats.
func SeatID(peer PeerID, index int) uint32 { return uint32(peer)<<SeatBits | uint32(index) }

// SeatPeer returns a seat's peer.
func SeatPeer(seat uint32) PeerID { return PeerID(seat >> SeatBits) }

// SeatIndex returns a seat's number on its connection.
func SeatIndex(seat uint32) int { return int(seat % MaxSeats) }

// An entity spawned by a seat's step takes its id from where it came from: the tick,
// the seat and a count. Both sides work that out alike, so a predicted spawn has
// its final id from the start.
const (
	spawnCountBits = 5
	spawnSeatBits  = 24
	SpawnTickShift = spawnCountBits + spawnSeatBits
	OriginMark     = 1 << 63

	// MaxPredictedSpawns is how many entities a seat can predictably spawn in a tick.
	MaxPredictedSpawns = 1<<spawnCountBits - 1
)

// Origin is never zero, as count starts at 1.
func Origin(tick uint64, seat uint32, count int) uint64 {
	return (tick<<SpawnTickShift | uint64(seat%(1<<spawnSeatBits))<<spawnCountBits | uint64(count)) &^ OriginMark
}

// ShortOrigin is the 24 bits that tell apart one connection's recent spawns.
func ShortOrigin(origin uint64) uint32 {
	return uint32(uint16(origin>>SpawnTickShift))<<8 | uint32(uint8(origin))
}

// PublicID is the game's name for an entity that snapshots call by a wire id.
func PublicID(wireID uint64, meta snapshot.Meta) ID {
	if meta.Origin != 0 {
		return ID(meta.Origin | OriginMark)
	}
	return ID(wireID)
}

// Controller is the seat that controls an entity on a tick, or zero.
func Controller(meta *snapshot.Meta, tick uint64) uint32 {
	if meta.SwitchTick != 0 && tick >= meta.SwitchTick {
		return meta.NextSeat
	}
	return meta.Seat
}

// Controls reports whether a peer controls an entity, or is about to.
func Controls(peer PeerID, meta *snapshot.Meta) bool {
	return SeatPeer(meta.Seat) == peer || meta.SwitchTick != 0 && SeatPeer(meta.NextSeat) == peer
}

// Predicts reports whether a peer's client predicts an entity. Both sides ask it.
func Predicts(peer PeerID, d *Decl, meta *snapshot.Meta) bool {
	switch {
	case d.OwnerWritten:
		return false
	case d.Predicted, Controls(peer, meta):
		return true
	}
	return meta.Origin != 0 && PeerID(meta.Owner) == peer
}
