package route_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/sim"
)

func TestAFounderLeavesNoEmptyRoomOnAnotherRelay(t *testing.T) {
	for seed := range uint64(150) {
		m := newMatch(t, seed, "rtt=15ms,jitter=7ms,loss=20%,reorder=30%", sim.MatchConfig{Relays: 2})
		founder := m.join(sim.PeerConfig{RelayOnly: true})
		m.Run(2 * time.Second)
		m.await(9*time.Second, "relayed", founder, m.join(sim.PeerConfig{}))
	}
}
