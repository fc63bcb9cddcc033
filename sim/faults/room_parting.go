package faults

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire"
)

// This file kicks and transfers peers and closes rooms, and checks that each saw the end.

// longestLinger is how long a room waits for a last tick to arrive.
const longestLinger = 30 * time.Second

// parting is an end of a visit that the run has brought about.
type parting struct {
	why  error
	at   time.Duration
	drew func(*tickwire.Client) bool
	seen bool
	// cutOff says that the client was out of reach at the time.
	cutOff bool
}

func (p *parting) look(client *tickwire.Client) {
	if p != nil && !p.seen {
		p.seen = p.drew(client)
	}
}

// dismiss kicks a client, or transfers it to another room.
func (p *process) dismiss(transfer bool) {
	r, v := p.room, p.visit
	if v == nil || v.slot < 0 {
		return
	}
	v.in.soon(func() {
		peer := v.in.room.Peer(v.peer)
		if peer == nil || v.parting != nil || p.ended || p != r.newest[peer.Player()] || r.run.calm {
			return
		}
		if !transfer {
			r.run.inject("kick", "player", p.name)
			v.sayFarewell(peer, tickwire.ErrKicked)
			peer.Kick("")
			v.in.repeat(func(w *watchedRoom) { w.farewell(v.peer).Kick("") })
			return
		}
		to := r.rooms[0]
		if to.past == v.in.past {
			to = r.rooms[1]
		}
		v.sayFarewell(peer, tickwire.ErrTransferred)
		err := peer.Transfer(to.past.name)
		v.in.repeat(func(w *watchedRoom) { _ = w.farewell(v.peer).Transfer(to.past.name) }) // it ends as it did
		r.run.inject("transfer", "player", p.name, "err", err)
		if err != nil {
			v.parting = nil
		}
		if err != nil && p.undisturbedSince(r.run.Now()) {
			r.run.fail(Fairness, "%v could not be transferred: %v", v, err)
		}
	})
}

func (v *visit) sayFarewell(peer *tickwire.Peer, why error) {
	run := v.room.run
	v.partedAt = run.Now()
	v.place.parted = why
	v.parting = &parting{why: why, at: run.Now(), cutOff: run.Now() < v.trouble.cutUntil, drew: v.room.game.build(v.in.build).Farewell(run, peer)}
}

// farewell is the game's part of sayFarewell, for a room that plays the tick again.
func (w *watchedRoom) farewell(id tickwire.PeerID) *tickwire.Peer {
	peer := w.room.Peer(id)
	w.server.game.build(w.build).Farewell(w.server.run, peer)
	return peer
}

// checkParting follows the end of a visit.
func (v *visit) checkParting(why error) {
	run := v.room.run
	if v.parting == nil || !errors.Is(why, v.parting.why) || !v.undisturbedSince(v.parting.at) {
		return
	}
	if run.Now()-v.parting.at >= longestLinger && v.downloadTime() >= longestLinger {
		run.Count("last ticks that needed longer than a room waits")
		return
	}
	run.Count("last ticks checked")
	if !v.parting.seen {
		run.fail(Order, "%v did not draw its last tick before the end: %v", v, why)
	}
	if err := v.down.overdue(run.Now(), run.Now()); err != nil {
		run.fail(Delivery, "%v has ended (%v), and the server's %v", v, why, err)
	}
}

// closeRooms ends the run as a game would, with its players still there.
func (r *roomRun) closeRooms() {
	run := r.run
	run.calm = true
	run.inject("room close")
	r.closing = true
	r.setScale(pick(run.dice, 0, 1, 1.0))
	for _, w := range r.rooms {
		w.soon(func() {
			for p := range r.running {
				if v := p.visit; v != nil && v.in == w && v.slot >= 0 && v.parting == nil && w.room.Peer(v.peer) != nil {
					v.sayFarewell(w.room.Peer(v.peer), tickwire.ErrShutdown)
				}
			}
			w.room.Close("")
		})
	}
	closedAt := run.Now()
	wait := patience
	for p := range r.running {
		wait = max(wait, patience+min(p.downloadTime(), longestLinger))
	}
	run.await(wait, func() bool {
		for p := range r.running {
			p.checkEnded()
		}
		return false
	})
	for p := range r.running {
		if p.visit != nil && p.undisturbedSince(closedAt) {
			run.fail(Fairness, "%v is %v, %v after its room closed", p, p.client.Status(), wait)
		}
	}
}
