package roomtest

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// Shop is Gunners with each kind of state that a saved room holds. A stored room of it is a golden
// file, so its types and rules may only grow.
type Shop struct {
	*Gunners
	Tills   *tickwire.SingleType[Till]
	Signs   *tickwire.StaticType[string]
	Floor   *tickwire.GridType[uint8]
	Flags   *tickwire.EntityType[Flag]
	Echoes  *tickwire.CommandType[Note]
	Buy     *tickwire.RequestType[uint32, uint32]
	Charge  *tickwire.JobType[Order, uint32]
	Paid    *tickwire.EventType[Order]
	Restock *tickwire.EventType[uint32]
}

// Till is what the shop has done.
type Till struct {
	Notes    []uint32
	Sold     map[uint32]uint32
	Seconds  uint32
	Restocks uint32
	Luck     uint64 `wire:"server"`
}

// Flag is written by its owner.
type Flag struct{ At int32 }

// Order is a purchase under way.
type Order struct {
	Item  uint32
	Reply tickwire.Reply[uint32]
}

// NewShop declares the game.
func NewShop() *Shop {
	g := &Shop{Gunners: NewGunners()}
	g.Tills = tickwire.Single[Till](g.Game, "till")
	g.Signs = tickwire.Static[string](g.Game, "sign")
	g.Floor = tickwire.Grid[uint8](g.Game, "floor", 256, 256)
	g.Flags = tickwire.Entity[Flag](g.Game, "flag", tickwire.OwnerWritten())
	g.Echoes = tickwire.Command[Note](g.Game, "echo", tickwire.ToClients())
	g.Buy = tickwire.Request[uint32, uint32](g.Game, "buy")
	g.Charge = tickwire.Job[Order, uint32](g.Game, "charge")
	g.Paid = tickwire.Event[Order](g.Game, "paid")
	g.Restock = tickwire.Event[uint32](g.Game, "restock")
	return g
}

// Bank is the service that charges for purchases. It outlives any room.
type Bank struct {
	// Tries counts the charges with each key.
	Tries map[string]int
}

// NewRoom sets a shop up. It echoes each note, and confirms a purchase once that is durable.
func (g *Shop) NewRoom(config tickwire.RoomConfig, bank *Bank) (*tickwire.Room, error) {
	config.Saving, config.Log = true, cmp.Or(config.Log, Quiet)
	room, err := tickwire.NewRoom(g.Game, config)
	if err != nil {
		return nil, err
	}
	till := g.Tills.Get(room)
	var outside struct {
		Visits map[string]int
		Next   *tickwire.Timer
	}
	outside.Visits = map[string]int{}
	room.Keep("outside", &outside)
	room.OnJoin(func(p *tickwire.Peer) {
		outside.Visits[p.Player()]++
		g.Players.SpawnFor(p, Walker{Ammo: uint8(outside.Visits[p.Player()]), Secret: room.Rand().Uint32()})
		g.Flags.SpawnFor(p, Flag{})
		outside.Next.Stop()
		outside.Next = g.Restock.After(room, 3*time.Second, uint32(p.ID()))
	})
	room.Every(time.Second, func() {
		till.Seconds++ // through a pointer that set-up kept
		till.Luck = room.Rand().Uint64()
		g.Floor.Set(room, int(till.Luck%256), int(till.Seconds%256), uint8(till.Seconds))
	})
	g.Restock.Handle(room, func(by uint32) { g.Tills.Get(room).Restocks += by })
	g.Notes.Handle(room, func(from *tickwire.Peer, n Note) {
		till.Notes = append(till.Notes, n.N)
		_ = g.Echoes.SendTo(from, n) // a test counts those that arrive
	})
	g.sell(room, bank)
	return room, g.Signs.Set(room, "open")
}

func (g *Shop) sell(room *tickwire.Room, bank *Bank) {
	g.Buy.HandleDeferred(room, func(_ *tickwire.Peer, item uint32, reply tickwire.Reply[uint32]) {
		g.Charge.Start(room, Order{item, reply})
	})
	charge := func(_ context.Context, t tickwire.Task[Order]) (uint32, error) {
		bank.Tries[t.Key]++
		return t.Input.Item, nil
	}
	g.Charge.Handle(room, charge, func(t tickwire.Task[Order], item uint32, err error) {
		if errors.Is(err, tickwire.ErrOutcomeUnknown) {
			g.Charge.Retry(room, t)
			return
		}
		g.Tills.Get(room).Sold[item]++
		g.Paid.WhenDurable(room, t.Input)
	})
	g.Paid.Handle(room, func(o Order) { o.Reply.Send(o.Item, nil) })
}

// Business is a shop on a server with a store. Its Room is that of the present process.
type Business struct {
	*Match
	*Shop
	Bank  Bank
	Store save.Store
	// SetUp, if set, adds to each process's room.
	SetUp func(*tickwire.Room)
}

// Open starts a server whose room is made when the first player asks for it.
func (g *Shop) Open(t testing.TB, net string, config sim.Config) *Business {
	b := &Business{Shop: g, Bank: Bank{Tries: map[string]int{}}, Store: config.Store}
	if b.Store == nil {
		b.Store = save.Memory()
	}
	config.Net, config.Store, config.Log = netsim.MustParse(net), b.Store, cmp.Or(config.Log, Quiet)
	config.Open = func(string) (room *tickwire.Room, err error) {
		b.Room, err = b.NewRoom(tickwire.RoomConfig{}, &b.Bank)
		if err == nil && b.SetUp != nil {
			b.SetUp(b.Room)
		}
		return b.Room, err
	}
	b.Match = &Match{World: sim.Test(t, config), T: t, Game: g.Game}
	return b
}

// Till returns the present room's.
func (b *Business) Till() *Till { return b.Tills.Get(b.Room) }
