package faults

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/token"
)

// Room is a game in which a server, or one player's machine, runs one room.
type Room struct {
	// Game has the declarations.
	Game *tickwire.Game
	// NewRoom sets up the room as the real server does. It should start from the config
	// that it is given, which has the seed and a first tick just short of a wrap.
	NewRoom func(run *Run, config tickwire.RoomConfig) (*tickwire.Room, error)
	// Players is the most that play at once, 4 by default, and Spectators the most that
	// watch. Together they are at most 32.
	Players, Spectators int
	// Hosted runs the room on a player's machine, which the others reach through a relay
	// and their routers. It has no Spectators.
	Hosted bool
	// Client, if set, returns the config of the n-th person to come, from 0.
	Client func(run *Run, n int) tickwire.ClientConfig
	// Build, if set, returns the declarations of each new client, which may be those of an older
	// build of the game. It is called just before Play.
	Build func(run *Run) *tickwire.Game
	// Play is called with each new client, before it connects. It adds any handlers, and
	// returns what to do before each Update: look at the world, and act as a player.
	Play func(run *Run, client *tickwire.Client) (frame func())
	// Farewell, if set, lets the run kick peers and close rooms. It is called in the peer's room
	// just before, to make a last change, such as the final score. The function that it returns
	// is asked after each Update of that peer's client, and must report true on some frame.
	Farewell func(run *Run, peer *tickwire.Peer) (drawn func(*tickwire.Client) bool)
	// Transfers calls NewRoom twice, and moves peers between the rooms. It needs Farewell, and
	// is not for a Hosted room.
	Transfers bool
	// Saving sets RoomConfig.Saving, and adds saved games, crashes, restarts, upgrades and bad stores,
	// or for a Hosted room, migrations. NewRoom is then called for each process, and the room must be
	// deterministic: it takes its chances from its own Rand, and asks [Run.Live] before it tells a check.
	Saving bool
	// Upgrades has the server's later builds, in order. It needs Saving, and is not for a Hosted room.
	Upgrades []ServerBuild
}

// ServerBuild is a later build of a [Room]'s server. Its fields are as there.
type ServerBuild struct {
	NewRoom  func(run *Run, config tickwire.RoomConfig) (*tickwire.Room, error)
	Farewell func(run *Run, peer *tickwire.Peer) (drawn func(*tickwire.Client) bool)
}

func (g Room) build(n int) ServerBuild {
	if n == 0 {
		return ServerBuild{g.NewRoom, g.Farewell}
	}
	return g.Upgrades[n-1]
}

// maxViewers is the bits in a mask of package inspect.
const maxViewers = 64

// roomRun is a run of a Room.
type roomRun struct {
	run  *Run
	game Room
	// rooms has each as its latest process to run it has it.
	rooms []*watchedRoom
	site  site

	places []*place
	people int
	newest map[string]*process // by player

	stalledUntil, bentUntil time.Duration
	trouble                 trouble // the server's
	// scale is the time scale that the rooms should have, and drift that of their clock.
	scale, drift float64
	outliving
	// closing says that the run is closing the rooms, closed that one has closed, and over that the run has ended.
	closing, closed, over bool
	polls                 int
	held                  map[uint64]bool

	statesChecked, messagesChecked uint64
}

func (g Room) play(run *Run) { g.playWith(run, (*roomRun).startFaults) }

// playWith plays a run whose people and faults come from start.
func (g Room) playWith(run *Run, start func(*roomRun)) {
	g.Players = cmp.Or(g.Players, 4)
	r := &roomRun{run: run, game: g, newest: map[string]*process{}, held: map[uint64]bool{}, scale: 1}
	if !run.must(g.check()) || !r.open() {
		return
	}
	start(r)
	stop := run.world.Every(pollEvery, func() { peek(r.rooms, r.poll) })
	run.await(run.length, func() bool { return r.closed })
	r.endEpisodes()
	closes := g.Farewell != nil && run.dice.oneIn(2)
	if !closes || !run.dice.oneIn(4) {
		r.calmDown()
	}
	stop()
	if closes && run.failure == nil && !r.closed {
		r.closeRooms()
	} else {
		r.empty()
	}
	r.over = true
	for _, w := range r.rooms {
		run.report.Faults["tick wrap"] += wraps(w.past.config.FirstTick, w.Tick())
	}
	run.report.Events["states checked"] += r.statesChecked
	run.report.Events["messages checked"] += r.messagesChecked
}

func (g Room) check() error {
	switch {
	case g.NewRoom == nil || g.Players < 0 || g.Spectators < 0 || g.Players+g.Spectators > maxViewers/2:
		return fmt.Errorf("a faults.Room needs NewRoom, and 1 to %d Players and Spectators", maxViewers/2)
	case g.Hosted && (g.Spectators > 0 || g.Transfers):
		return errors.New("a Hosted faults.Room has no Spectators or Transfers")
	case len(g.Upgrades) > 0 && (g.Hosted || !g.Saving):
		return errors.New("a faults.Room with Upgrades needs Saving, and cannot be Hosted")
	case g.Transfers && g.Farewell == nil:
		return errors.New("a faults.Room with Transfers needs Farewell")
	}
	return nil
}

// open sets up the rooms, and serves them.
func (r *roomRun) open() (ok bool) {
	run, dice := r.run, r.run.dice
	names := []string{""}
	if r.game.Transfers {
		names = append(names, "other")
	}
	window := pick(dice, 0, 0, 0, -1, 8*time.Second, 45*time.Second)
	r.site = server{r}
	run.served = map[*tickwire.Room]*watchedRoom{}
	if r.game.Saving && !r.game.Hosted && !dice.oneIn(12) {
		r.addStore()
	}
	for _, name := range names {
		past := newLineage(name, tickwire.RoomConfig{
			Seed: dice.Uint64() | 1, FirstTick: dice.nearWrap(pick[uint64](dice, 300, 1000, 1000, 4000)), Log: run.log, ResumeWindow: window,
			Saving: r.game.Saving,
		})
		w := r.newRoom(past, 0)
		if w == nil {
			return false
		}
		r.rooms, past.latest, w.phase = append(r.rooms, w), w, live
		run.served[w.room] = w
		rate := w.room.TickRate()
		run.kind = fmt.Sprintf("room %d Hz", rate)
		run.trace("room", "tick_rate", rate, "first_tick", w.Tick(), "resume_window", r.resumeWindow(), "length", run.length, "saving", r.game.Saving)
		if dice.oneIn(3) {
			// A crowded room codes its snapshots another way. This one does always, or on and off.
			run.inject("busy room")
			past.busy = new(pick(dice, 0, 2, 6.0) * float64(rate))
		}
		if r.game.Saving {
			run.kind = "savable " + run.kind
		}
		if r.game.Hosted {
			r.site = newHome(r, w.room)
			run.kind = "hosted " + run.kind
		} else if !run.must(run.world.AddRoom(name, w.room)) {
			return false
		}
	}
	return true
}

func (r *roomRun) resumeWindow() time.Duration { return r.rooms[0].Settings().ResumeWindow }

// wraps counts the times that a counter's low 16 bits went round.
func wraps(from, to uint64) uint64 { return to>>16 - from>>16 }

func (r *roomRun) startFaults() {
	run, dice := r.run, r.run.dice
	gap, players := dice.gap(), r.game.Players
	if dice.oneIn(4) {
		players = 1 + dice.IntN(players)
	}
	for i := range players + dice.IntN(r.game.Spectators+1) {
		place := &place{room: r, role: token.Player}
		if i >= players {
			place.role = token.Spectator
		}
		r.places = append(r.places, place)
		run.after(dice.between(0, pick(dice, time.Millisecond, 3*time.Second, run.length/4+time.Second)), place.fill)
		run.keep(gap, place.strike)
		if dice.oneIn(3) {
			run.keep(pick(dice, time.Second, 5*time.Second), place.hitch)
		}
		if r.game.Farewell != nil {
			run.keep(pick[time.Duration](dice, 30, 120, 600)*time.Second, place.dismiss)
		}
	}
	run.keep(2*gap+20*time.Second, r.strike)
	if r.game.Saving {
		run.keep(pick[time.Duration](dice, 10, 30, 30, 60, 120)*time.Second, r.drawEpisode)
		run.keep(time.Minute, r.startTwins)
	}
}

// strike injects a fault on the server.
func (r *roomRun) strike() {
	run, dice := r.run, r.run.dice
	switch d := dice.between(50*time.Millisecond, pick[time.Duration](dice, 1, 3, 12)*time.Second); dice.IntN(5) {
	case 0:
		d = min(d, 3*time.Second) // shorter than the timeout
		run.inject("server stall", "for", d)
		r.stalledUntil = run.Now() + d
		r.trouble.disturb(run.Now(), d)
	case 1:
		scale := pick(dice, 0.1, 0.5, 2, 4)
		r.scaleTime(scale, time.Duration(float64(d)/max(scale, 1)))
	case 2:
		r.site.strike()
	default:
		r.pause(d)
		for range dice.IntN(3) {
			run.after(dice.between(0, d), func() { r.inEachRoom(func(room *tickwire.Room) { room.StepOnce() }) })
		}
	}
}

func (r *roomRun) scaleTime(scale float64, d time.Duration) {
	r.run.inject("time scale", "scale", scale, "for", d)
	r.trouble.disturb(r.run.Now(), d)
	r.bendTime(scale, d)
}

func (r *roomRun) pause(d time.Duration) {
	r.run.inject("room pause", "for", d)
	r.bendTime(0, d)
}

func (r *roomRun) bendTime(scale float64, d time.Duration) {
	r.setScale(scale)
	r.bentUntil = max(r.bentUntil, r.run.Now()+d)
	r.run.after(d, func() { r.setScale(1) })
}

func (r *roomRun) setScale(scale float64) {
	r.scale = scale
	r.inEachRoom(func(room *tickwire.Room) { room.SetTimeScale(scale) })
}

func (r *roomRun) inEachRoom(f func(*tickwire.Room)) {
	for _, w := range r.rooms {
		w.do(func() { f(w.room) })
	}
}

// running yields the clients that have not ended.
func (r *roomRun) running(yield func(*process) bool) {
	for _, place := range r.places {
		if place.process != nil && !yield(place.process) {
			return
		}
	}
}

const (
	// slowPolls is how many polls pass between the checks that look at every entity, and
	// censusPolls between those that look at every queue.
	slowPolls   = 8
	censusPolls = 160
)

func (r *roomRun) poll() {
	if r.closed {
		return
	}
	r.polls++
	for p := range r.running {
		p.poll(r.polls%slowPolls == 0)
	}
	if r.polls%censusPolls == 0 {
		r.audit()
	}
	for _, w := range r.rooms {
		if n := w.room.Stats().Malformed; n > 0 {
			r.run.fail(Fairness, "the room took %d honest messages or packets as malformed", n)
		}
	}
}

func (r *roomRun) audit() {
	run := r.run
	for _, w := range r.rooms {
		run.census.entities = max(run.census.entities, len(w.truth.byID)+w.bygone)
		w.truth.trim()
		if err := errors.Join(w.inside.Audit(), run.census.take(w.room)); err != nil {
			run.fail(Memory, "on the server, %v", err)
		}
	}
	for p := range r.running {
		if err := errors.Join(p.inside.Audit(), run.census.take(p.client)); err != nil {
			run.fail(Memory, "in %v, %v", p, err)
		}
	}
}

// calmDown ends the faults and stops the world. Each client must then come to equal it.
func (r *roomRun) calmDown() {
	run := r.run
	run.calm = true
	run.trace("calm")
	r.setScale(1)
	calmAt := run.Now()
	settled := max(calmAt, r.stalledUntil, r.restoredAt+recovery)
	for p := range r.running {
		p.heal()
		settled = max(settled, p.trouble.until)
	}
	run.await(settled+3*time.Second-run.Now(), func() bool { return r.closed })
	run.await(3*patience, func() bool { return r.closed || r.restoredAt == 0 || r.allHaveFollowed() })
	// A press needs a tick.
	run.await(patience, func() bool { return r.closed || r.pressesSettled(calmAt) })
	r.setScale(0)
	run.await(time.Second, func() bool { return r.closed })
	stopped := run.Now()
	var broken Invariant
	var err error
	converged := run.await(3*patience, func() bool {
		for p := range r.running {
			if broken, err = p.outstanding(deadlines{state: run.Now(), down: stopped, up: stopped, idle: run.Now(), presses: calmAt}); err != nil {
				err = fmt.Errorf("%v: %w", p, err)
				return r.closed
			}
		}
		return true
	})
	if !converged {
		run.fail(broken, "%v after the world stopped, %v", 3*patience, err)
	} else if !r.closed {
		r.audit()
		run.finish()
	}
}

func (r *roomRun) pressesSettled(by time.Duration) bool {
	for p := range r.running {
		if p.stay != nil && p.stay.presses.overdue(by) != nil {
			return false
		}
	}
	return true
}

// empty sends everyone home. The server must then forget them.
func (r *roomRun) empty() {
	run := r.run
	if run.failure != nil {
		return
	}
	hosts := 0
	for p := range r.running {
		if r.site.hosts(p) {
			hosts++
			continue
		}
		p.client.Close()
		p.end()
	}
	r.kickAbsent()
	peers := func() int {
		n := -hosts
		for _, w := range r.rooms {
			n += w.peers()
		}
		return n
	}
	if !run.await(r.resumeWindow()+patience, func() bool {
		return r.closed || r.site.held()+peers() == 0
	}) {
		run.fail(Memory, "everyone has left, and the server holds %d sessions or connections, and %d peers", r.site.held(), peers())
	}
	r.audit()
}
