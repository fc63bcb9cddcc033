package sim

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/member"
)

// Migration is as in package peer. It is off unless Open is set.
type Migration struct {
	// Open sets a room up. It is called when a guest becomes a standby; [Peer.Hosted] has the room that runs.
	Open     func() (*tickwire.Room, error)
	Standbys int
	Trust    func(player string) bool
}

// hosting is a peer's part in running a room.
type hosting struct {
	room      *member.Room
	public    *tickwire.Room
	standby   *member.Standby[*tickwire.Room]
	roomTimer timer
}

// CreateRoom starts a peer that runs an authoritative room for the others. It must be
// the match's first.
func (m *Match) CreateRoom(room Room, cfg PeerConfig) *Peer {
	core := drive.Core[drive.Room](room)
	p := m.start(cfg, route.Config{Founder: true, Star: true, Linger: core.Settings().ResumeWindow})
	p.migrate(core)
	p.room = p.member.Host(core, p.roomConfig())
	p.public, _ = room.(*tickwire.Room)
	m.world.clock.set(&p.roomTimer, m.world.Now())
	return p
}

// JoinRoom starts a peer whose client plays in the hosted room.
func (m *Match) JoinRoom(game GameClient, cfg PeerConfig) *Peer {
	p := m.start(cfg, route.Config{Star: true})
	p.migrate(nil)
	p.play(game, p.member.Guest())
	return p
}

func (p *Peer) roomConfig() member.RoomConfig {
	w := p.match.world
	return member.RoomConfig{Name: p.match.code.Room(), Seeded: true, Go: func(work func(context.Context)) {
		w.At(w.Now()+w.cfg.WorkDelay, func() {
			if !p.dead {
				work(context.Background())
			}
		})
	}}
}

// migrate applies the peer's Migration. A guest has no room.
func (p *Peer) migrate(room drive.Room) {
	w, settings := p.match.world, member.Migration[*tickwire.Room](p.cfg.Migration)
	if err := settings.Check(room); err != nil {
		panic("sim: " + err.Error())
	}
	p.roomTimer.run = p.runRoom
	p.standby = settings.Start(p.member, p.roomConfig(), func() { w.clock.hasten(&p.roomTimer, w.Now()) })
}

func (p *Peer) runRoom() {
	if p.asleep(&p.roomTimer) {
		return
	}
	w := p.match.world
	if p.room == nil && p.standby != nil {
		room, public, _, err := p.standby.Step()
		if err != nil {
			w.failures = append(w.failures, fmt.Errorf("standby: %w", err))
		}
		p.room, p.public = room, public
		if room != nil && p.match.cfg.NoRelay {
			p.match.listener = p
		}
	}
	if p.room == nil {
		return
	}
	if wake, alive := p.room.Step(); alive {
		p.setTimer(&p.roomTimer, wake)
		return
	}
	if err := p.room.Err(); err != nil && !p.room.CutOff() {
		w.failures = append(w.failures, fmt.Errorf("hosted room: %w", err))
	}
	if p.standby != nil {
		p.room = nil
		w.clock.hasten(&p.roomTimer, w.Now())
	}
}

// Host returns the peer that runs the match's room, or nil. Of two, one of which is cut off, it returns the later.
func (m *Match) Host() (host *Peer) {
	for _, p := range m.peers {
		if p.hosts() && (host == nil || p.room.Term() > host.room.Term()) {
			host = p
		}
	}
	return host
}

func (p *Peer) hosts() bool { return !p.dead && p.room != nil && p.room.Running() }

// Hosted returns the room that the peer runs now, or nil.
func (p *Peer) Hosted() *tickwire.Room {
	if !p.hosts() {
		return nil
	}
	return p.public
}

// Standby reports whether the peer could take the room over now.
func (p *Peer) Standby() bool {
	standby, _ := p.member.Standing()
	return standby && !p.dead
}

// Play adds the host's own client to a peer from CreateRoom. The Frame and Draw of that
// peer's config run around its Update.
func (p *Peer) Play(game GameClient) { p.play(game, p.room.Local(p.cfg.Data)) }

func (p *Peer) play(game GameClient, line drive.Line) {
	drive.Core[drive.Client](game).Attach(lingeringLine{line, p})
	p.loop(func() {
		if p.cfg.Frame != nil {
			p.cfg.Frame()
		}
		game.Update()
		p.draw()
	})
}

type lingeringLine struct {
	drive.Line
	peer *Peer
}

func (l lingeringLine) Linger(step func() (done bool)) {
	l.peer.match.world.linger(&l.peer.dead, step, l.Close)
}
