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
}

// Report is a game's score. docs/frontier.md says what each figure means.
type Report struct {
	score.Report
	Presses         int     `json:"presses"`
	PressesLost     int     `json:"presses_lost"`
	Digs            int     `json:"digs"`
	DigDelayMs      float64 `json:"dig_delay_ms"`
	ItemsMoved      int     `json:"items_moved"`
	ItemMoveBytes   float64 `json:"item_move_bytes"`
	MoverBytes      float64 `json:"item_move_bytes_for_the_mover"`
	ItemsLost       int     `json:"items_lost"`
	ItemsDuplicated int     `json:"items_duplicated"`
	Boardings       int     `json:"boardings"`
	RidersChecked   int     `json:"riders_checked"`
	RiderError      float64 `json:"rider_error"`
	CrateErrors     int     `json:"crate_errors"`
	CrateErrorP99   float64 `json:"crate_error_p99"`
	JoinBytes       uint64  `json:"join_bytes"`
	CreaturesInView float64 `json:"creatures_in_view"`
	ValuesChecked   int     `json:"values_checked"`
	WrongValues     int     `json:"wrong_values"`
	Converged       bool    `json:"converged"`
}

// run is one game.
type run struct {
	Config
	world   *sim.World
	room    *tickwire.Room
	board   *score.Board
	truth   *truth
	players []*player
	// resting says that the bots have stopped playing.
	resting bool

	report      Report
	crateErrors []float64
	// Each look at the creatures, and how many it found.
	looks, creaturesSeen int
}

// settleTime is long enough for a poor link to bring everything that is outstanding.
const settleTime = 5 * time.Second

// Run plays a game, lets it come to rest, and scores it.
func Run(ctx context.Context, config Config) (_ Report, err error) {
	config.Room.MaxPlayers = max(config.Room.MaxPlayers, config.Players)
	r := &run{Config: config, world: sim.New(sim.Config{Seed: config.Seed, Net: config.Net, Log: config.Room.Log})}
	defer func() { err = errors.Join(err, r.world.Close(), ctx.Err()) }()
	config.Room.Seed = config.Seed
	if r.room, err = server.NewRoom(config.Room); err != nil {
		return Report{}, err
	}
	r.board = score.New(r.world, r.room, config.Seed)
	if r.truth, err = watchTruth(r.room); err != nil {
		return Report{}, err
	}
	r.watchServer()
	if err := r.world.AddRoom("", r.room); err != nil {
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
			p.Machine.ResetTraffic()
		}
		for range moves {
			step()
			r.runUntil(ctx, r.world.Now()+interval)
		}
		r.runUntil(ctx, r.world.Now()+settleTime/2)
		for _, p := range r.players {
			all += float64(p.Machine.Traffic().Down.Bytes)
		}
		return all, float64(r.players[0].Machine.Traffic().Down.Bytes)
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
	report.ItemsLost, report.ItemsDuplicated = r.truth.countItems()
	report.RiderError = score.Ratio(report.RiderError, 1)
	if report.CrateErrors = len(r.crateErrors); report.CrateErrors > 0 {
		slices.Sort(r.crateErrors)
		report.CrateErrorP99 = score.Ratio(r.crateErrors[len(r.crateErrors)*99/100], 1)
	}
	var digDelay score.Mean
	report.Converged = true
	for _, p := range r.players {
		report.Presses += p.presses
		report.PressesLost += p.presses - p.pressesRun
		report.Converged = report.Converged && p.converged()
		p.addDigDelays(&digDelay)
	}
	report.DigDelayMs = digDelay.Milliseconds()
}

// watchServer counts what the server ran of each player's doings.
func (r *run) watchServer() {
	r.room.OnJoin(func(peer *tickwire.Peer) {
		for _, p := range r.players {
			if p.Machine.Player() == peer.Player() {
				p.peer = peer
			}
		}
	})
	frontier.Dug.Handle(r.room, func(dug frontier.Dig) {
		r.report.Digs++
		for _, p := range r.players {
			if p.peer == r.room.Owner(dug.By) {
				p.confirmDig(dug.Cell)
			}
		}
	})
	r.room.OnTick(func(*tickwire.Step) {
		for _, p := range r.players {
			if p.peer == nil || r.room.Peer(p.peer.ID()) == nil {
				continue
			}
			if pressed(frontier.Pad.Get(p.peer.Seat(0))) {
				p.pressesRun++
			}
			_, me := frontier.Settlers.Of(p.peer)
			if me.On != 0 && !p.aboard {
				r.report.Boardings++
			}
			p.aboard = me.On != 0
		}
	})
}

func pressed(in frontier.Controls) bool { return in.Swing || in.Build || in.Jump || in.Use }
