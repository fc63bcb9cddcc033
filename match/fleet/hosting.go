package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/match"
)

var errLeft = errors.New("you have left this match")

// hosted is a match's room, as seen from the match's goroutine.
type hosted struct {
	*agent
	m      *Match
	closed <-chan struct{}
	peers  atomic.Int32
	// suspended says that the room stopped to go on elsewhere.
	suspended atomic.Bool
	// accepted says that the matchmaker sends players to it.
	accepted bool
	// roomClosed is set once no more players can come.
	roomClosed bool
	// settled is set once the result has been delivered, or never can be.
	settled bool
}

// host sees one match through, from opening its room to closing it.
func (a *agent) host(m *Match, from string) {
	go a.keep(m)
	defer func() {
		a.forget(m.id)
		close(m.over)
		<-m.kept
	}()
	h := &hosted{agent: a, m: m}
	if err := h.start(from); err != nil {
		a.cfg.Log.Error("declining a match whose room did not open", "match", m.id, "error", err)
	} else if h.closed != nil {
		if h.accepted {
			a.cfg.Log.Info("match begun", "match", m.id, "mode", m.Info().Mode, "resumed", m.resumed)
			h.supervise()
		}
		h.closeRoom()
		if h.suspended.Load() {
			h.release()
			return
		}
		h.deliver() // the room's OnClose may have reported
	}
	if m.Info().State != match.Finished {
		_ = a.api.Decline(a.life, m.id) // the next heartbeat tries again
	}
}

// start opens the room, unless the match proves to be no longer this server's, and accepts the match.
func (h *hosted) start(from string) error {
	switch {
	case from != "":
		return h.takeOver(from)
	case h.m.resumed:
		return h.restore()
	}
	err := h.open(h.server.AddPrivateRoom)
	if err == nil {
		h.accept()
	}
	return err
}

func (h *hosted) open(serve func(name string, room *tickwire.Room) error) (err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("panic: %v", thrown)
		}
	}()
	if info := h.m.Info(); !allows(h.cfg.Modes, info.Mode) || !allows(h.cfg.Pools, info.Pool) {
		return fmt.Errorf("this server does not host mode %q in pool %q", info.Mode, info.Pool)
	}
	room, err := h.cfg.Open(h.m)
	if err != nil {
		return err
	}
	room.OnAdmit(func(p *tickwire.Peer) error {
		if h.m.hasLeft(p.Player()) {
			return errLeft
		}
		h.m.arrive(p.Player())
		return nil
	})
	room.OnJoin(func(*tickwire.Peer) { h.peers.Add(1) })
	room.OnLeave(func(*tickwire.Peer, error) { h.peers.Add(-1) })
	room.OnSuspend(func() { h.suspended.Store(true) })
	if h.m.resumed {
		h.resume(room)
	}
	if err := serve(h.m.id, room); err != nil {
		return err
	}
	h.closed = h.server.RoomDone(h.m.id)
	return nil
}

func allows(list []string, name string) bool { return len(list) == 0 || slices.Contains(list, name) }

func (h *hosted) accept() {
	minter := h.server.Minter()
	acceptance := match.Acceptance{Endpoints: minter.Endpoints, Key: minter.Key.Hex(), ProtocolID: minter.ProtocolID}
	if h.cfg.Endpoints != nil {
		acceptance.Endpoints = h.cfg.Endpoints
	}
	info, err := h.retry(h.life, match.Temporary, func(ctx context.Context) (match.Match, error) { return h.api.Accept(ctx, h.m.id, acceptance) })
	if err != nil && !errors.Is(err, match.ErrNotFound) {
		h.cfg.Log.Error("a match could not be accepted", "match", h.m.id, "error", err)
	}
	h.m.startArrivalTime(info)
	h.m.update(info)
	h.accepted = info.State == match.Playing
}

// supervise returns when the room has closed, or should be.
func (h *hosted) supervise() {
	ticker := time.NewTicker(min(time.Second, h.cfg.Heartbeat))
	defer ticker.Stop()
	occupied, unreported, seen := time.Now(), time.Now(), 0
	for {
		if !h.settled {
			h.deliver()
			unreported = time.Now()
		}
		if h.m.Info().NeverBegan {
			return
		}
		if now := progress(h.m.Info()); now != seen && !h.settled {
			seen = now
			h.removeLeavers()
		}
		empty := h.peers.Load() <= 0
		if !empty {
			occupied = time.Now()
		}
		if h.settled && (empty || time.Since(unreported) >= h.cfg.Linger) || time.Since(occupied) > h.cfg.EmptyTimeout {
			return
		}
		select {
		case <-h.m.changed:
		case <-ticker.C:
		case <-h.closed:
			return
		case <-h.timeUp:
			return
		}
	}
}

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
	h.roomClosed = true
	why := "the match is over"
	if h.m.Info().NeverBegan {
		why = "a player never arrived"
	}
	h.server.CloseRoom(h.m.id, why)
	// The room runs on for its slow work, and may report until it has stopped.
	select {
	case <-h.closed:
	case <-time.After(drive.WorkTime + 5*time.Second):
	}
}

// deliver sends what the game has said, for as long as that takes. Attendance goes before
// the result, which does not count if the match never began.
func (h *hosted) deliver() {
	if h.settled {
		return
	}
	result := h.m.decision()                                 // taken first, so that no roster from before it is missed
	if result == nil && h.m.Info().State == match.Finished { // by the server before
		h.settled = true
		return
	}
	if roster := h.m.takeRoster(); roster != nil {
		info, err := h.retry(h.life, match.Temporary, func(ctx context.Context) (match.Match, error) { return h.api.SetRoster(ctx, h.m.id, *roster) })
		if h.m.update(info); err != nil {
			h.cfg.Log.Warn("a change of roster was not taken", "match", h.m.id, "error", err)
		}
	}
	if h.m.awaitsPlayers() && !h.roomClosed {
		return
	}
	if err := h.sendAttendance(); err != nil {
		h.settled = true
		h.fail(fmt.Errorf("the attendance of match %s, and so any result, was not recorded: %w", h.m.id, err))
		return
	}
	if result != nil {
		<-h.m.kept
		info, err := h.report(h.life, savedResult{Server: h.api.ID, Match: h.m.id, Result: *result})
		if h.m.update(info); err != nil {
			h.fail(fmt.Errorf("the result %+v of match %s was not recorded: %w", *result, h.m.id, err))
		}
		h.settled = true
	}
}
