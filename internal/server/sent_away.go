package server

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// A room that can be saved remembers for a while whom it has kicked or transferred. If it is restored
// before the client has heard, or before the other room has saved the session, it sends them away again.

const (
	maxSentAway = 256
	// sentAwayMargin is how long past the ResumeWindow that may take.
	sentAwayMargin = longestLinger + journalPatience
)

type sentAway struct {
	savedSession
	at time.Duration
}

// sessionToSendAway returns what noteSentAway needs, while the session is still this room's.
func (c *Conn) sessionToSendAway() []byte {
	if keeper, ok := c.Room.Host.(drive.SessionKeeper); ok && c.Room.Saving {
		return keeper.SaveSession(c.Session)
	}
	return nil
}

func (r *Room) noteSentAway(session []byte, why drive.Goodbye) {
	if session == nil {
		return
	}
	r.sentAway = append(r.recentlySentAway(), sentAway{savedSession{Session: string(session), Reason: uint8(why.Reason), Text: why.Text}, r.Now})
	r.journal.demandCheckpoint()
}

// recentlySentAway drops the old ones, and returns the rest, oldest first.
func (r *Room) recentlySentAway() []sentAway {
	since := r.Now - max(r.Config.ResumeWindow, 0) - sentAwayMargin
	r.sentAway = slices.DeleteFunc(r.sentAway, func(s sentAway) bool { return s.at < since })
	r.sentAway = slices.Delete(r.sentAway, 0, max(len(r.sentAway)-maxSentAway, 0))
	return r.sentAway
}

// awaitDeparture holds a restored session until its client comes, by when the other room is open
// and has taken the session if it had saved it.
func (c *Conn) awaitDeparture(why drive.Goodbye) {
	c.Room.noteSentAway(c.sessionToSendAway(), why)
	c.Phase, c.statics.owesReady = Leaving, false
	c.departure = departure{why: why, transfer: why.Reason == drive.Transferred, since: c.Room.Now, awaitsClient: true}
}
