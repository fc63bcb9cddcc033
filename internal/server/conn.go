package server

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

// Phase is how far a connection has got.
type Phase uint8

// The phases, in order.
const (
	Greeting Phase = iota // waiting for the hello
	Asking                // waiting for the game's decision
	Loading               // welcomed
	Playing
	Leaving // its peer has gone, and its last messages are on their way
	Closed
)

// helloTimeout is how long a session may stay open without saying hello.
const helloTimeout = 10 * time.Second

// Conn is the network's side of a peer. It turns packets into simulation events and
// inputs, and the world into packets, and runs none of the game's handlers.
type Conn struct {
	Room    *Room
	Session drive.ID
	Who     drive.Who
	id      world.ConnectionID // zero until the hello is accepted
	Peer    *world.Peer        // nil until the simulation has heard of it
	player  *Player
	Tool    bool
	Away    bool
	// helloWithin is how long the client has to say hello.
	helloWithin time.Duration
	// lost counts the reliable messages that a reloaded client missed.
	lost int
	// unhandled is the commands of the player's last client, until the next is told of them.
	unhandled []unhandledCommands
	pacer     commandPacer
	// reported is the kinds of violation that the update reportedAt will hear of.
	reported   [guard.SuspectAim + 1]bool
	reportedAt uint64
	Stats      report.PeerStats
	// Observed is the Debugger's own record of it.
	Observed any

	clientState
}

// clientState is the part of a connection that starts afresh when the client reloads.
type clientState struct {
	Phase          Phase
	Since, heardAt time.Duration
	Link           *link.Link
	Table          proto.TypeTable
	taken          []bool
	Viewer         *snapshot.Viewer
	rules          int // the room's count of visibility rules when the viewer last heard of them
	inputs         inputWindow
	hitches        hitches
	ping           ping
	ended          []endedSpawn

	mismatches []report.Mismatch
	other      otherBuild
	quota      proto.Quota
	backlog    backlog
	handled    proto.Tally
	outbox     outbox
	missed     missedEffects
	window     link.Window // of the viewer's stream
	statics    sentStatics
	terrain    sentTerrain

	snapshotEvery, snapshotTick uint64
	snapshotAt, feedbackAt      time.Duration
	timelineVersion             int
	// behind says that a paused room owes it a snapshot, and finished that the last is made.
	behind, finished bool

	departure departure
	carried   carried
	// watcher is nil outside a playback, and feed unless the client is a broadcast's second process.
	watcher *watcher
	feed    *feed
	numbering
	// reloading says that the game has yet to hear of a reload from before the room was restored.
	reloading bool

	// The link's estimates, refreshed now and then.
	roundTrip, jitter time.Duration
	loss              float64
}

// ping is the client's latest.
type ping struct {
	number     uint8
	unanswered bool
	arrived    time.Duration
}

func (r *Room) open(ev drive.Event) {
	c := &Conn{Room: r, Session: ev.From, Who: ev.Who, helloWithin: helloTimeout}
	if ev.Transferred {
		// Its hello waits for the game's loop, which may be loading or in a hidden tab.
		c.helloWithin = r.Config.JoinTimeout
	}
	c.pacer = newCommandPacer(r)
	c.restart()
	r.Conns, r.bySession[ev.From] = append(r.Conns, c), c
}

func (c *Conn) restart() {
	r := c.Room
	if c.Viewer != nil {
		c.Viewer.Close()
	}
	c.dropBacklog()
	c.clientState = clientState{Since: r.Now, Link: proto.NewLink(0, r.Tick+1)}
	c.statics = sentStatics{versions: make([]int, len(r.Statics)), owesReady: true}
	r.Debugger.Started(c)
}

// undelivered counts the reliable messages that the client has not acknowledged.
func (c *Conn) undelivered() int {
	if c.continuing {
		return c.lost + len(c.Peer.Mail.Kept)
	}
	if c.Phase != Playing {
		return c.lost
	}
	stream := c.Link.Backlog(proto.ChannelStream)
	return c.lost + c.Link.Unacked() - int(stream.Sent-stream.Delivered) - c.unackedTerrain() + len(c.outbox.List)
}

// Known reports whether the simulation has been told of it, as it never is of a tool.
func (c *Conn) Known() bool { return c.id != 0 }

func (c *Conn) joined() bool { return c.Peer != nil && c.Peer.Phase == world.PeerJoined }

func (c *Conn) receive(at time.Duration, payload []byte) {
	if len(payload) >= 2 && payload[0] == proto.VersionMark {
		if payload[1] != proto.ProtocolVersion {
			c.refuse(drive.VersionMismatch, fmt.Sprintf("the client speaks protocol %d and the server %d; build both with one release of Tickwire", payload[1], proto.ProtocolVersion))
		}
		return
	}
	in, err := c.Link.Receive(at, payload)
	if err != nil {
		return // the link counts it
	}
	c.heardAt = at
	for sequence, acked, ok := c.Link.Fate(); ok; sequence, acked, ok = c.Link.Fate() {
		if acked {
			c.inputs.acked.add(uint16(sequence))
		}
		c.hitches.noteFate(sequence, acked)
		if c.Viewer != nil {
			c.Viewer.Fate(sequence, acked)
		}
	}
	if c.Viewer != nil {
		c.Viewer.Delivered(c.Link.Backlog(proto.ChannelStream).Delivered)
	}
	if len(in.State) > 0 && c.Phase != Leaving {
		c.readState(at, in)
	}
}

// Violate tells the simulation of a violation, of each kind at most once an update.
func (c *Conn) Violate(kind guard.Kind, detail string) {
	c.Stats.Violations++
	if next := c.Room.Updates + 1; c.reportedAt != next {
		c.reportedAt = next
		clear(c.reported[:])
	}
	if c.id != 0 && !c.reported[kind] {
		c.reported[kind] = true
		c.Room.Enqueue(world.SimViolation, c.id, uint64(kind), []byte(detail))
	}
}

func (c *Conn) goAway() {
	c.Away = true
	if c.id != 0 {
		c.Room.Enqueue(world.SimAway, c.id, 0, nil)
	}
}

func (c *Conn) comeBack(ev drive.Event) {
	c.Who.Transport, c.Who.Addr, c.Away = ev.Who.Transport, ev.Who.Addr, false
	c.departure.awaitsClient = false
	switch {
	case !ev.Fresh:
		if c.Phase == Playing && !c.Tool {
			c.Room.Enqueue(world.SimBack, c.id, 0, nil)
		}
		return
	case c.Phase == Leaving:
		c.departure.abandoned = true
		c.tendDeparture()
		return
	case c.joined():
		c.lost = c.undelivered()
	default:
		// Nothing is worth keeping of a peer that never joined.
		c.endPeer(drive.Goodbye{Reason: drive.Superseded})
	}
	c.restart()
}

func (c *Conn) endPeer(why drive.Goodbye) {
	if c.id != 0 {
		c.Room.Enqueue(world.SimLeave, c.id, uint64(why.Reason), []byte(why.Text))
	}
	if c.Peer != nil {
		c.player.conn = nil
	}
	c.id, c.Peer, c.continuing = 0, nil, false
}

func (c *Conn) refuse(reason drive.Reason, text string) {
	c.Room.Stats.Refused++
	c.close(drive.Goodbye{Reason: reason, Text: text})
}

// close ends the session from this side, now. One that was leaving keeps its own reason, unless that could be undone.
func (c *Conn) close(why drive.Goodbye) {
	if c.Phase == Leaving && !c.departure.awaitsRecord {
		c.depart()
	} else if c.Phase != Closed {
		c.hangUp(why)
	}
}

func (c *Conn) hangUp(why drive.Goodbye) {
	c.sendLast()
	why.Text = proto.ClipText(why.Text, drive.MaxGoodbyeText)
	c.Room.Host.Close(c.Session, why)
	c.forget(why)
}

// forget drops a session that is over. The room's list is tidied by listen, as this
// may be called in a loop over it.
func (c *Conn) forget(why drive.Goodbye) {
	c.endPeer(why)
	c.closeViewer()
	c.Phase = Closed
	delete(c.Room.bySession, c.Session)
}

// listen turns the messages that have arrived into simulation events for the next update.
func (r *Room) listen() {
	for _, c := range r.Conns {
		switch waited := r.Now - max(c.Since, r.heldAt); {
		case c.Phase == Closed, c.Phase == Playing && c.Tool:
		case c.Phase == Leaving:
			c.tendDeparture()
		case c.Phase == Playing:
			c.watchHitches()
			c.takeMessages()
		case c.Phase == Greeting && waited > c.helloWithin && !c.Away:
			c.refuse(drive.TimedOut, "the client never said hello")
		case c.Phase == Greeting:
			c.takeHello()
		case waited > r.Config.JoinTimeout:
			c.refuse(drive.TimedOut, "joining took longer than the room's JoinTimeout")
		default:
			c.skipLoading()
		}
	}
	r.tendDrains()
	r.Conns = slices.DeleteFunc(r.Conns, func(c *Conn) bool { return c.Phase == Closed })
}

// Post queues a message that waits for no state.
func (c *Conn) Post(channel, id int, body []byte) error {
	err := proto.PostMessage(c.Link, channel, id, body, &c.Room.message)
	if err == nil {
		c.countMessage(false, id, body)
	}
	return err
}
