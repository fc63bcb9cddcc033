package tickwire

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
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
	// Loading means admitted: the welcome and the statics are here, and no snapshot yet.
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
	slots
	config    ClientConfig
	catalogue []*declaration
	line      drive.Line
	now       time.Duration
	frame     uint64
	updating  bool
	away      bool
	awayAt    time.Duration
	err       error
	stats     ClientStats

	allTables []anyClientTable
	allInputs []anyClientInput
	joining   interface{ accept([]byte) error }
	calls     []call
	lastCall  uint64

	effects          effectQueue
	predictedEffects effectMatcher

	noPrediction, noInterpolation bool
	onCorrection                  []func(Correction)
	onLost                        []func(string, int)
	onResync                      []func()
	onWarning                     []func(string)
	watching                      toolSide // nil until a tool calls Watch
	inspection                    *inspection

	visit

	// Scratch space.
	outgoing        wire.Writer
	written         wire.Writer // for a write, which may go ahead of what is in outgoing
	verdict         verdict
	pressBody       wire.Writer
	reader          wire.Reader
	message, packet []byte
}

// visit is what a client knows of one room. A transfer starts another.
type visit struct {
	link *link.Link
	welcome
	welcomed, admitted, loaded bool
	ending                     bool // the server has ended the visit
	table                      typeTable
	tables                     []anyClientTable // by wire order
	inputs                     []anyClientInput
	statics                    []anyClientStatic
	inbox                      inbox
	parting                    parting
	receiver                   *snapshot.Receiver
	pace                       pacing
	prediction
	uplink        uplink
	writes        writeOrder
	drawnTick     float64
	claimant      *claimant // nil unless a debugger is asking
	sent, handled tally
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
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Seats = cmp.Or(config.Seats, 1)
	if config.Ease == nil {
		config.Ease = new(predict.DefaultEase())
	}
	err := errors.Join(within("Seats", config.Seats, 1, maxSeats), config.Join.err)
	if config.Join.decl != nil && config.Join.decl.game != game {
		err = errors.New("the Join question is of another game")
	}
	if len(config.Join.body) > maxQuestionBytes {
		err = fmt.Errorf("the Join question takes %d bytes, over %d: %w", len(config.Join.body), maxQuestionBytes, ErrTooLarge)
	}
	if err != nil {
		return nil, fmt.Errorf("tickwire: ClientConfig: %w", err)
	}
	c := &Client{config: config, catalogue: game.catalogue()}
	c.clientHandle = drive.Hold[drive.Client](clientCore{c})
	c.game = game
	for _, d := range game.decls {
		c.parts = append(c.parts, d.newClient(c))
	}
	return c, nil
}

func (c *Client) scope() scope { return scope{client: c} }

// Update takes in what has arrived, runs the ticks that are due, calls the handlers
// and sends. Call it once a frame, at any frame rate, after setting the inputs and
// before drawing. It never blocks.
func (c *Client) Update() {
	if c.line == nil || c.updating {
		return
	}
	c.updating = true
	defer func() { c.updating = false }()
	c.now = c.line.Now()
	if c.err == nil {
		c.captureView()
		c.poll()
		c.readMessages()
		c.noteNews()
		c.frame++
		c.loaded = c.loaded || (c.admitted && !c.config.ManualLoad)
		if c.replicating() && c.err == nil {
			c.play()
		}
		c.deliverMessages()
		if c.replicating() && c.err == nil {
			c.showEffects()
		}
		c.updateDebug()
	}
	c.expireCalls()
	c.send()
}

func (c *Client) replicating() bool {
	return c.receiver != nil && c.receiver.Newest() != 0 && c.pace.ready()
}

func (c *Client) play() {
	c.stats.Frames++
	c.pace.noteFrame(c.now)
	stats := c.link.Stats()
	c.runTicks(stats.LossOut)
	c.seek(stats.LossIn)
	c.takeStatics()
	c.noteNews()
	c.reconcile()
	c.announceStatics()
	for change := range c.receiver.Changes() {
		c.tables[change.Type].reach(change)
	}
	for _, table := range c.tables {
		table.present()
	}
	c.reportCorrections()
}

// noteNews counts a change to what is known of the entities.
func (c *Client) noteNews() {
	if c.receiver != nil && c.receiver.Version() != c.version {
		c.version = c.receiver.Version()
		c.knowledge++
	}
}

// Loaded tells the server that a client with ManualLoad is ready to play. Call it
// when Status is Loading, and again after each transfer.
func (c *Client) Loaded() { c.loaded = c.admitted }

func (c *Client) fail(why drive.Goodbye) {
	if c.err != nil {
		return
	}
	c.err = why
	c.failCalls(why)
	if c.line != nil {
		c.line.Close()
	}
}

// Err returns why the client is closed, or nil. Test it with errors.Is against
// [ErrKicked], [ErrTimeout] and the like.
func (c *Client) Err() error { return c.err }

// Status returns how far the connection has got.
func (c *Client) Status() Status {
	switch {
	case c.err != nil:
		return Closed
	case c.away:
		return Reconnecting
	case !c.admitted:
		return Connecting
	case c.tick == 0 && (!c.config.Tool || !c.loaded):
		return Loading
	}
	return Playing
}

// ID returns the id of this client's peer, once it is admitted.
func (c *Client) ID() PeerID { return c.id }

// Roles returns the roles that the server read from the client's token.
func (c *Client) Roles() token.Role { return token.Role(c.roles) }

// TickRate returns the room's ticks a second, once the client is admitted.
func (c *Client) TickRate() int { return c.tickRate }

// WorldSeed returns the room's public seed, once the client is admitted.
func (c *Client) WorldSeed() uint64 { return c.worldSeed }

// Description returns the name of the room's game and, for a tool, its types.
func (c *Client) Description() (game string, types []TypeInfo) { return c.welcome.game, c.types }

// Tick returns the newest tick that the client has predicted, which is ahead of the
// server's.
func (c *Client) Tick() uint64 { return c.tick }

// DrawnTick returns the moment, in ticks, at which others are drawn on this frame.
func (c *Client) DrawnTick() float64 { return c.drawnTick }

// ServerClock estimates what [Room.Clock] read at the start of this frame.
func (c *Client) ServerClock() time.Duration { return c.now + c.pace.sync.Offset() }

// Until estimates the game time left before the server runs a tick, such as a
// [Timer.Due]. It stands still in a pause, and is zero once the tick has run.
func (c *Client) Until(tick uint64) time.Duration {
	if !c.pace.ready() {
		return 0
	}
	const longest = 1 << 32 // seconds, which a Duration holds
	seconds := (float64(tick) - c.pace.timeline.Position(c.ServerClock())) / float64(c.tickRate)
	return time.Duration(min(max(seconds, 0), longest) * float64(time.Second))
}

// TimeScale returns how fast the room's ticks are running: 1 as a rule, 0 in a pause.
func (c *Client) TimeScale() float64 {
	if !c.pace.ready() {
		return 1
	}
	return c.pace.timeline.Rate(c.ServerClock()) / float64(c.tickRate)
}

// ResumeToken returns what a new process needs to take over this session, or nil if
// there is none yet. Keep it as secret as a grant.
func (c *Client) ResumeToken() []byte {
	if c.line == nil {
		return nil
	}
	return c.line.ResumeToken()
}

// SetPrediction turns prediction off or on again. Without it a player's own entities
// are drawn like everyone else's, which shows what it is for.
func (c *Client) SetPrediction(on bool) {
	if c.noPrediction == on {
		c.noPrediction, c.unsettled = !on, true
	}
}

// SetInterpolation turns interpolation off or on again. Without it others are drawn
// where the newest snapshot put them.
func (c *Client) SetInterpolation(on bool) { c.noInterpolation = !on }

// OnCorrection adds a handler for each entity whose prediction a snapshot changed
// beyond its tolerance.
func (c *Client) OnCorrection(handle func(Correction)) {
	c.onCorrection = append(c.onCorrection, handle)
}

// OnResync adds a handler for a jump of the client's tick, as after a long freeze.
func (c *Client) OnResync(handle func()) { c.onResync = append(c.onResync, handle) }

// OnWarning adds a handler for the server's warning, before a kick, that this client
// is breaking its rules. It gets the kind of violation.
func (c *Client) OnWarning(handle func(kind string)) { c.onWarning = append(c.onWarning, handle) }

func (c *Client) hasSeat(seat uint32) bool {
	return seat != 0 && seatPeer(seat) == c.id && seatIndex(seat) < c.seats
}
