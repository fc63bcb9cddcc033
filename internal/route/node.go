// Package route is the pure machine that joins the holders of one join code to
// each other, over the best path that their networks allow.
//
// A Node first joins a room on a relay, where it announces itself (uplink.go). With
// each node that it hears of it runs a Noise handshake (handshake.go), which yields
// a session named by a connection id (seal.go). Play starts through the relay while
// both ends probe each other's addresses, and moves when a direct path works
// (path.go). With no relay, one node runs the relay's core on its own socket.
package route

import (
	"cmp"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/flynn/noise"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/hub"
)

// Addr is the far end of a datagram.
type Addr = frame.Addr

// Never is the wake time of a node that has nothing more to do.
const Never = time.Duration(math.MaxInt64)

// MaxData is the most bytes of Config.Data.
const MaxData = 256

// Config sets up a Node.
type Config struct {
	Keys frame.Keys
	// Ticket is needed by a relay that has a key.
	Ticket frame.Ticket
	// Listen runs a relay for this room on the node's own socket.
	Listen bool
	// Door does that for the founder of a Star, as well as joining a relay.
	Door bool
	// Dial says that the relay is such a node, so that silence is blamed on its NAT.
	Dial bool
	// Survey only times the relays, and never joins one.
	Survey bool
	// Founder makes the room.
	Founder bool
	// Spectator gives up the node's place in a full room to a player, unless it is the Founder.
	Spectator bool
	// Star joins each node to the founder alone, as a player-hosted room needs, until SetCentre.
	Star bool
	// RelayOnly sends to nothing but the relay, and tells no peer an address.
	RelayOnly bool
	// Local lists the addresses of the node's UDP socket.
	Local []netip.AddrPort
	// Seed is secret entropy, never used twice.
	Seed [32]byte
	// Identity is a private key that makes Who.Player the same from one process to
	// the next. When it is zero the node makes one.
	Identity [32]byte
	// Data reaches each peer as Who.Data.
	Data []byte
	// Timeout is the silence after which a peer is gone, 5 s by default.
	Timeout time.Duration
	// Linger holds a silent peer this much longer, between an Away and a Back or
	// Closed. In a Star the founder's value applies to both ends.
	Linger time.Duration
	// JoinTimeout bounds the wait for the room and, except for a founder, for a first
	// peer. The default is 10 s, 30 s with a Ticket, and 4.5 s with Dial.
	JoinTimeout time.Duration
}

// Driver takes a node's output. Its methods must not keep a slice or call the node.
type Driver interface {
	Transmit(to Addr, datagram []byte)
	// Redial gives up a stream that has been open for StreamPatience or longer. The next
	// Transmit opens another.
	Redial(stream Addr)
	Deliver(ev drive.Event)
}

// Stats counts what a node has sent and received.
type Stats struct {
	// Traffic counts whole datagrams.
	drive.Traffic
	LargestDatagram int
	// DirectBytes and RelayedBytes count the game's own bytes, by the path they took.
	DirectBytes, RelayedBytes uint64
	PathChanges               uint64
	// Rejected counts datagrams that were malformed, forged, for no session, or from a node
	// past the limit on sessions.
	// Duplicates counts those that had arrived before, by either path.
	Rejected, Duplicates uint64
	// Unsent counts payloads that were empty, too large or for no open session.
	Unsent uint64
}

// Node is one member of a mesh. It is not safe for concurrent use.
type Node struct {
	cfg    Config
	driver Driver
	random *rand.ChaCha8
	static noise.DHKey
	salt   [saltSize]byte
	self   drive.ID
	hellos *frame.Signer

	up       uplink
	door     door
	centre   centre
	hub      *hub.Hub
	toSelf   [][]byte // from the hub, held so that neither machine is re-entered
	version  uint8    // of the node's own addresses
	helloAt  time.Duration
	blame    string
	mismatch bool // the room's other members play a different kind of game

	peers  []*peer
	byID   map[drive.ID]*peer
	byConn map[uint32]*peer
	gone   []drive.ID // the newest maxGone, which may not open again
	met    bool

	now, started, wake time.Duration
	closing            bool
	will               []byte

	message, plain, sealed, out []byte
	stats                       Stats
}

// loopback is where a node and its own hub see each other.
var loopback = Addr{Conn: math.MaxUint64}

// New returns a node. Unless it listens, it waits for Start.
func New(now time.Duration, cfg Config, driver Driver) *Node {
	cfg.Timeout = cmp.Or(cfg.Timeout, 5*time.Second)
	switch {
	case cfg.JoinTimeout > 0:
	case cfg.Dial:
		cfg.JoinTimeout = 4500 * time.Millisecond
	case cfg.Ticket.Known():
		cfg.JoinTimeout = 30 * time.Second // a matched founder may still be loading
	default:
		cfg.JoinTimeout = 10 * time.Second
	}
	cfg.Data = slices.Clone(cfg.Data[:min(len(cfg.Data), MaxData)])
	buffer := func() []byte { return make([]byte, 0, frame.MaxDatagram) }
	n := &Node{
		cfg: cfg, driver: driver, random: rand.NewChaCha8(cfg.Seed), hellos: frame.NewSigner(cfg.Keys.Hello),
		byID: map[drive.ID]*peer{}, byConn: map[uint32]*peer{}, now: now, wake: Never,
		message: buffer(), plain: buffer(), sealed: buffer(), out: buffer(),
	}
	n.makeIdentity()
	if cfg.Listen || cfg.Door {
		n.openHub()
	}
	if cfg.Listen {
		n.Start(now, [][]Addr{{loopback}})
	}
	return n
}

func (n *Node) fill(b []byte) { _, _ = n.random.Read(b) }

// Self returns the node's ID.
func (n *Node) Self() drive.ID { return n.self }

// Identity returns the private key that Config.Identity takes.
func (n *Node) Identity() [32]byte { return n.cfg.Identity }

// Player returns the name by which peers know this node's Identity.
func (n *Node) Player() string { return playerName(n.static.Public) }

// Stats returns the counters.
func (n *Node) Stats() Stats { return n.stats }

// Receive takes one datagram, which it does not keep. Call Advance after a batch.
func (n *Node) Receive(now time.Duration, from Addr, datagram []byte) {
	n.now = now
	n.stats.PacketsReceived++
	n.stats.BytesReceived += uint64(len(datagram))
	switch {
	case n.Done():
	case len(datagram) > frame.MaxDatagram:
		n.stats.Rejected++
	case frame.ForRelay(datagram) && n.hub != nil:
		n.hub.Receive(now, from, datagram)
	case frame.FromRelay(datagram):
		n.fromRelay(from, datagram)
	case len(datagram) > 0 && datagram[0] == frame.KindSealed && from.Conn == 0 && !n.cfg.RelayOnly:
		n.receiveSealed(via{ip: from.IP}, datagram)
	default:
		n.stats.Rejected++
	}
	n.drainHub()
}

// Advance does what is due, and returns when it next wants to run. It is cheap
// when nothing is.
func (n *Node) Advance(now time.Duration) (wake time.Duration) {
	n.now = now
	for now >= n.wake {
		n.wake = Never
		if n.hub != nil && !n.Done() {
			n.wakeAt(n.hub.Advance(now))
		}
		n.keepDoor()
		for i := len(n.peers) - 1; i >= 0; i-- {
			n.advancePeer(n.peers[i])
		}
		n.followHub()
		n.advanceUplink()
		n.drainHub()
	}
	return n.wake
}

func (n *Node) wakeAt(t time.Duration) { n.wake = min(n.wake, t) }

// due reports whether a deadline has come, and otherwise asks to be woken for it.
func (n *Node) due(deadline time.Duration) bool {
	if n.now < deadline {
		n.wakeAt(deadline)
	}
	return n.now >= deadline
}

// every reports whether a repeating timer has fired, and keeps it running.
func (n *Node) every(next *time.Duration, period time.Duration) bool {
	fired := n.now >= *next
	if fired {
		*next = n.now + period
	}
	n.wakeAt(*next)
	return fired
}

// Close says goodbye to every peer. Keep driving the node until Done, about a round
// trip later, so that the goodbyes survive loss.
func (n *Node) Close(now time.Duration, why drive.Goodbye) {
	n.now = now
	n.closing, n.wake = true, now
	for _, p := range slices.Clone(n.peers) {
		n.dismiss(p, why)
	}
}

// Done reports that the node has closed and has nothing more to send.
func (n *Node) Done() bool { return n.closing && len(n.peers) == 0 && n.up.current == nil }

// Fail ends the whole mesh for a cause of the driver's, with a Closed from ID zero.
func (n *Node) Fail(now time.Duration, why drive.Goodbye) {
	n.now = now
	n.fail(why.Reason, why.Text)
}

func (n *Node) fail(reason drive.Reason, text string) {
	if n.closing {
		return
	}
	why := drive.Goodbye{Reason: reason, Text: text}
	n.Close(n.now, why)
	n.driver.Deliver(drive.Event{Kind: drive.Closed, At: n.now, Goodbye: why})
}

func (n *Node) transmit(to Addr, datagram []byte) {
	if to == loopback {
		n.hub.Receive(n.now, loopback, datagram)
		return
	}
	n.stats.PacketsSent++
	n.stats.BytesSent += uint64(len(datagram))
	n.stats.LargestDatagram = max(n.stats.LargestDatagram, len(datagram))
	n.driver.Transmit(to, datagram)
}

func (n *Node) fromHub(to Addr, datagram []byte) {
	if to != loopback {
		n.transmit(to, datagram)
		return
	}
	last := len(n.toSelf)
	n.toSelf = slices.Grow(n.toSelf, 1)[:last+1]
	n.toSelf[last] = append(n.toSelf[last][:0], datagram...)
}

func (n *Node) drainHub() {
	for i := 0; i < len(n.toSelf); i++ {
		if n.cfg.Door {
			n.fromDoor(n.toSelf[i])
		} else {
			n.fromRelay(loopback, n.toSelf[i])
		}
	}
	n.toSelf = n.toSelf[:0]
}
