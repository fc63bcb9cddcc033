package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/token"
)

// ClientConfig sets up a client. Every field has a default.
type ClientConfig struct {
	// Join is what to say on joining, from [JoinType.Ask].
	Join Question
	// Seats is how many players share this connection, from 1, the default, to the
	// room's MaxSeats.
	Seats int
	// Build numbers this build of the game, for RoomConfig.OldestBuild.
	Build uint64
	// ManualLoad holds back the join, and all replication, until [Client.Loaded].
	// By default the first Update after admission does that.
	ManualLoad bool
	// Ease is how corrections are shown, predict.DefaultEase() by default.
	Ease *predict.Ease
	// Tool joins a room of any game, with a token that has the admin role, and is sent
	// its [Client.Description]. The game's handlers never hear of a tool.
	Tool bool
	// Log is slog.Default() by default.
	Log *slog.Logger
}

// Status is how far a client's connection has got.
type Status uint8

// The statuses of a client.
const (
	// Connecting lasts until the room admits the player, and comes again on a transfer.
	Connecting Status = iota
	// Loading means admitted: the welcome and the statics are here, and a snapshot or
	// the ground around the player is not.
	Loading
	// Playing means that snapshots arrive and ticks run.
	Playing
	// Reconnecting means that the server has gone silent, and the client keeps trying.
	Reconnecting
	// Closed is final; Client.Err says why.
	Closed
)

// String returns the status in lower case.
func (s Status) String() string {
	return [...]string{"connecting", "loading", "playing", "reconnecting", "closed", "unknown"}[min(s, Closed+1)]
}

type clientHandle = drive.Handle[drive.Client]

// Client is one player's view of a room. Get one from package host or sim, call
// Update once a frame, and draw with [EntityType.Render].
type Client struct {
	clientHandle
	core    *client.Client
	killcam *Client
}

// NewClient returns a client that is not connected. Packages host and sim call it
// for you. The game may be nil for a tool.
func NewClient(game *Game, config ClientConfig) (*Client, error) {
	if config.Tool {
		game = NewGame("")
	}
	if err := game.use(); err != nil {
		return nil, err
	}
	seats, question := cmp.Or(config.Seats, 1), config.Join.core
	err := errors.Join(within("Seats", seats, 1, proto.MaxSeats), question.Err)
	if question.Decl != nil && !game.core.Takes(question.Decl) {
		err = errors.New("the Join question is of another game")
	}
	if len(question.Body) > proto.MaxQuestionBytes {
		err = fmt.Errorf("the Join question takes %d bytes, over %d: %w", len(question.Body), proto.MaxQuestionBytes, ErrTooLarge)
	}
	if err != nil {
		return nil, fmt.Errorf("tickwire: ClientConfig: %w", err)
	}
	core := client.New(game.core, client.Config{
		Question: question.Body, Seats: seats, Build: config.Build, ManualLoad: config.ManualLoad, Tool: config.Tool,
		Ease: *cmp.Or(config.Ease, new(predict.DefaultEase())), Log: cmp.Or(config.Log, slog.Default()),
	})
	return &Client{clientHandle: drive.Hold[drive.Client](core.Core()), core: core}, nil
}

func (c *Client) scope() scope { return scope{side: c.core} }

func (c *Client) messages(d *proto.Decl) *client.Messages { return c.core.Part(d).(*client.Messages) }

func (c *Client) receive(d *proto.Decl, handle func(proto.Value)) {
	addHook(&c.messages(d).Handlers, handle)
}

// Update takes in what has arrived, runs the ticks that are due, calls the handlers
// and sends. Call it once a frame, at any frame rate, after setting the inputs and
// before drawing. It never blocks.
func (c *Client) Update() { c.core.Update() }

// Loaded tells the server that a client with ManualLoad is ready to play. Call it
// when Status is Loading, and again after each transfer.
func (c *Client) Loaded() { c.core.Loaded() }

// Close says goodbye and frees the connection. If reliable messages are still on their
// way it first blocks until they arrive, so the program may exit next. It gives up after
// a second of silence or 10 s in all, and then [Client.Err] matches [ErrUndelivered].
// A game that goes on drawing can write "go client.Close()" as its last use of the client.
//
// In a browser and in package sim it returns at once, and waits in the background.
func (c *Client) Close() { c.core.Close() }

// Err returns why the client is closed, or nil. Test it with errors.Is against
// [ErrKicked], [ErrTimeout] and the like.
func (c *Client) Err() error { return c.core.Err() }

// Status returns how far the connection has got.
func (c *Client) Status() Status { return Status(c.core.Status()) }

// ID returns the id of this client's peer, once it is admitted.
func (c *Client) ID() PeerID { return c.core.ID }

// Roles returns the roles that the server read from the client's token.
func (c *Client) Roles() token.Role { return token.Role(c.core.Roles) }

// TickRate returns the room's ticks a second, once the client is admitted.
func (c *Client) TickRate() int { return c.core.TickRate }

// WorldSeed returns the room's public seed, once the client is admitted.
func (c *Client) WorldSeed() uint64 { return c.core.WorldSeed() }

// Description returns the name of the room's game and, for a tool, its types.
func (c *Client) Description() (game string, types []TypeInfo) { return c.core.Game, c.core.Types }

// Mismatches lists the Optional types that the client does not share with its room, once
// it is admitted, so that the game can ask the player to update. They are also logged.
func (c *Client) Mismatches() []Mismatch { return slices.Clone(c.core.Mismatches) }

// Tick returns the newest tick that the client has predicted, which is ahead of the
// server's.
func (c *Client) Tick() uint64 { return c.core.Tick() }

// SnapshotTick is the tick of the newest snapshot that has arrived, or zero.
func (c *Client) SnapshotTick() uint64 { return c.core.SnapshotTick() }

// DrawnTick returns the moment, in ticks, at which others are drawn on this frame.
func (c *Client) DrawnTick() float64 { return c.core.DrawnTick() }

// ServerClock estimates what [Room.Clock] read at the start of this frame.
func (c *Client) ServerClock() time.Duration { return c.core.ServerClock() }

// Until estimates the game time left before the server runs a tick, such as a
// [Timer.Due]. It stands still in a pause, and is zero once the tick has run.
func (c *Client) Until(tick uint64) time.Duration { return c.core.Until(tick) }

// TimeScale returns how fast the room's ticks are running: 1 as a rule, 0 in a pause.
func (c *Client) TimeScale() float64 { return c.core.TimeScale() }

// ResumeToken returns what a new process needs to take over this session, or nil if
// there is none yet. Keep it as secret as a grant.
// It changes when an upgrade moves the room to another address.
func (c *Client) ResumeToken() []byte { return c.core.ResumeToken() }

// Stats returns the client's figures.
func (c *Client) Stats() ClientStats { return c.core.Stats() }

// SetPrediction turns prediction off or on again. Without it a player's own entities
// are drawn like everyone else's, which shows what it is for.
func (c *Client) SetPrediction(on bool) { c.core.SetPrediction(on) }

// SetInterpolation turns interpolation off or on again. Without it others are drawn
// where the newest snapshot put them.
func (c *Client) SetInterpolation(on bool) { c.core.SetInterpolation(on) }

// OnCorrection adds a handler for each entity whose prediction a snapshot changed
// beyond its tolerance.
func (c *Client) OnCorrection(handle func(Correction)) { addHook(&c.core.OnCorrection, handle) }

// OnResync adds a handler for a jump of the client's tick, as after a long freeze.
// That takes an error of over 0.5 s. The client mends a smaller one by running up to 4% fast or
// slow, or 25% past 80 ms.
func (c *Client) OnResync(handle func()) { addHook(&c.core.OnResync, handle) }

// OnWarning adds a handler for the server's warning, before a kick, that this client
// is breaking its rules. It gets the kind of violation.
func (c *Client) OnWarning(handle func(kind string)) { addHook(&c.core.OnWarning, handle) }

// OnLost adds a handler that gets the name of a command or an effect, and how many were lost.
// Reliable commands are lost if a transfer overtakes them, or if they still waited for their
// RateLimit when the player reloaded or joined again. Of an ordered command, they are the last
// that were sent. Effects are skipped if they are over 2 s old when the client next draws.
func (c *Client) OnLost(handle func(name string, count int)) { addHook(&c.core.OnLost, handle) }
