// Package workload plays the frontier with bots in virtual time, and scores it from what their
// clients drew and what crossed their links. It is "tickwire sim frontier".
package workload

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/examples/internal/score"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// Config describes a game. The last of its players joins half way through, unless it is the only one.
type Config struct {
	Players  int
	Duration time.Duration
	Seed     uint64
	Net      netsim.Spec
	Room     tickwire.RoomConfig
	// Move, if it is set, befalls the room at the time MoveAt.
	Move   Move
	MoveAt time.Duration
}

// Report is a game's score. The world comes to rest for the final checks.
type Report struct {
	score.Report
	// Presses counts the pulses that bots set, and PressesLost those that the server never ran.
	Presses     int `json:"presses"`
	PressesLost int `json:"presses_lost"`
	Digs        int `json:"digs"`
	// DigDelayMs is the mean time from a press to the frame that shows its hole; 0 is the same
	// frame.
	DigDelayMs float64 `json:"dig_delay_ms"`
	ItemsMoved int     `json:"items_moved"`
	// ItemMoveBytes is what one moved item adds to what a client with the chest open is sent, as a
	// mean over all. It is measured in the resting world, as the difference between a spell with
	// 40 moves and one with none, with every header and resend.
	ItemMoveBytes float64 `json:"item_move_bytes"`
	// MoverBytes is the same for the one who moved it, whose pack changes too.
	MoverBytes float64 `json:"item_move_bytes_for_the_mover"`
	// ItemsLost and ItemsDuplicated come from looking for every item at the end.
	ItemsLost       int `json:"items_lost"`
	ItemsDuplicated int `json:"items_duplicated"`
	Boardings       int `json:"boardings"`
	RidersChecked   int `json:"riders_checked"`
	// RiderError is the furthest that a held thing, or a rider who stands still, was drawn from
	// its place on its drawn parent. It leaves out the glide to a new parent.
	RiderError  float64 `json:"rider_error"`
	CrateErrors int     `json:"crate_errors"`
	// CrateErrorP99 is the 99th percentile of the crates' corrections, in units.
	CrateErrorP99 float64 `json:"crate_error_p99"`
	// JoinBytes is what the late joiner is sent until it plays, with the ground around it.
	JoinBytes       uint64  `json:"join_bytes"`
	CreaturesInView float64 `json:"creatures_in_view"`
	// ValuesChecked counts the creatures' fields, items and tiles that were compared with the
	// server's. A tile is wrong once it has differed for 4 s.
	ValuesChecked int `json:"values_checked"`
	WrongValues   int `json:"wrong_values"`
	// Converged says that at the end each client has exactly the server's tiles, creatures, chest
	// and pack.
	Converged bool `json:"converged"`
	// Outage is nil unless the room moved.
	*Outage
}

// run is one game.
type run struct {
	Config
	world *sim.World
	// build is that of the clients and the first room, and room the one that runs now.
	build *tickwire.Game
	room  *tickwire.Room
	mover
	board   *score.Board
	truth   *truth
	players []*player
	// resting says that the bots have stopped playing.
	resting bool

	report      Report
	digs        tally
	crateErrors []float64
	// Each look at the creatures, and how many it found.
	looks, creaturesSeen int
}

// settleTime is long enough for a poor link to bring everything that is outstanding.
const settleTime = 5 * time.Second

// Run plays a game, lets it come to rest, and scores it.
func Run(ctx context.Context, config Config) (_ Report, err error) {
	config.Room.MaxPlayers = max(config.Room.MaxPlayers, config.Players)
	config.Room.Seed = config.Seed
	r := &run{Config: config, build: frontier.Game}
	cleanUp, err := r.makeWorld()
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, r.world.Close(), cleanUp(), ctx.Err()) }()
	if r.room, err = server.NewRoomOf(r.build, config.Room); err != nil {
		return Report{}, err
	}
	r.board = score.New(r.world, r.room, config.Seed)
	if r.truth, err = newTruth(r.room, r.build == frontier.Game); err != nil {
		return Report{}, err
	}
	r.watch(r.room)
	if err := r.serve(); err != nil {
		return Report{}, err
	}
	for n := range config.Players {
		if n > 0 && n == config.Players-1 {
			r.runUntil(ctx, config.Duration/2)
		}
		if err := r.join(n); err != nil {
			return Report{}, err
		}
	}
	r.runUntil(ctx, config.Duration)
	if err := r.awaitMove(); err != nil {
		return Report{}, err
	}
	r.report.Report = r.board.Report()
	r.report.CreaturesInView = score.Ratio(r.creaturesSeen, r.looks)

	r.resting = true
	r.runUntil(ctx, r.world.Now()+time.Second) // for the last presses, before their players are moved
	frontier.Ended.Emit(r.room, 3600)
	r.runUntil(ctx, r.world.Now()+settleTime)
	r.measureItemMoves(ctx)
	r.finish()
	return r.report, nil
}

func (r *run) runUntil(ctx context.Context, end time.Duration) {
	for r.world.Now() < end && ctx.Err() == nil {
		r.world.Run(min(time.Second, end-r.world.Now()))
	}
}

// measureItemMoves compares what the players are sent while the world stands still and all have
// the chest open, with what they are sent in as long again while the first moves items.
func (r *run) measureItemMoves(ctx context.Context) {
	const moves, interval = 40, 250 * time.Millisecond
	sentDuring := func(step func()) (all, mover float64) {
		for _, p := range r.players {
			p.Link.ResetTraffic()
		}
		for range moves {
			step()
			r.runUntil(ctx, r.world.Now()+interval)
		}
		r.runUntil(ctx, r.world.Now()+settleTime/2)
		for _, p := range r.players {
			all += float64(p.Link.Traffic().Down.Bytes)
		}
		return all, float64(r.players[0].Link.Traffic().Down.Bytes)
	}
	r.report.ItemsMoved = r.truth.itemsMoved
	allIdle, moverIdle := sentDuring(func() {})
	all, mover := sentDuring(r.players[0].MoveItem)
	moved := float64(r.truth.itemsMoved - r.report.ItemsMoved)
	r.report.ItemMoveBytes = score.Ratio(all-allIdle, moved*float64(len(r.players)))
	r.report.MoverBytes = score.Ratio(mover-moverIdle, moved)
}

func (r *run) finish() {
	report := &r.report
	report.ItemsLost, report.ItemsDuplicated = r.truth.countItems(r.room)
	report.Digs = len(r.digs)
	report.RiderError = score.Ratio(report.RiderError, 1)
	if report.CrateErrors = len(r.crateErrors); report.CrateErrors > 0 {
		slices.Sort(r.crateErrors)
		report.CrateErrorP99 = score.Ratio(r.crateErrors[len(r.crateErrors)*99/100], 1)
	}
	var digDelay score.Mean
	report.Converged = true
	for _, p := range r.players {
		report.Presses += p.presses
		report.PressesLost += p.presses - len(p.pressesRun)
		report.Converged = report.Converged && p.converged()
		p.addDigDelays(&digDelay)
	}
	report.DigDelayMs = digDelay.Milliseconds()
	report.Outage = r.outage()
}

// tally has the tick of each of some events, so that those which a crash undid can be left out.
type tally []uint64

func (t *tally) goBack(tick uint64) {
	*t = slices.DeleteFunc(*t, func(at uint64) bool { return at > tick })
}

// watch notes what a room does while it is the one that runs. One that is loading runs ticks too.
func (r *run) watch(room *tickwire.Room) {
	live := func() bool { return r.room == room }
	r.truth.watch(room, live)
	frontier.Dug.Handle(room, func(dug frontier.Dig) {
		if !live() {
			return
		}
		r.digs = append(r.digs, room.Tick())
		for _, p := range r.players {
			if p.Client.ID() == room.Owner(dug.By).ID() {
				p.confirmDig(dug.Cell)
			}
		}
	})
	room.OnTick(func(s *tickwire.Step) {
		if !live() {
			return
		}
		r.lastTick = s.Tick
		for _, p := range r.players {
			if peer := room.Peer(p.Client.ID()); peer != nil {
				p.watchOnServer(peer, s.Tick)
			}
		}
	})
}

func pressed(in frontier.Controls) bool { return in.Swing || in.Build || in.Jump || in.Use }
