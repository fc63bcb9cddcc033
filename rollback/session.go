package rollback

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/frameinput"
	"github.com/tickwire/tickwire/internal/membership"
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

// session is a Session without the game's types.
type session struct {
	handle
	timeline  timeline
	config    Config
	mesh      drive.Mesh
	now       time.Duration
	err       error
	fatal     *Desync // a desync that nothing handles, which ends the session at fatalAt
	fatalAt   time.Duration
	differing [MaxPlayers]bool // the players that desyncs have named since

	local      []*controller
	peers      []*peer
	key        string // of its identity
	signingKey ed25519.PrivateKey
	arbiter    membership.Arbiter // for the views that name this node as theirs
	match      Match
	lobby      lobby
	members    members
	status     status // as last published
	serial     uint64 // counts its changes
	watcher    watcher
	pacer      pacer
	recorder   recorder
	hooks      hooks
	stats      Stats
	lastAgreed int64
	absent     uint64                   // on the last confirmed frame
	changedAt  [MaxPlayers]int64        // the frame of each player's last leaving or return
	whyLeft    [MaxPlayers]drive.Reason // of each player's last leaving

	feedCoder               *frameinput.Coder
	out, inputBits, section wire.Writer
	in                      wire.Reader
	packet                  []byte
}

// driven is what a driver sees of a session.
type driven struct{ session *session }

func (c driven) Spectates() bool { return c.session.config.Spectator }

func (c driven) Linger() time.Duration { return c.session.config.ResumeWindow }

func (c driven) Attach(mesh drive.Mesh) {
	s := c.session
	s.mesh = mesh
	s.now = mesh.Now()
	s.key = mesh.Key()
	s.signingKey = signingKey(mesh)
	s.arbiter.ID = uint64(mesh.Self())
	if s.err != nil {
		mesh.Close()
		return
	}
	mesh.SetWill(s.writeStatus(&gossip{}))
}

func (s *session) init(rules *rules, config Config) (err error) {
	if config, err = config.withDefaults(rules.lockstep); err != nil {
		return err
	}
	*s = session{handle: drive.Hold[drive.Peer](driven{s}), config: config, members: members{seat: -1}}
	t := &s.timeline
	*t = timeline{
		rules: rules, onConfirm: s.confirmed, maxState: config.MaxState, keepHistory: *config.Window > 0,
		state: rules.states.new(), lastSaved: noFrame, decoded: rules.inputs.New(),
	}
	// The first Update that catches up may come long after the start.
	t.effects.fired = make([]Effect, 0, maxCatchUp)
	for range *config.Window + 1 {
		t.saved = append(t.saved, rules.states.new())
	}
	if rules.states.layout != nil {
		t.maxState = rules.states.layout.Size()
	}
	for range config.Local {
		c, err := newController(rules, config)
		if err != nil {
			return err
		}
		s.local = append(s.local, c)
	}
	if config.Offline != nil {
		driven{s}.Attach(solitude{*config.Offline})
	}
	return nil
}

// update follows the setting of so many local samples.
func (s *session) update(inputs int) error {
	switch {
	case s.err != nil:
		return s.err
	case s.mesh == nil:
		return errors.New("rollback: the session is not connected: give it to package host/peer or sim, or set Config.Offline")
	case inputs != len(s.local) && len(s.local) > 0:
		return fmt.Errorf("rollback: Update got %d inputs for %d local players: give one for each, the zero value if idle",
			inputs, len(s.local))
	}
	now := s.mesh.Now()
	s.receive()
	var refused error
	for _, c := range s.local {
		if c.player >= 0 {
			refused = errors.Join(refused, c.observe())
		}
	}
	elapsed := min(max(now-s.now, 0), maxCatchUp*max(s.timeline.interval, time.Second/60))
	if now-s.now > regroupTime {
		s.members.quorate = 0 // it may have slept, so what it has not heard says nothing of the others
	}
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
	s.send(elapsed)
	deliver(&s.timeline.effects.cancelled, s.hooks.cancel)
	deliver(&s.timeline.effects.fired, s.hooks.effect)
	if s.fail(s.timeline.err); s.err != nil {
		return s.err
	}
	return refused
}

func (s *session) upkeep(elapsed time.Duration) {
	switch {
	case s.err != nil:
	case s.members.seated():
		s.shareHashes()
		s.forward()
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
func (s *session) confirmed(frame int64) {
	t := &s.timeline
	s.recordConfirmed()
	args := t.argsOf(frame)
	changed := args.absent ^ s.absent
	s.absent = args.absent
	for player := range args.inputs {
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
func (s *session) announce(player int) {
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
func (s *session) Status() Status {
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

// Frame returns how many frames State has been through.
func (s *session) Frame() uint64 { return uint64(s.timeline.frame) }

// Confirmed returns how many frames have every player's input on this node, so that no
// rollback will change them. If the others drop this node, its last few may not be theirs.
func (s *session) Confirmed() uint64 { return uint64(s.timeline.confirmed) }

// Agreed returns how many frames are final for every player. Wait for it to pass a frame
// before granting what cannot be taken back, and before closing at the end of a match.
func (s *session) Agreed() uint64 { return uint64(s.lastAgreed) }

// Match returns what the peers have agreed. Before the start it has the founder's Setup
// so far, and as Players the most that there can be.
func (s *session) Match() Match { return s.match }

// Player returns which player the given argument of Update controls, counting both
// from 0, or -1 while it has no seat. An idle player keeps theirs.
func (s *session) Player(local int) int {
	if local < 0 || local >= len(s.local) {
		return -1
	}
	return s.local[local].player
}

// SetDelay changes a local player's input delay to a number of frames, or to
// AutoDelay. Inputs already sent do not change. Among three nodes or more, a delay that
// is longer than any before it starts a round trip later.
func (s *session) SetDelay(local, frames int) error {
	err := errors.Join(within("the local player", local, 0, len(s.local)-1), within("Delay", frames, AutoDelay, MaxDelay))
	if err == nil {
		s.local[local].delay = frames
	}
	return err
}

// SetBridge changes the Lag Bridge's mode for all local players.
func (s *session) SetBridge(mode bridge.Mode) {
	for _, c := range s.local {
		if c.bridge != nil && mode <= bridge.Off {
			c.mode = mode
			c.bridge.SetMode(mode)
		}
	}
}

// Freeze holds this node's game for some ticks, as a late peer would, while packets
// still flow. It is for trying out how a game bears a freeze.
func (s *session) Freeze(ticks int) {
	s.pacer.frozen = time.Duration(max(ticks, 0)) * s.timeline.interval
}

// Err returns why the session ended, or nil while it runs.
func (s *session) Err() error { return s.err }

// Close leaves the match and finishes the recording. It returns any error from
// writing or closing that, which never stops play.
func (s *session) Close() error {
	s.fail(ErrLeft)
	return s.recorder.err
}

func (s *session) fail(err error) {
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
