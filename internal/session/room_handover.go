package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/secure"
)

// This file is a room's own part in a handover.

// stage is how far that has got. It changes under the gate's lock, as the handover gives an order
// and the room carries it out.
type stage uint32

const (
	staying stage = iota

	held
	trialOrdered
	loadOrdered
	dropped

	stopOrdered
	suspended
	recorded // the store has its last record
	resuming
	given
)

const (
	// idleStep is the sleep of a room that will be woken when it has something to do.
	idleStep = time.Second
	// claimPatience is as long as a running room bears with its store.
	claimPatience = 20 * time.Second
)

var errClaimAgain = errors.New("the room will try its claim again")

func (r *Room) stage() stage { return stage(r.staged.Load()) }

func (r *Room) setStage(s stage) {
	r.staged.Store(uint32(s))
	r.inbox.nudge()
}

// stay takes the room out of its giver's handover.
func (r *Room) stay() {
	r.giver = nil
	if r.stage() >= suspended {
		r.setStage(resuming)
	} else {
		r.setStage(staying)
	}
}

// stepHeld is a step of a room that waits for its taker.
func (r *Room) stepHeld(order stage) (wake time.Duration, stop *drive.Goodbye, err error) {
	g := r.gate
	if order == dropped {
		return 0, new(errRoomMoved), nil
	}
	if order != held {
		var tickets []secure.Ticket
		err := r.guard(func() (err error) {
			tickets, err = r.loadAhead(order == trialOrdered)
			return err
		})
		r.panicked = false // it is the handover that fails
		g.roomLoaded(r, order, tickets, err)
	}
	return g.cfg.Now() + idleStep, nil, nil
}

// loadAhead loads the room from a store in which another server has the claim.
func (r *Room) loadAhead(trial bool) ([]secure.Ticket, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	savable := r.core.Settings().Savable
	if savable == nil {
		return nil, errors.New("the new server made it without RoomConfig.Saving")
	}
	records, err := r.gate.read(r.name)
	if trial && errors.Is(err, fs.ErrNotExist) {
		return nil, nil // it has only just opened
	}
	if err == nil && trial {
		records, err = withoutFrames(records)
	}
	if err == nil {
		err = r.restore(records)
	}
	if err != nil {
		return nil, err
	}
	tickets := []secure.Ticket{}
	_, sessions := savable.Kept()
	for _, saved := range sessions {
		if s, ok := parseSession(saved); ok {
			tickets = append(tickets, s.welcome.ticket)
		}
	}
	return tickets, nil
}

// withoutFrames keeps only the last checkpoint, as another build need not play the updates alike.
func withoutFrames(records [][]byte) ([][]byte, error) {
	all, err := journal.Merge(records)
	if err != nil {
		return nil, err
	}
	all.Frames = nil
	return [][]byte{new(journal.Position).Write(all)}, nil
}

func (g *Gate) roomLoaded(r *Room, order stage, tickets []secure.Ticket, err error) {
	g.lock()
	defer g.mu.Unlock()
	switch {
	case r.stage() != order:
	case err != nil:
		r.taker.callOff(fmt.Errorf("room %q does not load: %w", r.name, err))
	default:
		g.expect(r, tickets)
		r.staged.Store(uint32(held))
	}
	g.tendHandovers()
}

// mayClaimAgain reports that only the store has failed, for a room that no other server will run now.
func (r *Room) mayClaimAgain(err error) bool {
	g := r.gate
	g.lock()
	defer g.mu.Unlock()
	return g.now < r.claimBy && g.isOpen(r) && r.loaded != nil && !errors.Is(err, fs.ErrNotExist)
}

// suspendForGiver stops the room between two ticks, and reports whether it did.
func (r *Room) suspendForGiver() bool {
	if r.journal == nil {
		r.report(stopOrdered, staying, errCannotSave(r.name))
		return false
	}
	if !r.report(stopOrdered, suspended, nil) {
		return false
	}
	record := r.core.Settings().Savable.Suspend()
	if record == nil { // the game has closed it
		r.report(suspended, staying, nil)
		r.report(resuming, staying, nil)
		return false
	}
	r.parting = parting{phase: awaitingStore, why: errRoomMoved, suspended: true, offered: true}
	r.parting.last = func(ctx context.Context) error { return r.journal.claim.Replace(ctx, record) }
	return true
}

// report moves the room on from a stage, if it is still there. An error calls the handover off.
func (r *Room) report(from, to stage, err error) bool {
	g := r.gate
	g.lock()
	defer g.mu.Unlock()
	defer g.tendHandovers()
	if r.stage() != from || from == stopOrdered && !g.isOpen(r) {
		return false
	}
	r.staged.Store(uint32(to))
	if err != nil {
		r.giver.callOff(err)
	}
	return true
}

// awaitVerdict is a step of a room whose last write for its giver has ended.
func (r *Room) awaitVerdict(written error) (wake time.Duration, stop *drive.Goodbye, err error) {
	if written != nil {
		written = fmt.Errorf("room %q could not be saved: %w", r.name, written)
	}
	r.report(suspended, recorded, written)
	switch now := r.gate.cfg.Now(); r.stage() {
	case given:
		return 0, &r.parting.why, nil
	case resuming:
		r.parting = parting{}
		r.core.Settings().Savable.Resume()
		r.report(resuming, staying, nil)
		return now, nil, nil
	default:
		return now + idleStep, nil, nil
	}
}

// leaveHandover is for a room that has stopped, under the gate's lock.
func (r *Room) leaveHandover(err error) {
	g := r.gate
	if r.claimBy != 0 { // it was won and never ran, so its clients must wait for the restart
		for _, t := range r.tickets {
			g.parked[t.Handle] = &parking{until: g.now + g.cfg.Timeout + r.window}
		}
	}
	g.expect(r, nil)
	if r.giver != nil && r.stage() >= suspended {
		r.giver.callOff(cmp.Or(err, error(errRoomMoved)))
	}
	g.tendHandovers()
}
