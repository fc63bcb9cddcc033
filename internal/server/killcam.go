package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/token"
)

// A room with killcams runs one copy of itself, some seconds behind. A killcam is a second session
// of the player's, with that copy, whose packets travel as messages of the first.

const (
	// maxKillcam bounds the delay, for all of which the room keeps its updates.
	maxKillcam = time.Minute
	// afterKill is how far a killcam goes past the moment at which it was asked for.
	afterKill = 500 * time.Millisecond
)

// Killcam is one that the game asks for.
type Killcam struct {
	Killer proto.ID
	Length time.Duration
	// Eyes has the owner fields, and SightOf adds to what it could see.
	Eyes    proto.PeerID
	SightOf []proto.PeerID
}

// killcams is a room's copy, and that copy's drive.Host.
type killcams struct {
	drive.Host
	room     *Room
	delay    time.Duration
	screen   screen
	playback *world.Playback
	// played is the last take that the copy has had.
	played  *take
	shown   []*shownKillcam
	last    drive.ID
	message []byte
}

type shownKillcam struct {
	session drive.ID
	conn    *Conn
	// since tells the player's present client from one that it has replaced.
	since, until time.Duration
}

// EnableKillcams has the room keep a copy of itself, unless it is a playback.
func (r *Room) EnableKillcams(delay time.Duration, open Opener) error {
	switch {
	case r.Playback != nil:
		return nil
	case !r.Saving:
		return errNotSaving
	case r.Host != nil:
		return errors.New("the room is being served; enable them in set-up")
	case delay <= 0 || delay > maxKillcam:
		return fmt.Errorf("the delay is %v; give one of up to %v", delay, maxKillcam)
	}
	r.killcams = &killcams{room: r, delay: delay}
	r.killcams.screen = screen{kind: killcamScreen, open: func(p *world.Playback) (*Room, error) {
		twin, err := open(p)
		if err == nil {
			twin.Log = slog.New(slog.DiscardHandler) // it was all logged the first time
			twin.Config.SnapshotRate, twin.Config.InterpolationDelay = r.Config.SnapshotRate, r.Config.InterpolationDelay
			twin.Config.MaxSeats = r.Config.MaxSeats
		}
		return twin, err
	}}
	return nil
}

func (k *killcams) start(from *take) {
	r := k.room
	k.Host, k.played = r.Host, from
	k.screen.log, k.screen.status.Speed = r.Log, 1
	k.screen.start(r.Now, k)
}

// ShowKillcam starts one, in the place of any that the peer has.
func (r *Room) ShowKillcam(p *world.Peer, cam Killcam) {
	k, c := r.killcams, ConnOf(p)
	if k == nil && r.Playback == nil && r.FirstWarning("killcam") {
		r.Log.Error("ShowKillcam does nothing in a room that has not called EnableKillcams")
	}
	if k == nil || !c.watching() {
		return
	}
	k.endWhere(func(s *shownKillcam) bool { return s.conn == c })
	if cam.Length <= 0 {
		cam.Length = k.delay + afterKill
	}
	shown := &shownKillcam{conn: c, since: c.Since, until: r.Now + cam.Length}
	k.shown = append(k.shown, shown)
	k.number(shown)
	k.screen.sessions[shown.session] = &screenSession{vantage: vantage{Wish: proto.Wish{Eyes: cam.Eyes}, killer: cam.Killer, also: cam.SightOf, answer: p.Answer}}
	k.open(shown)
}

// EndKillcam returns a peer to play.
func (r *Room) EndKillcam(p *world.Peer) {
	if r.killcams != nil {
		r.killcams.endWhere(func(s *shownKillcam) bool { return s.conn.Peer == p })
	}
}

// number gives a killcam a new session, and tells its client.
func (k *killcams) number(s *shownKillcam) {
	k.last++
	s.session = k.last
	s.announce(s.session)
}

func (s *shownKillcam) announce(session drive.ID) {
	if s.current() {
		_ = s.conn.Post(proto.ChannelTimeline, proto.MessageKillcam, binary.AppendUvarint(nil, uint64(session))) // the link keeps room for a channel that holds little
	}
}

func (s *shownKillcam) current() bool { return s.conn.Phase == Playing && s.conn.Since == s.since }

func (k *killcams) open(s *shownKillcam) {
	k.screen.Handle(drive.Event{Kind: drive.Opened, From: s.session, At: k.room.Now, Who: drive.Who{Roles: uint32(token.Spectator)}, Transferred: true})
}

func (k *killcams) endWhere(match func(*shownKillcam) bool) {
	k.shown = slices.DeleteFunc(k.shown, func(s *shownKillcam) bool {
		if !match(s) {
			return false
		}
		s.announce(0)
		k.screen.Handle(drive.Event{Kind: drive.Closed, From: s.session, Goodbye: drive.Goodbye{Reason: drive.Left}})
		return true
	})
}

func (k *killcams) find(session drive.ID) *shownKillcam {
	if i := slices.IndexFunc(k.shown, func(s *shownKillcam) bool { return s.session == session }); i >= 0 {
		return k.shown[i]
	}
	return nil
}

// receive takes a packet from a player's killcam.
func (k *killcams) receive(from *Conn, message []byte) {
	session, n := binary.Uvarint(message)
	if s := k.find(drive.ID(session)); s != nil && s.conn == from && len(message)-n <= drive.MaxPayload {
		k.screen.Handle(drive.Event{Kind: drive.Packet, From: s.session, At: from.heardAt, Payload: message[n:]})
	}
}

func (k *killcams) advance() {
	r, s := k.room, &k.screen
	defer k.survive()
	k.endWhere(func(shown *shownKillcam) bool { return !shown.current() || r.Now >= shown.until })
	s.listen(r.Now)
	// Half a tick early, so that rounding never puts an update off to the room's next tick.
	for t := k.played.next; t != nil && t.at+k.delay <= r.Now+r.Interval()/2; t = t.next {
		k.played = t
		s.update(func() { k.follow(t) }, min(t.at+k.delay, r.Now), 1)
	}
	for _, shown := range k.shown {
		if session := s.sessions[shown.session]; session != nil && session.expires != 0 {
			k.open(shown)
		}
	}
	s.show()
}

func (k *killcams) follow(t *take) {
	r := k.room
	var err error
	if k.playback == nil && t.state != nil {
		var header replay.Header
		if header, err = r.Header(r.Name(), r.Config.Meta); err == nil {
			k.playback, err = world.NewLivePlayback(header)
		}
	}
	if err == nil {
		err = k.screen.follow(k.playback, t)
	}
	if err != nil {
		k.giveUp(err)
	}
}

// survive keeps a panic in the copy from ending the match.
func (k *killcams) survive() {
	if cause := recover(); cause != nil {
		k.giveUp(fmt.Errorf("it panicked: %v\n%s", cause, debug.Stack()))
	}
}

// giveUp drops the copy. Another is made from the next state.
func (k *killcams) giveUp(err error) {
	if k.room.FirstWarning("killcam copy") {
		k.room.Log.Error("the room's copy has failed, so no killcam is shown; this is logged once", "err", err)
	}
	k.playback, k.screen.room, k.screen.inStep = nil, nil, false
	k.endWhere(func(*shownKillcam) bool { return true })
}

// Send implements drive.Host.
func (k *killcams) Send(to drive.ID, payload []byte) {
	if s := k.find(to); s != nil && s.current() {
		k.message = append(binary.AppendUvarint(k.message[:0], uint64(to)), payload...)
		_ = s.conn.Post(proto.ChannelUnreliable, proto.MessageTunnel, k.message) // a full queue is a loss like any other
	}
}

// Close implements drive.Host. The next advance tells the client.
func (k *killcams) Close(id drive.ID, _ drive.Goodbye) {
	if s := k.find(id); s != nil {
		s.until = 0
	}
}

// Reopen implements drive.Reopener. The next advance opens the session.
func (k *killcams) Reopen(id drive.ID) (drive.ID, bool) {
	s := k.find(id)
	if s == nil {
		return 0, false
	}
	k.number(s)
	return s.session, true
}

// Traffic implements drive.Host. It is all counted as the player's.
func (k *killcams) Traffic(drive.ID) drive.Traffic { return drive.Traffic{} }
