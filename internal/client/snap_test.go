package client_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

type tanker struct {
	X, Y  float32 `wire:"range=0..1024,step=1/64,pos"`
	Fuel  float32 `wire:"owner,lerp,snap=10"`
	Cargo float32 `wire:"server,lerp,snap=10"`
}

// tankerRun is what two players drew of a tanker, and what the one who does not own it was sent.
type tankerRun struct {
	fuel, path []float32
	bytes      uint64
}

func runTanker(t *testing.T, predicted bool, refill float32) (run tankerRun) {
	game := tickwire.NewGame("tankers")
	pad, tankers := tickwire.Input[roomtest.Controls](game, "pad"), tickwire.Entity[tanker](game, "tanker")
	tickwire.Control(tankers, pad, func(*tickwire.Step, *tanker, roomtest.Controls) {})
	m := roomtest.NewMatch(t, game, "rtt=100ms", tickwire.RoomConfig{})
	owner, other := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	spawn := tankers.SpawnOwned
	if predicted {
		spawn = tankers.SpawnFor
	}
	id := spawn(owner.Peer(), tanker{})
	m.Room.OnTick(func(*tickwire.Step) { tankers.Get(m.Room, id).X++ })
	m.Room.Every(time.Second, func() {
		tankers.Get(m.Room, id).Fuel += refill
		tankers.Get(m.Room, id).Cargo += refill
	})
	owner.Draw = func() {
		for _, drawn := range tankers.Render(owner.Client) {
			run.fuel = append(run.fuel, drawn.Fuel)
		}
	}
	other.Draw = func() {
		for _, drawn := range tankers.Render(other.Client) {
			run.path = append(run.path, drawn.X)
		}
	}
	m.Run(2500 * time.Millisecond)
	run.fuel, run.bytes = slices.Compact(run.fuel), other.Stats().BytesReceived
	return run
}

func TestOnlyItsOwnerSeesAHiddenFieldJump(t *testing.T) {
	for _, predicted := range []bool{false, true} {
		gentle, sudden := runTanker(t, predicted, 5), runTanker(t, predicted, 100)
		if len(sudden.path) == 0 || !slices.Equal(sudden.path, gentle.path) {
			t.Errorf("predicted %t: the other player drew another path", predicted)
		}
		roomtest.Equal(t, "the other player's bytes", sudden.bytes, gentle.bytes)
		if !slices.Equal(sudden.fuel, []float32{0, 100, 200}) {
			t.Errorf("predicted %t: the owner drew %v", predicted, sudden.fuel)
		}
		roomtest.AtLeast(t, "the values drawn of small changes", len(gentle.fuel), 5)
	}
}
