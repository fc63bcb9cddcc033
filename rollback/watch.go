package rollback

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

const (
	claimEvery     = 100 * time.Millisecond
	sourcePatience = 300 * time.Millisecond
	// seatPatience is how long past the InputTimeout a node waits for a seat. Its old
	// process may hold that seat until the others notice it has gone.
	seatPatience = 5 * time.Second

	minSpectatorDelay, maxSpectatorDelay = 250 * time.Millisecond, 2 * time.Second
)

var errNoPlayers = fmt.Errorf("%w: no player is left", ErrEnded)

// watcher is the state of a node without a seat: a spectator, or a returning player.
type watcher struct {
	source   drive.ID // the player that feeds it, or 0
	seat     seat     // the source's. A player forgets its watchers when it is dropped or withdraws.
	loaded   bool
	overrun  bool // it is further behind than the rings hold, and has asked for a new state
	claimAt  time.Duration
	unseated time.Duration // how long there has been no seat to claim
	orphaned bool          // the founder, or its first process, left before this node heard of a match
	cutOff   bool          // the last player to go said no goodbye
	delay    time.Duration // the automatic SpectatorDelay, which only rises
}

// load starts play from the state before a frame.
func (s *Session[S, I]) load(state *S, frame int64, absent uint64) {
	s.timeline.begin(state, frame, s.match.Players)
	s.absent = absent
	s.recordFrom()
}

// watch is a watcher's Update. It plays a little fast or slow to keep its reserve.
func (s *Session[S, I]) watch(elapsed time.Duration) {
	t, p := &s.timeline, &s.pacer
	if s.members.seated {
		return
	}
	reserve := min(math.Ceil(float64(s.spectatorDelay())/float64(t.interval)), keptAhead/2)
	if len(s.local) > 0 {
		reserve = 0
	}
	surplus := float64(t.known()-t.frame) - reserve
	speed := 1 + max(surplus*0.005, -0.25)
	if surplus > max(reserve/2, 4) {
		speed = float64(s.config.CatchUp)
	}
	if p.blocked {
		elapsed = 0
	}
	for p.frameTime += time.Duration(float64(elapsed) * speed); p.frameTime >= t.interval && s.err == nil; p.frameTime -= t.interval {
		if p.blocked = t.frame >= t.known(); p.blocked {
			p.frameTime = t.interval
			return
		}
		t.step()
	}
}

// spectatorDelay by default covers a message of the feed that is lost twice.
func (s *Session[S, I]) spectatorDelay() time.Duration {
	w := &s.watcher
	if p := s.peerOf(w.source); p != nil {
		stats := p.link.Stats()
		w.delay = max(w.delay, 2*stats.RTT+4*stats.Jitter+s.timeline.interval)
	}
	return cmp.Or(s.config.SpectatorDelay, min(max(w.delay, minSpectatorDelay), maxSpectatorDelay))
}

// tendWatch keeps a feed coming, and asks for a seat if this node has players.
func (s *Session[S, I]) tendWatch(elapsed time.Duration) {
	w, t := &s.watcher, &s.timeline
	// A newcomer waits briefly to hear from every player, or all would pick the quickest.
	if t.tracks == nil && w.source == 0 && s.unheard() != 0 && w.unseated < sourcePatience {
		w.unseated += elapsed
		return
	}
	if p := s.servingPeer(w.source); p == nil || p.ownSeat() != w.seat {
		s.chooseSource()
	}
	if w.source == 0 {
		s.doWithoutSource(elapsed)
		return
	}
	if len(s.local) > 0 {
		s.claimSeats(elapsed)
	}
}

// doWithoutSource ends the session once no player is left to hear from.
func (s *Session[S, I]) doWithoutSource(elapsed time.Duration) {
	w, t := &s.watcher, &s.timeline
	if slices.ContainsFunc(s.peers, func(p *peer) bool { return p.away && s.members.seats.first(p.id) >= 0 }) {
		return
	}
	switch w.unseated += elapsed; {
	case t.tracks == nil && len(s.peers) > 0 && w.unseated < s.config.InputTimeout:
		// A founder that only watches may be heard before any player is reached.
	case w.loaded && t.frame < t.known():
	case w.cutOff:
		s.fail(errCutOff)
	default:
		s.fail(errNoPlayers)
	}
}

// claimSeats asks for a seat once there is one, and every player can be reached. A node
// that one of them cannot hear would only be dropped again, after stalling them all.
func (s *Session[S, I]) claimSeats(elapsed time.Duration) {
	w, t, seats := &s.watcher, &s.timeline, s.members.seats
	if full, unheard := seats.vacancies(s.config.Name, len(s.local)) == nil, s.unheard(); full || unheard != 0 {
		if !full && slices.ContainsFunc(s.peers, s.deaf) {
			return // its report may be stuck, and the ResumeWindow bounds this wait
		}
		switch w.unseated += elapsed; {
		case w.unseated <= s.config.InputTimeout+seatPatience:
		case full:
			text := "every seat is taken"
			if names := seats.vacantNames(); names != nil {
				text = fmt.Sprintf("the empty seats are kept for %q, and this is %q with Config.Local %d", names, s.config.Name, len(s.local))
			}
			s.fail(drive.Goodbye{Reason: drive.Full, Text: text + "; set Config.Spectator to watch"})
		default:
			s.fail(drive.Goodbye{Reason: drive.TimedOut, Text: fmt.Sprintf(
				"player %d cannot be reached; join again with a new session", bits.TrailingZeros8(unheard))})
		}
		return
	}
	w.unseated = 0
	sponsor := s.servingPeer(seats.sponsor())
	if sponsor != nil && w.loaded && !w.overrun && s.now >= w.claimAt && t.known()-t.frame <= int64(t.TickRate/2+1) {
		s.compose(claimMessage, t.known())
		s.post(sponsor, controlChannel)
		w.claimAt = s.now + claimEvery
	}
}

// deaf reports whether a player is heard, but does not hear this node.
func (s *Session[S, I]) deaf(p *peer) bool {
	return !p.away && s.members.seats.first(p.id) >= 0 && s.mesh.Unanswered(p.id) >= unheardLimit
}

// servingPeer returns a node if it can be reached and knows that it is playing.
func (s *Session[S, I]) servingPeer(node drive.ID) *peer {
	p := s.peerOf(node)
	if p == nil || p.broken || p.away || s.members.seats.first(node) < 0 || p.report.seats.first(node) < 0 {
		return nil
	}
	return p
}

func (p *peer) ownSeat() seat { return p.report.seats[p.report.seats.first(p.id)] }

// chooseSource spreads watchers over the players.
func (s *Session[S, I]) chooseSource() {
	w, seats := &s.watcher, s.members.seats
	w.source = 0
	for i := range seats {
		if p := s.servingPeer(seats[(uint64(s.mesh.Self())+uint64(i))%uint64(len(seats))].node); p != nil {
			w.source, w.seat = p.id, p.ownSeat()
			s.askForFeed(p)
			return
		}
	}
}

func (s *Session[S, I]) askForFeed(p *peer) {
	from, resume := int64(0), s.watcher.loaded && !s.watcher.overrun
	if resume {
		from = s.timeline.known()
	}
	s.compose(watchMessage, from).WriteBool(resume)
	s.post(p, controlChannel)
}

func (s *Session[S, I]) readSnapshot(p *peer, r *wire.Reader) {
	t := &s.timeline
	frame, absent := readNumber(r, maxFrame), readNumber(r, math.MaxUint8)
	encoded := r.ReadBytes(nil, t.maxState)
	if r.Err() != nil || p.id != s.watcher.source {
		return
	}
	state := new(S)
	if r.Fail(t.states.decode(state, encoded)); r.Err() == nil {
		s.load(state, frame, uint64(absent))
		s.watcher.loaded, s.watcher.overrun = true, false
		s.pacer, p.audit = pacer{}, audit{}
	}
}

func (s *Session[S, I]) readFrames(p *peer, r *wire.Reader) {
	w, t := &s.watcher, &s.timeline
	first, count := readNumber(r, maxFrame), readNumber(r, feedBatch)
	if p.id != w.source || !w.loaded || w.overrun {
		return
	}
	for player := range t.tracks {
		if r.ReadBool() {
			s.whyLeft[player] = drive.Reason(r.ReadBits(8))
		}
	}
	coder := s.resetFeedCoder()
	for frame := first; frame < first+count && coder.Decode(r) == nil; frame++ {
		if frame >= t.newest() {
			w.overrun = true
			s.askForFeed(p)
			return
		}
		for player := range t.tracks {
			switch track := &t.tracks[player]; {
			case frame != track.have:
			case coder.Present>>player&1 == 1:
				t.put(track, &coder.Inputs[player])
			default:
				t.put(track, nil)
			}
		}
	}
}
