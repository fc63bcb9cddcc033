package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/token"
)

// This file has matches go on in another process, after a drain or a crash.

// outclaimTime is how long a room that was taken in vain waits for its true owner to claim it. Closing
// it first would delete it from the store.
const outclaimTime = 10 * time.Second

// handoverAddress is where other servers reach this one's HTTP side, or empty if it has no store.
func handoverAddress(server *host.Server, cfg Config) string {
	endpoints := cfg.Endpoints
	if endpoints == nil {
		endpoints = server.Endpoints()
	}
	if server.Store() == nil || len(endpoints) == 0 {
		return ""
	}
	stream := slices.IndexFunc(endpoints, func(e token.Endpoint) bool { return e.Transport == token.WebSocket })
	return endpoints[max(stream, 0)].Address
}

func defaultID(handover string) string {
	if handover == "" {
		return rand.Text()
	}
	sum := sha256.Sum256([]byte(handover))
	return fmt.Sprintf("%x", sum[:12])
}

// resume has the match's handle go by what is loaded, and not by what set-up said.
func (h *hosted) resume(room *tickwire.Room) {
	m := h.m
	m.change(func() { m.roster, m.rosterStale = match.Roster{Backfill: m.info.Backfill}, false })
	room.OnRestore(func(tickwire.Restore) {
		h.peers.Store(0)
		for p := range room.Peers() {
			h.peers.Add(1)
			m.arrive(p.Player())
		}
	})
}

func (h *hosted) takeOver(from string) error {
	err := h.open(func(name string, room *tickwire.Room) error { return h.server.TakeRoom(h.draining, from, name, room) })
	if err != nil {
		return err
	}
	if h.accept(); !h.accepted && h.m.Info().State == match.Playing {
		select {
		case <-h.closed:
		case <-time.After(outclaimTime):
		}
	}
	return nil
}

// restore asks the matchmaker before it claims the room, which an heir may have by now.
func (h *hosted) restore() error {
	if _, err := h.server.Store().Read(h.life, h.m.id); err != nil {
		return err
	}
	if h.accept(); !h.accepted {
		return nil
	}
	h.m.replaying.Store(true)
	defer h.m.replaying.Store(false)
	return h.open(func(name string, room *tickwire.Room) error {
		room.OnRestore(func(tickwire.Restore) { h.m.replaying.Store(false) }) // which may come first
		return h.server.AddPrivateRoom(name, room)
	})
}

// release passes the match on, with anything that the game said here last.
func (h *hosted) release() {
	h.deliver()
	_, err := h.retry(h.life, match.Temporary, func(ctx context.Context) (match.Match, error) { return h.api.Release(ctx, h.m.id) })
	if err != nil {
		h.cfg.Log.Warn("the matchmaker was not told that a match has left", "match", h.m.id, "error", err)
	}
}

// refreshUnlisted learns of a result that a match's last server reported as the room moved.
func (a *agent) refreshUnlisted(assigned match.Assignments) {
	var unlisted []*Match
	a.mu.Lock()
	for id, m := range a.matches {
		if m.resumed && m.Info().State == match.Playing && !slices.ContainsFunc(assigned.Matches, func(info match.Match) bool { return info.ID == id }) {
			unlisted = append(unlisted, m)
		}
	}
	a.mu.Unlock()
	for _, m := range unlisted {
		ctx, stop := context.WithTimeout(a.life, a.cfg.Heartbeat+time.Second)
		if info, err := a.api.Match(ctx, m.id); err == nil {
			m.update(info)
		}
		stop()
	}
}

// removeEndedRooms deletes the stored rooms of matches that ended while the server was down.
func (a *agent) removeEndedRooms() {
	store := a.server.Store()
	if store == nil {
		return
	}
	names, _ := store.Claimed(a.life) // what is missed waits for the next start
	for _, name := range names {
		if strings.HasPrefix(name, session.ReservedPrefix) {
			continue
		}
		info, err := a.api.Match(a.life, name)
		if err != nil || info.Ended.IsZero() || slices.Contains(a.server.Rooms(), name) {
			continue
		}
		if claim, err := store.Claim(a.life, name); err == nil {
			_ = claim.Delete(a.life)
		}
	}
}
