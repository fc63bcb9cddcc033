package faults

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inspect"
)

// watchedRoom is one of a run's rooms. To the world it is the room's core, so that it sees
// each step.
type watchedRoom struct {
	drive.Room
	server *roomRun
	name   string
	room   *tickwire.Room
	inside inspect.Room
	truth  *truth

	viewers []uint32 // peers' ids by slot, or zero
	slots   map[tickwire.PeerID]int
	byLink  map[any]*visit

	firstTick uint64
	wake      time.Duration
	// ending says that a peer leaves on the running tick, and so will be sent that one.
	ending bool
}

func watch(r *roomRun, name string, room *tickwire.Room) *watchedRoom {
	w := &watchedRoom{
		Room: drive.Core[drive.Room](room), server: r, name: name, room: room, truth: newTruth(),
		slots: map[tickwire.PeerID]int{}, byLink: map[any]*visit{}, firstTick: room.Tick(),
	}
	w.inside = w.Room.(inspect.Room)
	w.truth.tick = room.Tick()
	room.OnJoin(w.join)
	room.OnLeave(w.leave)
	room.OnBack(func(*tickwire.Peer, tickwire.Return) { r.run.Count("resumes") })
	room.OnViolation(func(p *tickwire.Peer, v guard.Violation, _ guard.Action) {
		r.run.fail(Fairness, "%s was reported: %v: %s", p.Player(), v.Kind, v.Detail)
	})
	room.OnTick(func(s *tickwire.Step) {
		if w.ending {
			w.ending = false
			w.truth.observe(w.inside, w.viewers, s.Tick, r.run.Now())
		}
	})
	room.OnClose(func() { r.closed = true })
	w.inside.TapMessages(w.tap)
	return w
}

func (w *watchedRoom) join(p *tickwire.Peer) {
	if p.Bot() {
		return
	}
	slot := slices.Index(w.viewers, 0)
	if slot < 0 {
		slot = len(w.viewers)
		w.viewers = append(w.viewers, 0)
	}
	w.viewers[slot] = uint32(p.ID())
	w.slots[p.ID()] = slot
}

func (w *watchedRoom) leave(p *tickwire.Peer, reason error) {
	if slot, ok := w.slots[p.ID()]; ok {
		w.viewers[slot] = 0
		w.server.run.trace("peer left", "player", p.Player(), "reason", reason)
	}
}

func (w *watchedRoom) peers() (n int) {
	for _, id := range w.viewers {
		if id != 0 {
			n++
		}
	}
	return n
}

func (w *watchedRoom) tap(m inspect.Message) {
	// A process is replaced only once it has played, so a new link is the newest's.
	v := w.byLink[m.Link]
	if v == nil {
		v = w.server.newest[m.Player].arrive(w)
		w.byLink[m.Link] = v
	}
	v.note(&m, m.Sent)
}

// Advance is the room's own, unless the server is stalled.
func (w *watchedRoom) Advance(now time.Duration) time.Duration {
	if now < w.server.stalledUntil {
		return w.server.stalledUntil
	}
	wake := w.Room.Advance(now)
	if tick := w.Tick(); wake != w.wake || tick != w.truth.tick {
		w.wake = wake
		w.truth.observe(w.inside, w.viewers, tick, w.server.run.Now())
	}
	return wake
}

// do runs f as a server's Do would.
func (w *watchedRoom) do(f func()) {
	if w.server.closed {
		return
	}
	now := w.server.run.Now()
	w.Handle(drive.Event{Kind: drive.Call, At: now, Func: func() {
		f()
		w.truth.observe(w.inside, w.viewers, w.Tick(), now)
	}})
}
