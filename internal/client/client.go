// Package client is a player's side of a room. It sends inputs and messages, predicts what the
// player controls, reconciles that with snapshots, and interpolates the rest.
package client

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/terrain"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/report"
)

// Status is how far a client's connection has got.
type Status uint8

// The statuses, as package tickwire describes them.
const (
	Connecting Status = iota
	Loading
	Playing
	Reconnecting
	Closed
)

// Config is a tickwire.ClientConfig with its defaults filled in.
type Config struct {
	Question         []byte
	Seats            int
	Build            uint64
	ManualLoad, Tool bool
	Ease             predict.Ease
	Log              *slog.Logger
}

// Client is one player's view of a room.
type Client struct {
	// These are the game's handlers.
	OnCorrection []func(report.Correction)
	OnLost       []func(name string, count int)
	OnResync     []func()
	OnRestore    []func(Restore)
	OnWarning    []func(kind string)
	// Tool is nil until a tool watches.
	Tool Tool

	game      *proto.Game
	parts     proto.Parts
	config    Config
	catalogue []*proto.Decl
	line      drive.Line
	now       time.Duration
	frame     uint64
	placing   uint64 // counts the times that attached entities may have moved
	updating  bool
	away      bool
	awayAt    time.Duration
	err       error
	stats     report.ClientStats
	logged    map[string]bool

	tileBudget terrain.Budget

	allTables []*Table
	allInputs []*Input
	allGrids  []*Grid
	calls     []call
	lastCall  uint64
	mail      mail
	// arriving is the serial of the message that is being handled, or zero.
	arriving uint64

	watch watch
	// tunnel is nil unless the game shows killcams.
	tunnel *tunnel

	effects          effectQueue
	predictedEffects effectMatcher

	noPrediction, noInterpolation bool
	inspection                    proto.Inspection
	firstSequence                 uint64
	roomSession

	// Scratch space.
	outgoing        schema.Writer
	written         schema.Writer // for a write, which may go ahead of what is in outgoing
	verdict         proto.Verdict
	pressBody       schema.Writer
	effectBody      schema.Writer
	effectReader    schema.Reader
	reader          schema.Reader
	message, packet []byte
}

// phase is how far a room session has got.
type phase uint8

const (
	greeting phase = iota
	outlined       // the builds differ, and have told each other how
	welcomed
	admitted // the statics are here
	loaded
)

// roomSession is what a client knows of one room. A transfer starts another.
type roomSession struct {
	link *link.Link
	proto.Welcome
	phase  phase
	ending bool // the server has ended the session
	// continued says that it carries on the last one, whose room was restored.
	continued bool
	carry     carryOver
	table     proto.TypeTable
	patches   map[*proto.Decl]*patch
	tables    []*Table // by wire order
	inputs    []*Input
	statics   []*Static
	inbox     inbox
	parting   parting
	receiver  *snapshot.Receiver
	pace      pacing
	prediction
	uplink        uplink
	writes        writeOrder
	terrain       terrainState
	drawnTick     float64
	claimant      *claimant // nil unless a debugger is asking
	sent, handled proto.Tally
	feed          feed
	wished        bool // it has been sent the watch's wish as that now is
}

// New returns a client that is not connected.
func New(game *proto.Game, config Config) *Client {
	c := &Client{game: game, config: config, catalogue: game.Catalogue(), tileBudget: terrain.MaxMemory}
	c.parts = proto.NewParts(game, c.newPart)
	return c
}

func (c *Client) newPart(d *proto.Decl) any {
	switch d.Kind {
	case proto.KindInput:
		return c.newInput(d)
	case proto.KindEntity, proto.KindSingle:
		return c.newTable(d)
	case proto.KindStatic:
		return &Static{Value: d.Layout.New(), decl: d, client: c}
	case proto.KindGrid:
		return c.newGrid(d)
	case proto.KindCommand, proto.KindEffect:
		return c.newMessages(d)
	case proto.KindRequest:
		return &Request{proto.NewEncoder(d, d.FromClient, &c.stats.Clamped, nil), c, proto.NewDecoder(d.Answer)}
	case proto.KindJoin:
		return &Join{Welcome: d.Answer.New(), layout: d.Answer}
	}
	return nil
}

// Part returns the client's state for a declaration: an *Input, *Table, *Static, *Grid, *Messages,
// *Request or *Join.
func (c *Client) Part(d *proto.Decl) any { return c.parts.Of(d) }

// Table implements proto.Side.
func (c *Client) Table(d *proto.Decl) proto.Table { return c.Part(d).(*Table) }

// Static implements proto.Side.
func (c *Client) Static(d *proto.Decl) proto.Value { return c.Part(d).(*Static).Value }

// Event implements proto.Side. A client has none.
func (c *Client) Event(*proto.Decl) (queue proto.EventQueue, outside bool) { return nil, false }

// Post implements proto.Side, and is never called.
func (c *Client) Post(*proto.Decl, any, func()) {}

// WorldSeed implements proto.Side.
func (c *Client) WorldSeed() uint64 { return c.Welcome.WorldSeed }

// IsTool reports whether the client joins as a tool.
func (c *Client) IsTool() bool { return c.config.Tool }

// SnapshotTick is the tick of the newest snapshot, or zero.
func (c *Client) SnapshotTick() uint64 {
	if c.receiver == nil {
		return c.carry.snapshotTick
	}
	return cmp.Or(c.receiver.Newest(), c.carry.snapshotTick)
}

// Update is one frame: it receives, runs ticks, reconciles, runs the handlers and sends.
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
		c.readOpening()
		c.checkMemory()
		c.takeTimes()
		c.noteNews()
		c.frame++
		c.pace.noteFrame(c.now) // as it loads too, or its first lead would be for 60 frames a second
		if !c.config.ManualLoad || c.carry.loaded {
			c.Loaded()
		}
		if c.replicating() && c.err == nil {
			c.play()
		}
		c.deliverMessages()
		if c.replicating() && c.err == nil && c.carry.scenePhase != sceneHeld {
			c.showEffects()
		}
		c.askForWholeChunks()
		c.sendSums()
		c.updateDebug()
	}
	c.tunnel.update()
	c.postWish()
	c.postWaiting()
	c.expireCalls()
	c.send()
}

// replicating waits for the ground, except to show the last tick.
func (c *Client) replicating() bool {
	return c.receiver != nil && c.receiver.Newest() != 0 && c.pace.ready() && (c.terrain.hasGround() || c.receiver.Ended())
}

func (c *Client) play() {
	c.stats.Frames++
	stats := c.link.Stats()
	if c.watch.on {
		c.tick = c.receiver.Newest()
	} else {
		c.runTicks(stats.LossOut)
	}
	c.seek(stats.LossIn)
	if !c.checkMemory() {
		return
	}
	if c.takeStatics(); c.holdsScene() {
		return
	}
	c.noteNews()
	c.noteAnswers()
	c.reconcile()
	c.presentTerrain()
	c.announceStatics()
	for change := range c.receiver.Changes() {
		c.tables[change.Type].reach(change)
	}
	for _, table := range c.tables {
		table.present()
	}
	if c.carry.scenePhase == sceneOutdated {
		c.dropCarried()
	}
	c.presentAttached()
	for _, table := range c.tables {
		table.runWatches()
	}
	c.reportCorrections()
}

// noteNews counts a change to what is known of the entities.
func (c *Client) noteNews() {
	if c.receiver != nil && c.receiver.Version() != c.receiverVersion {
		c.receiverVersion = c.receiver.Version()
		// A simulation carries unpredicted entities forward, so they go back only for a replay.
		if c.game.Simulations > 0 && c.replicating() && c.receiver.Settled() != 0 {
			c.replayDue = true
		} else {
			c.snapshotVersion++
		}
	}
}

// Loaded ends a ManualLoad.
func (c *Client) Loaded() {
	c.carry.loaded = c.carry.loaded || c.continued
	if c.phase == admitted {
		c.phase = loaded
	}
}

// Fail closes the client for a reason.
func (c *Client) Fail(why drive.Goodbye) {
	if c.err != nil {
		return
	}
	c.err = why
	c.failCalls(why)
	if c.line != nil {
		c.line.Close()
	}
}

// Err returns why the client is closed, or nil.
func (c *Client) Err() error { return c.err }

// Status returns how far the connection has got.
func (c *Client) Status() Status {
	switch {
	case c.err != nil:
		return Closed
	case c.away, c.resuming() && c.now-c.carry.since > resumePatience:
		return Reconnecting
	case c.resuming():
		return Playing
	case c.phase < admitted && !c.continued:
		return Connecting
	case c.tick == 0 && (!c.config.Tool || c.phase < loaded), !c.terrain.hasGround():
		return Loading
	}
	return Playing
}

// Tick is the newest that has been predicted.
func (c *Client) Tick() uint64 { return cmp.Or(c.tick, c.carry.tick) }

// DrawnTick returns the moment, in ticks, at which others are drawn on this frame.
func (c *Client) DrawnTick() float64 { return cmp.Or(c.drawnTick, c.carry.drawnTick) }

// ServerClock estimates the room's clock at the start of this frame.
func (c *Client) ServerClock() time.Duration { return c.now + c.knownPace().sync.Offset() }

// Until estimates the game time left before the server runs a tick.
func (c *Client) Until(tick uint64) time.Duration {
	pace := c.knownPace()
	if !pace.ready() {
		return 0
	}
	const longest = 1 << 32 // seconds, which a Duration holds
	seconds := (float64(tick) - pace.timeline.Position(c.ServerClock())) / float64(c.TickRate)
	return time.Duration(min(max(seconds, 0), longest) * float64(time.Second))
}

// TimeScale returns how fast the room's ticks are running: 1 as a rule, 0 in a pause.
func (c *Client) TimeScale() float64 {
	pace := c.knownPace()
	if !pace.ready() {
		return 1
	}
	return pace.timeline.Rate(c.ServerClock()) / float64(c.TickRate)
}

// ResumeToken returns what a new process needs to take over the session, or nil.
func (c *Client) ResumeToken() []byte {
	if c.line == nil {
		return nil
	}
	return c.line.ResumeToken()
}

// SetPrediction turns prediction off or on.
func (c *Client) SetPrediction(on bool) {
	if c.noPrediction == on {
		c.noPrediction, c.unsettled = !on, true
	}
}

// SetInterpolation turns interpolation off or on.
func (c *Client) SetInterpolation(on bool) { c.noInterpolation = !on }

func (c *Client) hasSeat(seat uint32) bool {
	return seat != 0 && proto.SeatPeer(seat) == c.ID && (proto.SeatIndex(seat) < c.Seats || c.watch.on)
}

// Stats returns the client's figures.
func (c *Client) Stats() report.ClientStats {
	stats := c.stats
	if c.line != nil && c.link != nil {
		stats.NetStats = proto.NewNetStats(c.line.Transport(), c.link.Stats(), c.line.Traffic())
	}
	stats.EffectsDropped = c.effects.dropped
	stats.ClockOffset = c.pace.sync.Offset()
	if c.tick != 0 {
		stats.InputLead = c.pace.ahead.Offset() - stats.ClockOffset
		stats.InterpolationDelay = stats.ClockOffset - c.pace.behind.Offset()
	}
	return stats
}
