package tickwire

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
)

type peerStage uint8

const (
	peerAsking peerStage = iota
	peerLoading
	peerJoined
	peerGone
)

// Peer is someone in a room, as the server sees them. It outlives a timeout, a change
// of address and a page reload.
type Peer struct {
	arrival
	room  *Room
	id    PeerID
	stay  stay
	stage peerStage
	bot   bool
	away  bool
	// dismissed is set from a kick or a transfer until the leave that follows it.
	dismissed bool
	// joining is set while a bot's join handlers run, and a kick then waits in dismissal.
	joining   bool
	dismissal drive.Goodbye
	// process counts the client's reloads.
	process int
	// lostWrittenBefore is the tick after the last on which it lost an OwnerWritten entity, or 0.
	lostWrittenBefore uint64
	writes            peerWrites

	seats            []*Seat
	entities         []*entity // owned or controlled, oldest first
	guessed, hasView bool
	silentTicks      int
	lateTicks        uint64 // how long after its own tick this tick's press runs
	strikes          guard.Strikes
	answer           []byte

	sight  sight
	budget int
	conn   *connection // nil for a bot, in a playback, and once the session is over
}

// ID returns the peer's id, which its client knows as [Client.ID].
func (p *Peer) ID() PeerID { return p.id }

// Room returns the room that the peer is in.
func (p *Peer) Room() *Room { return p.room }

// Player returns the lasting identity in the peer's token, or a bot's name.
func (p *Peer) Player() string { return p.player }

// Roles returns the roles in the peer's token. Nothing that a client sends changes them.
func (p *Peer) Roles() token.Role { return p.roles }

// Data returns the game's own bytes from the peer's token.
func (p *Peer) Data() []byte { return p.data }

// Bot reports whether the peer was made by [Room.AddBot].
func (p *Peer) Bot() bool { return p.bot }

// Away reports whether the peer has timed out and may yet come back.
func (p *Peer) Away() bool {
	p.room.fence.Check()
	return p.away
}

// Seat returns one of the peer's seats, counted from 0, or nil. A peer without the
// player role has none.
func (p *Peer) Seat(index int) *Seat {
	p.room.fence.Check()
	if index < 0 || index >= len(p.seats) {
		return nil
	}
	return p.seats[index]
}

// Seats yields the peer's seats.
func (p *Peer) Seats() iter.Seq[*Seat] {
	p.room.fence.Check()
	return slices.Values(p.seats)
}

// AddBot joins a peer that has one seat and no client; give it input with
// [InputType.Supply], and remove it with Kick. The join handlers run at once. A bot
// takes none of MaxPlayers, and does not keep an empty room open.
func (r *Room) AddBot(name string) *Peer {
	r.fence.Check()
	p := r.addPeer(arrival{player: name, roles: token.Player, seatCount: 1})
	p.bot, p.stage, p.joining = true, peerLoading, true
	p.join()
	if p.joining = false; p.dismissed {
		p.depart(p.dismissal)
	}
	return p
}

// Kick removes the peer, whose client gets [ErrKicked] with the text. It first draws
// this tick and handles the reliable messages sent to it.
func (p *Peer) Kick(text string) {
	p.room.fence.Check()
	p.dismiss(drive.Goodbye{Reason: drive.Kicked, Text: text})
}

func (p *Peer) dismiss(why drive.Goodbye) {
	if p.dismissed || p.stage == peerGone {
		return
	}
	p.dismissed, p.dismissal = true, why
	if p.bot && !p.joining {
		p.depart(why)
	} else if p.conn != nil {
		p.conn.leave(why)
	}
}

// Transfer hands the peer to another room of the same game on this server. It leaves
// this one with [ErrTransferred], and its client joins the other by itself. No more of
// its commands are handled here, and as at a Kick it first draws this tick.
func (p *Peer) Transfer(room string) error {
	p.room.fence.Check()
	r, err := p.room, ErrNotConnected
	switch conn := p.conn; {
	case r.playback != nil && r.inBeat:
		if r.playback.reader.ReadBool() {
			err = nil
		}
	case conn != nil:
		err = conn.transfer(room)
	}
	if r.recorder != nil && r.inBeat {
		r.recorder.record.WriteBool(err == nil)
	}
	if err != nil {
		return fmt.Errorf("tickwire: transferring peer %d: %w", p.id, err)
	}
	p.dismissed = true
	return nil
}

// Report counts a violation against the peer, tells the OnViolation handlers, and
// applies the room's Policy. The room reports breaches of the protocol itself; the
// game adds its own, as from package guard.
func (p *Peer) Report(v guard.Violation) {
	p.room.fence.Check()
	r := p.room
	if p.dismissed || p.stage == peerGone {
		return
	}
	r.stats.Violations++
	action := p.strikes.Add(r.ticksToTime(r.beats), v)
	r.observer.noteViolation(p, v, action)
	for _, handle := range r.hooks.violation {
		handle(p, v, action)
	}
	if action != guard.Ignore {
		r.config.Log.Warn("violation", "action", action, "peer", p.id, "player", p.player, "kind", v.Kind, "detail", v.Detail)
	}
	switch {
	case action == guard.Kick:
		p.Kick("too many violations: " + v.Kind.String())
	case action == guard.Warn && p.watching():
		_ = p.conn.post(channelOrdered, messageWarning, []byte(v.Kind.String())) // a courtesy only
	}
}

// watching reports whether the peer has a client that is being sent the game.
func (p *Peer) watching() bool { return p.conn != nil && p.conn.stage == connPlaying && !p.conn.away }

// send queues a message that holds the IDs in names.
func (p *Peer) send(d *declaration, body []byte, names []uint64) error {
	conn := p.conn
	switch {
	case p.bot, p.room.playback != nil:
		return nil
	case conn == nil || p.stage != peerJoined:
		return ErrNotConnected
	case conn.stage != connPlaying:
		if d.mode <= ReliableUnordered {
			conn.lost++
		}
		return ErrNotConnected
	case !conn.table.has(d):
		return ErrUnsupported
	case d.mode <= ReliableUnordered && d.channel != channelUnreliable:
		return conn.enqueue(d, body, names)
	}
	return conn.post(d.channel, conn.table.messageID(d), body)
}

// reasonFor lets a game refuse with ErrFull or the like, and otherwise uses ErrRefused.
func reasonFor(refusal error) drive.Goodbye {
	why := drive.Goodbye{Reason: drive.Refused, Text: refusal.Error()}
	if reason, ok := errors.AsType[drive.Reason](refusal); ok {
		if why.Reason = reason; why.Text == reason.Error() {
			why.Text = ""
		}
	}
	return why
}
