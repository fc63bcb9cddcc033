package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/match"
)

var errLeft = errors.New("you have left this match")

// hosted is a match's room, as seen from the match's goroutine.
type hosted struct {
	*agent
	m      *Match
	closed chan struct{}
	peers  atomic.Int32
	// reported is set once the result has been delivered, or never can be.
	reported bool
}

// host sees one match through, from opening its room to closing it.
func (a *agent) host(m *Match) {
	go a.keep(m)
	defer func() {
		a.forget(m.id)
		close(m.over)
		<-m.kept
	}()
	h := &hosted{agent: a, m: m, closed: make(chan struct{})}
	if err := h.open(); err != nil {
		a.cfg.Log.Error("declining a match whose room did not open", "match", m.id, "error", err)
	} else {
		if h.accept() {
			a.cfg.Log.Info("match begun", "match", m.id, "mode", m.Info().Mode)
			h.supervise()
		}
		h.closeRoom()
		h.deliver() // the room's OnClose may have reported
	}
	if m.Info().State != match.Finished {
		_ = a.api.Decline(a.life, m.id) // the next heartbeat tries again
	}
}

func (h *hosted) open() (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("panic: %v", thrown)
		}
	}()
	room, err := h.cfg.Open(h.m)
	if err != nil {
		return err
	}
	room.OnAdmit(func(p *tickwire.Peer) error {
		if h.m.hasLeft(p.Player()) {
			return errLeft
		}
		return nil
	})
	room.OnJoin(func(*tickwire.Peer) { h.peers.Add(1) })
	room.OnLeave(func(*tickwire.Peer, error) { h.peers.Add(-1) })
	room.OnClose(func() { close(h.closed) })
	return h.server.AddRoom(h.m.id, room)
}

func (h *hosted) accept() bool {
	minter := h.server.Minter()
	acceptance := match.Acceptance{Endpoints: minter.Endpoints, Key: minter.Key.Hex(), ProtocolID: minter.ProtocolID}
	if h.cfg.Endpoints != nil {
		acceptance.Endpoints = h.cfg.Endpoints
	}
	info, err := h.retry(h.life, match.Temporary, func(ctx context.Context) (match.Match, error) { return h.api.Accept(ctx, h.m.id, acceptance) })
	if err != nil && !errors.Is(err, match.ErrNotFound) {
		h.cfg.Log.Error("a match could not be accepted", "match", h.m.id, "error", err)
	}
	h.m.update(info)
	return info.State == match.Playing
}

// supervise returns when the room has closed, or should be.
func (h *hosted) supervise() {
	ticker := time.NewTicker(min(time.Second, h.cfg.Heartbeat))
	defer ticker.Stop()
	occupied, unreported, seen := time.Now(), time.Now(), 0
	for {
		if !h.reported {
			h.deliver()
			unreported = time.Now()
		}
		if now := progress(h.m.Info()); now != seen && !h.reported {
			seen = now
			h.removeLeavers()
		}
		empty := h.peers.Load() <= 0
		if !empty {
			occupied = time.Now()
		}
		if h.reported && (empty || time.Since(unreported) >= h.cfg.Linger) || time.Since(occupied) > h.cfg.EmptyTimeout {
			return
		}
		select {
		case <-h.m.changed:
		case <-ticker.C:
			if !h.roomExists() {
				return
			}
		case <-h.closed:
			return
		case <-h.timeUp:
			return
		}
	}
}

// roomExists catches a room that failed without running its OnClose.
func (h *hosted) roomExists() bool { return slices.Contains(h.server.Rooms(), h.m.id) }

// removeLeavers keeps a player who has quit, and may be in another match by now,
// from playing on in this one.
func (h *hosted) removeLeavers() {
	ctx, stop := context.WithTimeout(h.life, time.Second)
	defer stop()
	_ = h.server.Do(ctx, h.m.id, func(room *tickwire.Room) {
		for _, p := range slices.Collect(room.Peers()) {
			if h.m.hasLeft(p.Player()) {
				p.Kick(errLeft.Error())
			}
		}
	})
}

func (h *hosted) closeRoom() {
	if h.server.CloseRoom(h.m.id, "the match is over") {
		select {
		case <-h.closed:
		case <-time.After(5 * time.Second):
		}
	}
}

// deliver sends what the game has said, for as long as that takes.
func (h *hosted) deliver() {
	roster, result := h.m.pending()
	if h.reported {
		return
	}
	if roster != nil {
		info, err := h.retry(h.life, match.Temporary, func(ctx context.Context) (match.Match, error) { return h.api.SetRoster(ctx, h.m.id, *roster) })
		if h.m.update(info); err != nil {
			h.cfg.Log.Warn("a change of roster was not taken", "match", h.m.id, "error", err)
		}
	}
	if result != nil {
		<-h.m.kept
		info, err := h.report(h.life, savedResult{h.api.ID, h.m.id, *result})
		if h.m.update(info); err != nil {
			h.fail(fmt.Errorf("the result %+v of match %s was not recorded: %w", *result, h.m.id, err))
		}
		h.reported = true
	}
}
