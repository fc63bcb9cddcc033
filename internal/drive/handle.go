package drive

// Handle hides a core inside a public type. That type embeds a Handle under an
// unexported alias, so drivers can reach the core while users see no trace of it.
type Handle[C any] struct{ core C }

// heldCore has an odd name because the linker keeps every method that shares one with
// a generic interface's, and "handle" would bring log/slog into each wasm client.
func (h *Handle[C]) heldCore() *Handle[C] { return h }

// Holder is a type that embeds a Handle.
type Holder[C any] interface{ heldCore() *Handle[C] }

// Hold returns a Handle on core.
func Hold[C any](core C) Handle[C] { return Handle[C]{core} }

// Core returns the core inside a public type, as in Core[Room](room).
func Core[C any](h Holder[C]) C { return h.heldCore().core }

// Swap puts another core inside a public type, so that a driver's tests can run a
// stand-in where only that type is taken.
func Swap[C any](h Holder[C], core C) { h.heldCore().core = core }
