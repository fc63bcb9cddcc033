package peer

import (
	"fmt"
	"sync/atomic"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/platform"
	"github.com/tickwire/tickwire/internal/route/member"
)

// Migration lets a guest take a room over when its host leaves or dies. The host sends the whole
// state, hidden fields included, to a few guests, its standbys. It is off unless Open is set.
type Migration struct {
	// Open sets a room up as the host's was, with RoomConfig.Saving. It runs on a goroutine of its
	// own when this machine becomes a standby, and the room then waits until it is needed.
	Open func() (*tickwire.Room, error)
	// Standbys is how many this machine wants while it hosts: 2 by default, and at most 4.
	//
	// With 2 or 3, the room survives the loss of any one of them or the host, and with 4 of any two.
	// It ends if more than half are lost at once, not counting those who say goodbye or are kicked. A
	// lone standby cannot tell a host's crash from a broken link, so it takes over only with a relay.
	Standbys int
	// Trust, if set, says which players it may make standbys, by their Peer.Player. It is called
	// on the room's goroutine, a few times a second for each.
	Trust func(player string) bool
}

// hosting is a match's part in running a room.
type hosting struct {
	data []byte
	// wake is for the goroutine that runs the room, or stands by.
	wake       platform.Signal
	room       atomic.Pointer[Room]
	standby    *member.Standby[*tickwire.Room]
	standbyErr atomic.Pointer[error]
}

func (cfg Migration) check(room drive.Room) error {
	if err := member.Migration[*tickwire.Room](cfg).Check(room); err != nil {
		return fmt.Errorf("peer: %w", err)
	}
	return nil
}

func (m *Match) migrate(cfg Config) {
	m.data, m.wake = cfg.Data, platform.NewSignal()
	m.standby = member.Migration[*tickwire.Room](cfg.Migration).Start(m.member, m.roomConfig(), m.wake.Raise)
}

// standBy runs each room that this machine takes over, until it leaves the match.
func (m *Match) standBy() {
	for m.standby != nil {
		room, public, alive, err := m.standby.Step()
		switch {
		case err != nil:
			m.standbyErr.Store(new(fmt.Errorf("peer: this machine cannot be a standby: %w", err)))
		case room != nil:
			m.newRoom(public, room).serve()
		case !alive:
			return
		default:
			select {
			case <-m.wake:
			case <-m.net.done:
				return
			}
		}
	}
}

// Hosted returns the room while this machine hosts it, as after a [Migration], and otherwise nil.
func (m *Match) Hosted() *Room {
	if h := m.room.Load(); h != nil && h.room.Running() {
		return h
	}
	return nil
}

// Standby reports whether this machine could take the room over now. An error says why it never
// will: its Open failed, or it could not load the host's room.
func (m *Match) Standby() (bool, error) {
	if err := m.standbyErr.Load(); err != nil {
		return false, *err
	}
	standby, _ := m.member.Standing()
	return standby, nil
}

// Standbys counts the guests that could take the room over now.
func (h *Room) Standbys() int {
	_, standbys := h.member.Standing()
	return standbys
}
