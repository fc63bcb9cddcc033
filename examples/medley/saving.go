package medley

import (
	"context"
	"errors"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file is what the games need to outlive their processes, and purchases that must.

// withGiven adds what the run has chosen to a drawn config.
func withGiven(config, given tickwire.RoomConfig) tickwire.RoomConfig {
	config.Seed, config.FirstTick, config.ResumeWindow = given.Seed, given.FirstTick, given.ResumeWindow
	config.Log, config.Saving = given.Log, given.Saving
	return config
}

// since leaves a field out of the builds before one.
func since(first, build int, field string) tickwire.Option {
	if build < first {
		return tickwire.Tag(field, "-")
	}
	return tickwire.Tag(field, "")
}

// undone has the things that a restore has taken back. A client may go back from those alone, or see them twice.
type undone map[any]bool

func (u undone) watch(run *faults.Run, room *tickwire.Room, thing any) {
	run.IfUndone(room, func() { u[thing] = true })
}

// purchase is charged for off the tick, and then confirmed once that is durable.
type purchase struct {
	Room    int
	Receipt tickwire.ID
	// Tick is that of its last step.
	Tick  uint64
	Reply tickwire.Reply[bool]
}

type till struct {
	buy    *tickwire.RequestType[bool, bool]
	charge *tickwire.JobType[purchase, bool]
	paid   *tickwire.EventType[purchase]
}

// bank knows the key of each purchase, and the purchase of each key.
type bank struct {
	keys      map[purchaseID]string
	purchases map[string]purchaseID
}

type purchaseID struct {
	room    int
	receipt tickwire.ID
}

func newBank() bank { return bank{map[purchaseID]string{}, map[string]purchaseID{}} }

func (g *roomGame) declareTill() {
	g.till = till{
		buy:    tickwire.Request[bool, bool](g.Game, "buy", anyRole),
		charge: tickwire.Job[purchase, bool](g.Game, "charge"),
		paid:   tickwire.Event[purchase](g.Game, "paid"),
	}
}

func (r *roomServer) serveTill() {
	room, t := r.room, r.till
	t.buy.HandleDeferred(room, func(_ *tickwire.Peer, _ bool, reply tickwire.Reply[bool]) {
		receipt := r.parcels.Spawn(room, 0)
		room.Despawn(receipt)
		r.Unsettled[receipt] = room.Tick()
		r.run.IfUndone(room, func() { delete(r.bank.keys, purchaseID{r.index, receipt}) }) // as by a saved game
		t.charge.Start(room, purchase{r.index, receipt, room.Tick(), reply})
	})
	t.charge.Handle(room, r.charge, func(task tickwire.Task[purchase], _ bool, err error) {
		if errors.Is(err, tickwire.ErrOutcomeUnknown) {
			r.run.Count("unknown outcomes")
			t.charge.Retry(room, task)
			return
		}
		task.Input.Tick = room.Tick()
		t.paid.WhenDurable(room, task.Input)
	})
	t.paid.Handle(room, func(p purchase) {
		if _, open := r.Unsettled[p.Receipt]; !open {
			r.run.Breakf(faults.Durability, "purchase %d was confirmed twice", p.Receipt)
		}
		delete(r.Unsettled, p.Receipt)
		r.run.Durable(room, p.Tick)
		p.Reply.Send(true, nil)
	})
	room.Every(10*time.Second, func() {
		for receipt, began := range tickwire.Sorted(r.Unsettled) {
			if room.Tick()-began > uint64(60*r.config.TickRate) {
				r.run.Breakf(faults.Durability, "purchase %d, from tick %d, was never confirmed", receipt, began)
			}
		}
	})
}

func (r *roomServer) charge(_ context.Context, task tickwire.Task[purchase]) (bool, error) {
	id := purchaseID{task.Input.Room, task.Input.Receipt}
	key, tried := r.bank.keys[id]
	if other, used := r.bank.purchases[task.Key]; tried && key != task.Key || used && other != id {
		r.run.Breakf(faults.Durability, "purchase %v was charged under the keys %q and %q, of which the second has been that of %v", id, key, task.Key, other)
	}
	r.bank.keys[id], r.bank.purchases[task.Key] = task.Key, id
	r.run.Durable(r.room, task.Input.Tick)
	return true, nil
}

func (p *player) buy() { p.till.buy.Call(p.client, true, func(bool, error) {}) }
