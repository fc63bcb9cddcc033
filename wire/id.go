package wire

// ID names an entity, on the server and on every client. It is never zero and never
// reused within a room, so it is safe to keep in another entity's field.
type ID uint64

// PeerID names a player's time in a room. It is never zero and never reused.
type PeerID uint32
