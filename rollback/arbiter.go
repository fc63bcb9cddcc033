package rollback

import (
	"cmp"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// The relay breaks ties. With none the listener does, and its crash would take a vote and the
// arbiter at once. So an idle player, who has no vote, is then the arbiter if there can be a tie.

// The first bytes of the packets to and from such a player.
const (
	requestPacket = statusPacket + 1 + iota
	noticePacket
)

func (s *session) arbiterFor(view *membership.View) uint64 {
	var idle drive.ID
	members := 0
	for _, seat := range view.Seats[:view.Size] {
		switch seat.State {
		case membership.Active:
			members++
		case membership.Idle:
			idle = cmp.Or(idle, seat.Holder)
		}
	}
	if idle != 0 && members%2 == 0 && s.mesh.NoRelay() {
		return uint64(idle)
	}
	return cmp.Or(s.mesh.Arbiter(), view.Arbiter)
}

// arbiterNode returns the player that is the view's arbiter, or zero if the mesh has it.
func (s *session) arbiterNode() drive.ID {
	view := &s.members.view
	for _, seat := range view.Seats[:view.Size] {
		if uint64(seat.Holder) == view.Arbiter && s.mesh.NoRelay() {
			return seat.Holder
		}
	}
	return 0
}

func (s *session) ask(arbiter drive.ID, request membership.Request) {
	s.packet = request.Append(append(s.packet[:0], requestPacket))
	if arbiter == 0 {
		s.mesh.Ask(s.packet[1:])
	} else {
		s.mesh.Send(arbiter, s.packet)
	}
}

func (s *session) readNotice(from drive.ID, packet []byte) {
	notice, ok := membership.ReadNotice(packet)
	// Any arbiter's roll call is answered if it is for a view that this node has yet to see.
	if !ok || !s.started() || from != s.arbiterNode() && notice.View <= s.members.view.Number {
		return
	}
	if answer, ok := s.members.node.Notice(s.mesh.Now(), notice); ok {
		s.ask(from, answer)
	}
}

func (s *session) readRequest(from *peer, packet []byte) {
	request, ok := membership.ReadRequest(packet)
	if !ok || !s.fellow(from) {
		return
	}
	if notice, ok := s.arbiter.Receive(s.mesh.Now(), request); ok {
		s.packet = notice.Append(append(s.packet[:0], noticePacket))
		for _, p := range s.peers {
			if s.fellow(p) {
				s.mesh.Send(p.id, s.packet)
			}
		}
	}
}
