package debug_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestACollectionIsShownWithItsOwnBytes(t *testing.T) {
	type shop struct {
		Wares map[uint16]string
		Queue []string
	}
	game := tickwire.NewGame("shop")
	shops := tickwire.Single[shop](game, "shop")
	m := roomtest.NewMatch(t, game, "rtt=20ms", tickwire.RoomConfig{})
	for key := range uint16(300) {
		shops.Get(m.Room).Wares[key] = fmt.Sprint("ware ", key)
	}
	m.Play(sim.ClientConfig{})
	tool := m.Attach(tickwire.DebugQuery{Bytes: true, EntityType: "shop"})
	m.Run(time.Second)
	shops.Get(m.Room).Queue = []string{"a customer, of 23 bytes"}
	delete(shops.Get(m.Room).Wares, 1)
	m.Run(time.Second)
	bytes := map[string]float64{}
	for _, r := range tool.Reports {
		for _, count := range r.Bytes {
			bytes[count.Field] += count.Bytes
		}
	}
	roomtest.AtLeast(t, "the queue's bytes", bytes["Queue"], 23)
	roomtest.AtLeast(t, "the larger field's bytes", bytes["Wares"], 1)
	roomtest.AtMost(t, "the larger field's bytes", bytes["Wares"], 4)
	roomtest.Mentions(t, lastReport(tool).Entities[0].Values, `299: map[0:"ware 0" 2:"ware 2" `, `200:"ware 200"`, `1: ["a customer`)
}
