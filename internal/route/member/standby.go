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

// Migration lets a star's member pass its room on, or take one over.
type Migration struct {
	// Open makes a room that is set up, and not started.
	Open func() (drive.Room, error)
	// Standbys is how many the member wants as a host, and Trust, unless it is nil, says who may be one.
	Standbys int
	Trust    func(player string) bool
	// Wake asks for a call of Standby.Step soon. It runs under the member's lock.
	Wake func()
}

// Opener returns a Migration's Open for a game's, and shows each room to opened.
func Opener[R interface {
	comparable
	drive.Holder[drive.Room]
}](open func() (R, error), opened func(R)) func() (drive.Room, error) {
	return func() (drive.Room, error) {
		var none R
		room, err := open()
		if err != nil || room == none {
			return nil, cmp.Or(err, errors.New("the Migration's Open returned no room"))
		}
		if _, err := drive.Claim(room); err != nil {
			return nil, err
		}
		opened(room)
		return drive.Core(room), nil
	}
}

// Check returns what is wrong with the settings, for a founder with a room, or for a guest with nil.
func (m *Migration) Check(room drive.Room) error {
	switch {
	case m.Standbys < 0 || m.Standbys > migration.MaxStandbys:
		return fmt.Errorf("the Migration has %d Standbys; set it from 1 to %d, or leave it zero", m.Standbys, migration.MaxStandbys)
	case room != nil && room.Settings().Savable == nil:
		return errNotSaving
	}
	return nil
}

// Standby readies a member to take the room over. One goroutine calls Step, and runs the rooms that it returns.
type Standby struct {
	m   *Member
	cfg RoomConfig
	// spare is the room that the journal goes into.
	spare drive.Room
}

// Migrate switches migration on. It comes before the member's first datagram, and before Host.
func (m *Member) Migrate(settings Migration, cfg RoomConfig) *Standby {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.star.migration = &settings
	m.star.council.Volunteer(cmp.Or(settings.Standbys, defaultStandbys))
	return &Standby{m: m, cfg: cfg}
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

// Step loads the journal if that is wanted. It returns the room if this member now hosts, which is
// the one that Open last made. After an error the member is a plain guest.
func (s *Standby) Step() (room *Room, alive bool, err error) {
	m, council := s.m, s.m.star.council
	m.mu.Lock()
	loading, untried, record := council.Phase() == migration.Loading, council.Untried(), council.Journal()
	alive = !m.star.closed
	m.mu.Unlock()
	if !alive || !loading && !untried {
		return nil, alive, nil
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
			room = m.star.takeOver(s.spare, s.cfg, record.Final)
			s.spare = nil
		}
	})
	return room, true, err
}

func (s *Standby) load(record journal.Record) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("loading the room panicked: %v", panicked)
		}
	}()
	if s.spare == nil {
		if s.spare, err = s.m.star.migration.Open(); err != nil {
			return err
		}
	}
	savable := s.spare.Settings().Savable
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
