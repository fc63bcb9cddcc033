package rollback

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

const (
	sourcePatience = 300 * time.Millisecond

	minSpectatorDelay, maxSpectatorDelay = 250 * time.Millisecond, 2 * time.Second
)

var errNoPlayers = fmt.Errorf("%w: no player is left", ErrEnded)

// watcher is the state of a node without a seat: a spectator, or a returning player.
type watcher struct {
	source drive.ID // the member that feeds it, or 0
	since  uint64   // the view that admitted the source, which forgets its watchers when it is dropped
	loaded bool
	// overrun is set if it is further behind than the rings hold, and has asked for a new state.
	overrun   bool
	droppedIn uint64        // the view in which it lost its seat, or zero
	unfed     time.Duration // how long it has had no source
	waited    time.Duration // how long something has kept it from its seat
	delay     time.Duration // the automatic SpectatorDelay, which only rises
}

// load starts play from the state before a frame.
func (s *session) load(state any, frame int64, absent uint64) {
	s.timeline.begin(state, frame, s.match.Players)
	s.absent = absent
	s.lastAgreed = frame
	s.recordFrom()
}

// watch is a watcher's Update. It plays a little fast or slow to keep its reserve.
func (s *session) watch(elapsed time.Duration) {
	t, p := &s.timeline, &s.pacer
	if !s.watcher.loaded || s.members.seated() {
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
func (s *session) spectatorDelay() time.Duration {
	w := &s.watcher
	if p := s.peerOf(w.source); p != nil {
		stats := p.link.Stats()
		w.delay = max(w.delay, 2*stats.RTT+4*stats.Jitter+s.timeline.interval)
	}
	return cmp.Or(s.config.SpectatorDelay, min(max(w.delay, minSpectatorDelay), maxSpectatorDelay))
}

// tendWatch keeps a feed coming, and waits for a seat if this node has players.
func (s *session) tendWatch(elapsed time.Duration) {
	w := &s.watcher
	if len(s.local) > 0 {
		s.awaitSeat(elapsed)
	}
	if s.stranger() {
		return
	}
	if p := s.peerOf(w.source); !s.serves(p) || s.members.view.Seats[p.seat].Since != w.since {
		s.chooseSource()
	}
	if w.source != 0 {
		w.unfed = 0
		return
	}
	w.unfed += elapsed
	s.doWithoutSource()
}

// serves reports whether a peer can be reached, and knows that it is a member.
func (s *session) serves(p *peer) bool {
	return p != nil && p.present() && p.seat >= 0 && !s.superseded(p, regroupTime) &&
		s.statusOf(p).settled >= s.members.view.Seats[p.seat].Since
}

// chooseSource spreads watchers over the members.
func (s *session) chooseSource() {
	m, w := &s.members, &s.watcher
	w.source = 0
	for i := range uint64(len(m.roster)) {
		seat := int((uint64(s.mesh.Self()) + i) % uint64(len(m.roster)))
		if p := s.holder(seat); s.serves(p) {
			w.source = p.id
			w.since = m.view.Seats[p.seat].Since
			s.askForFeed(p)
			return
		}
		// A newcomer waits briefly for its first choice, or all would pick the quickest.
		if m.active(seat) && s.timeline.tracks == nil && w.unfed < sourcePatience {
			return
		}
	}
}

// doWithoutSource gives up the match once no member is left to hear from.
func (s *session) doWithoutSource() {
	m, w, t := &s.members, &s.watcher, &s.timeline
	own, _ := s.ownSeat()
	allLeft := true
	for i := range m.roster {
		p := s.holder(i)
		switch {
		case !m.active(i) || p != nil && p.contact == left:
			continue
		case p == nil && i != own && w.unfed < s.config.InputTimeout:
			return
		case p != nil && !p.gone() && !s.superseded(p, regroupTime):
			return
		}
		allLeft = false
	}
	switch {
	case w.loaded && t.frame < t.known():
	case t.tracks == nil && len(s.local) > 0:
		s.returnToLobby()
	case allLeft && w.droppedIn == 0:
		s.fail(errNoPlayers)
	case w.unfed > regroupTime:
		s.fail(errCutOff)
	}
}

// returnToLobby forgets a match that ended before this node had a state, so that it can be in the next.
func (s *session) returnToLobby() {
	for _, p := range s.peers {
		p.seat = -1
		if p.offer != nil && p.offer.id() == s.members.id {
			p.offer = nil
		}
	}
	s.members = members{seat: -1}
	s.match = Match{}
	s.status = status{}
	s.serial++
	s.setWill()
}

func (s *session) askForFeed(p *peer) {
	from, resume := int64(0), s.watcher.loaded && !s.watcher.overrun
	if resume {
		from = s.timeline.known()
	}
	s.compose(watchMessage, int64(s.members.view.Number), from).WriteBool(resume)
	s.post(p, controlChannel)
}

func (s *session) readSnapshot(p *peer, r *wire.Reader) {
	w, t := &s.watcher, &s.timeline
	body := r.ReadBytes(nil, t.maxState+messageRoom)
	if r.Err() != nil || p.id != w.source {
		return
	}
	r.Reset(body)
	view := r.ReadUvarint()
	frame := r.ReadUpTo(maxFrame)
	absent := uint64(r.ReadUpTo(math.MaxUint8))
	var ends, changedAt [MaxPlayers]int64
	var whyLeft [MaxPlayers]drive.Reason
	for player := range s.match.Players {
		ends[player] = r.ReadUpTo(frame)
		changedAt[player] = r.ReadUpTo(frame)
		whyLeft[player] = drive.Reason(r.ReadUpTo(math.MaxUint8))
	}
	state := t.states.new()
	r.Fail(t.states.decode(state, r.ReadBytes(nil, t.maxState)))
	if r.Err() != nil || view < w.droppedIn {
		return
	}
	missed := absent ^ s.absent
	if t.tracks == nil {
		missed = 0
	}
	s.load(state, frame, absent)
	s.changedAt = changedAt
	s.whyLeft = whyLeft
	s.pacer = pacer{}
	p.audit = audit{}
	w.loaded = true
	w.overrun = false
	for _, c := range s.local {
		if c.player >= 0 {
			c.orders.resolve(ends[c.player])
		}
	}
	for i, seat := range s.members.roster {
		for player := seat.first; player < seat.first+seat.count; player++ {
			t.tracks[player].end = ends[player]
			if missed>>player&1 == 1 && s.members.view.Seats[i].Holder != s.mesh.Self() {
				s.announce(player)
			}
		}
	}
}

func (s *session) readFrames(p *peer, r *wire.Reader) {
	w, t := &s.watcher, &s.timeline
	first, count := r.ReadUpTo(maxFrame), r.ReadUpTo(feedBatch)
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
				t.put(track, coder.Inputs[player])
			default:
				t.put(track, nil)
			}
		}
	}
}
