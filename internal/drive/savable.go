package drive

import "time"

// Savable is the part of a room that lets it outlive its process. The room's goroutine makes
// every call.
type Savable interface {
	// Restore loads a journal's records. It comes before Start, and may come again until then.
	Restore(name string, records [][]byte) error
	// Kept returns what a SessionKeeper had saved in those records.
	Kept() (room []byte, sessions [][]byte)
	// Keep has the room write a new journal, from its next Advance. Nil ends that.
	Keep(Journal)
	// RunAhead lets a restored room tick before that journal has its first record. It is safe if
	// whoever loads the room next, without that record, takes this process for one that crashed.
	RunAhead()
	// Joined reports whether a session's player is in the game.
	Joined(ID) bool
	// Conclude takes the place of Advance for a room that is to stop, until it reports true. If the game
	// has closed the room, or end does, it runs the close handlers and waits for the journal to have that.
	Conclude(now time.Duration, why Goodbye, end bool) (done bool)
	// Suspend stops the room between two ticks, and returns a record that is a whole journal. It
	// returns nil if the game has closed the room, and any journal has that. Resume or Stop follows. That Stop runs no close
	// handler and ends no session.
	Suspend() (record []byte)
	Resume()
	// Shadow keeps checking that fresh rooms which load this one go on just as it does. It reports
	// the first that does not.
	Shadow(fresh func() (Savable, error), report func(error))
}

// Journal is where a driver keeps a room, such as a store or a standby. A room that gets a second
// ahead of its journal runs no tick until that has caught up.
type Journal interface {
	// Write starts to write a record, which it may keep. The first of a journal replaces all before it.
	Write(record []byte, first bool)
	// Poll reports whether that write has ended, and how. Only then does the next come. After an
	// error the room starts a new journal.
	Poll() (ended bool, err error)
}

// SessionKeeper is a Host whose sessions can move to another process.
type SessionKeeper interface {
	// SaveRoom returns what the driver itself knows of the room.
	SaveRoom() []byte
	// SaveSession returns what that takes, or nil if the session is over.
	SaveSession(ID) []byte
	// RestoreSession holds such a session for its client, who then comes as a Back. sentAway says that
	// another room may be about to restore it too, with the better claim.
	RestoreSession(saved []byte, sentAway bool) (ID, Who, bool)
}
