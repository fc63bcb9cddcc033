package rollback

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

const protocolVersion = 2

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
	offerMessage
	watchMessage
	snapshotMessage
	framesMessage
	askStateMessage
	stateMessage
	largeInputMessage
	fullMessage
	setupMessage
	lobbyMessage
	lackMessage
	signedMessage
)

// messageRoom is what a message may hold besides a state.
const messageRoom = 1 << 20

// contact is how this node stands with a peer.
type contact uint8

const (
	connected contact = iota
	away              // the mesh has timed it out, but still listens
	broken            // it is of another build, broke the protocol or stopped reading
	timedOut          // the mesh has given it up
	left              // it said goodbye
)

// closedKept is how long a closed peer is remembered, in case a view still to come names it.
const closedKept = 30 * time.Second

// peer is another node, whether it plays or watches.
type peer struct {
	id     drive.ID
	key    string // of its identity, as the handshake proved
	signer signer
	link   *link.Link

	contact                   contact
	why                       drive.Reason // it has gone
	closedFor                 time.Duration
	heardAt, sentAt, statusAt time.Duration

	greeted   bool
	greetedAt time.Duration
	founder   bool
	first     bool // it made the room
	inMatch   bool // when it sent its hello
	unwanted  bool // a spectator past the limit
	wants     int  // players
	name      string

	setup, setupSent string
	lobbySent        int
	offer            *offer
	offered          bool

	seat        int   // while it is a member, or else -1
	confirmed   int64 // it has every input before this frame
	lead        int64 // the longest that it has announced
	gossip      gossip
	report      report
	briefed     briefing            // by its latest report on the link
	finalReport uint64              // the last view for which it was sent a settled report
	lacks       [MaxPlayers]request // by seat
	stream      stream
	sync        syncState
	audit       audit
	feed        feed
}

func (p *peer) gone() bool    { return p.contact >= broken }
func (p *peer) present() bool { return p.greeted && p.contact == connected }

func (s *session) peerOf(id drive.ID) *peer {
	for _, p := range s.peers {
		if p.id == id {
			return p
		}
	}
	return nil
}

func (s *session) receive() {
	for s.err == nil {
		event, ok := s.mesh.Poll()
		if !ok {
			break
		}
		switch p := s.peerOf(event.From); {
		case event.From == 0 && event.Kind == drive.Closed:
			s.fail(event.Goodbye)
		case event.From == 0:
			s.readNotice(0, event.Payload)
		case event.Kind == drive.Opened && p == nil:
			s.open(event)
		case event.Kind == drive.Opened:
			s.reopen(p, event)
		case p == nil:
		case event.Kind == drive.Closed:
			s.closed(p, event)
		case p.gone():
		case event.Kind == drive.Away:
			p.contact = away
		case event.Kind == drive.Back:
			p.contact = connected
			p.heardAt = event.At
		case event.Kind == drive.Packet:
			s.receivePacket(p, event.At, event.Payload)
		}
	}
}

func (s *session) open(event drive.Event) {
	m := &s.members
	// A player may have two processes for a while, and a spectator has yet to say what it is.
	limit := 2*MaxPlayers + s.config.MaxSpectators
	if len(s.peers) >= limit {
		s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p.contact != connected && !s.needs(p) })
	}
	if len(s.peers) >= limit {
		s.stats.Refused++
		return
	}
	largest := s.timeline.maxState + messageRoom
	p := &peer{id: event.From, key: event.Who.Player, heardAt: event.At, seat: -1, link: link.New(link.Config{
		Channels:   []link.Mode{link.ReliableOrdered, link.ReliableOrdered, link.ReliableOrdered},
		MaxMessage: largest, QueueBytes: 2 * largest,
	})}
	s.peers = append(s.peers, p)
	s.lobby.met = true
	s.sendHello(p)
	if seat := m.view.SeatOf(p.id); seat >= 0 && s.holder(seat) == p {
		p.seat = seat
		s.meet(p)
	}
	if m.seated() {
		s.brief(p)
	}
}

// reopen starts afresh with a peer that the mesh had given up. A node that lost every member
// for that long is past its ResumeWindow, and ends.
func (s *session) reopen(old *peer, event drive.Event) {
	if old.contact != timedOut {
		return
	}
	anyMember := slices.ContainsFunc(s.peers, func(p *peer) bool { return p.seat >= 0 && !p.gone() })
	if !anyMember && s.started() && old.seat >= 0 {
		s.fail(errCutOff) // at once, as the mesh would never open this peer again
		return
	}
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p == old })
	if s.watcher.source == old.id {
		s.watcher.source = 0
	}
	s.open(event)
	// Inputs were lost with the old link, and no report will have them.
	if p := s.peerOf(old.id); p != nil {
		for i := range s.local {
			p.stream.acked[i] = min(p.stream.acked[i], s.lastAgreed)
		}
	}
}

// closed deals with a node that the mesh will not hear from again.
func (s *session) closed(p *peer, event drive.Event) {
	if p.audit.found != nil && !p.audit.reported {
		s.raise(&p.audit)
	}
	p.contact = timedOut
	if s.readStatus(p, event.Payload) {
		p.contact = left
	}
	if p.why == 0 && event.Goodbye.Reason == drive.Left {
		p.why = drive.Left
	}
	p.why = cmp.Or(p.why, drive.TimedOut)
}

// needs reports whether a peer still has a seat.
func (s *session) needs(p *peer) bool {
	view := &s.members.view
	return slices.ContainsFunc(view.Seats[:view.Size], func(seat membership.Seat) bool {
		return seat.Holder == p.id && seat.State != membership.Vacant
	})
}

func (s *session) forgetClosed(elapsed time.Duration) {
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool {
		if p.contact < timedOut {
			return false
		}
		p.closedFor += elapsed
		return (p.wants == 0 || p.closedFor > closedKept) && !s.needs(p)
	})
}

func (s *session) receivePacket(p *peer, at time.Duration, packet []byte) {
	p.heardAt = max(p.heardAt, at)
	switch {
	case len(packet) == 0 || packet[0] < statusPacket:
		s.receiveOnLink(p, at, packet)
	case packet[0] == requestPacket:
		s.readRequest(p, packet[1:])
	case packet[0] == noticePacket:
		s.readNotice(p.id, packet[1:])
	case !s.readStatus(p, packet):
		s.stats.Malformed++
	}
}

func (s *session) receiveOnLink(p *peer, at time.Duration, packet []byte) {
	in, err := p.link.Receive(at, packet)
	if err != nil {
		s.stats.Malformed++
		return
	}
	if len(in.State) > 0 && !s.readInputs(p, at, in) {
		p.link.Disown(in.Sequence)
	}
	for !p.gone() && s.err == nil {
		channel, message, ok := p.link.Next()
		if !ok {
			return
		}
		// A feed comes from one who takes this node for no member, so its hashes confirm nothing of a member's frames.
		if channel == feedChannel && s.members.seated() && bytes.HasPrefix(message, []byte{hashesMessage}) {
			continue
		}
		s.in.Reset(message)
		if s.readMessage(p, &s.in); s.in.Err() != nil {
			s.stats.Malformed++
			s.disconnect(p)
		}
	}
}

// readMessage fails r if the message breaks the protocol.
func (s *session) readMessage(p *peer, r *wire.Reader) {
	kind := r.ReadBits(8)
	// These are repeated, and may overtake the hello on its channel.
	if !p.greeted && (kind == lackMessage || kind == signedMessage) {
		return
	}
	if r.Err() != nil || (kind == helloMessage) == p.greeted {
		r.Fail(wire.ErrInvalid)
		return
	}
	switch kind {
	case helloMessage:
		s.readHello(p, r)
	case reportMessage:
		s.readBriefing(p, r)
	case hashesMessage:
		s.readHashes(p, r)
	case offerMessage:
		s.readOffer(p, r)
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
	case lackMessage:
		s.readLack(p, r)
	case signedMessage:
		s.readSigned(p, r)
	default:
		r.Fail(wire.ErrInvalid)
	}
}

// compose starts a message, which post sends.
func (s *session) compose(kind uint64, numbers ...int64) *wire.Writer {
	s.out.Reset()
	s.out.WriteBits(kind, 8)
	writeNumbers(&s.out, numbers...)
	return &s.out
}

func (s *session) post(p *peer, channel int) {
	if !p.gone() && p.link.Send(channel, s.out.Bytes()) != nil {
		s.disconnect(p)
	}
}

// disconnect takes nothing more from a peer.
func (s *session) disconnect(p *peer) {
	if !p.gone() {
		s.stats.Refused++
		p.contact = broken
		p.why = drive.ProtocolError
		p.report = report{}
		p.briefed = briefing{}
	}
}

func (s *session) send(elapsed time.Duration) {
	if s.err != nil {
		return
	}
	for _, p := range s.peers {
		// A node of another build still gets the hello that says so.
		if p.gone() && (p.greeted || p.contact != broken) {
			continue
		}
		s.takeAcks(p)
		if s.inputsDue(p) {
			s.transmit(p, s.writeInputs(p))
		}
		for p.link.Pending(s.now) {
			s.transmit(p, nil)
		}
		if p.greeted {
			s.sendStatus(p, elapsed)
		}
	}
	s.pacer.fresh = false
}

func (s *session) transmit(p *peer, state []byte) {
	s.packet = p.link.Packet(s.now, s.packet[:0], state)
	p.sentAt = s.now
	s.mesh.Send(p.id, s.packet)
}
