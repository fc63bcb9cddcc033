package rollback

import (
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// Silence does not say whose network failed. So that at most one side of a split goes
// on, a node drops a silent player only while it hears most of the nodes of its last
// settled roster. Of two equal sides, the one that never lost the relay goes on. The
// others wait, and when they are heard again they learn that they were dropped.

const (
	// lately is longer than the gaps between a mesh's own probes.
	lately = 1500 * time.Millisecond
	// ever counts only the nodes that the mesh itself has found silent.
	ever = time.Duration(math.MaxInt64)
	// unheardLimit is a little less than the silence for which others drop this node.
	unheardLimit = 4 * time.Second
	regroupTime  = 2 * time.Second
	maxVoters    = 2 * MaxPlayers
)

// margin returns how many more voters have a gap shorter than a time than have not,
// counting this node, and whether a tie is this node's to break.
func (s *Session[S, I]) margin(gap func(drive.ID) time.Duration, within time.Duration) (margin int, anchored bool) {
	margin, anchored = 1, true
	for _, p := range s.members.voters {
		if p.away || gap(p.id) >= within {
			margin, anchored = margin-1, anchored && p.away && p.anchored
		} else {
			margin++
		}
	}
	return margin, anchored
}

func (s *Session[S, I]) carried(gap func(drive.ID) time.Duration, within time.Duration) bool {
	margin, anchored := s.margin(gap, within)
	return margin > 0 || margin == 0 && anchored
}

// support is a voter's silence. One that this node has dropped gives none, since it may be
// playing on with the rest.
func (s *Session[S, I]) support(voter drive.ID) time.Duration {
	if s.members.seats.first(voter) < 0 {
		return ever
	}
	return s.mesh.Silence(voter)
}

// passiveSupport also counts one that was dropped for want of input. It would have counted
// a moment earlier, and a node that has lost the relay cannot go on with its vote as well.
func (s *Session[S, I]) passiveSupport(voter drive.ID) time.Duration {
	if p := s.peerOf(voter); p != nil && p.lagged {
		return s.mesh.Silence(voter)
	}
	return s.support(voter)
}

// quorate reports whether this node may drop a silent one.
func (s *Session[S, I]) quorate(within time.Duration) bool { return s.carried(s.support, within) }

// hearing reports whether enough nodes are heard, in or out of the roster.
func (s *Session[S, I]) hearing(within time.Duration) bool { return s.carried(s.mesh.Silence, within) }

// audible is hearing for the other direction. To a node whose own packets are lost, the
// others look like players who are connected and send no input.
func (s *Session[S, I]) audible(within time.Duration) bool {
	return s.carried(s.mesh.Unanswered, within)
}

// excuse takes the vote from a node that is known not to be playing on elsewhere.
func (s *Session[S, I]) excuse(p *peer) {
	s.members.voters = slices.DeleteFunc(s.members.voters, func(voter *peer) bool { return voter == p })
}

// dropSilent goes on without the players that the mesh has lost, or that a new process
// has come to replace.
func (s *Session[S, I]) dropSilent() {
	for _, p := range s.peers {
		switch m := &s.members; {
		case !p.playing:
		case s.replaced(p):
			s.excuse(p)
			s.unseat(p.id, drive.TimedOut)
		case !p.away:
		case !s.quorate(lately) && (!p.anchored || !s.carried(s.passiveSupport, lately)):
			// After an outage of all, the first to meet again wait a little for the rest.
			m.patientUntil = s.now + regroupTime
		case s.now >= m.patientUntil:
			s.unseat(p.id, drive.TimedOut)
		}
	}
}

// cutStallShort applies Game.MaxStall. It is too soon to tell who has the relay, so it
// breaks no tie.
func (s *Session[S, I]) cutStallShort(elapsed time.Duration) {
	m, limit := &s.members, s.timeline.MaxStall
	if limit == 0 {
		return
	}
	if margin, _ := s.margin(s.support, limit); margin <= 0 || !s.pacer.blocked || m.entering {
		m.stalled = 0
		return
	}
	if m.stalled += elapsed; m.stalled < limit {
		return
	}
	for _, p := range s.peers {
		if p.playing && s.mesh.Silence(p.id) >= limit {
			s.unseat(p.id, drive.TimedOut)
		}
	}
}

// closed deals with a node that the mesh will not hear from again.
func (s *Session[S, I]) closed(p *peer, event drive.Event) {
	s.peers = slices.DeleteFunc(s.peers, func(other *peer) bool { return other == p })
	why := drive.Left
	if event.Goodbye.Reason == drive.TimedOut {
		why = drive.TimedOut
	}
	if p != nil {
		if p.audit.found != nil && !p.audit.reported {
			s.raise(&p.audit)
		}
		s.watcher.orphaned = s.watcher.orphaned || p.founder && s.members.seats == nil
		if s.members.seats.first(p.id) >= 0 {
			s.watcher.cutOff = why == drive.TimedOut
		}
		switch {
		case event.Goodbye.Reason == wasDropped:
			p.away, p.anchored = true, false
		case why == drive.Left:
			s.excuse(p)
		case !p.away:
			p.away, p.anchored = true, event.Anchored
		}
		awaited := slices.ContainsFunc(s.peers, func(other *peer) bool { return other.playing && other.away })
		if p.playing && (why == drive.TimedOut && !s.quorate(ever) || !awaited && !s.hearing(ever)) {
			s.fail(errCutOff)
		}
	}
	s.lose(event.From, why)
}

var errCutOff = drive.Goodbye{Reason: drive.TimedOut, Text: "the other players cannot be reached, and may have played on; join again with a new session"}
