package drive

import (
	"context"
	"time"
)

// Room is the server's core. One goroutine makes every call.
type Room interface {
	// Settings may be read before Start, and never changes.
	Settings() RoomSettings
	// Start comes once, before any other call but Settings.
	Start(now time.Duration, host Host)
	// Handle takes one event. Game code runs in Advance, except for Call.
	Handle(ev Event)
	// Advance runs the ticks that are due, sends what they produced, and returns
	// when it next wants to run. Events in between need no Advance of their own.
	Advance(now time.Duration) (wake time.Duration)
	// Spent reports how long the last Advance took.
	Spent(d time.Duration)
	// Tick is the number of the current tick, for logs.
	Tick() uint64
	// Done reports that the game has closed the room, so Stop should follow.
	Done() bool
	// Stop closes every session with the goodbye and flushes recordings. It is
	// the last call, and is also made after a panic in another.
	Stop(now time.Duration, why Goodbye) error
}

// WorkTime is how long a driver lets a room that should stop run on for its slow work,
// and how long it lets work go on once the room has stopped.
const WorkTime = 10 * time.Second

// SettleTime is how long a room needs to act on a result, and to get its reply through.
func SettleTime(tickInterval time.Duration) time.Duration {
	return 2*tickInterval + 250*time.Millisecond
}

// RoomSettings is what a driver needs to know about a room.
type RoomSettings struct {
	Game         string
	TickInterval time.Duration
	// ResumeWindow is how long an away session is held; zero closes it at once.
	ResumeWindow time.Duration
	// Savable is nil unless the game asked for saving.
	Savable Savable
	// Finish, unless it is nil, is called before a Stop that ends the match, until it reports that it is
	// done. The room gets its packets meanwhile, and no Advance.
	Finish func(now time.Duration) (done bool)
	// Discard, unless it is nil, comes in place of Stop for a room that will never start.
	Discard func() error
}

// Reopener is a Host that can start a session again in the same room.
type Reopener interface {
	// Reopen ends a session as Transfer does. An Opened may follow, with the id that it returns.
	Reopen(ID) (next ID, ok bool)
}

// Host is what a driver does for one room. The room calls it from its own
// goroutine, and no method blocks or calls back into the room.
type Host interface {
	// Name is the room's name on this server.
	Name() string
	// Seed replaces the room's random seed when ok, as in virtual time.
	Seed() (seed uint64, ok bool)
	// Send seals and sends a payload, which it does not keep.
	Send(to ID, payload []byte)
	// Close ends a session and tells its client why, surviving loss. No further
	// event is owed for it, and the room ignores any that were in flight.
	Close(id ID, why Goodbye)
	// Transfer hands a session's client to another room, and ends it here.
	Transfer(id ID, room string) error
	// PrepareTransfer opens the room if need be, and returns the error that Transfer
	// would now.
	PrepareTransfer(id ID, room string) error
	// Go runs slow work off the tick, and delivers the result as a Call.
	Go(work func(context.Context) (then func()))
	// Shape puts simulated networks, given as specs, on the two directions of a
	// session. An empty spec takes one off.
	Shape(id ID, up, down string) error
	// Traffic counts whole datagrams, with every header, for a session.
	Traffic(id ID) Traffic
	// Rooms lists the names of the rooms on this server.
	Rooms() []string
}

// Traffic counts the datagrams that one end sent and received.
type Traffic struct {
	PacketsSent, PacketsReceived uint64
	BytesSent, BytesReceived     uint64
}
