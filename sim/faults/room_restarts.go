package faults

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// This file is a server's episodes.

func (s server) interrupt() {
	if s.store == nil {
		return
	}
	switch dice := s.run.dice; dice.IntN(12) {
	case 0, 1, 2:
		s.crash()
	case 3, 4:
		s.shutDown()
	case 5, 6, 7, 8:
		s.upgrade()
	case 9:
		s.loadSavedGame()
	default:
		s.begin(lossy)
		d := s.spoilStore()
		switch dice.IntN(4) {
		case 0:
			s.later(dice.between(0, d), s.crash)
		case 1:
			s.later(dice.between(0, d), s.upgrade)
		default:
			s.endWhenRunning(d+2*time.Second, nil)
		}
	}
}

// later goes on with an episode, even once the run is calm.
func (s server) later(d time.Duration, f func()) {
	s.run.world.At(s.run.Now()+d, func() {
		if !s.closed {
			f()
		}
	})
}

func (s server) downtime() time.Duration {
	return s.run.dice.between(0, pick[time.Duration](s.run.dice, 100, 1000, 1000, 6000)*time.Millisecond)
}

// storeFault is how long the store will still misbehave.
func (s server) storeFault() time.Duration {
	return max(s.store.slowUntil, s.store.failUntil, s.run.Now()) - s.run.Now()
}

func (s server) crash() {
	d := s.downtime()
	s.run.inject("server crash", "for", d)
	s.begin(lossy)
	s.run.world.Crash()
	s.lose()
	s.restartAfter(d, s.nextBuild())
}

// restartAfter starts the next process, which now and then crashes as it starts.
func (s server) restartAfter(d time.Duration, build int) {
	s.outage(d)
	s.later(d, func() {
		s.run.world.Restart()
		for name, room := range s.spareRooms(build).all {
			s.run.must(s.run.world.AddRoom(name, room))
		}
		s.outage(s.storeFault())
		if dice := s.run.dice; dice.oneIn(5) && !s.run.calm {
			s.later(dice.between(time.Millisecond, pick[time.Duration](dice, 100, 500, 2000)*time.Millisecond), s.crash)
		} else {
			s.endWhenRunning(s.storeFault(), nil)
		}
	})
}

type spareRooms []*watchedRoom

func (s server) spareRooms(build int) (rooms spareRooms) {
	for _, old := range s.rooms {
		if w := s.newRoom(old.past, build); w != nil {
			rooms = append(rooms, w)
		}
	}
	return rooms
}

func (rooms spareRooms) all(yield func(string, sim.Room) bool) {
	for _, w := range rooms {
		if !yield(w.past.name, w.room) {
			return
		}
	}
}

// nextBuild is now and then a later one, if the game has any left.
func (s server) nextBuild() int { return min(s.build+s.run.dice.IntN(2), len(s.game.Upgrades)) }

func (s server) shutDown() {
	run := s.run
	run.inject("clean restart")
	s.begin(lossless)
	s.refusingUntil = math.MaxInt64
	run.world.Shutdown("")
	s.lose()
	s.outage(0)
	s.when(func() bool { return s.rooms[0].stopped && s.rooms[len(s.rooms)-1].stopped }, func() {
		d := s.downtime()
		s.refusingUntil = run.Now() + d
		s.restartAfter(d, s.nextBuild())
	})
}

// when goes on with an episode once something that must happen has.
func (s server) when(done func() bool, f func()) {
	deadline := s.run.Now() + patience
	var look func()
	look = func() {
		switch {
		case done():
			f()
		case s.run.Now() > deadline:
			s.run.fail(Fairness, "the server has not finished a stop, a save or an upgrade in %v", patience)
		default:
			s.later(10*time.Millisecond, look)
		}
	}
	look()
}

// loadSavedGame saves, plays on for a moment, and then ends every process. The same people come back.
func (s server) loadSavedGame() {
	run, old := s.run, s.rooms[0]
	if len(s.rooms) > 1 {
		return // a player might be in both saves, or in neither
	}
	run.inject("saved game")
	s.begin(lossy)
	const name = "slot"
	slots := save.Memory()
	var saved <-chan error
	old.do(func() { saved = old.room.Save(slots, name) })
	s.when(func() bool { return len(saved) > 0 }, func() {
		run.must(<-saved)
		s.later(run.dice.between(0, 2*time.Second), func() {
			s.sendEveryoneHome()
			s.load(old.past, slots, name)
		})
	})
}

func (s server) sendEveryoneHome() {
	for p := range s.running {
		p.machine.Kill()
		p.end()
		s.later(s.run.dice.between(0, 6*time.Second), func() { p.place.start("return", nil, trouble{}) })
	}
	s.run.world.Restart()
	s.lose()
	s.outage(0)
}

func (s server) load(past *lineage, slots save.Store, name string) {
	run := s.run
	s.expected = loaded
	claim, err := s.store.Claim(context.Background(), past.name)
	w := s.newRoom(past, s.build)
	if w == nil || !run.must(errors.Join(err, claim.Delete(context.Background()), w.room.Load(slots, name))) {
		return
	}
	// What followed the save has no part in this game.
	past.logged, past.durable, past.confirmed = 0, 0, 0
	clear(past.entities)
	clear(past.players)
	s.absent = map[string]tickwire.PeerID{}
	for p := range w.room.Peers() {
		s.absent[p.Player()] = p.ID()
	}
	run.must(run.world.AddRoom(past.name, w.room))
	s.endWhenRunning(6*time.Second, nil)
}

// checkReturn verifies that a player of a saved game has their own peer again.
func (v *visit) checkReturn() {
	r := v.room
	id, saved := r.absent[v.name]
	if delete(r.absent, v.name); !saved || v.in.room.Peer(id) == nil {
		return
	}
	if r.run.Count("returns checked"); id != v.peer {
		r.run.fail(Continuity, "%v was peer %d in the saved game", v, id)
	}
}

// kickAbsent gives up the places of a saved game's players who never came back.
func (r *roomRun) kickAbsent() {
	if r.absent == nil {
		return
	}
	r.inEachRoom(func(room *tickwire.Room) {
		for p := range room.Peers() {
			if p.Away() {
				p.Kick("")
			}
		}
	})
}
