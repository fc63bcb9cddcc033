package drive

import (
	"errors"
	"sync/atomic"
)

// Handle hides a core inside a public type. That type embeds a Handle under an
// unexported alias, so drivers can reach the core while users see no trace of it.
type Handle[C any] struct {
	core    C
	claimed *atomic.Bool
	fence   *Fence
}

// heldCore has an odd name because the linker keeps every method that shares one with
// a generic interface's, and "handle" would bring log/slog into each wasm client.
func (h *Handle[C]) heldCore() *Handle[C] { return h }

// Holder is a type that embeds a Handle.
type Holder[C any] interface{ heldCore() *Handle[C] }

// Hold returns a Handle on core.
func Hold[C any](core C) Handle[C] { return Handle[C]{core, new(atomic.Bool), new(Fence)} }

// Core returns the core inside a public type, as in Core[Room](room).
func Core[C any](h Holder[C]) C { return h.heldCore().core }

// Swap puts another core inside a public type, so that a driver's tests can run a
// stand-in where only that type is taken.
func Swap[C any](h Holder[C], core C) { h.heldCore().core = core }

// Claim gives a room to one driver for good, since two would run it on two goroutines.
// A driver that then fails to start calls release.
func Claim(room Holder[Room]) (release func(), err error) {
	claimed := room.heldCore().claimed
	if claimed.Swap(true) {
		return nil, errors.New("the room is being served, or has been; make another with tickwire.NewRoom")
	}
	return func() { claimed.Store(false) }, nil
}
