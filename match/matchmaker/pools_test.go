package matchmaker_test

import (
	"testing"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func (w *world) queueInPool(pool string, ids ...string) {
	for _, id := range ids {
		must(w.as(id).Queue(w.Context(), match.Request{Pool: pool, Pings: match.Pings{"eu": 20, "us": 40}}))(w)
	}
}

func TestAPoolLooksPastARegionThatLacksItsServers(t *testing.T) {
	w := newWorld(t, matchmaker.Config{}, inMemory())
	old, updated := match.ServerInfo{Region: "eu", Pools: []string{"v1"}, Capacity: 1}, match.ServerInfo{Region: "us", Pools: []string{"v2"}, Capacity: 1}
	w.heartbeat("old", old)
	w.heartbeat("updated", updated)
	w.queueInPool("v2", "a", "b")
	w.pass()
	w.equal("matches on the updated server", len(w.heartbeat("updated", updated)), 1)
}

func TestOnePoolsEmptyFleetRestsNoOther(t *testing.T) {
	var asked []string
	w := newWorld(t, matchmaker.Config{Allocator: allocatorFunc(func(m match.Match) error {
		if asked = append(asked, m.Pool+"/"+m.Region); m.Pool == "v1" {
			return match.ErrNoServer
		}
		return nil
	})}, inMemory())
	w.queueInPool("v1", "a", "b")
	w.pass()
	w.pass()
	w.queueInPool("v2", "c", "d")
	w.pass()
	w.equal("fleets asked", asked, "[v1/eu v1/us v2/eu]")
}
