package world_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// busyShop returns a shop with something in each kind of block.
func busyShop(t testing.TB, store save.Store) *roomtest.Business {
	b := roomtest.NewShop().Open(t, "rtt=100ms", sim.Config{Seed: 1, Store: store, WorkDelay: time.Minute})
	ann, bob := b.Play(sim.ClientConfig{Player: "ann"}), b.Play(sim.ClientConfig{Player: "bob"})
	flag, _ := b.Flags.Of(ann.Peer())
	roomtest.Must(t, b.Flags.Write(ann.Client, flag, roomtest.Flag{At: 3}))
	b.Buy.Call(bob.Client, 7, func(uint32, error) {})
	b.Room.AddBot("bot").Subscribe("team")
	b.Run(200 * time.Millisecond)
	ann.Frame = func() {
		b.Pad.Set(ann.Client, roomtest.Controls{X: 1, Fire: true})
		roomtest.Must(t, b.Notes.Send(ann.Client, roomtest.Note{N: uint32(ann.Tick())}))
	}
	b.Run(1400 * time.Millisecond)
	return b
}

// A standby loads what another player's machine sends, and a watcher any recording.
func FuzzLoad(f *testing.F) {
	b := busyShop(f, nil)
	records, err := b.Store.Read(f.Context(), "")
	roomtest.Must(f, err)
	all, err := journal.Merge(records)
	roomtest.Must(f, err)
	for i, block := range all.Checkpoint.Blocks {
		f.Add(uint8(i), block.Data)
	}
	f.Fuzz(func(t *testing.T, place uint8, data []byte) {
		changed := &journal.Checkpoint{Blocks: append([]journal.Block(nil), all.Checkpoint.Blocks...)}
		changed.Blocks[int(place)%len(changed.Blocks)] = journal.NewBlock(data)
		store := save.Memory()
		roomtest.Must(t, store.Write(t.Context(), "", new(journal.Position).Write(journal.Record{Checkpoint: changed})))
		room := newShopRoom(t, b.Shop, tickwire.RoomConfig{})
		if room.Load(store, "") == nil {
			serveShop(t, b.Shop, room).Run(100 * time.Millisecond)
		}
	})
}
