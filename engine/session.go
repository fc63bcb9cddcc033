//go:build !tickwire_nopeers

package engine

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/boundary"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
)

// anySession is the methods of a rollback.Session that do not name its types.
type anySession interface {
	peer.Session
	Status() rollback.Status
	Err() error
	Close() error
	Frame() uint64
	Confirmed() uint64
	Agreed() uint64
	Match() rollback.Match
	Player(local int) int
	Players([]rollback.PlayerInfo) []rollback.PlayerInfo
	Stats() rollback.Stats
	Start() error
	SetDelay(local, frames int) error
	SetBridge(bridge.Mode)
	Freeze(ticks int)
	OnEffect(func(rollback.Effect))
	OnCancel(func(rollback.Effect))
	OnLeave(func(player int, frame uint64, reason error))
	OnRejoin(func(player int, frame uint64))
	OnDesync(func(*rollback.Desync))
}

// session is one machine's part in a rollback match. On each frame, update it with the local
// players' inputs, and draw its view.
type session struct {
	anySession
	match   *peer.Match // nil offline
	players []rollback.PlayerInfo
}

// sessionOptions sets up a session. The default is one player of two.
type sessionOptions struct {
	// Players is how many the match waits for, from 2 to 8. Only the founder's Players, Setup
	// and ManualStart count.
	Players int32
	// Setup reaches every machine's Init, such as a map's name.
	Setup string
	// ManualStart makes even a full match wait for Start.
	ManualStart bool
	// Local is how many players share this machine. The default is 1.
	Local int32
	// Spectator makes this machine watch, with no player of its own.
	Spectator bool
	// Name is a label for the other players to show.
	Name string
	// Window is how many frames may run on guesses. The default is 8.
	Window *int32
	// Delay is how many frames pass before a local input applies. By default it follows the
	// round trip.
	Delay *int32
	// Bridge sets up the Lag Bridge, which keeps presses through a freeze.
	Bridge *bridge.Config
	// InputTimeout is how long to wait for a player whose game has stopped.
	InputTimeout time.Duration
	// ResumeWindow is how long past the timeout a silent machine is listened for.
	ResumeWindow time.Duration
	// SpectatorDelay is how much play a spectator keeps in hand against jitter.
	SpectatorDelay time.Duration
	// MaxSpectators is how many spectators this machine accepts. The default is 32.
	MaxSpectators int32
	// MaxState is the most bytes that a state with its own methods may marshal to.
	MaxState int32
	// RecordFile, if set, is a new file that gets a replay of the match. A browser has no files.
	RecordFile string
	peerOptions
}

func (o *sessionOptions) config() rollback.Config {
	config := rollback.Config{
		Players: int(o.Players), Setup: o.Setup, ManualStart: o.ManualStart, Local: int(o.Local), Spectator: o.Spectator, Name: o.Name,
		Bridge: o.Bridge, InputTimeout: o.InputTimeout, ResumeWindow: o.ResumeWindow, SpectatorDelay: o.SpectatorDelay,
		MaxSpectators: int(o.MaxSpectators), MaxState: int(o.MaxState),
	}
	if o.Window != nil {
		config.Window = new(int(*o.Window))
	}
	if o.Delay != nil {
		config.Delay = new(int(*o.Delay))
	}
	return config
}

// sessionView is what to draw: the state a fraction, from 0 to 1, of the way from one frame to the next.
type sessionView[S any] struct {
	Previous, Current S
	Fraction          float64
}

// confirmedFrame is a frame that no rollback will change.
type confirmedFrame[I any] struct {
	Frame uint
	// Inputs has an element for each player.
	Inputs []I
	// Hash is that of the state after the frame. It is the same on every machine.
	Hash uint64
}

// seatChange is a player's leaving or return.
type seatChange struct {
	Player int32
	// Frame is the first without the player, or with them again.
	Frame uint
	// Reason is why they left.
	Reason error
}

// Session is the part that plays a rollback game.
func Session[S, I any](game rollback.Game[S, I]) Part {
	type typed = *rollback.Session[S, I]
	return Part{func(l *Library) {
		maker := sessions{func(config rollback.Config) (anySession, error) { return rollback.New(game, config) }}
		if _, err := maker.open(rollback.Config{}); err != nil {
			l.err = err
			return
		}
		l.core.Game = cmp.Or(l.core.Game, game.Name)
		c := l.addSession(maker)
		update(c, func(s *session, p *struct{ Inputs []I }) error {
			return s.Update(s.anySession.(typed).Update(p.Inputs...))
		})
		property(c, "State", func(s *session) S { return *s.anySession.(typed).State() }).Role = boundary.FrameProperty
		property(c, "View", func(s *session) sessionView[S] {
			previous, current, fraction := s.anySession.(typed).View()
			return sessionView[S]{*previous, *current, fraction}
		}).Role = boundary.FrameProperty
		event(c, "Confirm", func(s *session, queue func(confirmedFrame[I])) {
			s.anySession.(typed).OnConfirm(func(f *rollback.Frame[I], hash uint64) { queue(confirmedFrame[I]{uint(f.Number), f.Inputs, hash}) })
		}).Lazy = true
	}}
}

func (l *Library) addSession(maker sessions) class {
	l.codes = append(l.codes, knownError{rollback.ErrEnded, boundary.Ended}, knownError{rollback.ErrTooManyOrders, boundary.QueueFull})
	c := l.addClass("Session", func(o *boundary.Object) { _ = o.Value.(*session).Close(nil) }, "engine.session", "engine.sessions", "rollback.Session")
	constructor(c, "CreateMatch", maker.CreateMatch)
	constructor(c, "JoinMatch", maker.JoinMatch)
	constructor(c, "AcceptMatch", maker.AcceptMatch)
	constructor(c, "PlayOffline", maker.PlayOffline)
	query(c, "Ready", (*session).Ready)
	action(c, "Close", (*session).Close)
	action(c, "Start", func(s *session, _ *none) error { return s.Start() })
	property(c, "Status", (*session).Status)
	property(c, "Error", (*session).Error)
	property(c, "Code", (*session).Code)
	property(c, "Frame", func(s *session) uint { return uint(s.Frame()) })
	property(c, "Confirmed", func(s *session) uint { return uint(s.Confirmed()) })
	property(c, "Agreed", func(s *session) uint { return uint(s.Agreed()) })
	property(c, "Match", (*session).Match)
	property(c, "Players", (*session).Players).Role = boundary.FrameProperty
	property(c, "Stats", (*session).Stats).Role = boundary.FrameProperty
	query(c, "Player", func(s *session, p *struct{ Local int32 }) (int32, error) { return int32(s.Player(int(p.Local))), nil })
	action(c, "SetDelay", func(s *session, p *struct{ Local, Frames int32 }) error {
		return s.SetDelay(int(p.Local), int(p.Frames))
	})
	action(c, "SetBridge", func(s *session, p *struct{ Mode bridge.Mode }) error { s.SetBridge(p.Mode); return nil })
	action(c, "Freeze", func(s *session, p *struct{ Ticks int32 }) error { s.Freeze(int(p.Ticks)); return nil })
	action(c, "SetNet", (*session).SetNet)

	event(c, "Effect", (*session).OnEffect)
	event(c, "Cancel", (*session).OnCancel)
	event(c, "Leave", func(s *session, queue func(seatChange)) {
		s.OnLeave(func(player int, frame uint64, reason error) { queue(seatChange{int32(player), uint(frame), reason}) })
	})
	event(c, "Rejoin", func(s *session, queue func(seatChange)) {
		s.OnRejoin(func(player int, frame uint64) { queue(seatChange{int32(player), uint(frame), nil}) })
	})
	// Only a game that listens plays on after a desync, as in Go.
	event(c, "Desync", func(s *session, queue func(rollback.Desync)) {
		s.OnDesync(func(d *rollback.Desync) { queue(*d) })
	}).Lazy = true
	return c
}

// sessions makes them.
type sessions struct {
	open func(rollback.Config) (anySession, error)
}

type connector func(peer.Session, peer.Config) (*peer.Match, error)

func (m sessions) start(o *sessionOptions, config rollback.Config, connect connector) (_ *session, err error) {
	network, err := o.peerOptions.config()
	if err != nil {
		return nil, err
	}
	if o.RecordFile != "" {
		var file *os.File
		if file, err = os.OpenFile(o.RecordFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return nil, err
		}
		config.Record = file
		defer func() {
			if err != nil {
				err = errors.Join(err, file.Close(), os.Remove(file.Name()))
			}
		}()
	}
	s := new(session)
	if s.anySession, err = m.open(config); err == nil && connect != nil {
		s.match, err = connect(s.anySession, network)
	}
	return s, err
}

// CreateMatch starts a match. Show its code to the other players.
func (m sessions) CreateMatch(p *struct{ Options sessionOptions }) (*session, error) {
	return m.start(&p.Options, p.Options.config(), peer.Create)
}

// JoinMatch joins the match with a code as the player typed it.
func (m sessions) JoinMatch(p *struct {
	Code    string
	Options sessionOptions
}) (*session, error) {
	return m.start(&p.Options, p.Options.config(), func(s peer.Session, network peer.Config) (*peer.Match, error) {
		return peer.Join(s, p.Code, network)
	})
}

// AcceptMatch creates or joins the match that a matchmaker arranged.
func (m sessions) AcceptMatch(p *struct {
	Invitation invite.Invitation
	Options    sessionOptions
}) (*session, error) {
	return m.start(&p.Options, p.Options.config(), func(s peer.Session, network peer.Config) (*peer.Match, error) {
		return peer.Accept(s, p.Invitation, network)
	})
}

// PlayOffline starts a match with no network, in which every player is local.
func (m sessions) PlayOffline(p *struct {
	Seed    uint64
	Options sessionOptions
}) (*session, error) {
	config := p.Options.config()
	config.Offline = &rollback.Offline{Clock: platform.Now, Seed: p.Seed}
	return m.start(&p.Options, config, nil)
}

// Update takes the present input of each local player, talks to the peers, runs the frames that
// are due and reports the events. Call it once for each frame drawn, at any rate. It fails only
// if it refuses the inputs: the end of the match shows in Status and Error.
func (s *session) Update(outcome error) error {
	if s.Err() != nil {
		return nil
	}
	return outcome
}

// Ready reports whether the match has been made or found, so that its code works. It fails if
// the match cannot be reached.
func (s *session) Ready(*none) (bool, error) {
	if s.match == nil {
		return true, nil
	}
	return s.match.Ready(), s.match.Err()
}

// Close leaves the match, and finishes any recording.
func (s *session) Close(*none) error {
	err := s.anySession.Close()
	if s.match != nil {
		err = errors.Join(err, s.match.Close())
	}
	return err
}

// Error returns why the session ended, if it has.
func (s *session) Error() error {
	if desync, ok := errors.AsType[*rollback.Desync](s.Err()); ok {
		return &boundary.Failure{Code: boundary.Desync, Message: desync.Error()}
	}
	return s.Err()
}

// Code returns the match's join code, which is empty offline.
func (s *session) Code() string {
	if s.match == nil {
		return ""
	}
	return s.match.Code().String()
}

// Players returns a description of each seat, in player order.
func (s *session) Players() []rollback.PlayerInfo {
	s.players = s.anySession.Players(s.players[:0])
	return s.players
}

// SetNet changes the simulated network, such as "rtt=100ms,loss=5%". An empty one takes it off.
func (s *session) SetNet(p *struct{ Spec string }) error {
	if s.match == nil {
		return errors.New("rollback: an offline session has no network")
	}
	return s.match.SetNet(p.Spec)
}
