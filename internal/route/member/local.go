package member

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/token"
)

// local is the line of a player on the room's own machine. It uses no socket and no
// cipher: each side pushes to the other's inbox.
type local struct {
	room   *Room
	id     drive.ID
	player string
	inbox  mailbox

	mu      sync.Mutex
	traffic drive.Traffic
}

// Local returns a line into the room for a player in this process, who gets data as
// Who.Data. The player is an admin, and has the node's own name unless another here has it.
func (r *Room) Local(data []byte) drive.Line {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A node's ID is a hash, which nobody can steer onto these few small numbers.
	r.lastID++
	l := &local{room: r, id: r.lastID}
	if r.stopped {
		l.end(drive.Goodbye{Reason: drive.Shutdown})
		return l
	}
	l.player = r.m.node.Player()
	for _, other := range r.locals {
		if other.player == l.player {
			l.player = "local-" + strconv.Itoa(int(l.id))
		}
	}
	r.locals[l.id] = l
	who := drive.Who{Player: l.player, Roles: uint32(token.Admin), Data: slices.Clone(data), Transport: l.Transport()}
	r.m.inbox.push(drive.Event{Kind: drive.Opened, From: l.id, At: l.Now(), Who: who})
	l.inbox.push(drive.Event{Kind: drive.Opened, At: l.Now()})
	return l
}

func (r *Room) local(id drive.ID) *local {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.locals[id]
}

func (r *Room) takeLocal(id drive.ID) *local {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.locals[id]
	delete(r.locals, id)
	return l
}

func (l *local) Now() time.Duration        { return l.room.m.Now() }
func (l *local) Poll() (drive.Event, bool) { return l.inbox.pop() }
func (l *local) Transport() string         { return "local" }
func (l *local) ResumeToken() []byte       { return nil }

func (l *local) Send(payload []byte) {
	if l.room.local(l.id) != nil {
		l.count(&l.traffic.PacketsSent, &l.traffic.BytesSent, len(payload))
		l.room.m.inbox.push(drive.Event{Kind: drive.Packet, From: l.id, At: l.Now(), Payload: payload})
	}
}

func (l *local) receive(payload []byte) {
	l.count(&l.traffic.PacketsReceived, &l.traffic.BytesReceived, len(payload))
	l.inbox.push(drive.Event{Kind: drive.Packet, At: l.Now(), Payload: payload})
}

func (l *local) count(packets, bytes *uint64, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*packets++
	*bytes += uint64(size)
}

func (l *local) Traffic() drive.Traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.traffic
}

func (l *local) Close() {
	if l.room.takeLocal(l.id) != nil {
		l.room.m.inbox.push(drive.Event{Kind: drive.Closed, From: l.id, At: l.Now(), Goodbye: drive.Goodbye{Reason: drive.Left}})
	}
}

func (l *local) end(why drive.Goodbye) {
	l.inbox.push(drive.Event{Kind: drive.Closed, At: l.Now(), Goodbye: why})
}
