package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/netsim"
)

// Crash kills the server's process, as kill -9 does. Its rooms run no more code, its slow work and
// its unfinished writes are lost, and nothing answers until Restart.
func (w *World) Crash() { w.kill(w.process) }

func (w *World) kill(p *process) {
	p.dead = true
	w.clock.cancel(&p.gateTimer)
	for _, r := range p.runners {
		w.clock.cancel(&r.timer)
	}
	p.runners = nil
	p.gate = session.NewGate(session.GateConfig{Now: w.Now, Rand: w.entropy, Log: w.cfg.Log})
	p.gate.Drain()
	w.processes = slices.DeleteFunc(w.processes, func(other *process) bool { return other == p })
	if w.sites[p.site] == p {
		w.closeStreams(p.site)
	}
	w.upgrade.died(p)
}

func (w *World) closeStreams(site int) {
	for _, number := range slices.Sorted(maps.Keys(w.paths)) {
		if p := w.paths[number]; p.kind == WebSocket && p.site == site {
			p.signal(netsim.Down, closing)
		}
	}
}

// Restart starts the server's next process, after a Crash or once a Shutdown has ended the rooms.
// Those that Config.Store has as running are opened through Config.Open, unless AddRoom adds them
// first. Either way they go on from the store. An Upgrade that is under way is killed.
func (w *World) Restart() {
	if u := w.upgrade; u != nil && !u.Done() {
		u.Kill()
	}
	w.Crash()
	w.startServer()
}

// CheckSaves finds the state that a game keeps outside its room and has not registered. As the room
// plays, it is saved again and again, and loaded into new rooms that then get the same inputs. The first
// difference is an error of [World.Err], which names the field and the tick. fresh must set a room up as
// the first was, with variables of its own.
func (w *World) CheckSaves(room *tickwire.Room, fresh func() (*tickwire.Room, error)) {
	savable := func(room *tickwire.Room) drive.Savable { return drive.Core[drive.Room](room).Settings().Savable }
	if savable(room) == nil {
		panic("sim: CheckSaves needs a room with RoomConfig.Saving")
	}
	savable(room).Shadow(func() (drive.Savable, error) {
		twin, err := fresh()
		if err != nil {
			return nil, err
		}
		return savable(twin), nil
	}, func(err error) { w.failures = append(w.failures, fmt.Errorf("checking saves: %w", err)) })
}
