package report

import (
	"time"

	"github.com/tickwire/tickwire/wire"
)

// Query says what a Watch wants besides figures and events.
type Query struct {
	// Peer narrows Bytes to one peer, and keeps its events from being crowded out.
	Peer wire.PeerID
	// Bytes asks where the bytes go. Counting them slows the coding of snapshots.
	Bytes bool
	// EntityType names a type whose entities are wanted, after the first Skip of them.
	// Owner narrows them to those that one peer owns or controls. A grid counts as a type
	// whose entities are the tiles that are not as generated.
	EntityType string
	Skip       int
	Owner      wire.PeerID
}

// Debug is what a Watch gets four times a second.
type Debug struct {
	// Room is this room's name, and Rooms lists those on its server.
	Room  string
	Rooms []string
	// Query is what this report answers. A new query takes a round trip to show.
	Query Query
	// At is the time by Room.Clock.
	At        time.Duration
	Tick      uint64
	TimeScale float64
	// Controls is the room's RoomConfig.DebugControls.
	Controls bool
	Stats    RoomStats
	// MeanTick and LongestTick cover the time since the last report.
	MeanTick, LongestTick time.Duration
	Peers                 []PeerReport
	// Bytes covers BytesSpan, which ends now and starts where the last report's ended.
	Bytes     []ByteCount
	BytesSpan time.Duration
	// Census counts the entities of each type. Entities are those that the query asked
	// for, out of Matching, and Fields names their values.
	Census   map[string]int
	Entities []EntityReport
	Matching int
	Fields   []string
	// Events are new since the last report. EventsDropped were over the limits.
	Events        []Event
	EventsDropped uint64
}

// PeerReport describes one peer.
type PeerReport struct {
	ID        wire.PeerID
	Player    string
	Bot, Away bool
	// Up and Down are the simulated networks that a Control put on it.
	Up, Down string
	Stats    PeerStats
	Claims   ClientClaims
	// Differing counts the types whose fields differ in its client's build. For the query's
	// Peer, Differences has a line for each of the first 16.
	Differing   int
	Differences []string
}

// ByteCount is one part of the traffic. No two overlap, and they add up to the
// datagrams that the server sent and received.
type ByteCount struct {
	// Up is from client to server.
	Up bool
	// Group is "entities", "inputs", "overhead" or a channel, such as "reliable ordered".
	// Name is a declaration, and Field one of an entity's. Bytes that no declaration or
	// field accounts for have a description in parentheses instead.
	Group, Name, Field string
	Bytes              float64
	// Count is the number of messages or entity updates, on one ByteCount of each Name.
	Count uint64
}

// EntityReport is one entity as the server has it, server fields included.
type EntityReport struct {
	ID                wire.ID
	Owner, Controller wire.PeerID
	// InView says that it is being sent to the query's Peer.
	InView bool
	// Parent names what it is attached to, if anything. World is then its position in the world.
	Parent, World string
	Values        []string
}

// Event is something that happened in a watched room.
type Event struct {
	// Kind is one of these:
	//
	//	"correction"  a client's claim; Name is the entity's type
	//	"command"     Name is the command or request, and Detail its content
	//	"violation"   Name is the guard.Kind
	//	"shot"        a call of Seen; Name is the type that it was called on
	//	"control"     Name is the use of a Control, and Player its user
	Kind   string
	At     time.Duration
	Tick   uint64
	Peer   wire.PeerID
	Player string
	Name   string
	Detail string
	// Refused says why a command or a control was turned down.
	Refused string
	// Entity is what was corrected, or what fired.
	Entity wire.ID
	// Fields and InputMissed are as in a Correction.
	Fields      []wire.Difference
	InputMissed bool
	// For a shot, From is where the shooter was, Rewound how many ticks back the server
	// looked, and Targets the nearest of what it found.
	From    [3]float64
	Rewound float64
	Targets []ShotTarget
}

// ShotTarget has the positions of one entity at the time of a shot.
type ShotTarget struct {
	ID wire.ID
	// Tested is where the server rewound it to, and Present where it really was.
	Tested, Present [3]float64
	// Drawn is where the shooter claims to have drawn it, if Claimed.
	Drawn   [3]float64
	Claimed bool
}

// Control bends a room whose RoomConfig.DebugControls is set. Its outcome is
// logged by the server, and comes to each Watch as an event.
//
// A network for everyone also covers later arrivals, and never a debugger. Each direction gets half
// of its spec's rtt, and each change starts its phases and blackouts again.
type Control struct {
	// Action is one of these:
	//
	//	"net"       simulate Up and Down on Peer's link, or with no Peer on everyone's
	//	"net up"    the same for Up alone, which leaves each link's Down as it is
	//	"net down"  the same for Down alone
	//	"scale"     call SetTimeScale with Scale
	//	"resume"    end a pause, at the scale that a control paused it from, or else 1
	//	"step"      call StepOnce
	Action string
	Peer   wire.PeerID
	// Up and Down are specs of package netsim. An empty one takes the simulation off.
	Up, Down string
	Scale    float64
}
