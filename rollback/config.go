package rollback

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/drive"
)

// The most that a Game or a Config may ask for. MaxSetup is in bytes.
const (
	MaxPlayers  = 8
	MaxWindow   = 60
	MaxDelay    = 60
	MaxTickRate = 240
	MaxSetup    = 64 << 10

	maxName       = 100
	maxInputBytes = 32 << 10
	maxEffects    = 256  // in one frame
	maxOrders     = 1024 // inputs with orders, waiting for a frame
	maxCatchUp    = 8    // new frames in one Update, at normal speed
	maxFrame      = 1 << 40
)

// AutoDelay makes a delay follow the round trip. Give it to [Session.SetDelay].
const AutoDelay = -1

// Why a session ended. Test for them with errors.Is. Those that package tickwire also
// has are the same values, and it has the ones for a match that could not be reached.
var (
	// ErrLeft follows Close, on this node or, in OnLeave, on another.
	ErrLeft error = drive.Left
	// ErrEnded means that nobody is left to play with or to watch.
	ErrEnded = errors.New("the match has ended")
	// ErrVersionMismatch comes with text that names what differs.
	ErrVersionMismatch error = drive.VersionMismatch
	// ErrTimeout means that this node is cut off from the players, who may have played on, or
	// that one whom it cannot outvote holds up the match.
	ErrTimeout error = drive.TimedOut
	// ErrFull means that the match has no seat for this node, or no room for a spectator.
	ErrFull error = drive.Full
)

// ErrTooManyOrders is wrapped by the error of an Update that refused an input, because
// a slice or string in it is longer than its max, or 1,024 inputs with orders were
// already waiting for a frame. The session goes on.
var ErrTooManyOrders = errors.New("too many orders")

// Config is one node's own choices. The zero value is one player of two.
type Config struct {
	// Players is how many the match waits for, from 2 to 8. Session.Start begins with
	// fewer. Only the founder's Players, Setup and ManualStart count.
	Players int
	// Setup reaches every node as Match.Setup. It may be any bytes, up to MaxSetup.
	Setup string
	// ManualStart makes even a full match wait for Session.Start.
	ManualStart bool
	// Local is how many players share this node. The default is 1.
	Local int
	// Spectator makes this node watch, with no player of its own.
	Spectator bool
	// Name is a label for the other players to show. A seat belongs to an identity, which is
	// in the config of package host/peer.
	// The founder's players sit first, and the others in the order of their names.
	Name string

	// Window is how many frames may run on guesses before the session waits. Nil
	// means 8, or 0 with Game.Lockstep, which allows nothing else.
	Window *int
	// Delay is how many frames pass before a local input applies, as in new(2).
	// Nil makes it follow the round trip.
	// It then hides about a third of the one-way trip, up to 3 frames, and more only where the window
	// could not cover the rest. It rises at once, and falls after 5 calm seconds.
	Delay *int
	// Bridge sets up the Lag Bridge, which needs an input with fields tagged button.
	// Nil means its defaults where the window is above 0, and off in lockstep.
	// In any mode, pulses and orders wait for the next frame.
	Bridge *bridge.Config

	// InputTimeout is how long to wait for a player whose game has stopped, before they
	// leave the match. One whose game runs but sends too few inputs gets twice as long. The
	// default is 10 seconds.
	InputTimeout time.Duration
	// ResumeWindow is how long past the network's timeout a silent node is listened for.
	// If it is heard again by then, it comes back by itself. A lobby waits as long for a
	// founder that has gone. The default is 20 seconds.
	ResumeWindow time.Duration
	// SpectatorDelay is how much play a spectator keeps in hand against jitter. The
	// default follows its link, from 250 ms to 2 seconds.
	SpectatorDelay time.Duration
	// CatchUp is how many times faster than normal a node plays when it is behind, as
	// a spectator or on its way back into a match. The default is 4.
	CatchUp int
	// MaxSpectators is how many spectators this node accepts. The default is 32.
	MaxSpectators int
	// MaxState is the most bytes that a state which is not flat may marshal to.
	// The default is 1 MiB.
	MaxState int

	// Record, if set, gets a replay of the confirmed frames as play goes. When the session
	// ends it closes Record, if that is an io.Closer.
	//
	// The replay has the agreed frames, and at a Close the few confirmed after them, with a hash four
	// times a second and the whole state every ten seconds. It starts where this node joined, and
	// jumps forward if the node has to load a new state.
	Record io.Writer
	// Meta goes in that replay's header.
	Meta map[string]string

	// Offline, if set, runs the session with no network and every player local.
	Offline *Offline
}

// Offline stands in for the network.
type Offline struct {
	// Clock returns the time since any fixed moment.
	Clock func() time.Duration
	Seed  uint64
}

// withDefaults also copies what the pointers hold.
func (c Config) withDefaults(lockstep bool) (Config, error) {
	c.Players = cmp.Or(c.Players, max(2, c.Local))
	switch {
	case c.Spectator && (c.Local != 0 || c.Offline != nil):
		return c, errors.New("rollback: a Spectator has no Local players, and cannot be Offline")
	case c.Offline != nil && c.Offline.Clock == nil:
		return c, errors.New("rollback: Config.Offline needs a Clock")
	case c.Offline != nil:
		c.Local = c.Players
	case !c.Spectator:
		c.Local = cmp.Or(c.Local, 1)
	}
	if lockstep {
		if c.Window = cmp.Or(c.Window, new(0)); *c.Window != 0 {
			return c, errors.New("rollback: a Lockstep game guesses nothing; leave Config.Window nil")
		}
	}
	c.Window, c.Delay = new(*cmp.Or(c.Window, new(8))), new(*cmp.Or(c.Delay, new(AutoDelay)))
	if c.Bridge == nil && *c.Window == 0 {
		c.Bridge = &bridge.Config{Mode: bridge.Off}
	}
	c.Bridge = new(*cmp.Or(c.Bridge, &bridge.Config{}))
	c.InputTimeout = cmp.Or(c.InputTimeout, 10*time.Second)
	c.ResumeWindow = cmp.Or(c.ResumeWindow, 20*time.Second)
	c.CatchUp = cmp.Or(c.CatchUp, 4)
	c.MaxSpectators = cmp.Or(c.MaxSpectators, 32)
	c.MaxState = cmp.Or(c.MaxState, 1<<20)
	return c, errors.Join(
		within("Players", c.Players, 2, MaxPlayers),
		within("Local", c.Local, 0, c.Players),
		within("Name's length", len(c.Name), 0, maxName),
		within("Setup's length", len(c.Setup), 0, MaxSetup),
		within("Window", *c.Window, 0, MaxWindow),
		within("Delay", *c.Delay, AutoDelay, MaxDelay),
		within("InputTimeout", c.InputTimeout, 100*time.Millisecond, 24*time.Hour),
		within("ResumeWindow", c.ResumeWindow, 0, time.Hour),
		within("SpectatorDelay", c.SpectatorDelay, 0, maxSpectatorDelay),
		within("CatchUp", c.CatchUp, 2, 64),
		within("MaxSpectators", c.MaxSpectators, 0, 1024),
		within("MaxState", c.MaxState, 1, maxStateBytes),
	)
}

func within[T cmp.Ordered](name string, value, low, high T) error {
	if value < low || value > high {
		return fmt.Errorf("rollback: %s is %v; it must be %v to %v", name, value, low, high)
	}
	return nil
}

// solitude is the mesh of an offline session.
type solitude struct{ offline Offline }

func (m solitude) Now() time.Duration              { return m.offline.Clock() }
func (m solitude) Seed() uint64                    { return m.offline.Seed }
func (solitude) Self() drive.ID                    { return 1 }
func (solitude) Founder() bool                     { return true }
func (solitude) Poll() (drive.Event, bool)         { return drive.Event{}, false }
func (solitude) Send(drive.ID, []byte)             {}
func (solitude) Path(drive.ID) string              { return "" }
func (solitude) First() bool                       { return true }
func (solitude) Key() string                       { return "" }
func (solitude) Vouch([32]byte) [16]byte           { return [16]byte{} }
func (solitude) Unanswered(drive.ID) time.Duration { return 0 }
func (solitude) Arbiter() uint64                   { return 0 }
func (solitude) NoRelay() bool                     { return false }
func (solitude) Ask([]byte)                        {}
func (solitude) SetWill([]byte) bool               { return true }
func (solitude) Close()                            {}
