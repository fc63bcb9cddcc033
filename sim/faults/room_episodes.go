package faults

import (
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
)

// This file is what all the ways in which a room outlives its process have in common. Each is an
// episode, and one ends before the next begins.

// expectation is how far back a restore may go.
type expectation uint8

const (
	lossy expectation = iota
	lossless
	loaded // a saved game, which may be of any age
)

// outliving is a run's state for a game with Saving.
type outliving struct {
	store *faultyStore // nil for a room that has none
	// build is that of the latest process.
	build     int
	inEpisode bool
	expected  expectation
	// aimed says that the next episode waits for a confirmation.
	aimed bool
	// downUntil is the end of the latest outage, and restoredAt when a room last went on.
	downUntil, restoredAt time.Duration
	// refusingUntil is the end of the last process that refused newcomers, so as to stop.
	refusingUntil time.Duration
	// absent has the peers of a saved game, until their players return.
	absent map[string]tickwire.PeerID
}

// drawEpisode starts one, now or just as the game is next told that something is durable. That is
// when a purchase is most at risk, and chance alone would seldom hit it.
func (r *roomRun) drawEpisode() {
	r.aimed = !r.aimed && r.rooms[0].past.confirmed > 0 && r.run.dice.oneIn(2)
	if !r.aimed {
		r.startEpisode()
	}
}

func (r *roomRun) noteConfirmation() {
	if r.aimed && r.run.dice.oneIn(2) { // so that it falls on any step of a purchase
		r.aimed = false
		r.run.after(0, r.startEpisode)
	}
}

func (r *roomRun) startEpisode() {
	if !r.inEpisode && !r.closed && r.allRunning() {
		r.site.interrupt()
	}
}

func (r *roomRun) begin(expected expectation) { r.inEpisode, r.expected = true, expected }

func (r *roomRun) allRunning() bool {
	return !slices.ContainsFunc(r.rooms, func(w *watchedRoom) bool { return !w.running() })
}

// endWhenRunning ends the episode once the rooms run, after at least d. It may start another at once.
func (r *roomRun) endWhenRunning(d time.Duration, next func()) {
	run := r.run
	deadline := run.Now() + d + patience
	var look func()
	look = func() {
		switch {
		case r.allRunning() || r.closed:
			r.inEpisode, r.expected = false, lossy
			if next != nil && !run.calm && !r.closed {
				next()
			}
		case run.Now() > deadline:
			run.fail(Fairness, "the room has not gone on, %v after it could have", patience)
		default:
			run.world.At(run.Now()+20*time.Millisecond, look)
		}
	}
	run.world.At(run.Now()+d, look)
}

func (r *roomRun) endEpisodes() {
	r.run.calm = r.run.calm || r.game.Saving
	r.run.await(3*patience, func() bool { return !r.inEpisode })
}

// allHaveFollowed reports that each client plays, and has had time to be sent everything again.
func (r *roomRun) allHaveFollowed() bool {
	for p := range r.running {
		if p.client.Status() != tickwire.Playing || p.restoredAt > 0 && r.run.Now() < p.restoredAt+patience {
			return false
		}
	}
	return true
}

// lose notes that the rooms' process is gone, or is giving them up.
func (r *roomRun) lose() {
	for _, w := range r.rooms {
		w.doomed = true
	}
}

// outage notes that nobody can reach the room for a while.
func (r *roomRun) outage(d time.Duration) {
	now := r.run.Now()
	r.downUntil = max(r.downUntil, now+d)
	r.trouble.disturb(now, d+time.Second)
	for p := range r.running {
		p.trouble.cut(now, d)
		p.idleUntil = max(p.idleUntil, now+d)
	}
}

// restored follows a room's going on, after it had stopped.
func (r *roomRun) restored() {
	r.restoredAt = r.run.Now()
	r.outage(0)
	r.site.moved()
	for _, w := range r.rooms {
		if w.running() && w.room.TimeScale() != r.scale {
			w.do(func() { w.room.SetTimeScale(r.scale) })
		}
	}
}

var errTwinsDone = errors.New("the twins have played long enough")

// startTwins has fresh rooms load a room and go on beside it, for a while. They must stay equal to it.
func (r *roomRun) startTwins() {
	run, w := r.run, pick(r.run.dice, r.rooms...)
	if !w.running() || w.twinned {
		return
	}
	run.inject("twins")
	w.twinned = true
	until := run.Now() + run.dice.between(time.Second, 12*time.Second)
	over := func() bool { return run.calm || w.phase != live }
	w.Room.Settings().Savable.Shadow(func() (drive.Savable, error) {
		if run.Now() > until || over() {
			return nil, errTwinsDone
		}
		twin := r.newRoom(w.past, w.build)
		if twin == nil {
			return nil, errTwinsDone
		}
		run.Count("loads checked")
		return twin.Room.Settings().Savable, nil
	}, func(err error) {
		if w.twinned = false; !errors.Is(err, errTwinsDone) && !over() {
			run.fail(Continuity, "%v", err)
		}
	})
}
