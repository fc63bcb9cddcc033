package main

import (
	"bytes"
	"errors"
	"hash/crc32"
	"runtime"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/sim"
)

// tape is everything that a room was told while real clients played in it. A room is
// pure, so a new one that is told the same does the same work and sends the same bytes,
// and can be timed with no client sharing its process or its caches.
type tape struct {
	newRoom func() (*tickwire.Room, error)
	start   time.Duration
	steps   []step
	// The steps from first to before last are the measured ones.
	first, last int
}

type step struct {
	events []drive.Event
	now    time.Duration
	sent   uint32 // the checksum of every packet so far
}

// outlet checksums what a room sends. While recording, it has a Host to pass that to.
type outlet struct {
	drive.Host
	sum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (o *outlet) Name() string         { return "" }
func (o *outlet) Seed() (uint64, bool) { return 1, true }

func (o *outlet) Send(to drive.ID, payload []byte) {
	if o.sum = crc32.Update(o.sum+uint32(to), castagnoli, payload); o.Host != nil {
		o.Host.Send(to, payload)
	}
}

type recorder struct {
	drive.Room
	tape   *tape
	out    outlet
	events []drive.Event
}

func (r *recorder) Start(now time.Duration, host drive.Host) {
	r.tape.start, r.out.Host = now, host
	r.Room.Start(now, &r.out)
}

func (r *recorder) Handle(ev drive.Event) {
	ev.Payload = bytes.Clone(ev.Payload)
	r.events = append(r.events, ev)
	r.Room.Handle(ev)
}

func (r *recorder) Advance(now time.Duration) time.Duration {
	wake := r.Room.Advance(now)
	r.tape.steps, r.events = append(r.tape.steps, step{r.events, now, r.out.sum}), nil
	return wake
}

// record serves a new room in the world, and tapes it from now on.
func record(world *sim.World, newRoom func() (*tickwire.Room, error)) (*tape, *tickwire.Room, error) {
	room, err := newRoom()
	if err != nil {
		return nil, nil, err
	}
	t := &tape{newRoom: newRoom}
	held := drive.Hold[drive.Room](&recorder{Room: drive.Core[drive.Room](room), tape: t})
	return t, room, world.AddRoom("", &held)
}

// mark runs the world through a warm-up, and then through the steps to be measured.
func (t *tape) mark(world *sim.World, warmUp, measured time.Duration) {
	world.Run(warmUp)
	t.first = len(t.steps)
	world.Run(measured)
	t.last = len(t.steps)
}

// cost is what the measured steps of a tape took.
type cost struct {
	// Processor time in µs: the mean of the ticks, and each.
	mean        float64
	ticks       []float64
	allocations float64 // a tick
	held        int64
}

var errDiverged = errors.New("the timed room did not send the bytes that the checked one sent")

// play runs the tape through new rooms, which take turns at each step.
func (t *tape) play(rooms int) (c cost, err error) {
	c.ticks = make([]float64, 0, t.last-t.first)
	empty := heldBytes()
	cores, outs := make([]drive.Room, rooms), make([]outlet, rooms)
	for i := range cores {
		room, err := t.newRoom()
		if err != nil {
			return c, err
		}
		cores[i] = drive.Core[drive.Room](room)
		cores[i].Start(t.start, &outs[i])
	}
	for _, s := range t.steps[:t.first] {
		s.run(cores)
	}
	runtime.GC()
	allocated, began := allocations(), processTime()
	t.time(cores, &c)
	ticks := float64(len(c.ticks))
	c.mean, c.allocations = micros(processTime()-began)/ticks, float64(allocations()-allocated)/ticks
	c.held = heldBytes() - empty
	runtime.KeepAlive(cores)
	for _, out := range outs {
		if out.sum != t.steps[t.last-1].sent {
			return c, errDiverged
		}
	}
	return c, nil
}

// time is a function of its own so that a profile can focus on it.
func (t *tape) time(cores []drive.Room, c *cost) {
	before := processTime()
	for _, s := range t.steps[t.first:t.last] {
		tick := cores[0].Tick()
		if s.run(cores); cores[0].Tick() != tick {
			now := processTime()
			c.ticks, before = append(c.ticks, micros(now-before)), now
		}
	}
}

func (s step) run(cores []drive.Room) {
	for _, core := range cores {
		for _, ev := range s.events {
			core.Handle(ev)
		}
		core.Advance(s.now)
	}
}
