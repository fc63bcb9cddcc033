package drive

import "time"

// Client is the client's core. One goroutine makes every call.
type Client interface {
	// Attach comes once, first. The client then polls the line in each Update.
	Attach(line Line)
	// Join advances the opening conversation, running no game code, and reports
	// whether the room has admitted the player, or why it never will.
	Join() (admitted bool, err error)
}

// Line is a client's session. The driver connects, keeps alive and resumes it in
// the background. No method blocks.
type Line interface {
	Now() time.Duration
	// Poll returns the next event. When the client falls behind, the oldest
	// packets are dropped; other events never are.
	Poll() (Event, bool)
	// Send seals and sends a payload, which it does not keep.
	Send(payload []byte)
	// Close says goodbye and frees the line.
	Close()
	// Transport names what carries the session now, such as "udp".
	Transport() string
	// Traffic counts whole datagrams, with every header.
	Traffic() Traffic
	// ResumeToken returns what a new process needs to take this session over, or
	// nil if the server has not sent that yet.
	ResumeToken() []byte
}

// Lingerer is a Line that can put off its goodbye.
type Lingerer interface {
	// Linger calls step often, until it reports that it is done, and then Close. It
	// may block meanwhile, and never runs step in parallel with the game's code.
	Linger(step func() (done bool))
}

// Peer is the core of a rollback session.
type Peer interface {
	// Attach comes once, first. The session then polls the mesh in each Update.
	Attach(mesh Mesh)
}

// Spectates reports whether a session only watches, which it says by a method of that name.
func Spectates(session Holder[Peer]) bool {
	core, ok := Core(session).(interface{ Spectates() bool })
	return ok && core.Spectates()
}

// Linger returns how long a session wants a silent node held, between an Away and a Back
// or Closed. It says so by a method of that name.
func Linger(session Holder[Peer]) time.Duration {
	if core, ok := Core(session).(interface{ Linger() time.Duration }); ok {
		return core.Linger()
	}
	return 0
}

// Mesh joins the nodes that hold one join code. Every node gets an Opened for
// every other, and a Closed after a goodbye or a timeout. A node that returns as
// a new process has a new ID. No method blocks.
type Mesh interface {
	Now() time.Duration
	Self() ID
	// Key is the Who.Player by which the others know this node's identity.
	Key() string
	// Vouch returns a tag for a digest, which only this identity can make, and only in this room.
	Vouch(digest [32]byte) [16]byte
	// Founder reports whether this node makes the room if there is none, and so may start the match.
	Founder() bool
	// First reports whether nobody was in the room when this node came.
	First() bool
	// Seed is entropy for the match: from crypto/rand, or fixed in virtual time.
	Seed() uint64
	// Poll is as for Line. A Closed from ID zero ends the whole mesh.
	Poll() (Event, bool)
	// Send seals and sends a payload to one node, and does not keep it.
	Send(to ID, payload []byte)
	// Path names how a node is reached now: "direct" or "relayed".
	Path(to ID) string
	// Unanswered is the age of the newest probe that a node has echoed, and so how long
	// it may not have heard this one. It is zero for a node with no session.
	Unanswered(by ID) time.Duration
	// Arbiter is the ID of the relay's arbiter for this room, or zero before the node has joined.
	Arbiter() uint64
	// NoRelay reports whether that arbiter runs on a node that listens, and so is lost with it.
	NoRelay() bool
	// Ask sends a request to that arbiter. Its notices come as packets from ID zero.
	Ask(request []byte)
	// SetWill sets what this node's goodbye will carry, whoever closes the mesh and whenever.
	// It reports false if the goodbye has already gone.
	SetWill(will []byte) bool
	// Close says goodbye to every node and frees the mesh.
	Close()
}
