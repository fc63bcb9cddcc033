package snapshot

import "testing"

func TestMemoryIsReturnedAtRestAndMotionResumes(t *testing.T) {
	const size = 2400
	empty := heapBytes()
	r, crowd := newRig(t, WorldConfig{TickRate: 30}), newCrowd(size)
	c := r.join("rtt=100ms", ViewerConfig{}, 0)
	c.delay = 4
	walk := func(ticks int) {
		for tick := range ticks {
			for i := range crowd.walking {
				crowd.walking[i] = true
			}
			crowd.step(r.world, tick == 0)
			r.step()
		}
	}
	walk(150)
	moving := heapBytes() - empty
	r.run(20 * 30)
	c.changes = nil // it has borrowed rows
	rested := heapBytes() - empty
	if t.Logf("%d bytes an entity, and %d at rest", moving/size, rested/size); moving > 9000*size || 2*rested > moving {
		t.Error("too many")
	}
	whole := c.viewer.Stats().Whole
	walk(10)
	r.run(30)
	for i, u := range crowd.units {
		units.Quantize(&u)
		if got, _ := c.latestUnit(ID(i + 1)); got != u {
			t.Fatalf("unit %d is %+v, and should be %+v", i+1, got, u)
		}
	}
	if len(c.refused) > 0 || c.viewer.Stats().Whole != whole {
		t.Errorf("refused %v; %d went whole", c.refused, c.viewer.Stats().Whole-whole)
	}
}

func TestAccelerationIsPredicted(t *testing.T) {
	r := newRig(t, WorldConfig{})
	c := r.join("rtt=0ms", ViewerConfig{}, 0)
	const many, warmUp, measured = 50, 30, 30
	for tick := range warmUp + measured {
		if tick == warmUp {
			c.bytes = 0
		}
		for id := range ID(many) {
			r.put(id+1, Meta{}, unit{X: float32(tick*tick) * float32(id+50) / 400})
		}
		r.step()
	}
	// A straight line misses by 16 to 32 steps, which takes 6 bits.
	if bits := 8 * float64(c.bytes) / many / measured; bits > 4 {
		t.Errorf("%.1f bits a record", bits)
	}
}

func TestAClientThatAcknowledgesNoSnapshotLeavesABoundedWait(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.world.maxVisible = 16
	for tick := range 1000 {
		d.put(1, Meta{}, unit{X: float32(tick)})
		d.send()
		needs := d.viewer.Needs()
		needs.Named(1)
		needs.Append(nil)
	}
	if waits := d.viewer.awaits.list.len(); waits < 16 || waits > 100 {
		t.Errorf("%d waits are kept", waits)
	}
}
