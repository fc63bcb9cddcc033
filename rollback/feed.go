package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

const (
	feedEvery     = 50 * time.Millisecond
	feedBatch     = 64 // frames in a message
	snapshotEvery = time.Second
	// maxFeedBacklog is how many unacknowledged messages show that a watcher has
	// stopped reading. It gets a new snapshot when it is back.
	maxFeedBacklog = 400
)

// feed is a player's service to one watcher: a state, then every frame after it. It
// holds only what all players have confirmed, which no later loss can change, and no
// player ever waits for it.
type feed struct {
	active       bool
	needSnapshot bool
	snapshot     *encodedState // taken, and waiting for its frame to be agreed
	absent       uint64        // on the frame before the snapshot
	next         int64
	sentAt       time.Duration
	snapshotAt   time.Duration
}

func (s *Session[S, I]) readWatch(p *peer, r *wire.Reader) {
	from, resume := readNumber(r, maxFrame), r.ReadBool()
	// A player may hear that it was dropped before this node does, and asks only once.
	if r.Err() == nil && s.members.seated && !p.unwanted {
		if s.members.seats.first(p.id) < 0 {
			s.excuse(p)
		}
		f := &p.feed
		f.active, f.snapshot, f.next = true, nil, from
		f.needSnapshot = !resume || from > s.timeline.confirmed
	}
}

func (s *Session[S, I]) feedWatchers() {
	t, agreed := &s.timeline, s.agreed()
	for _, p := range s.peers {
		f := &p.feed
		if !f.active || p.playing || p.broken || s.now-f.sentAt < feedEvery {
			continue
		}
		if f.snapshot == nil && (f.next < t.oldest() || p.link.Unacked() > maxFeedBacklog) {
			f.needSnapshot = true
		}
		if f.needSnapshot {
			if p.link.Unacked() > 0 || f.snapshotAt != 0 && s.now-f.snapshotAt < snapshotEvery {
				continue
			}
			f.needSnapshot, f.snapshotAt, f.absent = false, s.now, s.absent
			f.snapshot, f.next = &encodedState{t.confirmed, slices.Clone(t.latest.bytes)}, t.confirmed
		}
		if f.snapshot != nil && f.snapshot.frame <= agreed {
			s.compose(snapshotMessage, f.snapshot.frame, int64(f.absent)).WriteBytes(f.snapshot.bytes)
			s.post(p, feedChannel)
			f.snapshot = nil
		}
		if f.snapshot == nil && f.next < agreed && f.next >= t.oldest() {
			s.sendFrames(p, agreed)
		}
	}
}

func (s *Session[S, I]) sendFrames(p *peer, until int64) {
	t, f := &s.timeline, &p.feed
	first, coder := f.next, s.resetFeedCoder()
	s.section.Reset()
	for ; f.next < min(until, first+feedBatch) && s.section.Len() < 8*maxInputBytes; f.next++ {
		args := t.argsOf(f.next)
		coder.Encode(&s.section, args.Inputs, presence(args))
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

func (s *Session[S, I]) resetFeedCoder() *replay.InputCoder[I] {
	if s.feedCoder == nil {
		s.feedCoder = replay.NewInputCoder(s.timeline.inputs.Codec, s.match.Players)
	}
	s.feedCoder.Reset()
	return s.feedCoder
}

func presence[I any](f *Frame[I]) uint64 { return ^f.Absent & (1<<len(f.Inputs) - 1) }
