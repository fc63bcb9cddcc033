package workload

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// watcher is one client, which checks what it is sent.
type watcher struct {
	*run
	client   *tickwire.Client
	machine  *sim.Client
	peer     *tickwire.Peer
	followed tickwire.ID
	centre   [1][3]float64

	packets        uint64 // received by the last look
	checkedAt      map[tickwire.ID]uint64
	checked, wrong uint64
	// Over the scored time: looks, the walkers held at them, and those of them
	// that were not as the server had them at the newest snapshot's tick.
	looks, seen, stale uint64
	largest            int
	meter              meter
}

func (r *run) watch(followed tickwire.ID) (*watcher, error) {
	client, err := tickwire.NewClient(swarm.Game, tickwire.ClientConfig{})
	if err != nil {
		return nil, err
	}
	w := &watcher{run: r, client: client, followed: followed, checkedAt: map[tickwire.ID]uint64{}}
	w.machine = r.world.Join(client, sim.ClientConfig{Draw: w.look, Filter: func(d sim.Datagram) bool {
		if d.Direction == netsim.Down {
			w.meter.add(r.world.Now(), len(d.Bytes))
		}
		return true
	}})
	return w, nil
}

func (w *watcher) follow(step *tickwire.Step) {
	if w.peer != nil && w.Radius > 0 {
		walker := swarm.Walkers.Get(step, w.followed)
		w.centre[0] = [3]float64{float64(walker.X), float64(walker.Y)}
		w.peer.SetView(w.Radius, w.centre[:]...)
	}
}

// look compares each state that has arrived with the server's for the same tick.
func (w *watcher) look() {
	packets := w.client.Stats().PacketsReceived
	if packets == w.packets {
		return
	}
	w.packets = packets
	newest := w.truth.at(w.client.SnapshotTick())
	scoring := w.scoring && newest != nil
	if scoring {
		w.looks++
	}
	for id, got := range swarm.Walkers.Latest(w.client) {
		place, exists := w.truth.places[id]
		if !exists {
			w.checked, w.wrong = w.checked+fields, w.wrong+fields
			continue
		}
		if tick, _ := swarm.Walkers.LatestTick(w.client, id); tick != w.checkedAt[id] {
			w.checkedAt[id] = tick
			if then := w.truth.at(tick); then != nil {
				w.checked += fields
				w.wrong += differences(got, then[place])
			}
		}
		if scoring {
			w.seen++
			w.stale += min(differences(got, newest[place]), 1)
		}
	}
}

// converged reports whether the client holds all that is within its radius, and
// nothing from beyond the margin at the edge, each as the server has it now.
func (w *watcher) converged() bool {
	const margin, rounding = 1.1, 1.0 / 32
	now := w.truth.at(w.truth.newest)
	distance := func(walker swarm.Walker) float64 {
		return math.Hypot(float64(walker.X)-w.centre[0][0], float64(walker.Y)-w.centre[0][1])
	}
	inside := func(walker swarm.Walker) bool { return w.Radius == 0 || distance(walker) < w.Radius-rounding }
	missing := 0
	for _, walker := range now {
		if inside(walker) {
			missing++
		}
	}
	for id, got := range swarm.Walkers.Latest(w.client) {
		place, exists := w.truth.places[id]
		if !exists || got != now[place] || w.Radius > 0 && distance(got) > w.Radius*margin+rounding {
			return false
		}
		if inside(got) {
			missing--
		}
	}
	return missing == 0 && w.client.Status() == tickwire.Playing
}

// meter finds the most bytes sent in any one second.
type meter struct {
	recent         []sending
	bytes, busiest int
}

type sending struct {
	at    time.Duration
	bytes int
}

func (m *meter) add(now time.Duration, bytes int) {
	for len(m.recent) > 0 && now-m.recent[0].at >= time.Second {
		m.bytes -= m.recent[0].bytes
		m.recent = m.recent[1:]
	}
	m.recent = append(m.recent, sending{now, bytes})
	m.bytes += bytes
	m.busiest = max(m.busiest, m.bytes)
}
