// Package snapshot replicates entities from one server to many clients.
//
// A World holds the entities and their recent history. Each client has a Viewer
// on the server, which decides what it may see and what fits its budget, and
// codes that against what it has acknowledged. A Receiver on the client turns
// those parts into one timeline of samples per entity, and interpolates along
// it. The Viewer remembers what it sent, so it can run the same interpolation
// and tell the server exactly what the client drew. What is too large to repeat
// in parts goes once, in a reliable stream beside them.
//
// A snapshot is sent as parts, one to a packet, and a part has a record for each entity in it. A
// Viewer has a link to each entity in its view, which says what the client has of that entity.
//
// The package is pure, and nothing in it is safe for concurrent use: a World
// and all of its Viewers belong to one goroutine. docs/protocol/snapshots.md
// describes the format.
package snapshot

import (
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/wire"
)

// ID names an entity. It counts up from 1 in a room and is never reused.
type ID = uint64

// Type describes one kind of entity.
type Type struct {
	Schema *wire.Schema
	// Priority weighs this type against others under a budget. Zero means 1.
	Priority float64
	// Always makes entities of this type ignore a viewer's radius.
	Always bool
	// Single marks state of which a room has one. No view is too crowded for it.
	Single bool
	// OwnerFieldsTeleport lets a jump of an `owner` field change the Epoch, which all viewers see.
	OwnerFieldsTeleport bool
	// Mapping, if set, converts the rows that a Receiver gives. OnMisfit hears of what it clamps.
	Mapping  *schema.Mapping
	OnMisfit func(schema.Misfit)
	// Footprint, if set, is the memory that a Receiver's caller takes to decode a row.
	Footprint func(wire.Row) int64
}

// Prediction is what a client does with an entity ahead of the server.
type Prediction uint8

// What a client predicts is sent bit for bit.
const (
	Unpredicted Prediction = iota
	// Shared is predicted like anyone else's. It goes first only while there is room.
	Shared
	// Controlled is the client's own. It goes first, whatever the budget.
	Controlled
)

// Meta travels with an entity, and costs nothing while it is unchanged.
type Meta struct {
	// Owner is the viewer that gets `owner` fields and exact bits; 0 is nobody.
	Owner uint32
	// Seat, NextSeat, SwitchTick, Origin and Frozen mean nothing to this package.
	Seat, NextSeat uint32
	Frozen         bool
	// Epoch changes at a teleport: samples of different epochs never blend.
	// The World adds its own count of jumps past a public field's `snap` tag to the caller's.
	Epoch uint8
	// The wide fields come last, which saves padding in every sample.
	SwitchTick, Origin uint64
}

// Pair is an entity at a drawn moment: draw Blend(A, B, T). A T above 1 is
// capped extrapolation. The rows are borrowed and must not be changed.
type Pair struct {
	A, B wire.Row
	T    float64
	Meta Meta
}

// Limits that both ends rely on. Changing one changes the protocol.
const (
	// maxTick leaves room to count fractions of a tick in an int64.
	maxTick = 1 << 54
	// staleTicks is how far behind the newest part another may arrive.
	staleTicks = 32
	// reorderTicks is how far behind it can be and still be sure to find its baselines.
	reorderTicks = 6
	// A moving sample that has been followed by another is no baseline after supersededSeconds.
	supersededSeconds = 4
	// maxUnacked is how many records may follow an entity's baseline.
	maxUnacked = 128
	// A part's reference is at most this many ticks and packets before it.
	referenceTicks   = 64
	referencePackets = 1024
	// A model is saved at most once in saveTicks, and at most maxUnackedSaves
	// times after the one in use, so keptModels always include that one.
	saveTicks       = 4
	maxUnackedSaves = 4
	keptModels      = maxUnackedSaves + staleTicks/saveTicks + 3
	// maxLag bounds timing.lag, in quarter ticks.
	maxLag = 1 << 16
)

const defaultTickRate = 60

// extrapolationTicks applies the default of a fifth of a second.
func extrapolationTicks(configured, tickRate int) int64 {
	if configured != 0 {
		return int64(max(configured, 0))
	}
	return int64(max(tickRate/5, 1))
}
