package server_test

import (
	"os"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	format "github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
)

// The golden folder is that of a shop which crashed on tick 449, with two players, a bot and a purchase under way.
func TestTheGoldenRoomComesBackFromItsCrash(t *testing.T) {
	dir := t.TempDir()
	roomtest.Must(t, os.CopyFS(dir, os.DirFS("../../testdata/rooms-v1")))
	records, err := save.Folder(dir).Read(t.Context(), "")
	roomtest.Must(t, err)
	stored, err := format.Merge(records)
	roomtest.Must(t, err)
	roomtest.AtLeast(t, "updates logged after the last checkpoint", len(stored.Frames), 10)

	b := roomtest.NewShop().Open(t, "rtt=20ms", sim.Config{Seed: 2, Store: save.Folder(dir)})
	var restored tickwire.Restore
	var till roomtest.Till
	b.SetUp = func(room *tickwire.Room) {
		room.OnRestore(func(r tickwire.Restore) { restored, till = r, *b.Tills.Get(room) })
	}
	ann := b.Play(sim.ClientConfig{Player: "ann"})
	b.Run(time.Second)

	// The room gets this far only if the log runs again to the same hashes.
	roomtest.Equal(t, "the tick", restored.Tick, 447)
	roomtest.Equal(t, "notes", len(till.Notes), 35)
	roomtest.Equal(t, "the generator's last number", till.Luck, 1211242289745185194)
	roomtest.Equal(t, "the seed", b.Room.WorldSeed(), 16354351811693762965)
	roomtest.Equal(t, "the last tile set", b.Floor.Get(b.Room, int(till.Luck%256), 7), 7)
	roomtest.Equal(t, "retries with the purchase's key", b.Bank.Tries["0531e29462c89d950f4751a5-1"], 1)
	id, player := b.Players.Of(ann.Peer())
	roomtest.Equal(t, "ann's entity", id, 2)
	roomtest.Equal(t, "its server field", player.Secret, 2738140263)
	_, flag := b.Flags.Of(ann.Peer())
	roomtest.Equal(t, "what she wrote", flag.At, 3)
}
