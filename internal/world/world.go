// Package world is a room's simulation: its peers, entities, timers and events, and the order
// in which the game's code runs. It knows no connection and no clock. All that reaches it from
// outside comes through its queue or its Source, so a recording of those reproduces it.
package world

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// Outbox is where the simulation sends what concerns the network. Nothing comes back that the
// simulation depends on.
type Outbox interface {
	// Arrived introduces a connection's peer, Admitted lets it in, and Dismissed sends it away.
	Arrived(*Peer)
	Admitted(*Peer)
	Dismissed(*Peer, drive.Goodbye)
	// Handled reports that a peer's message has reached the game.
	Handled(*Peer, *proto.Decl)
	Violated(*Peer, guard.Violation, guard.Action)
	// ForeignWrite reports a write to an entity that the peer does not own.
	ForeignWrite(*Peer, *proto.Decl)
	Despawned(*Entity)
	// Replayed is for a command that a playback sends to a peer, or with nil to all.
	Replayed(to *Peer, m Message)
	// Go runs work off the tick, and what it returns on the room's goroutine.
	Go(work func(context.Context) (then func()))
	// Save writes what the game has told the network, such as who sees what, for a checkpoint.
	// Load reads that, once the world has loaded the rest.
	Save(*schema.Writer)
	Load(*schema.Reader)
}

// Source is what a tick asks of the network. A recording keeps each answer, and a playback is
// the Source that gives them again.
type Source interface {
	// Inputs sets a peer's Input, and what each of its seats received.
	Inputs(*Peer)
	// Seen adds the table's entities to a list as the running rule's player drew them, SeenOne
	// copies one, and SeenTick is that moment in 256ths of a tick.
	Seen(p *Peer, t *Table, into *proto.States)
	SeenOne(p *Peer, t *Table, id proto.ID, dst proto.Value) bool
	SeenTick(*Peer) uint64
	// Sees reports whether a peer's client is being sent an entity.
	Sees(*Peer, *Entity) bool
	// RidesHidden is the entity's own, given the peer's groups.
	RidesHidden(*Peer, *Entity) bool
	Transfer(p *Peer, room string) error
	Send(to *Peer, m Message) error
}

// Config sets up a World.
type Config struct {
	TickRate     int
	FirstTick    uint64
	HistoryTicks uint64
	ViewRadius   float64
	// FixedSeed replaces crypto/rand, unless it is zero.
	FixedSeed uint64
	Policy    guard.Policy
	Log       *slog.Logger
	Playback  *Playback
	// Saving keeps all of the game's state in a form that a checkpoint can hold.
	Saving bool
	// These are the public pointer types, which results and events use.
	PeerType, SeatType, TimerType reflect.Type
	Fence                         *drive.Fence
}

// Hooks are the game's handlers that belong to no declaration.
type Hooks struct {
	Admit     []func(*Peer) error
	Join      []func(*Peer)
	Leave     []func(*Peer, error)
	Away      []func(*Peer)
	Back      []func(p *Peer, reloaded bool, lost int)
	Tick      []func(*proto.Step)
	Violation []func(*Peer, guard.Violation, guard.Action)
	Close     []func()
	Suspend   []func()
	Load      []func()
	Restore   []func(tick uint64, wentBack bool)
	Undone    []func(*Peer, []proto.Undone)
	Saved     []func(name string, err error)
}

// World is one room's simulation.
type World struct {
	Config
	Game  *proto.Game
	Hooks Hooks
	Stats report.RoomStats
	// Tick is the one that is running or ran last. Updates also counts those between ticks.
	Tick, Updates uint64
	Step          proto.Step
	// Stepping is the entity whose rule is running, or nil.
	Stepping *Entity
	// Simulating says that a rule for many entities is running.
	Simulating bool
	// Closing is set once the game has asked to end.
	Closing *drive.Goodbye
	// Served says that a driver runs the room, so that its code is in an update or is from outside.
	Served bool

	outbox Outbox
	// source is the log while that has followers, and otherwise the log's own.
	source   Source
	parts    proto.Parts
	updating bool
	// closed says that the close hooks have run, perhaps in an earlier process.
	closed bool
	random
	entityIndex
	families
	proto.Spaces
	peerIndex
	Statics []*Static
	Grids   []*Grid
	inputs  []*schema.Layout // by ordinal
	join    *Exchange
	queue   simQueue
	events  []proto.EventQueue
	written []*Entity
	timers  timers
	jobs    jobs

	// autopilots is by the input's ordinal.
	autopilots []autopilot
	saving

	log       updateLog
	recording recording
	warned    nameSet

	// Scratch space.
	outgoing, hashing schema.Writer
	reader            schema.Reader
	verdict           proto.Verdict
	hashed            []byte
}

// New returns a world before its first tick. In a playback it takes nothing from live.
func New(game *proto.Game, config Config, outbox Outbox, live Source) *World {
	w := &World{Config: config, Game: game, Tick: config.FirstTick, outbox: outbox}
	if w.Playback != nil {
		live = w.Playback
		w.Saving, w.ViewRadius = w.Playback.setup.Saving, w.Playback.setup.ViewRadius
		w.jobs.keyPrefix = w.Playback.setup.KeyPrefix
	}
	w.setSource(live)
	w.Structs = journal.Structs{}
	w.Step = proto.Step{Dt: 1 / float32(config.TickRate), Tick: w.Tick}
	w.byConnection = map[ConnectionID]*Peer{}
	w.seed(config.FixedSeed)
	w.parts = proto.NewParts(game, w.newPart)
	w.spawnSingles()
	w.startHistory(w.Tick)
	return w
}

func (w *World) newPart(d *proto.Decl) any {
	switch d.Kind {
	case proto.KindInput:
		w.inputs = append(w.inputs, w.asRecorded(d.Layout, d.Tags))
		w.autopilots = append(w.autopilots, nil)
	case proto.KindJob:
		return new(JobHandler)
	case proto.KindEntity, proto.KindSingle:
		return w.newTable(d)
	case proto.KindStatic:
		return w.newStatic(d)
	case proto.KindGrid:
		return w.newGrid(d)
	case proto.KindCommand:
		return w.newCommand(d)
	case proto.KindRequest:
		return w.newExchange(d)
	case proto.KindJoin:
		w.join = w.newExchange(d)
		return w.join
	case proto.KindEffect:
		return &Effect{Encoder: w.newEncoder(d, d.Layout)}
	case proto.KindEvent:
		return d.NewQueue()
	}
	return nil
}

// Part returns the world's state for a declaration: a *Table, *Static, *Grid, *Command, *Exchange,
// *Effect, *JobHandler or proto.EventQueue.
func (w *World) Part(d *proto.Decl) any {
	w.Fence.Check()
	return w.parts.Of(d)
}

// CurrentStats returns Stats, with the present counts.
func (w *World) CurrentStats() report.RoomStats {
	stats := w.Stats
	stats.Entities = len(w.byID)
	for range w.Peers {
		stats.Peers++
	}
	return stats
}

// Duration converts a number of ticks to game time.
func (w *World) Duration(ticks uint64) time.Duration {
	rate := uint64(w.TickRate)
	return time.Duration(ticks/rate)*time.Second + time.Duration(ticks%rate)*time.Second/time.Duration(rate)
}

// RunCloseHooks is the last of the game's code to run.
func (w *World) RunCloseHooks() {
	if w.closed {
		return
	}
	w.closed = true
	w.updating = true // no update follows, so events cannot wait for one
	for _, handle := range w.Hooks.Close {
		handle()
		w.deliverEvents()
	}
	w.updating = false
}

type nameSet map[string]bool

// FirstWarning reports whether a mistake of this name has yet to be logged, and notes it.
func (w *World) FirstWarning(name string) bool {
	if w.warned[name] {
		return false
	}
	if w.warned == nil {
		w.warned = nameSet{}
	}
	w.warned[name] = true
	return true
}

// clampLog returns a function that logs each field of a declaration the first time that it is clamped.
func (w *World) clampLog(d *proto.Decl) func(schema.Misfit) {
	var logged nameSet
	return func(m schema.Misfit) {
		if logged[m.Path] {
			return
		}
		if logged == nil {
			logged = nameSet{}
		}
		logged[m.Path] = true
		what := "a value did not fit its field and was clamped"
		if !m.Problem.Corrected() {
			what = "a map does not fit its tags, and keeps its entries"
		}
		w.Log.Warn(what+"; this is logged once for each field", "type", d.Name, "field", m.Path, "detail", m.String())
	}
}
