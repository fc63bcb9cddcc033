package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/wire"
)

const (
	feedEvery     = 50 * time.Millisecond
	feedBatch     = 64 // frames in a message
	snapshotEvery = time.Second
	// maxFeedBacklog is how many unacknowledged messages show that a watcher has
	// stopped reading. It gets a new snapshot when it is back.
	maxFeedBacklog = 400
	// shortBacklog is the most bytes in flight behind which a snapshot or signed inputs are queued.
	shortBacklog = 4 << 10
)

// feed is a player's service to one watcher: a state, then every frame after it. It
// holds only what all players have confirmed, which no later loss can change, and no
// player ever waits for it.
type feed struct {
	active       bool
	view         uint64 // the watcher's, when it asked
	needSnapshot bool
	snapshot     []byte // a message that waits for the frame next to be agreed
	next         int64
	sentAt       time.Duration
	snapshotAt   time.Duration
}

func (s *session) readWatch(p *peer, r *wire.Reader) {
	view := r.ReadUvarint()
	from := r.ReadUpTo(maxFrame)
	resume := r.ReadBool()
	// A player may hear that it was dropped before this node does, and asks only once.
	if r.Err() == nil && s.members.seated() && !p.unwanted {
		p.feed = feed{active: true, view: view, needSnapshot: !resume, next: from, snapshotAt: p.feed.snapshotAt}
	}
}

func (s *session) feedWatchers() {
	t, agreed := &s.timeline, s.lastAgreed
	for _, p := range s.peers {
		f := &p.feed
		if !f.active || p.seat >= 0 || p.gone() || s.now-f.sentAt < feedEvery {
			continue
		}
		if f.snapshot == nil && (f.next < t.oldest() || p.link.Unacked() > maxFeedBacklog) {
			f.needSnapshot = true
		}
		if f.needSnapshot {
			if !p.keepsUp() || f.snapshotAt != 0 && s.now-f.snapshotAt < snapshotEvery || !s.pastLastInput(p) {
				continue
			}
			s.takeSnapshot(f)
		}
		if f.snapshot != nil && f.next <= agreed {
			s.compose(snapshotMessage).WriteBytes(f.snapshot)
			s.post(p, feedChannel)
			f.snapshot = nil
		}
		if f.snapshot == nil && f.next < agreed && f.next >= t.oldest() {
			s.sendFrames(p, agreed)
		}
	}
}

// keepsUp reports whether a snapshot would soon reach a watcher. To wait for every ack would take
// seconds on a link that stalls.
func (p *peer) keepsUp() bool {
	return p.link.Unacked() < maxFeedBacklog/4 && p.link.Backlog(feedChannel).Queued < shortBacklog
}

// pastLastInput reports whether all that a watcher gave as a player, and that will ever run, is
// confirmed. A snapshot can then tell it which of its orders to give again.
func (s *session) pastLastInput(p *peer) bool {
	m := &s.members
	for i := range m.roster {
		if s.holder(i) != p {
			continue
		}
		unconfirmed := func(track track) bool { return track.end > s.timeline.confirmed }
		if m.view.Number < p.feed.view || !m.decided(i) || slices.ContainsFunc(s.tracksOf(i), unconfirmed) {
			return false
		}
	}
	return true
}

func (s *session) takeSnapshot(f *feed) {
	t, w := &s.timeline, &s.section
	w.Reset()
	writeNumbers(w, int64(f.view), t.confirmed, int64(s.absent))
	for player, track := range t.tracks {
		writeNumbers(w, min(track.end, t.confirmed), s.changedAt[player], int64(s.whyLeft[player]))
	}
	w.WriteBytes(t.latest.bytes)
	f.snapshot = slices.Clone(w.Bytes())
	f.snapshotAt = s.now
	f.needSnapshot = false
	f.next = t.confirmed
}

func (s *session) sendFrames(p *peer, until int64) {
	t, f := &s.timeline, &p.feed
	first, coder := f.next, s.resetFeedCoder()
	s.section.Reset()
	for ; f.next < min(until, first+feedBatch) && s.section.Len() < 8*maxInputBytes; f.next++ {
		args := t.argsOf(f.next)
		coder.Encode(&s.section, args.inputs, args.present())
	}
	w := s.compose(framesMessage, first, f.next-first)
	for _, why := range s.whyLeft[:s.match.Players] {
		if w.WriteBool(why != 0); why != 0 {
			w.WriteBits(uint64(why), 8)
		}
	}
	w.WriteStream(&s.section)
	s.post(p, feedChannel)
	s.sendHashes(p, feedChannel, first, f.next)
	f.sentAt = s.now
}

func (s *session) resetFeedCoder() *frameinput.Coder {
	if s.feedCoder == nil {
		s.feedCoder = frameinput.NewCoder(s.timeline.inputs.Layout, s.match.Players)
	}
	s.feedCoder.Reset()
	return s.feedCoder
}
