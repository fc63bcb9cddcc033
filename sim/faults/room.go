package faults

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/inspect"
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
	// Play is called with each new client, before it connects. It adds any handlers, and
	// returns what to do before each Update: look at the world, and act as a player.
	Play func(run *Run, client *tickwire.Client) (frame func())
}

// maxViewers is the bits in a mask of package inspect.
const maxViewers = 64

// roomRun is a run of a Room. To the world it is the room's core, so that it sees each step.
type roomRun struct {
	drive.Room
	run    *Run
	game   Room
	room   *tickwire.Room
	inside inspect.Room
	truth  *truth
	site   site

	places  []*place
	people  int
	newest  map[string]*process // by player
	byLink  map[any]*process
	viewers []uint32 // peers' ids by slot, or zero
	slots   map[tickwire.PeerID]int

	wake, stalledUntil, bentUntil time.Duration
	trouble                       trouble // the server's
	closed                        bool
	polls                         int
	held                          map[uint64]bool

	statesChecked, messagesChecked uint64
}

func (g Room) play(run *Run) {
	g.Players = cmp.Or(g.Players, 4)
	if g.NewRoom == nil || g.Players < 0 || g.Spectators < 0 || g.Players+g.Spectators > maxViewers/2 {
		run.Failf("a faults.Room needs NewRoom, and 1 to %d Players and Spectators", maxViewers/2)
		return
	}
	if g.Hosted && g.Spectators > 0 {
		run.Failf("a Hosted faults.Room has no Spectators")
		return
	}
	config := tickwire.RoomConfig{
		Seed: run.dice.Uint64() | 1, FirstTick: run.dice.nearWrap(pick[uint64](run.dice, 300, 1000, 1000, 4000)), Log: run.log,
		ResumeWindow: pick(run.dice, 0, 0, 0, -1, 8*time.Second, 45*time.Second),
	}
	room, err := g.NewRoom(run, config)
	if !run.must(err) {
		return
	}
	r := &roomRun{
		Room: drive.Core[drive.Room](room), run: run, game: g, room: room, truth: newTruth(),
		newest: map[string]*process{}, byLink: map[any]*process{}, slots: map[tickwire.PeerID]int{}, held: map[uint64]bool{},
	}
	r.inside, r.truth.tick = r.Room.(inspect.Room), room.Tick()
	run.kind = fmt.Sprintf("room %d Hz", room.TickRate())
	run.trace("room", "tick_rate", room.TickRate(), "first_tick", room.Tick(), "resume_window", r.Settings().ResumeWindow, "length", run.length)
	if run.dice.oneIn(3) {
		// A crowded room codes its snapshots another way. This one does always, or on and off.
		run.inject("busy room")
		r.inside.SetBusy(pick(run.dice, 0, 2, 6.0) * float64(room.TickRate()))
	}
	r.watch()
	handle := drive.Hold[drive.Room](r)
	if r.site = (server{run}); g.Hosted {
		r.site, run.kind = newHome(r, &handle), "hosted "+run.kind
	} else if !run.must(run.world.AddRoom("", &handle)) {
		return
	}
	first := room.Tick()
	r.startFaults()
	stop := run.world.Every(pollEvery, r.poll)
	run.await(run.length, func() bool { return r.closed })
	r.calmDown()
	stop()
	r.empty()
	run.report.Faults["tick wrap"] += wraps(first, room.Tick())
	run.report.Events["states checked"] += r.statesChecked
	run.report.Events["messages checked"] += r.messagesChecked
}

// wraps counts the times that a counter's low 16 bits went round.
func wraps(from, to uint64) uint64 { return to>>16 - from>>16 }

func (r *roomRun) watch() {
	r.room.OnJoin(func(p *tickwire.Peer) {
		if p.Bot() {
			return
		}
		slot := slices.Index(r.viewers, 0)
		if slot < 0 {
			slot, r.viewers = len(r.viewers), append(r.viewers, 0)
		}
		r.viewers[slot], r.slots[p.ID()] = uint32(p.ID()), slot
	})
	r.room.OnLeave(func(p *tickwire.Peer, reason error) {
		if slot, ok := r.slots[p.ID()]; ok {
			r.viewers[slot] = 0
			r.run.trace("peer left", "player", p.Player(), "reason", reason)
		}
	})
	r.room.OnBack(func(*tickwire.Peer, tickwire.Return) { r.run.Count("resumes") })
	r.room.OnViolation(func(p *tickwire.Peer, v guard.Violation, _ guard.Action) {
		r.run.fail(Fairness, "%s was reported: %v: %s", p.Player(), v.Kind, v.Detail)
	})
	r.room.OnClose(func() { r.closed = true })
	r.inside.TapMessages(func(m inspect.Message) {
		// A process is replaced only once it has played, so a new link is the newest's.
		p := r.byLink[m.Link]
		if p == nil {
			p = r.newest[m.Player]
			r.byLink[m.Link] = p
		}
		p.note(&m, m.Sent)
	})
}

// Advance is the room's own, unless the server is stalled.
func (r *roomRun) Advance(now time.Duration) time.Duration {
	if now < r.stalledUntil {
		return r.stalledUntil
	}
	wake := r.Room.Advance(now)
	if tick := r.Tick(); wake != r.wake || tick != r.truth.tick {
		r.wake = wake
		r.truth.observe(r.inside, r.viewers, tick, now)
	}
	return wake
}

// do runs f as a server's Do would.
func (r *roomRun) do(f func()) {
	if !r.closed {
		r.Handle(drive.Event{Kind: drive.Call, At: r.run.Now(), Func: f})
	}
}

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
	}
	run.keep(2*gap+20*time.Second, r.strike)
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
		if scale > 1 {
			d = time.Duration(float64(d) / scale)
		}
		run.inject("time scale", "scale", scale, "for", d)
		r.trouble.disturb(run.Now(), d)
		r.bendTime(scale, d)
	case 2:
		r.site.strike()
	default:
		run.inject("room pause", "for", d)
		r.bendTime(0, d)
		for range dice.IntN(3) {
			run.after(dice.between(0, d), func() { r.do(func() { r.room.StepOnce() }) })
		}
	}
}

func (r *roomRun) bendTime(scale float64, d time.Duration) {
	r.setScale(scale)
	r.bentUntil = max(r.bentUntil, r.run.Now()+d)
	r.run.after(d, func() { r.setScale(1) })
}

func (r *roomRun) setScale(scale float64) { r.do(func() { r.room.SetTimeScale(scale) }) }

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
		r.truth.trim()
		r.audit()
	}
	if n := r.room.Stats().Malformed; n > 0 {
		r.run.fail(Fairness, "the room took %d honest messages or packets as malformed", n)
	}
}

func (r *roomRun) audit() {
	run := r.run
	run.census.entities = max(run.census.entities, len(r.truth.byID))
	if err := errors.Join(r.inside.Audit(), run.census.take(r.room)); err != nil {
		run.fail(Memory, "on the server, %v", err)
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
	settled := max(run.Now(), r.stalledUntil)
	for p := range r.running {
		p.heal()
		settled = max(settled, p.trouble.until)
	}
	run.await(settled+3*time.Second-run.Now(), func() bool { return r.closed })
	r.setScale(0)
	run.await(time.Second, func() bool { return r.closed })
	stopped := run.Now()
	var broken Invariant
	var err error
	converged := run.await(3*patience, func() bool {
		for p := range r.running {
			if broken, err = p.outstanding(run.Now(), stopped, run.Now()); err != nil {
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

// empty sends everyone home. The server must then forget them.
func (r *roomRun) empty() {
	run := r.run
	if run.failure != nil {
		return
	}
	for p := range r.running {
		p.client.Close()
		p.end()
	}
	peers := func() int {
		return len(slices.DeleteFunc(slices.Clone(r.viewers), func(id uint32) bool { return id == 0 }))
	}
	if !run.await(r.Settings().ResumeWindow+patience, func() bool {
		return r.closed || r.site.held()+peers() == 0
	}) {
		run.fail(Memory, "everyone has left, and the server holds %d sessions or connections, and %d peers", r.site.held(), peers())
	}
	r.audit()
}
