package workload

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/swarm"
	"github.com/tickwire/tickwire/wire"
)

// truth is the server's walkers on recent ticks, rounded as a client should get them.
type truth struct {
	codec  *wire.Codec[swarm.Walker]
	ids    []tickwire.ID
	places map[tickwire.ID]int
	ticks  [][]swarm.Walker // a ring
	newest uint64
}

// truthValues bounds the memory, at 16 bytes each, of a run with very many walkers.
const truthValues = 1 << 24

func newTruth(ids []tickwire.ID, tickRate int) (*truth, error) {
	codec, err := wire.Compile[swarm.Walker]()
	t := &truth{codec: codec, ids: ids, places: map[tickwire.ID]int{}}
	t.ticks = make([][]swarm.Walker, min(10*tickRate, truthValues/len(ids)))
	for place, id := range ids {
		t.places[id] = place
	}
	return t, err
}

func (t *truth) record(step *tickwire.Step) {
	t.newest = step.Tick
	walkers := &t.ticks[step.Tick%uint64(len(t.ticks))]
	*walkers = (*walkers)[:0]
	for _, w := range swarm.Walkers.All(step) {
		*walkers = append(*walkers, *w)
		t.codec.Quantize(&(*walkers)[len(*walkers)-1])
	}
}

// at returns the walkers on a tick, in the order of ids, or nil if it is not held.
func (t *truth) at(tick uint64) []swarm.Walker {
	if tick > t.newest || t.newest-tick >= uint64(len(t.ticks)) {
		return nil
	}
	return t.ticks[tick%uint64(len(t.ticks))]
}

// fields is how many values a walker has.
const fields = 6

func differences(a, b swarm.Walker) (n uint64) {
	for _, same := range [fields]bool{a.X == b.X, a.Y == b.Y, a.Heading == b.Heading, a.Health == b.Health, a.Weapon == b.Weapon, a.Crouch == b.Crouch} {
		if !same {
			n++
		}
	}
	return n
}
