package rollback

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/wire"
)

// Status is what a session is doing.
type Status uint8

// The statuses.
const (
	// Waiting means that the match has not started, or its state is on the way.
	Waiting Status = iota
	// Playing means that this node's players have seats.
	Playing
	// Watching is for a spectator, and for a player on the way back into a match.
	Watching
	// Closed is final. Err says why.
	Closed
)

// String returns the status in lower case.
func (s Status) String() string {
	return [...]string{"waiting", "playing", "watching", "closed"}[min(s, Closed)]
}

type handle = drive.Handle[drive.Peer]

// Session is one node's part in a match. Use it from one goroutine.
type Session[S, I any] struct {
	handle
	timeline  timeline[S, I]
	config    Config
	mesh      drive.Mesh
	now       time.Duration
	err       error
	fatal     *Desync // a desync that nothing handles, which ends the session at fatalAt
	fatalAt   time.Duration
	differing [MaxPlayers]bool // the players that desyncs have named since

	local      []*controller[I]
	peers      []*peer
	key        string // of its identity
	match      Match
	lobby      lobby
	members    members
	status     status // as last published
	serial     uint64 // counts its changes
	watcher    watcher
	pacer      pacer
	recorder   recorder[I]
	hooks      hooks[I]
	stats      Stats
	lastAgreed int64
	absent     uint64                   // on the last confirmed frame
	changedAt  [MaxPlayers]int64        // the frame of each player's last leaving or return
	whyLeft    [MaxPlayers]drive.Reason // of each player's last leaving

	feedCoder               *frameinput.Coder[I]
	out, inputBits, section wire.Writer
	in                      wire.Reader
	packet                  []byte
}

type core[S, I any] struct{ session *Session[S, I] }

func (c core[S, I]) Spectates() bool { return c.session.config.Spectator }

func (c core[S, I]) Linger() time.Duration { return c.session.config.ResumeWindow }

func (c core[S, I]) Attach(mesh drive.Mesh) {
	s := c.session
	s.mesh = mesh
	s.now = mesh.Now()
	s.key = mesh.Key()
	if s.err != nil {
		mesh.Close()
		return
	}
	mesh.SetWill(s.writeStatus(&gossip{}))
}

// New returns a session that waits to be connected. It refuses a state that it
// could not save, and names the field.
func New[S, I any](game Game[S, I], config Config) (*Session[S, I], error) {
	rules, err := compile(game)
	if err != nil {
		return nil, err
	}
	if config, err = config.withDefaults(game.Lockstep); err != nil {
		return nil, err
	}
	s := &Session[S, I]{config: config, members: members{seat: -1}}
	s.handle = drive.Hold[drive.Peer](core[S, I]{s})
	t := &s.timeline
	t.rules, t.onConfirm, t.state, t.lastSaved = rules, s.confirmed, new(S), noFrame
	t.saved, t.keepHistory, t.maxState = make([]S, *config.Window+1), *config.Window > 0, config.MaxState
	if rules.states.layout != nil {
		t.maxState = rules.states.layout.Size()
	}
	for range config.Local {
		c, err := newController(rules, config)
		if err != nil {
			return nil, err
		}
		s.local = append(s.local, c)
	}
	if config.Offline != nil {
		core[S, I]{s}.Attach(solitude{*config.Offline})
	}
	return s, nil
}

// Update takes the present input of each local player, talks to the peers, and runs
// the frames that are due, which may be none or several. Call it once for each frame
// drawn, at any rate. It returns Err, or ErrTooManyOrders.
func (s *Session[S, I]) Update(inputs ...I) error {
	switch {
	case s.err != nil:
		return s.err
	case s.mesh == nil:
		return errors.New("rollback: the session is not connected: give it to package host/peer or sim, or set Config.Offline")
	case len(inputs) != len(s.local) && len(s.local) > 0:
		return fmt.Errorf("rollback: Update got %d inputs for %d local players: give one for each, the zero value if idle",
			len(inputs), len(s.local))
	}
	now := s.mesh.Now()
	s.receive()
	var refused error
	for i, c := range s.local {
		if c.sample = inputs[i]; c.player >= 0 {
			refused = errors.Join(refused, c.observe())
		}
	}
	elapsed := min(max(now-s.now, 0), maxCatchUp*max(s.timeline.interval, time.Second/60))
	s.now = now
	s.takeOffers()
	s.vote(elapsed)
	switch s.Status() {
	case Playing:
		s.play(elapsed)
	case Watching:
		s.watch(elapsed)
	}
	if s.err == nil {
		s.lastAgreed = max(s.lastAgreed, s.agreed())
		s.recordUntil(s.lastAgreed)
	}
	s.upkeep(elapsed)
	s.send()
	deliver(&s.timeline.effects.cancelled, s.hooks.cancel)
	deliver(&s.timeline.effects.fired, s.hooks.effect)
	if s.fail(s.timeline.err); s.err != nil {
		return s.err
	}
	return refused
}

func (s *Session[S, I]) upkeep(elapsed time.Duration) {
	switch {
	case s.err != nil:
	case s.members.seated():
		s.shareHashes()
		s.feedWatchers()
	case s.started():
		s.tendWatch(elapsed)
	case s.founding():
		s.found()
	default:
		s.awaitFounder(elapsed)
	}
	s.checkHashes()
	s.forgetClosed(elapsed)
}

// confirmed is told of each frame as it becomes final.
func (s *Session[S, I]) confirmed(frame int64) {
	t := &s.timeline
	s.recordConfirmed()
	args := t.argsOf(frame)
	changed := args.Absent ^ s.absent
	s.absent = args.Absent
	for player := range args.Inputs {
		if changed>>player&1 == 1 {
			s.changedAt[player] = frame
			s.announce(player)
		}
	}
	for _, handle := range s.hooks.confirm {
		handle(args, t.hashes[frame%ringSize])
	}
}

// announce tells the game of a player's last leaving or return.
func (s *Session[S, I]) announce(player int) {
	frame := uint64(s.changedAt[player])
	if s.absent>>player&1 == 0 {
		for _, handle := range s.hooks.rejoin {
			handle(player, frame)
		}
		return
	}
	for _, handle := range s.hooks.leave {
		handle(player, frame, cmp.Or(s.whyLeft[player], drive.TimedOut))
	}
}

// Status returns what the session is doing.
func (s *Session[S, I]) Status() Status {
	switch {
	case s.err != nil:
		return Closed
	case s.members.settled > 0:
		return Playing
	case s.watcher.loaded || s.watcher.droppedIn != 0:
		return Watching
	}
	return Waiting
}

// State returns the newest state, which may rest on guesses. It is the zero value
// until the match starts. Do not change it, or keep it past the next Update.
func (s *Session[S, I]) State() *S { return s.timeline.state }

// View returns what to draw at this moment: the state a fraction, from 0 to 1, of the
// way from previous to current. In lockstep, the first call makes the session start
// keeping the previous state.
func (s *Session[S, I]) View() (previous, current *S, fraction float64) {
	return s.timeline.previous(), s.timeline.state, s.pacer.fraction(s.timeline.interval)
}

// Frame returns how many frames State has been through.
func (s *Session[S, I]) Frame() uint64 { return uint64(s.timeline.frame) }

// Confirmed returns how many frames have every player's input on this node, so that no
// rollback will change them. If the others drop this node, its last few may not be theirs.
func (s *Session[S, I]) Confirmed() uint64 { return uint64(s.timeline.confirmed) }

// Agreed returns how many frames are final for every player. Wait for it to pass a frame
// before granting what cannot be taken back, and before closing at the end of a match.
func (s *Session[S, I]) Agreed() uint64 { return uint64(s.lastAgreed) }

// Match returns what the peers have agreed. Before the start it has the founder's Setup
// so far, and as Players the most that there can be.
func (s *Session[S, I]) Match() Match { return s.match }

// Player returns which player the given argument of Update controls, counting both
// from 0, or -1 while it has no seat. An idle player keeps theirs.
func (s *Session[S, I]) Player(local int) int {
	if local < 0 || local >= len(s.local) {
		return -1
	}
	return s.local[local].player
}

// SetDelay changes a local player's input delay to a number of frames, or to
// AutoDelay. Inputs already sent do not change.
func (s *Session[S, I]) SetDelay(local, frames int) error {
	err := errors.Join(within("the local player", local, 0, len(s.local)-1), within("Delay", frames, AutoDelay, MaxDelay))
	if err == nil {
		s.local[local].delay = frames
	}
	return err
}

// SetBridge changes the Lag Bridge's mode for all local players.
func (s *Session[S, I]) SetBridge(mode bridge.Mode) {
	for _, c := range s.local {
		if c.bridge != nil && mode <= bridge.Off {
			c.mode = mode
			c.bridge.SetMode(mode)
		}
	}
}

// Freeze holds this node's game for some ticks, as a late peer would, while packets
// still flow. It is for trying out how a game bears a freeze.
func (s *Session[S, I]) Freeze(ticks int) {
	s.pacer.frozen = time.Duration(max(ticks, 0)) * s.timeline.interval
}

// Err returns why the session ended, or nil while it runs.
func (s *Session[S, I]) Err() error { return s.err }

// Close leaves the match and finishes the recording. It returns any error from
// writing or closing that, which never stops play.
func (s *Session[S, I]) Close() error {
	s.fail(ErrLeft)
	return s.recorder.err
}

func (s *Session[S, I]) fail(err error) {
	if err == nil || s.err != nil {
		return
	}
	s.err = err
	// Only a node that was cut off has reason to doubt its last frames.
	if s.members.seated() && !errors.Is(err, ErrTimeout) || s.watcher.loaded && !s.members.seated() {
		s.recordUntil(s.timeline.confirmed)
	}
	s.recorder.close(s.config.Record)
	if s.mesh != nil {
		s.mesh.Close()
	}
}
