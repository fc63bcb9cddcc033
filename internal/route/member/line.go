package member

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/token"
)

const resumeMagic = "TWP\x01"

// ParseResume returns the route.Config.Identity inside a guest's resume token.
func ParseResume(token []byte) (identity [32]byte, err error) {
	key, ok := bytes.CutPrefix(token, []byte(resumeMagic))
	if len(token) > 0 && (!ok || len(key) != len(identity)) {
		return identity, errors.New("not the resume token of a player-hosted room; join without one")
	}
	copy(identity[:], key)
	return identity, nil
}

// ResumeToken returns what a new process needs to be the same player.
func (m *Member) ResumeToken() []byte {
	identity := m.node.Identity()
	return append([]byte(resumeMagic), identity[:]...)
}

// line is a client's session with the room, wherever that runs. On the room's own machine it uses
// no socket and no cipher: each side pushes to the other's inbox.
type line struct {
	m     *Member
	inbox mailbox

	// The member's lock guards the rest. The room is on this machine, where the line has an id, or
	// else on the host.
	room   *Room
	id     drive.ID
	player string
	host   drive.ID
	term   uint64
	// guest makes Close leave the match.
	guest, closed bool
	// unopened counts the Openeds that the client has yet to see. Until then, what it sends is for an earlier room.
	unopened int
	// traffic is all but that of the session with the host.
	traffic, withHost drive.Traffic
}

// Guest returns the line of a star's member that did not make the room.
func (m *Member) Guest() drive.Line { return m.star.own }

// Local returns a line into the room for a player in this process, who gets data as
// Who.Data. The player is an admin, and has the node's own name unless another here has it.
func (r *Room) Local(data []byte) drive.Line {
	m := r.m
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &line{m: m}
	if r.stopped || m.star.room != r {
		l.end(drive.Goodbye{Reason: drive.Shutdown})
		return l
	}
	r.seat(l)
	if m.star.own == nil {
		m.star.own = l
	} else {
		l.player = "local-" + strconv.Itoa(int(l.id))
	}
	r.inbox.push(drive.Event{Kind: drive.Opened, From: l.id, At: m.Now(), Who: l.who(slices.Clone(data))})
	l.open(false)
	return l
}

// seat moves a line to the room. It needs the member's lock.
func (r *Room) seat(l *line) {
	// A node's ID is a hash, which nobody can steer onto these few small numbers.
	r.lastID++
	l.point(r, 0)
	l.id, l.player = r.lastID, r.m.node.Player()
	r.locals[l.id] = l
}

func (l *line) who(data []byte) drive.Who {
	return drive.Who{Player: l.player, Roles: uint32(token.Admin), Data: data, Transport: "local"}
}

func (l *line) point(room *Room, host drive.ID) {
	l.traffic, l.withHost = l.total(), drive.Traffic{}
	l.room, l.host = room, host
}

func (l *line) open(restored bool) {
	l.unopened++
	l.inbox.push(drive.Event{Kind: drive.Opened, From: l.host, At: l.Now(), Restored: restored})
}

func (l *line) end(why drive.Goodbye) {
	l.point(nil, 0)
	l.inbox.push(drive.Event{Kind: drive.Closed, At: l.Now(), Goodbye: why})
}

func (l *line) receive(payload []byte) {
	l.traffic.PacketsReceived++
	l.traffic.BytesReceived += uint64(len(payload))
	l.inbox.push(drive.Event{Kind: drive.Packet, At: l.Now(), Payload: payload})
}

func (l *line) Now() time.Duration { return l.m.Now() }

func (l *line) Poll() (drive.Event, bool) {
	ev, ok := l.inbox.pop()
	l.m.mu.Lock()
	closed := l.closed
	if ok && ev.Kind == drive.Opened {
		l.unopened--
	}
	l.m.mu.Unlock()
	if !ok || closed {
		return drive.Event{}, false
	}
	if ev.Kind == drive.Closed {
		l.Close()
	}
	return ev, true
}

func (l *line) Send(payload []byte) {
	l.m.With(func(now time.Duration, _ *route.Node) {
		switch {
		case l.unopened > 0:
		case l.room != nil:
			l.traffic.PacketsSent++
			l.traffic.BytesSent += uint64(len(payload))
			l.room.inbox.push(drive.Event{Kind: drive.Packet, From: l.id, At: now, Payload: payload})
		case l.host != 0:
			l.m.star.send(now, l.host, l.term, payload)
		}
	})
}

func (l *line) Close() {
	l.m.With(func(now time.Duration, _ *route.Node) {
		if l.closed {
			return
		}
		l.closed = true
		if r := l.room; r != nil {
			r.unseat(l)
			r.inbox.push(drive.Event{Kind: drive.Closed, From: l.id, At: now, Goodbye: drive.Goodbye{Reason: drive.Left}})
		}
		if l.guest {
			l.m.star.leave()
		}
	})
}

// unseat takes a line out of the room. It needs the member's lock.
func (r *Room) unseat(l *line) {
	delete(r.locals, l.id)
	l.point(nil, 0)
	if s := r.m.star; s.own == l && !l.guest {
		s.own = nil
	}
}

func (l *line) Transport() string {
	l.m.mu.Lock()
	defer l.m.mu.Unlock()
	if l.room != nil || !l.guest {
		return "local"
	}
	return l.m.node.Peer(l.host).Path
}

func (l *line) Traffic() drive.Traffic {
	l.m.mu.Lock()
	defer l.m.mu.Unlock()
	return l.total()
}

func (l *line) total() drive.Traffic {
	if peer := l.m.node.Peer(l.host); peer.ID != 0 {
		l.withHost = peer.Traffic
	}
	a, b := l.traffic, l.withHost
	return drive.Traffic{
		PacketsSent: a.PacketsSent + b.PacketsSent, PacketsReceived: a.PacketsReceived + b.PacketsReceived,
		BytesSent: a.BytesSent + b.BytesSent, BytesReceived: a.BytesReceived + b.BytesReceived,
	}
}

func (l *line) ResumeToken() []byte {
	l.m.mu.Lock()
	defer l.m.mu.Unlock()
	if s := l.m.star; l.guest || l == s.own && s.migration != nil {
		return l.m.ResumeToken()
	}
	return nil
}
