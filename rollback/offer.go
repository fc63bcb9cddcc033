package rollback

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// Anyone with the code can make up a match that has a seat for a player's key. So each player
// vouches for the match that it takes up, and the members keep the voucher for its next process.

var errTwoMatches = fmt.Errorf("%w: this identity has a seat in another match with the same code; join again, or use a new code", ErrEnded)

// voucher is a player's tag for a match's digest, or zero if none is known.
type voucher = [16]byte

// offer describes a match that has started, to a node that may not know of it.
type offer struct {
	match    Match
	roster   roster
	view     membership.View
	vouchers [MaxPlayers]voucher // by seat

	// These are set in one that was received.
	at      time.Duration
	vouched bool // by this node's identity
}

// digest covers the keys, so a voucher for one roster is of no use with another.
func (o *offer) digest() [sha256.Size]byte {
	var w wire.Writer
	w.WriteBits(o.match.Seed, 64)
	w.WriteString(o.match.Setup)
	o.roster.write(&w)
	return sha256.Sum256(w.Bytes())
}

func (o *offer) id() uint64 {
	digest := o.digest()
	return max(binary.BigEndian.Uint64(digest[:]), 1)
}

func (s *session) sendOffer(p *peer) {
	if p.offered {
		return
	}
	p.offered = true
	s.sendSetup(p)
	m := &s.members
	w := s.compose(offerMessage)
	w.WriteBits(s.match.Seed, 64)
	m.roster.write(w)
	m.node.Status().Write(w)
	for _, v := range m.vouchers[:len(m.roster)] {
		w.WriteRaw(v[:])
	}
	s.post(p, controlChannel)
}

func (s *session) readOffer(p *peer, r *wire.Reader) {
	o := &offer{match: Match{Seed: r.ReadBits(64), Setup: p.setup}, at: s.mesh.Now()}
	o.roster = readRoster(r)
	o.match.Players = o.roster.players()
	o.view = membership.ReadStatus(r).View
	if o.match.Players < 2 || o.view.Size != len(o.roster) {
		r.Fail(wire.ErrInvalid)
	}
	own := s.mesh.Vouch(o.digest())
	for i, seat := range o.roster {
		// With another signer, the founder could speak for this player.
		if seat.key == s.key && seat.signer != s.signer() {
			r.Fail(wire.ErrInvalid)
		}
		r.ReadRaw(o.vouchers[i][:])
		// A stranger can copy a voucher, so it counts only from one of the players.
		o.vouched = o.vouched || o.roster.has(p.key) && subtle.ConstantTimeCompare(o.vouchers[i][:], own[:]) == 1
	}
	if r.Err() == nil && (p.founder || o.roster.has(p.key)) {
		p.offer = o
		p.inMatch = true
		s.keepVouchers(p)
	}
}

// keepVouchers takes a peer's word for its own voucher, and for those that this node lacks.
func (s *session) keepVouchers(p *peer) {
	m := &s.members
	if p.offer == nil || p.offer.id() != m.id || !m.roster.has(p.key) {
		return
	}
	for i, seat := range m.roster {
		if seat.key == p.key || m.vouchers[i] == (voucher{}) {
			m.vouchers[i] = p.offer.vouchers[i]
		}
	}
}

// vouch gathers the vouchers of a match that this node takes up, and adds its own.
func (s *session) vouch(o *offer) {
	for _, p := range s.peers {
		s.keepVouchers(p)
	}
	for i, seat := range o.roster {
		if seat.key == s.key {
			s.members.vouchers[i] = s.mesh.Vouch(o.digest())
		}
	}
}

// takeOffers joins a match that a peer has described. A player prefers one in which it has a
// seat, and above all one that it has vouched for.
func (s *session) takeOffers() {
	m := &s.members
	var best *offer
	for _, p := range s.peers {
		switch o := p.offer; {
		case o == nil || p.gone():
		case !s.started() || s.stranger() && o.roster.has(s.key):
			if s.credible(o) && (best == nil || o.vouched && !best.vouched) {
				best = o
			}
		// Only at first, or an old opponent could end a later match at will.
		case o.vouched && len(s.local) > 0 && s.now-m.adoptedAt < s.config.InputTimeout && s.hears(p) && o.id() != m.id:
			s.fail(errTwoMatches)
		}
	}
	if best != nil {
		s.adopt(best)
	}
}

// credible reports whether an offer may be taken now. A player that missed the start has not
// vouched, so a match in play with no voucher is taken, but only if no better one comes.
func (s *session) credible(o *offer) bool {
	seat := o.view.SeatOf(s.mesh.Self())
	fromStart := seat >= 0 && o.view.Seats[seat].Since == 1
	return o.vouched || fromStart || len(s.local) == 0 || !o.roster.has(s.key) || s.now-o.at >= strangerPatience
}
