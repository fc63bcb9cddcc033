package tickwire

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/snapshot"
)

type connStage uint8

const (
	connGreeting connStage = iota // waiting for the hello
	connAsking                    // waiting for the game's decision
	connLoading                   // welcomed
	connPlaying
	connLeaving // its peer has gone, and its last messages are on their way
	connClosed
)

// helloTimeout is how long a session may stay open without saying hello.
const helloTimeout = 10 * time.Second

// connection is the network's side of a peer. It turns packets into happenings and
// inputs, and the world into packets, and runs none of the game's handlers.
type connection struct {
	room    *Room
	session drive.ID
	who     drive.Who
	stay    stay  // zero until the hello is accepted
	peer    *Peer // nil until the simulation has heard of it
	tool    bool
	away    bool
	// lost counts the reliable messages that a reloaded client missed.
	lost     int
	pacer    commandPacer
	reported [guard.SuspectAim + 1]uint64 // the beat that will hear of each kind of violation
	stats    PeerStats
	// shape is what a debugger put on the link, and claimLimit bounds debug messages.
	shape      netShape
	claimLimit guard.Limiter
	process
}

// process is the part of a connection that starts afresh when the client reloads.
type process struct {
	stage          connStage
	since, heardAt time.Duration
	link           *link.Link
	table          typeTable
	taken          []bool
	viewer         *snapshot.Viewer
	rules          int // the room's count of visibility rules when the viewer last heard of them
	inputs         inputWindow
	hitches        hitches
	pong           feedback
	ended          []endedSpawn

	mismatches []Mismatch
	quota      quota
	backlog    backlog
	handled    tally
	outbox     outbox
	window     link.Window // of the viewer's stream
	statics    sentStatics

	snapshotEvery, snapshotTick uint64
	snapshotAt, feedbackAt      time.Duration
	timelineVersion             int
	// behind says that a paused room owes it a snapshot, and finished that the last is made.
	behind, finished bool

	departure departure

	probe *probe // nil unless the room is watched
	// These are a tool's.
	watches    []*Watch
	layoutSent bool

	// The link's estimates, refreshed now and then.
	roundTrip, jitter time.Duration
	loss              float64
}

func (r *Room) open(ev drive.Event) {
	c := &connection{room: r, session: ev.From, who: ev.Who}
	c.pacer = newCommandPacer(r)
	c.restart()
	r.conns, r.bySession[ev.From] = append(r.conns, c), c
}

func (c *connection) restart() {
	r := c.room
	if c.viewer != nil {
		c.viewer.Close()
	}
	c.dropBacklog()
	c.process = process{since: r.now, link: newLink(0, r.tick+1)}
	c.statics = sentStatics{versions: make([]int, len(r.statics)), owesReady: true}
}

// undelivered counts the reliable messages that the client has not acknowledged.
func (c *connection) undelivered() int {
	if c.stage != connPlaying {
		return c.lost
	}
	stream := c.link.Backlog(channelStream)
	return c.lost + c.link.Unacked() - int(stream.Sent-stream.Delivered) + len(c.outbox.list)
}

func (c *connection) joined() bool { return c.peer != nil && c.peer.stage == peerJoined }

func (c *connection) receive(at time.Duration, payload []byte) {
	if len(payload) >= 2 && payload[0] == versionMark {
		if payload[1] != protocolVersion {
			c.refuse(drive.VersionMismatch, fmt.Sprintf("the client speaks protocol %d and the server %d; build both with one release of Tickwire", payload[1], protocolVersion))
		}
		return
	}
	in, err := c.link.Receive(at, payload)
	if err != nil {
		return // the link counts it
	}
	c.heardAt = at
	for sequence, acked, ok := c.link.Fate(); ok; sequence, acked, ok = c.link.Fate() {
		if acked {
			c.inputs.acked.add(uint16(sequence))
		}
		c.hitches.noteFate(sequence, acked)
		if c.viewer != nil {
			c.viewer.Fate(sequence, acked)
		}
	}
	if c.viewer != nil {
		c.viewer.Delivered(c.link.Backlog(channelStream).Delivered)
	}
	if len(in.State) > 0 && c.stage != connLeaving {
		c.readState(at, in)
	}
}

// violate tells the simulation of a violation, of each kind at most once a beat.
func (c *connection) violate(kind guard.Kind, detail string) {
	c.stats.Violations++
	if next := c.room.beats + 1; c.stay != 0 && c.reported[kind] != next {
		c.reported[kind] = next
		c.room.queue.add(happenedViolation, c.stay, uint64(kind), []byte(detail))
	}
}

func (c *connection) goAway() {
	c.away = true
	if c.stay != 0 {
		c.room.queue.add(happenedAway, c.stay, 0, nil)
	}
}

func (c *connection) comeBack(ev drive.Event) {
	c.who.Transport, c.who.Addr, c.away = ev.Who.Transport, ev.Who.Addr, false
	switch {
	case !ev.Fresh:
		if c.stage == connPlaying && !c.tool {
			c.room.queue.add(happenedBack, c.stay, 0, nil)
		}
		return
	case c.stage == connLeaving:
		c.depart() // the process that was owed the messages is gone
		return
	case c.joined():
		c.lost = c.undelivered()
	default:
		// Nothing is worth keeping of a peer that never joined.
		c.endStay(drive.Goodbye{Reason: drive.Superseded})
	}
	c.restart()
}

func (c *connection) endStay(why drive.Goodbye) {
	if c.stay != 0 {
		c.room.queue.add(happenedLeave, c.stay, uint64(why.Reason), []byte(why.Text))
	}
	if c.peer != nil {
		c.peer.conn = nil
	}
	c.stay, c.peer = 0, nil
}

func (c *connection) refuse(reason drive.Reason, text string) {
	c.room.stats.Refused++
	c.close(drive.Goodbye{Reason: reason, Text: text})
}

// close ends the session from this side, now. One that was leaving keeps its own reason.
func (c *connection) close(why drive.Goodbye) {
	if c.stage == connLeaving {
		c.depart()
	} else if c.stage != connClosed {
		c.hangUp(why)
	}
}

func (c *connection) hangUp(why drive.Goodbye) {
	c.sendLast()
	why.Text = clipText(why.Text, drive.MaxGoodbyeText)
	c.room.host.Close(c.session, why)
	c.forget(why)
}

// forget drops a session that is over. The room's list is tidied by listen, as this
// may be called in a loop over it.
func (c *connection) forget(why drive.Goodbye) {
	c.endStay(why)
	if c.viewer != nil {
		c.viewer.Close()
	}
	c.stage, c.viewer = connClosed, nil
	delete(c.room.bySession, c.session)
}

// listen turns the messages that have arrived into happenings for the next beat.
func (r *Room) listen() {
	for _, c := range r.conns {
		switch waited := r.now - c.since; {
		case c.stage == connClosed, c.stage == connPlaying && c.tool:
		case c.stage == connLeaving:
			c.tendDeparture()
		case c.stage == connPlaying:
			c.watchHitches()
			c.takeMessages()
		case c.stage == connGreeting && waited > helloTimeout && !c.away:
			c.refuse(drive.TimedOut, "the client never said hello")
		case c.stage == connGreeting:
			c.takeHello()
		case waited > r.config.JoinTimeout:
			c.refuse(drive.TimedOut, "joining took longer than the room's JoinTimeout")
		}
	}
	r.tendDrains()
	r.conns = slices.DeleteFunc(r.conns, func(c *connection) bool { return c.stage == connClosed })
}

func (c *connection) post(channel, id int, body []byte) error {
	err := postMessage(c.link, channel, id, body, &c.room.message)
	if err == nil {
		c.countMessage(false, id, body)
	}
	return err
}
