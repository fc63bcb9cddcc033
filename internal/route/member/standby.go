package member

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/migration"
	"github.com/tickwire/tickwire/internal/route"
)

const defaultStandbys = 2

var errNotSaving = errors.New("a room that migrates needs RoomConfig.Saving")

// PublicRoom is the type by which a game knows its rooms.
type PublicRoom interface {
	comparable
	drive.Holder[drive.Room]
}

// Migration lets a star's member pass its room on, or take one over. Each driver's own converts to it.
type Migration[R PublicRoom] struct {
	// Open makes a room that is set up, and not started. Migration is off without it.
	Open func() (R, error)
	// Standbys is how many the member wants as a host, and Trust, unless it is nil, says who may be one.
	Standbys int
	Trust    func(player string) bool
}

// migrating is what a star keeps of its Migration.
type migrating struct {
	trust func(player string) bool
	wake  func()
}

// Check returns what is wrong with the settings, for a founder with a room, or for a guest with nil.
func (c Migration[R]) Check(room drive.Room) error {
	switch {
	case c.Open == nil && (c.Standbys != 0 || c.Trust != nil):
		return errors.New("the Migration has no Open")
	case c.Standbys < 0 || c.Standbys > migration.MaxStandbys:
		return fmt.Errorf("the Migration has %d Standbys; set it from 1 to %d, or leave it zero", c.Standbys, migration.MaxStandbys)
	case c.Open != nil && room != nil && room.Settings().Savable == nil:
		return errNotSaving
	}
	return nil
}

// Standby readies a member to take the room over. One goroutine calls Step, and runs the rooms that it returns.
type Standby[R PublicRoom] struct {
	m    *Member
	cfg  RoomConfig
	open func() (R, error)
	// spare is the room that the journal goes into.
	spare R
}

// Start returns nil if migration is off. It comes before the member's first datagram, and before Host.
// wake asks for a call of Step soon, and runs under the member's lock.
func (c Migration[R]) Start(m *Member, cfg RoomConfig, wake func()) *Standby[R] {
	if c.Open == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.star.migration = &migrating{c.Trust, wake}
	m.star.council.Volunteer(cmp.Or(c.Standbys, defaultStandbys))
	return &Standby[R]{m: m, cfg: cfg, open: c.Open}
}

// Standing reports whether the member could take over now and, if it hosts, how many others could.
func (m *Member) Standing() (standby bool, standbys int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.star == nil || m.star.closed {
		return false, 0
	}
	return m.star.council.Standby(), m.star.council.Standbys()
}

// Step loads the journal if that is wanted. It returns the room if this member now hosts, also as
// the game knows it. After an error the member is a plain guest.
func (s *Standby[R]) Step() (room *Room, public R, alive bool, err error) {
	m, council := s.m, s.m.star.council
	m.mu.Lock()
	loading, untried, record := council.Phase() == migration.Loading, council.Untried(), council.Journal()
	alive = !m.star.closed
	m.mu.Unlock()
	if !alive || !loading && !untried {
		return nil, public, alive, nil
	}
	if !loading {
		record.Frames = nil // a trial runs none of the game's handlers
	}
	err = s.load(record)
	m.With(func(now time.Duration, _ *route.Node) {
		switch m.star.wake = now; {
		case m.star.closed:
		case err != nil:
			council.Decline()
		case !loading:
			council.Tried()
		case council.Host():
			room = m.star.takeOver(drive.Core(s.spare), s.cfg, record.Final)
			public, s.spare = s.spare, public
		}
	})
	return room, public, true, err
}

func (s *Standby[R]) openSpare() error {
	var none R
	if s.spare != none {
		return nil
	}
	room, err := s.open()
	if err != nil || room == none {
		return cmp.Or(err, errors.New("the Migration's Open returned no room"))
	}
	if _, err := drive.Claim(room); err != nil {
		return err
	}
	s.spare = room
	return nil
}

func (s *Standby[R]) load(record journal.Record) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("loading the room panicked: %v", panicked)
		}
	}()
	if err := s.openSpare(); err != nil {
		return err
	}
	savable := drive.Core(s.spare).Settings().Savable
	if savable == nil {
		return errNotSaving
	}
	return savable.Restore(s.cfg.Name, [][]byte{new(journal.Position).Write(record)})
}

// takeOver makes a loaded room the node's own.
func (s *star) takeOver(core drive.Room, cfg RoomConfig, handedOver bool) *Room {
	r := s.room
	r.core, r.cfg, r.live = core, cfg, true
	r.inherited = &inheritance{
		handedOver: handedOver, since: s.m.Now(),
		sessions: append([]session(nil), s.sessions...), departed: s.departed,
	}
	s.roster, s.orphanedUntil, s.departed = s.council.Roster(), 0, nil
	r.seat(s.own)
	r.inherited.own = s.own.id
	s.own.open(true)
	return r
}
