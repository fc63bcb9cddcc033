package snapshot

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestAnEntityStopsWaitingForOneThatWentWhileNoFrameWasDrawn(t *testing.T) {
	notes := compile[note]()
	d := newDirect(t, ViewerConfig{}, notes.Schema())
	// The stream is never read, so the named entity is never whole.
	d.world.Put(1, 1, Meta{}, pack(notes, note{string(make([]byte, 500))}))
	d.world.SetNames(d.world.Put(2, 0, Meta{}, pack(units, unit{Health: 5})), []ID{1}, 1)
	d.deliver(true)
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
