package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/wire"
)

const protocolVersion = 1

// Every channel is reliable and ordered. There are three so that a large state
// holds up nothing urgent.
const (
	controlChannel = iota
	feedChannel
	desyncChannel
)

// The first byte of a message.
const (
	helloMessage = iota
	reportMessage
	hashesMessage
	claimMessage
	watchMessage
	snapshotMessage
	framesMessage
	askStateMessage
	stateMessage
	largeInputMessage
	fullMessage
	setupMessage
	lobbyMessage
)

// messageRoom is what a message may hold besides a state.
const messageRoom = 1 << 20

// peer is another node, whether it plays or watches.
type peer struct {
	id   drive.ID
	link *link.Link
	// broken is set for a node that is of another build, broke the protocol or stopped
	// reading. It is treated as if it had left.
	broken bool
	// away is set while the mesh has timed it out, but still listens. anchored is that event's.
	away, anchored bool
	// lagged is set if this node dropped it for want of input, while it was still heard.
	lagged bool

	greeted, founder bool
	greetedAt        time.Duration
	reportDue        bool // its hello said that it plays, and its first report has yet to come
	unwanted         bool // a spectator past the limit
	wants            int  // seats
	name             string

	setup, setupSent string
	lobbySent        int

	report    report
	playing   bool  // it has a seat in this node's roster, and so does this node
	confirmed int64 // it has every input before this frame

	stream stream
	sync   syncState
	audit  audit
	feed   feed
}

func (s *Session[S, I]) peerOf(id drive.ID) *peer {
	for _, p := range s.peers {
		if p.id == id {
			return p
		}
	}
	return nil
}

func (s *Session[S, I]) receive() {
	for s.err == nil {
		event, ok := s.mesh.Poll()
		if !ok {
			break
		}
		switch p := s.peerOf(event.From); {
		case event.Kind == drive.Closed && event.From == 0:
			s.fail(event.Goodbye)
		case event.Kind == drive.Closed:
			s.closed(p, event)
		case event.Kind == drive.Away && p != nil:
			p.away, p.anchored = true, event.Anchored
		case event.Kind == drive.Back && p != nil:
			// Its reports are on their way, and may say that it is this node that has gone.
			if p.away = false; p.playing {
				s.pacer.waited = 0
			}
		case event.Kind == drive.Opened && p == nil:
			s.open(event.From)
		case event.Kind == drive.Packet && p != nil && !p.broken:
			s.receivePacket(p, event.At, event.Payload)
		}
	}
	s.reconsider()
}

func (s *Session[S, I]) open(id drive.ID) {
	// A player may have two processes for a while, and a spectator has yet to say what it is.
	limit := 2*MaxPlayers + s.config.MaxSpectators
	if len(s.peers) >= limit {
		s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p.away && s.members.seats.first(p.id) < 0 })
	}
	if len(s.peers) >= limit {
		s.stats.Refused++
		return
	}
	largest := s.timeline.maxState + messageRoom
	p := &peer{id: id, link: link.New(link.Config{
		Channels:   []link.Mode{link.ReliableOrdered, link.ReliableOrdered, link.ReliableOrdered},
		MaxMessage: largest, QueueBytes: 2 * largest,
	})}
	s.peers = append(s.peers, p)
	s.sendHello(p)
	if s.members.seated {
		s.meet(p)
		s.sendReport(p)
	}
}

func (s *Session[S, I]) receivePacket(p *peer, at time.Duration, packet []byte) {
	in, err := p.link.Receive(at, packet)
	if err != nil {
		s.stats.Malformed++
		return
	}
	if len(in.State) > 0 && !s.readInputs(p, at, in) {
		p.link.Disown(in.Sequence)
	}
	for !p.broken && s.err == nil {
		_, message, ok := p.link.Next()
		if !ok {
			return
		}
		s.in.Reset(message)
		if s.readMessage(p, &s.in, in.Sequence); s.in.Err() != nil {
			s.stats.Malformed++
			s.shun(p)
		}
	}
}

// readMessage fails r if the message breaks the protocol.
func (s *Session[S, I]) readMessage(p *peer, r *wire.Reader, sequence uint64) {
	kind := r.ReadBits(8)
	if r.Err() != nil || (kind == helloMessage) == p.greeted {
		r.Fail(wire.ErrInvalid)
		return
	}
	switch kind {
	case helloMessage:
		s.readHello(p, r)
	case reportMessage:
		p.stream.newest = max(p.stream.newest, sequence)
		s.readReport(p, r)
	case hashesMessage:
		s.readHashes(p, r)
	case claimMessage:
		s.readClaim(p, r)
	case watchMessage:
		s.readWatch(p, r)
	case snapshotMessage:
		s.readSnapshot(p, r)
	case framesMessage:
		s.readFrames(p, r)
	case askStateMessage:
		s.readAskState(p, r)
	case stateMessage:
		s.readState(p, r)
	case largeInputMessage:
		s.readLargeInput(p, r)
	case fullMessage:
		s.readFull(p)
	case setupMessage:
		s.readSetup(p, r)
	case lobbyMessage:
		s.readLobby(p, r)
	default:
		r.Fail(wire.ErrInvalid)
	}
}

// compose starts a message, which post sends.
func (s *Session[S, I]) compose(kind uint64, numbers ...int64) *wire.Writer {
	s.out.Reset()
	s.out.WriteBits(kind, 8)
	writeNumbers(&s.out, numbers...)
	return &s.out
}

func (s *Session[S, I]) post(p *peer, channel int) {
	if !p.broken && p.link.Send(channel, s.out.Bytes()) != nil {
		s.shun(p)
	}
}

func (s *Session[S, I]) shun(p *peer) {
	if !p.broken {
		s.stats.Refused++
		p.broken, p.report = true, report{}
		s.excuse(p)
		s.lose(p.id, drive.ProtocolError)
	}
}

func (s *Session[S, I]) send() {
	if s.err != nil {
		return
	}
	s.reconsider()
	for _, p := range s.peers {
		s.takeAcks(p)
		if s.inputsDue(p) {
			s.transmit(p, s.writeInputs(p))
		}
		// A shunned node of another build still gets the hello that says so.
		for (!p.broken || !p.greeted) && p.link.Pending(s.now) {
			s.transmit(p, nil)
		}
	}
	s.pacer.fresh = false
}

func (s *Session[S, I]) transmit(p *peer, state []byte) {
	s.packet = p.link.Packet(s.now, s.packet[:0], state)
	s.mesh.Send(p.id, s.packet)
}
