package snapshot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnEntityStopsWaitingForOneThatWentWhileNoFrameWasDrawn(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	d.put(1, Meta{}, unit{})
	d.world.SetNames(d.world.Put(2, 0, Meta{Owner: 1}, pack(units, unit{Health: 5})), []ID{1}, 1)
	// With no allowance, only the client's own goes.
	d.tick++
	d.world.Commit(d.tick)
	d.viewer.Plan(0, 1100)
	part, _ := d.viewer.NextPart(nil, d.tick)
	if _, err := d.receiver.Apply(d.tick, part); err != nil {
		t.Fatal(err)
	}
	d.receiver.Seek(d.tick, 0)
	if d.latest(2).Health != 0 {
		t.Fatal("it did not wait for the entity that it names")
	}
	d.world.Remove(1)
	for range 3 * abandonTicks {
		d.deliver(true)
	}
	d.receiver.Seek(d.tick, 0)
	if d.latest(2).Health != 5 {
		t.Error("it still waits for an entity that has gone")
	}
}

func TestAMessageWaitsForASpawnThatRemovalsKeepOutOfView(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	for id := range ID(maxDeparted) {
		d.put(id+1, Meta{}, unit{})
	}
	for d.deliver(true); len(d.receiver.tracks) < maxDeparted; {
		d.deliver(true)
	}
	for id := range ID(maxDeparted) {
		d.world.Remove(id + 1)
	}
	const chest = maxDeparted + 1
	d.put(chest, Meta{}, unit{Health: 5})
	d.tick++
	d.world.Commit(d.tick)
	needs := d.viewer.Needs()
	needs.Named(chest)
	encoded := needs.Append(nil)
	for range 1000 {
		d.deliver(true)
		if err := d.receiver.TakePiece(d.viewer.NextPiece(nil, 100, true)); err != nil {
			t.Fatal(err)
		}
		if d.receiver.Meets(encoded) {
			break
		}
	}
	if !d.receiver.Meets(encoded) || d.latest(chest).Health != 5 {
		t.Errorf("met: %v, with the chest as %+v", d.receiver.Meets(encoded), d.latest(chest))
	}
}

// BenchmarkHeldChain is a frame in which entities wait for each other in a line, in no order of
// id. The time for each should not grow with their number.
func BenchmarkHeldChain(b *testing.B) {
	for _, many := range []int{250, 4000} {
		b.Run(fmt.Sprint(many), func(b *testing.B) {
			r := NewReceiver(ReceiverConfig{Types: []Type{{Schema: units.Schema()}}})
			for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(many) {
				s := r.newSample(0)
				s.tick = 1
				r.place(ID(i+1), 0, s, []mark{{markEntity, ID(i + 2), 1}})
			}
			for b.Loop() {
				r.release()
			}
			if len(r.tracks) != 0 {
				b.Fatalf("%d were released", len(r.tracks))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*many), "ns/entity")
		})
	}
}

func TestABarrierThatIsAnnouncedTicksLaterWaitsForItsRemovals(t *testing.T) {
	d := newDirect(t, ViewerConfig{})
	d.put(1, Meta{}, unit{})
	d.deliver(true)
	d.world.RaiseBarrier()
	d.world.Remove(1)
	for i := range 200 {
		d.tick++
		if d.world.Commit(d.tick); i == 0 {
			d.viewer.JoinBarrier()
		}
	}
	needs := d.viewer.Needs()
	needs.Barrier()
	if len(needs.entities) != 1 {
		t.Errorf("it waits for %v", needs.entities)
	}
}

func TestAHeldChangeMayBeOlderThanItsSample(t *testing.T) {
	d := newDirect(t, ViewerConfig{Owner: 1})
	d.viewer.SetPrediction(func(_ int, meta Meta) Prediction { return Controlled * Prediction(meta.Owner) })
	d.put(2, Meta{Owner: 1}, unit{})
	for range 5 {
		d.deliver(true)
	}
	certain := d.tick
	// It changes in a snapshot that is lost, and the next has no room for the entity that it names.
	d.world.SetNames(d.world.Put(2, 0, Meta{Owner: 1}, pack(units, unit{Health: 5})), []ID{3}, 1)
	d.put(3, Meta{}, unit{})
	d.send()
	d.tick++
	d.world.Commit(d.tick)
	d.viewer.Plan(0, 1100)
	part, _ := d.viewer.NextPart(nil, d.tick)
	if _, err := d.receiver.Apply(d.tick, part); err != nil {
		t.Fatal(err)
	}
	exact := slices.Collect(d.receiver.Exact())
	if d.receiver.Settled() != d.tick || len(exact) != 1 || exact[0].Known != certain {
		t.Errorf("tick %d is settled with %+v, which should be known as of tick %d", d.receiver.Settled(), exact, certain)
	}
}
