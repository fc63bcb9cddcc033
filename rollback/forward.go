package rollback

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// A member that lacks another's inputs stops giving its own, so to a third it looks like the one
// at fault, and either may be lying. So it asks the third, who has their owner sign them and
// forwards them. The third blames the owner until it has signed, and the asker from then on.
// Nothing is signed while all get their inputs directly.

const (
	askEvery = 100 * time.Millisecond
	askLife  = 500 * time.Millisecond
	// forwardFor is how long a node goes on asking after forwarding last helped it, or it was told that it lags.
	forwardFor = 2 * time.Second
)

// forwarding is this node's part in passing on one seat's inputs.
type forwarding struct {
	lacksUntil, askedAt time.Duration // of this node's own need
	wanted              bool          // by another member,
	from                int64         // who lacks the inputs from this frame

	signed     []byte // the holder's latest message
	start, end int64  // of the inputs in it
	signedAt   time.Duration
}

func (f *forwarding) lack(until time.Duration) { f.lacksUntil = max(f.lacksUntil, until) }

// request is a peer's request for one seat's inputs.
type request struct {
	from   int64
	until  time.Duration
	sentAt time.Duration // the signedAt of the last message that it was sent
}

// signingKey is the same for each process of an identity. No match has either digest.
func signingKey(mesh drive.Mesh) ed25519.PrivateKey {
	low, high := mesh.Vouch([32]byte{1}), mesh.Vouch([32]byte{2})
	return ed25519.NewKeyFromSeed(slices.Concat(low[:], high[:]))
}

func (s *session) signer() signer { return signer(s.signingKey[ed25519.SeedSize:]) }

// delivered returns the first frame for which a seat's holder owes some member an input.
func (s *session) delivered(seat int) int64 {
	have, f := s.inputsOf(seat), &s.members.forwarding[seat]
	switch {
	case !f.wanted:
		return have
	// A holder that has just come back cannot sign what was filled in for it.
	case f.start <= max(f.from, s.members.flushedTo[s.members.roster[seat].first]):
		return min(have, max(f.from, f.end))
	}
	return min(have, f.from)
}

// forward asks for the inputs that this node or another lacks, and passes them on.
func (s *session) forward() {
	m := &s.members
	for seat := range m.roster {
		f := &m.forwarding[seat]
		f.wanted, f.from = false, noFrame
		if !m.active(seat) {
			continue
		}
		for _, p := range s.peers {
			if l := &p.lacks[seat]; p.seat >= 0 && s.now < l.until {
				// No member is further behind than that, whatever it says.
				f.wanted, f.from = true, min(f.from, max(l.from, s.timeline.confirmed-keptBehind/2))
			}
		}
		if seat != m.seat {
			s.askForInputs(seat)
		} else if f.wanted && m.settled > 0 {
			s.signInputs()
		}
		for _, p := range s.peers {
			l := &p.lacks[seat]
			if s.now < l.until && l.sentAt != f.signedAt && f.end > l.from && p.link.Backlog(feedChannel).Queued < shortBacklog {
				l.sentAt = f.signedAt
				s.compose(signedMessage, int64(seat)).WriteBytes(f.signed)
				s.post(p, feedChannel)
			}
		}
	}
}

// askForInputs asks every member for this node's own sake, and only the holder for another's.
func (s *session) askForInputs(seat int) {
	f := &s.members.forwarding[seat]
	lacking := s.now < f.lacksUntil
	if !lacking && !f.wanted || s.now-f.askedAt < askEvery {
		return
	}
	f.askedAt = s.now
	for _, p := range s.peers {
		if lacking && p.seat >= 0 && p.seat != seat {
			s.compose(lackMessage, int64(seat), s.inputsOf(seat))
		} else if f.wanted && p.seat == seat {
			s.compose(lackMessage, int64(seat), f.from)
		} else {
			continue
		}
		if s.hears(p) && p.link.Backlog(feedChannel).Queued < shortBacklog {
			s.post(p, feedChannel)
		}
	}
}

func (s *session) readLack(p *peer, r *wire.Reader) {
	m := &s.members
	seat, from := int(r.ReadUpTo(MaxPlayers-1)), r.ReadUpTo(maxFrame)
	if r.Err() != nil || !s.playing(p) {
		return
	}
	// If it could ask for ever older inputs, their holder would always be behind.
	if seat != m.seat {
		from = max(from, p.lacks[seat].from)
	}
	p.lacks[seat] = request{from: from, until: s.now + askLife}
	// It may lack that member's report too, or word of what it has confirmed. These stand in for them.
	p.gossip.owed = true
	if m.settled == m.view.Number && s.statusOf(p).settled < m.settled && p.finalReport < m.settled {
		s.sendReport(p)
	}
}

func (s *session) signInputs() {
	m, t := &s.members, &s.timeline
	f := &m.forwarding[m.seat]
	start, end := max(f.from, t.oldest()), s.inputsOf(m.seat)
	if start >= end || start >= f.start && end == f.end || s.now-f.signedAt < resendAfter {
		return
	}
	w := &s.section
	w.Reset()
	w.WriteBits(m.id, 64)
	writeNumbers(w, int64(m.seat), int64(m.view.Seats[m.seat].Since))
	tracks := s.tracksOf(m.seat)
	for i := range tracks {
		t.writeTail(w, &tracks[i], start, end)
	}
	f.signed = append(ed25519.Sign(s.signingKey, w.Bytes()), w.Bytes()...)
	f.start, f.end, f.signedAt = start, end, s.now
}

// readSigned blames nobody for a message that is false, since it may only be from an earlier stay.
func (s *session) readSigned(p *peer, r *wire.Reader) {
	m, t := &s.members, &s.timeline
	seat := int(r.ReadUpTo(MaxPlayers - 1))
	message := r.ReadBytes(nil, messageRoom)
	if len(message) < ed25519.SignatureSize || !s.playing(p) || seat >= len(m.roster) || seat == m.seat || !m.active(seat) || !m.decided(seat) {
		return
	}
	signature, body := message[:ed25519.SignatureSize], message[ed25519.SignatureSize:]
	var tails wire.Reader
	tails.Reset(body)
	if tails.ReadBits(64) != m.id || tails.ReadUvarint() != uint64(seat) || tails.ReadUvarint() != m.view.Seats[seat].Since {
		return
	}
	f, had := &m.forwarding[seat], s.inputsOf(seat)
	start, end := int64(0), int64(noFrame)
	tracks, skimmed := s.tracksOf(seat), tails
	for range tracks {
		first, until := t.readTail(&skimmed, nil, noLimit)
		start, end = max(start, first), min(end, until)
	}
	news := end > had || f.wanted && p.seat == seat && !bytes.Equal(message, f.signed)
	if skimmed.Err() != nil || !news || !ed25519.Verify(m.roster[seat].signer[:], body, signature) {
		return
	}
	for i := range tracks {
		t.readTail(&tails, &tracks[i], tailLimit{end: noFrame, fillFrom: noFrame, present: true})
	}
	if p.seat == seat {
		f.signed, f.start, f.end, f.signedAt = message, start, end, s.now
	} else if had > tracks[0].direct {
		f.lack(s.now + forwardFor)
	}
}
