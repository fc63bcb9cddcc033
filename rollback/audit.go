package rollback

import (
	"time"

	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/wire"
)

const (
	hashesEvery   = 100 * time.Millisecond
	maxStateAsks  = 3
	statePatience = 5 * time.Second
)

// audit compares one peer's hashes with this node's. At the first that differs, it
// asks for the peer's state, so that the report can name fields.
type audit struct {
	sent   int64 // the first frame whose hash the peer has not been sent
	sentAt time.Duration

	theirs ring.Ring[uint32] // by frame, those that are not yet checked

	found    *Desync
	foundAt  time.Duration
	reported bool
	asks     int
	answers  int
	state    *encodedState // the peer's, until this node confirms as far
}

func (s *session) shareHashes() {
	t := &s.timeline
	for _, p := range s.peers {
		if a := &p.audit; s.exchanging(p) && a.sent < t.confirmed && s.now-a.sentAt >= hashesEvery {
			s.sendHashes(p, controlChannel, max(a.sent, t.oldest()), t.confirmed)
			a.sent, a.sentAt = t.confirmed, s.now
		}
	}
}

func (s *session) sendHashes(p *peer, channel int, first, until int64) {
	w := s.compose(hashesMessage, first, until-first)
	for frame := first; frame < until; frame++ {
		w.WriteBits(s.timeline.hashes[frame%ringSize], 32)
	}
	s.post(p, channel)
}

func (s *session) readHashes(p *peer, r *wire.Reader) {
	a := &p.audit
	first, count := r.ReadUpTo(maxFrame), r.ReadUpTo(ringSize)
	if r.Err() != nil || !s.audits(p) {
		return
	}
	if uint64(first) != a.theirs.End {
		a.theirs.Restart(uint64(first))
	}
	for range count {
		if a.theirs.Len() == ringSize {
			a.theirs.Pop()
		}
		a.theirs.Push(uint32(r.ReadBits(32)))
	}
	p.confirmed = max(p.confirmed, first+count)
}

func (s *session) audits(p *peer) bool {
	return s.caughtUpTo(p, s.briefedIn(p)) || !s.members.seated() && p.seat >= 0 && p.id == s.watcher.source && s.watcher.loaded
}

func (s *session) checkHashes() {
	t := &s.timeline
	for _, p := range s.peers {
		a := &p.audit
		for a.found == nil && a.theirs.Len() > 0 && int64(a.theirs.Start) < t.confirmed && s.audits(p) {
			frame := int64(a.theirs.Start)
			if *a.theirs.Pop() != uint32(t.hashes[frame%ringSize]) && frame >= t.oldest() {
				a.found, a.foundAt = &Desync{Frame: uint64(frame), Player: s.members.roster[p.seat].first}, s.now
				t.keepHistory = true
				s.askForState(p, frame+1)
			}
		}
		if a.found != nil && !a.reported {
			s.explain(p)
		}
	}
	// A node that fails at once would leave its peer with no state to compare.
	if s.fatal != nil && s.now >= s.fatalAt {
		if !s.outvotes(s.fatal) {
			s.fail(s.fatal)
		}
		s.fatal = nil
	}
}

// outvotes reports whether more players' nodes had this node's state at a desync than did
// not. Those then end their own sessions.
func (s *session) outvotes(d *Desync) bool {
	agree, differ := 1, 0
	for _, p := range s.peers {
		if p.seat >= 0 && p.audit.found == nil && p.audit.theirs.Start > d.Frame {
			agree++
		}
	}
	for _, found := range s.differing {
		if found {
			differ++
		}
	}
	s.differing = [MaxPlayers]bool{}
	return s.members.seated() && agree > differ
}

// askForState asks for the state before a frame, or a later one if either side has
// let that go.
func (s *session) askForState(p *peer, frame int64) {
	if s.timeline.recall(frame) == nil {
		frame = s.timeline.confirmed
	}
	p.audit.asks++
	s.compose(askStateMessage, frame)
	s.post(p, desyncChannel)
}

func (s *session) readAskState(p *peer, r *wire.Reader) {
	t := &s.timeline
	frame := r.ReadUpTo(maxFrame)
	if r.Err() != nil || !s.playing(p) && !p.feed.active || p.audit.answers >= maxStateAsks {
		return
	}
	p.audit.answers++
	held := t.recall(frame)
	if held == nil {
		held = t.latest
	}
	s.compose(stateMessage, held.frame).WriteBytes(held.bytes)
	s.post(p, desyncChannel)
}

func (s *session) readState(p *peer, r *wire.Reader) {
	state := &encodedState{r.ReadUpTo(maxFrame), r.ReadBytes(nil, s.timeline.maxState)}
	if a := &p.audit; r.Err() == nil && a.found != nil && !a.reported {
		a.state = state
	}
}

// explain reports a desync once it can name fields, or can wait no longer for that.
func (s *session) explain(p *peer) {
	t, a := &s.timeline, &p.audit
	if theirs := a.state; theirs != nil && theirs.frame <= t.confirmed {
		a.state = nil
		mine := t.recall(theirs.frame)
		if mine != nil && theirs.frame > int64(a.found.Frame) {
			a.found.Fields, a.found.Compared = t.states.compare(mine.bytes, theirs.bytes), uint64(theirs.frame-1)
		} else if a.asks < maxStateAsks {
			s.askForState(p, t.confirmed)
			return
		}
	} else if s.now-a.foundAt < statePatience {
		return
	}
	s.raise(a)
}

func (s *session) raise(a *audit) {
	a.reported, a.state = true, nil
	s.stats.Desyncs++
	s.stats.LastDesync = a.found
	if a.found.Player >= 0 {
		s.differing[a.found.Player] = true
	}
	for _, handle := range s.hooks.desync {
		handle(a.found)
	}
	if len(s.hooks.desync) == 0 && s.fatal == nil {
		s.fatal, s.fatalAt = a.found, s.now+time.Second
	}
}
