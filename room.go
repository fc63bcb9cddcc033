package tickwire

import (
	crand "crypto/rand"
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

type roomHandle = drive.Handle[drive.Room]

// Room is one match on a server. Set it up, then hand it to package host or sim.
// From then on only its own handlers may touch it, and any other use panics.
//
// Each tick runs, in this order: joins, results of slow work, commands and leaves;
// timers; the game's rules; the tick hooks; and the sending of snapshots.
type Room struct {
	roomHandle
	slots
	config    RoomConfig
	catalogue []*declaration
	hooks     roomHooks
	stats     RoomStats
	warned    warnings

	// The simulation.
	tick           uint64
	step           Step
	stepping       *entity
	secret         [32]byte
	source         *rand.ChaCha8
	rand           *rand.Rand
	worldSeed      uint64
	tieSalt        uint64
	seedsInUse     bool
	entities       entityIndex
	statics        []*encodedStatic
	staticsChanged bool
	joining        interface{ consider(*Peer) }
	events         []eventSource
	written        []writtenRecord
	timers         timerQueue
	lastTimer      uint64
	lastJob        uint64
	lastPeer       PeerID
	byStay         map[stay]*Peer
	inputTypes     []anyInputType
	peers          []*Peer // admitted or not, by id
	inBeat         bool
	closing        *drive.Goodbye
	closed         bool // the close handlers have run
	closedAt       time.Duration

	// The network.
	host            drive.Host
	atStart         []func()
	jobsRunning     int
	now, lastBeat   time.Duration
	beats           uint64
	scale           float64
	fastestScale    float64 // so far, and at least 1
	timeline        clock.Timeline
	timelineVersion int
	queue           happenings
	conns           []*connection
	drains          []drain
	bySession       map[drive.ID]*connection
	lastStay        stay
	world           *snapshot.World
	visibilityRules int
	recorder        *recorder
	recordingErr    error // the first thing that spoilt the recording
	playback        *Playback
	observer        *observer // nil unless the room is watched
	meddling        *meddling // nil unless a tool has used a control
	inspection      *inspection

	// Scratch space.
	outgoing             wire.Writer
	verdict              verdict
	reader               wire.Reader
	pressReader          wire.Reader
	message, hashed      []byte
	hashing              wire.Writer
	state, packet, piece []byte
	needs, commonNeeds   []byte
	names                []snapshot.ID
}

type roomHooks struct {
	admit     []func(*Peer) error
	join      []func(*Peer)
	leave     []func(*Peer, error)
	away      []func(*Peer)
	back      []func(*Peer, Return)
	tick      []func(*Step)
	violation []func(*Peer, guard.Violation, guard.Action)
	close     []func()
}

// NewRoom returns a room for a game, or the errors in its declarations and config.
func NewRoom(game *Game, config RoomConfig) (*Room, error) {
	if err := game.use(); err != nil {
		return nil, err
	}
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	r := &Room{
		config:       config,
		catalogue:    game.catalogue(),
		tick:         config.FirstTick,
		scale:        1,
		fastestScale: 1,
		bySession:    map[drive.ID]*connection{},
		byStay:       map[stay]*Peer{},
		playback:     config.playback,
	}
	r.roomHandle = drive.Hold[drive.Room](roomCore{r})
	r.fence = drive.FenceOf(r)
	r.step = Step{Dt: 1 / float32(config.TickRate), Tick: r.tick, room: r}
	r.entities.byID = map[ID]*entity{}
	r.seed(config.Seed)
	r.game = game
	for _, d := range game.decls {
		r.parts = append(r.parts, d.newServer(r))
	}
	r.startWorld()
	r.warnOfInputs()
	return r, nil
}

func (r *Room) scope() scope { return scope{room: r.present()} }

// present explains the commonest mistakes with a room.
func (r *Room) present() *Room {
	if r == nil {
		panic("tickwire: the Room is nil, as Step.Room is on a client; test it first, or pass the Step itself")
	}
	r.fence.Check()
	return r
}

// seed sets both generators. The public seed is an output of the secret one, so it
// tells a client nothing about what follows.
func (r *Room) seed(fixed uint64) {
	switch {
	case r.playback != nil:
		r.secret = r.playback.secret
	case fixed != 0:
		r.secret = [32]byte{}
		binary.LittleEndian.PutUint64(r.secret[:], fixed)
	default:
		_, _ = crand.Read(r.secret[:]) // it never fails
	}
	r.source = rand.NewChaCha8(r.secret)
	r.rand = rand.New(r.source)
	r.worldSeed = r.rand.Uint64()
	// A client that knew the salt could save its commands for the ticks on which it wins.
	other := r.secret
	other[len(other)-1] ^= 1
	r.tieSalt = rand.NewChaCha8(other).Uint64()
}

// Rand returns the room's generator, for loot and the like. No client can predict it.
func (r *Room) Rand() *rand.Rand {
	r.present().seedsInUse = true
	return r.rand
}

// WorldSeed returns the seed that every client is told, as for generating terrain.
func (r *Room) WorldSeed() uint64 {
	r.fence.Check()
	r.seedsInUse = true
	return r.worldSeed
}

// Name returns the room's name on its server, or "" before it is served.
func (r *Room) Name() string {
	switch {
	case r.playback != nil && r.beats > 0:
		return r.playback.name
	case r.host != nil:
		return r.host.Name()
	}
	return ""
}

// Tick returns the number of the tick that is running, or that ran last.
func (r *Room) Tick() uint64 {
	r.fence.Check()
	return r.tick
}

// TickRate returns the ticks in a second of game time.
func (r *Room) TickRate() int { return r.config.TickRate }

// Time returns the game time since the room began. It obeys the time scale.
func (r *Room) Time() time.Duration {
	r.fence.Check()
	return r.ticksToTime(r.tick - r.config.FirstTick)
}

// Clock returns the server's monotonic clock, which [Client.ServerClock] estimates.
// It runs through a pause and is not recorded, so keep it out of the game's rules.
func (r *Room) Clock() time.Duration {
	r.fence.Check()
	return r.now
}

func (r *Room) ticksToTime(ticks uint64) time.Duration {
	rate := uint64(r.config.TickRate)
	return time.Duration(ticks/rate)*time.Second + time.Duration(ticks%rate)*time.Second/time.Duration(rate)
}

// Peers yields the peers that have joined, those that are away included.
func (r *Room) Peers() iter.Seq[*Peer] {
	r.fence.Check()
	return func(yield func(*Peer) bool) {
		for _, p := range r.peers {
			if p.stage == peerJoined && !yield(p) {
				return
			}
		}
	}
}

// Admitted yields what [Room.Peers] does, and also the peers that are still loading, as
// for checking that a name is free. One of those may go without an OnJoin or OnLeave.
func (r *Room) Admitted() iter.Seq[*Peer] {
	r.fence.Check()
	return func(yield func(*Peer) bool) {
		for _, p := range r.peers {
			if (p.stage == peerLoading || p.stage == peerJoined) && !yield(p) {
				return
			}
		}
	}
}

// Peer returns the peer with an id, or nil once it has left.
func (r *Room) Peer(id PeerID) *Peer {
	r.fence.Check()
	i, found := slices.BinarySearchFunc(r.peers, id, func(p *Peer, id PeerID) int { return int(p.id) - int(id) })
	if !found || r.peers[i].stage == peerGone {
		return nil
	}
	return r.peers[i]
}

// Close ends the room after this tick. Clients draw that tick, handle their reliable messages,
// and then get [ErrShutdown] with the text. The work of [Go] gets 2 s to finish meanwhile.
func (r *Room) Close(text string) {
	r.fence.Check()
	if r.closing == nil {
		r.closing = &drive.Goodbye{Reason: drive.Shutdown, Text: text}
	}
}

// OnAdmit adds a check on each arriving peer. An error refuses it, and the error's
// text goes to the player. For a typed or slow conversation, see [Join].
func (r *Room) OnAdmit(check func(*Peer) error) {
	r.fence.Check()
	r.hooks.admit = append(r.hooks.admit, check)
}

// OnJoin adds a handler for a peer that is admitted and has loaded, whatever its role.
func (r *Room) OnJoin(handle func(*Peer)) {
	r.fence.Check()
	r.hooks.join = append(r.hooks.join, handle)
}

// OnLeave adds a handler for a joined peer's leaving, with the reason. Afterwards
// the entities that it still owns are despawned.
func (r *Room) OnLeave(handle func(p *Peer, reason error)) {
	r.fence.Check()
	r.hooks.leave = append(r.hooks.leave, handle)
}

// OnAway adds a handler for a peer that has timed out, and keeps its place for the
// resume window. A bot can take its seat meanwhile; see [InputType.Supply].
func (r *Room) OnAway(handle func(*Peer)) {
	r.fence.Check()
	r.hooks.away = append(r.hooks.away, handle)
}

// Return describes how a peer came back.
type Return struct {
	// Reloaded says that the client is a new process, as after a page reload. It has
	// the replicated state again, and has forgotten every command.
	Reloaded bool
	// Lost counts the reliable messages to the old process that it had not
	// acknowledged. Without a reload, none is ever lost.
	Lost int
}

// OnBack adds a handler for a peer that was away, or has reloaded, and plays again.
func (r *Room) OnBack(handle func(*Peer, Return)) {
	r.fence.Check()
	r.hooks.back = append(r.hooks.back, handle)
}

// OnTick adds a hook for what no player controls. Hooks run on each tick in the
// order of adding, after the game's rules, and on the server only.
func (r *Room) OnTick(hook func(*Step)) {
	r.fence.Check()
	r.hooks.tick = append(r.hooks.tick, hook)
}

// OnViolation adds a handler for a peer's misbehaviour. It gets what the room's
// Policy is about to do.
func (r *Room) OnViolation(handle func(*Peer, guard.Violation, guard.Action)) {
	r.fence.Check()
	r.hooks.violation = append(r.hooks.violation, handle)
}

// OnClose adds a handler for the end of the room, as to save its results. It runs
// before the remaining peers are disconnected, which OnLeave does not report, and not at
// all after a panic. It may block. Work that it starts with [Go] gets 10 s, and no
// call of its done.
func (r *Room) OnClose(handle func()) {
	r.fence.Check()
	r.hooks.close = append(r.hooks.close, handle)
}
