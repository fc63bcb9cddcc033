package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
)

// Budgets that suit common kinds of game, in bytes a second for each client.
const (
	BudgetShooter    = 96_000
	BudgetLargeWorld = 24_000
	BudgetTurnBased  = 900
)

// MinBudget is the least budget, in bytes a second, that leaves room for more than headers.
const MinBudget = link.MinBudget

// MaxTickRate is the most ticks a second that a room can run.
const MaxTickRate = proto.MaxTickRate

const maxGuessTicks = 1000

// RoomConfig sets up a room. Every field has a default.
type RoomConfig struct {
	// TickRate is ticks a second, 60 by default.
	TickRate int
	// SnapshotRate is snapshots a second, by default one for each tick. It is rounded
	// to a whole number of ticks, and lowered for a client with a small budget.
	// That keeps headers to a quarter of the budget.
	SnapshotRate int
	// MaxPlayers limits the peers with the player role, 256 by default.
	MaxPlayers int
	// MaxSpectators limits the other peers, 256 by default. Admins are not counted.
	MaxSpectators int
	// MaxSeats is how many players may share a connection, from 1, the default, to 8.
	MaxSeats int
	// OldestBuild refuses clients whose ClientConfig.Build is lower. Without it, any build
	// whose fields can be matched by name may play.
	OldestBuild uint64

	// ViewRadius limits what each peer is sent to what is this near an entity that
	// it controls, by fields tagged pos. The default is no limit.
	// An entity stays in view until it is a tenth beyond it, and one with no such fields is exempt.
	ViewRadius float64
	// Budget is the most bytes a second to send each client, headers included. With
	// none, the default, only congestion limits them.
	// Two things may pass it: the client's own entities, and one other after a second in which none
	// has fitted.
	Budget int
	// FullState sends every visible entity whole in every snapshot, not as deltas.
	FullState bool

	// History is the furthest that lag compensation looks back, 0.5 s by default.
	History time.Duration
	// InterpolationDelay is the least time for which clients hold snapshots before
	// drawing them. By default they hold them only as long as their link requires.
	InterpolationDelay time.Duration
	// GuessTicks is for how many ticks a missing input is taken to repeat the last,
	// without its pulses, before it goes neutral. The default is 6; negative is none.
	GuessTicks int
	// ResumeWindow is how long a peer that timed out keeps its place and entities.
	// The default is 20 s; negative is not at all.
	ResumeWindow time.Duration
	// JoinTimeout is how long a client may take to be admitted and to load, 2 minutes
	// by default.
	JoinTimeout time.Duration
	// CommandRate is how many commands and requests a second are taken from each
	// client, 300 by default. The rest wait, and Send fails once that would be for over 10 s.
	CommandRate int
	// Policy says when violations lead to a warning and then a kick.
	Policy guard.Policy

	// Seed fixes Rand and WorldSeed, for tests. By default both come from crypto/rand.
	Seed uint64
	// FirstTick is the tick before the first to run. Tests set it just short of a wrap.
	FirstTick uint64
	// Saving lets the room be saved, restored after a crash, handed to another process, and sought
	// in its recording. Its game must then keep no closure past set-up; see docs/saving.md.
	Saving bool
	// Record receives a recording of the match, for [Playback]. The room writes to it
	// about once a second, and at the end closes it if it is an io.Closer.
	// With Saving, any change from outside the room is recorded too, as a checkpoint. A full disk ends
	// the recording and is logged, and the match goes on.
	Record io.Writer
	// BroadcastDelay, unless it is zero, lets a second process show the match to spectators; see
	// [NewBroadcastRoom]. Nothing leaves this room for it until it is so old. It needs Saving.
	BroadcastDelay time.Duration
	// Meta is kept in the recording, to say how to set the room up again.
	Meta map[string]string
	// DebugControls lets a debugger, which needs the admin role, simulate bad networks
	// and change time. Each use is logged. Without it a debugger can only watch.
	DebugControls bool
	// Log is slog.Default() by default.
	Log *slog.Logger

	playback *world.Playback
}

// InPlayback reports whether the config is for a room that plays a match again: from a recording,
// for killcams or for a broadcast. Its set-up should leave out whatever acts on the outside world.
func (c RoomConfig) InPlayback() bool { return c.playback != nil }

func (c RoomConfig) withDefaults() (RoomConfig, error) {
	c.TickRate = cmp.Or(c.TickRate, 60)
	c.SnapshotRate = cmp.Or(c.SnapshotRate, c.TickRate)
	c.MaxPlayers = cmp.Or(c.MaxPlayers, 256)
	c.MaxSpectators = cmp.Or(c.MaxSpectators, 256)
	c.MaxSeats = cmp.Or(c.MaxSeats, 1)
	c.History = cmp.Or(c.History, 500*time.Millisecond)
	c.GuessTicks = max(cmp.Or(c.GuessTicks, 6), 0)
	c.ResumeWindow = max(cmp.Or(c.ResumeWindow, 20*time.Second), 0)
	c.JoinTimeout = cmp.Or(c.JoinTimeout, 2*time.Minute)
	c.CommandRate = cmp.Or(c.CommandRate, 300)
	c.Log = cmp.Or(c.Log, slog.Default())
	err := errors.Join(
		within("TickRate", c.TickRate, 1, MaxTickRate),
		within("SnapshotRate", c.SnapshotRate, 1, max(c.TickRate, 1)),
		within("MaxPlayers", c.MaxPlayers, 1, 1<<20),
		within("MaxSpectators", c.MaxSpectators, 1, 1<<20),
		within("MaxSeats", c.MaxSeats, 1, proto.MaxSeats),
		within("ViewRadius", c.ViewRadius, 0, math.MaxFloat64),
		within("Budget", cmp.Or(c.Budget, MinBudget), MinBudget, math.MaxInt32),
		within("History", c.History, time.Millisecond, 10*time.Second),
		within("InterpolationDelay", c.InterpolationDelay, 0, proto.MaxInterpolationDelay),
		within("GuessTicks", c.GuessTicks, 0, maxGuessTicks),
		within("JoinTimeout", c.JoinTimeout, time.Second, 24*time.Hour),
		within("CommandRate", c.CommandRate, 1, 1<<20),
		within("FirstTick", c.FirstTick, 0, 1<<33),
		within("BroadcastDelay", c.BroadcastDelay, 0, server.MaxBroadcastDelay),
	)
	if c.BroadcastDelay > 0 && !c.Saving {
		err = errors.Join(err, errors.New("BroadcastDelay needs Saving"))
	}
	if err != nil {
		return c, fmt.Errorf("tickwire: RoomConfig: %w", err)
	}
	return c, nil
}

func (c RoomConfig) forServer(fence *drive.Fence) server.Config {
	return server.Config{
		Config: world.Config{
			TickRate: c.TickRate, FirstTick: c.FirstTick, HistoryTicks: uint64(math.Ceil(c.History.Seconds() * float64(c.TickRate))),
			ViewRadius: c.ViewRadius, FixedSeed: c.Seed, Policy: c.Policy, Log: c.Log, Playback: c.playback, Saving: c.Saving, Fence: fence,
			PeerType: reflect.TypeFor[*Peer](), SeatType: reflect.TypeFor[*Seat](), TimerType: reflect.TypeFor[*Timer](),
		},
		SnapshotRate: c.SnapshotRate, MaxPlayers: c.MaxPlayers, MaxSpectators: c.MaxSpectators, MaxSeats: c.MaxSeats,
		OldestBuild: c.OldestBuild, Budget: c.Budget, FullState: c.FullState,
		History: c.History, InterpolationDelay: c.InterpolationDelay, ResumeWindow: c.ResumeWindow, JoinTimeout: c.JoinTimeout,
		GuessTicks: c.GuessTicks, CommandRate: c.CommandRate, Meta: c.Meta, DebugControls: c.DebugControls, BroadcastDelay: c.BroadcastDelay,
	}
}

func within[N cmp.Ordered](field string, value, least, most N) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("%s is %v; set it from %v to %v, or leave it zero", field, value, least, most)
}
